"""Icons, states, times and values, drawn the same way on every page."""

import json
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from jobyard.console.runs.models import Run
from jobyard.console.tree.kinds import KINDS
from jobyard.steps.values import to_text

register = template.Library()

LONGEST_VALUE = 10_000

# Each state has a shape of its own, so that colour is never the only sign.
STATE_LOOKS = {
    "scheduled": ("purple", "calendar-time"),
    "held": ("purple", "player-pause"),
    "blocked": ("purple", "lock"),
    "queued": ("secondary", "clock"),
    "running": ("blue", "loader-2"),
    "waiting": ("cyan", "hourglass"),
    "succeeded": ("green", "circle-check"),
    "warning": ("yellow", "alert-triangle"),
    "failed": ("red", "circle-x"),
    "cancelled": ("secondary", "ban"),
    "expired": ("orange", "clock-x"),
    "lost": ("pink", "plug-connected-x"),
    "skipped": ("secondary", "player-skip-forward"),
    "not run": ("secondary", "circle-dashed"),
    "error ignored": ("orange", "alert-circle"),
    "marked succeeded": ("orange", "hand-stop"),
    "skipped by hand": ("orange", "player-skip-forward"),
    "succeeded with overrides": ("orange", "hand-stop"),
}


@cache
def _drawings() -> dict[str, Any]:
    drawings: dict[str, Any] = json.loads((settings.PACKAGE / "static/vendor/icons.json").read_bytes())
    return drawings


@register.simple_tag
def icon(name: str, classes: str = "") -> SafeString:
    """One of Tabler's outline icons. It is decoration, so put words or a label beside it."""
    return _icon(name, classes)


@cache
def _icon(name: str, classes: str) -> SafeString:
    shapes = format_html_join("", "<{}{}/>", ((tag, flatatt(values)) for tag, values in _drawings()[name]))
    return format_html(
        '<svg class="icon icon-{} {}" viewBox="0 0 24 24" width="24" height="24" fill="none" '
        'stroke="currentColor" stroke-linecap="round" stroke-linejoin="round" aria-hidden="true">{}</svg>',
        name,
        classes,
        shapes,
    )


@register.simple_tag
def kind_icon(kind: str) -> SafeString:
    return _icon(KINDS[kind].icon, f"kind-{kind}")


@register.filter
def kind_title(kind: str) -> str:
    return KINDS[kind].title


@register.filter
def state_colour(state: str) -> str:
    return STATE_LOOKS[state][0]


@register.simple_tag
def state_badge(state: str) -> SafeString:
    colour, drawing = STATE_LOOKS[state]
    return format_html(
        '<span class="state tone-{}" data-state="{}">{}{}</span>',
        colour,
        state,
        icon(drawing),
        state.capitalize(),
    )


@register.filter
def run_state(run: Run) -> str:
    """A run that got through only on an operator's word is never shown as a plain success."""
    return "succeeded with overrides" if run.forced_steps and run.state == "succeeded" else run.state


@register.filter
def run_time(run: Run) -> str:
    return duration((run.finished_at or timezone.now()) - run.started_at if run.started_at else None)


@register.filter
def as_text(value: object) -> str:
    """A JSON value. REST gives all of a long one."""
    text = "null" if value is None else to_text(value)
    if len(text) > LONGEST_VALUE:
        return f"{text[:LONGEST_VALUE]}… ({len(text) - LONGEST_VALUE:,} more characters)"
    return text


@register.simple_tag
def moment(when: datetime | None) -> str:
    if not when:
        return "\N{EN DASH}"
    local = timezone.localtime(when)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        local.isoformat(),
        f"{local:%A %d %B %Y, %H:%M:%S %Z}",
        f"{local:%Y-%m-%d %H:%M:%S}",
    )


@register.filter
def duration(length: timedelta | None) -> str:
    if length is None:
        return "\N{EN DASH}"
    seconds = max(0, length.total_seconds())
    if seconds < 1:
        return f"{int(seconds * 1000)} ms"
    if seconds < 60:
        return f"{int(seconds * 10) / 10} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"

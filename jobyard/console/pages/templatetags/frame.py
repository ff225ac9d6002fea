"""The parts of the frame that depend on the viewer's rights."""

from typing import Any

from django import template
from django.forms import BoundField, Select
from django.http import HttpRequest
from django.utils.safestring import SafeString

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.objects.tree import branches
from jobyard.console.tree.models import Node

register = template.Library()


@register.inclusion_tag("frame/sidebar.html")
def sidebar(request: HttpRequest, current: object) -> dict[str, Any]:
    actor = actor_of(request)
    return {
        "section": request.path.split("/")[1],
        "level": branches(actor, None, current if isinstance(current, Node) else None),
        "has_current": isinstance(current, Node),
        "is_admin": actor.is_admin,
        "may_audit": actor.is_admin or Node.objects.permitted(actor, "audit", wide=True).exists(),
    }


@register.filter
def control(field: BoundField) -> SafeString:
    """A form's field, dressed for Tabler."""
    look = "form-select" if isinstance(field.field.widget, Select) else "form-control"
    return field.as_widget(attrs={"class": f"{look} is-invalid" if field.errors else look})

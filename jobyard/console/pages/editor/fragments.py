"""What an open form fetches as the author works on it."""

import itertools
from operator import attrgetter
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_GET, require_POST

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.editor.cards import SOLE_CHILDREN, draw_body, draw_card, read_card, summary_of
from jobyard.console.pages.editor.posted import Posted, malformed
from jobyard.console.tree import access
from jobyard.console.tree.kinds import KINDS, Slot
from jobyard.console.tree.models import RIGHTS, Node
from jobyard.console.tree.searching import matching, visible_objects
from jobyard.steps.contract import StepType
from jobyard.steps.registry import step_types

_MOST_CARDS = 50
_MOST_SUGGESTIONS = 20
_FIRST_CATEGORY = "General"


def palette() -> list[tuple[str, list[StepType]]]:
    offered = [item for item in step_types().values() if item.key not in SOLE_CHILDREN.values()]
    offered.sort(key=lambda item: (item.category != _FIRST_CATEGORY, item.category, item.title))
    return [(category, list(items)) for category, items in itertools.groupby(offered, attrgetter("category"))]


def _cards(posted: Posted) -> list[str]:
    cards = posted.ids("card")
    if not 0 < len(cards) <= _MOST_CARDS:
        raise malformed()
    return cards


@require_GET
def new_card(request: HttpRequest) -> JsonResponse:
    """Its name is one that expressions can use as it stands. The page adds a number."""
    posted = Posted(request.GET)
    declared = step_types().get(posted.text("type"))
    if declared is None:
        raise malformed()
    step = {"name": "".join(filter(str.isalnum, declared.key.title())), "type": declared.key}
    return JsonResponse({"html": draw_card(_cards(posted)[0], step, iter(()), opened=True)})


@require_POST
def card_bodies(request: HttpRequest) -> JsonResponse:
    posted = Posted(request.POST)
    return JsonResponse({card: draw_body(card, read_card(posted, card, ())) for card in _cards(posted)})


@require_POST
def card_summaries(request: HttpRequest) -> JsonResponse:
    posted = Posted(request.POST)
    return JsonResponse({card: summary_of(read_card(posted, card, ())) for card in _cards(posted)})


@require_GET
def suggestions(request: HttpRequest) -> JsonResponse:
    """The objects that the viewer could save in a slot."""
    actor, posted = actor_of(request), Posted(request.GET)
    slot = Slot((), tuple(posted.all("kind")), posted.text("right") or None, posted.text("shares") == "1")
    if slot.right not in (None, *RIGHTS):
        raise malformed()
    words = posted.text("q")
    found: dict[str, Any] = {}
    for kind in KINDS.keys() & slot.kinds:
        usable = visible_objects(actor).filter(kind=kind).permitted(actor, slot.right_on(Node(kind=kind)))
        if slot.shares:
            usable = usable.permitted(actor, "grant")
        for nodes in (usable, access.named(access.DEFAULT_QUEUE).filter(kind=kind)):
            paths = matching(nodes, words).values_list("path", flat=True)[:_MOST_SUGGESTIONS]
            found |= dict.fromkeys(paths, KINDS[kind].title)
    return JsonResponse({"objects": sorted(found.items())[:_MOST_SUGGESTIONS]})

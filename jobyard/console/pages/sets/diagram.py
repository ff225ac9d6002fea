"""The diagram of a set, for its page, its editor and its runs. sets/diagram.html draws it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.urls import reverse

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.sets.layout import OUTCOMES, Gutter, Link, goes_down, lay_out
from jobyard.console.sets.definition import LINK_DEFAULTS, NEXT, STOP
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import visible_objects


@dataclass
class Box:
    """A member. `target` is None unless the viewer may see it."""

    written: Data
    target: Node | None
    url: str = ""
    state: str = ""  # on a run
    taken: str = ""  # the outcome whose link a run followed from here
    links: list[Link] = field(default_factory=list)
    leads_to: list[tuple[str, str]] = field(default_factory=list)  # each link in words
    down: Link | None = None

    @property
    def name(self) -> str:
        return str(self.written["name"])

    @property
    def counts(self) -> bool:
        return bool(self.written.get("select_state", True))


@dataclass(frozen=True)
class Diagram:
    boxes: Sequence[Box]
    gutter: Gutter | None  # None for a parallel set
    started: bool = False
    result: str = ""  # of a run that has ended

    outcomes = OUTCOMES


def boxes_of(actor: Actor, stored: Data) -> list[Box]:
    """Of a stored definition. Each leads to its target's page."""
    members = stored.get("steps", [])
    ids = [access.id_in(member["target"]) for member in members]
    visible = visible_objects(actor).in_bulk(set(ids))
    return [
        Box(member, visible.get(number), reverse("object", args=[number]) if number in visible else "")
        for member, number in zip(members, ids, strict=True)
    ]


def diagram_of(data: Data, boxes: Sequence[Box], *, started: bool = False, result: str = "") -> Diagram:
    if data.get("mode") == "parallel":
        return Diagram(boxes, None, started, result)
    places = {box.name.casefold(): place for place, box in enumerate(boxes)}
    for place, box in enumerate(boxes):
        box.links = list(_links(box, place, places, len(boxes)))
        box.down = next((link for link in box.links if goes_down(link, len(boxes))), None)
        box.leads_to = [
            (link.outcome, STOP if link.destination is None else boxes[link.destination].name)
            for link in box.links
        ]
    return Diagram(boxes, lay_out([box.links for box in boxes]), started, result)


def _links(box: Box, place: int, places: Mapping[str, int], count: int) -> Iterator[Link]:
    """Unlike `resolved_links`, this takes an unfinished form: a link to no member is left out."""
    words = {NEXT: place + 1 if place + 1 < count else None, STOP: None}
    for outcome in OUTCOMES:
        written = (box.written.get(f"on_{outcome}") or "").strip().casefold()
        if written and written in places:
            yield Link(place, outcome, places[written], outcome == box.taken)
        elif (word := written or LINK_DEFAULTS[f"on_{outcome}"]) in words:
            yield Link(place, outcome, words[word], outcome == box.taken)

"""Where the links of a serial set run. Members stand in one column, and x is 0 at its right edge.

Success straight to the next member is an arrow down. Any other link leaves on the right, and
ends there if it stops the set, or else follows a lane to the top of its member.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

OUTCOMES = ("success", "warning", "error")

# In step with --gap and --node in sets.css.
GAP, NODE = 34, 68
ROW = GAP + NODE

_PORT = 22  # the room for an outcome's icon
_FIRST_LANE, _LANE = 88, 12

Bus = tuple[int, str]  # the links to one member on one outcome, which share a lane


@dataclass(frozen=True)
class Link:
    source: int
    outcome: str
    destination: int | None  # None stops the set
    taken: bool = False


@dataclass(frozen=True)
class Route:
    link: Link
    y: int  # where it leaves its member
    line: str = ""  # as SVG paths; a link that stops has neither
    head: str = ""


@dataclass(frozen=True)
class Gutter:
    width: int
    height: int
    routes: list[Route]


def goes_down(link: Link, count: int) -> bool:
    below = link.source + 1 if link.source + 1 < count else None
    return link.outcome == "success" and link.destination == below


def lay_out(links: Sequence[Sequence[Link]]) -> Gutter:
    """From each member's links. Those that were taken come last, and so lie on top."""
    aside = [[link for link in own if not goes_down(link, len(links))] for own in links]
    lanes = _lanes([link for own in aside for link in own])
    routes = [route for own in aside for route in _routes(own, lanes)]
    width = _FIRST_LANE + _LANE * max(lanes.values(), default=-1) + 4
    return Gutter(width, ROW * len(links), sorted(routes, key=lambda route: route.link.taken))


def _lanes(links: list[Link]) -> dict[Bus, int]:
    """Short links get the inner lanes, so that few cross."""
    ends: dict[Bus, list[int]] = {}
    for link in links:  # in half rows: the gap above a member, then the member
        if link.destination is not None:
            bus = (link.destination, link.outcome)
            ends.setdefault(bus, [2 * link.destination]).append(2 * link.source + 1)
    spans = {bus: (2 << max(rows)) - (1 << min(rows)) for bus, rows in ends.items()}  # a bit a half row
    occupied: list[int] = []
    lanes = {}
    for bus, span in sorted(spans.items(), key=lambda item: item[1].bit_count()):
        lanes[bus] = next((lane for lane, used in enumerate(occupied) if not used & span), len(occupied))
        if lanes[bus] == len(occupied):
            occupied.append(0)
        occupied[lanes[bus]] |= span
    return lanes


def _routes(own: list[Link], lanes: Mapping[Bus, int]) -> Iterator[Route]:
    for place, link in enumerate(own):
        y = link.source * ROW + GAP + NODE * (2 * place + 1) // (2 * len(own))
        if link.destination is None:
            yield Route(link, y)
            continue
        rank, top = OUTCOMES.index(link.outcome), link.destination * ROW + GAP
        x, lane = -16 - 14 * rank, _FIRST_LANE + _LANE * lanes[link.destination, link.outcome]
        # Drawn from its head, so that the dashes of links in one lane coincide.
        line = f"M{x} {top - 6}V{top - 13 - 6 * rank}H{lane}V{y}H{_PORT}"
        yield Route(link, y, line, f"M{x} {top}l-4.5 -7h9z")

"""The times of a schedule that need not have been saved."""

from jobyard.console.accounts.actors import Actor
from jobyard.console.schedules.times import Timetable, timetable_with
from jobyard.console.tree import access, paths
from jobyard.console.tree.kinds import KINDS, Data
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid


def preview_schedule(actor: Actor, written: Data, folder: str = "/") -> Timetable:
    """Refuses what a save would. A relative reference is read from `folder`."""
    data = KINDS["schedule"].clean(written)
    timetable = timetable_with(
        data, _calendar(actor, data["calendar"], folder) if "calendar" in data else None
    )
    timetable.check_fires()
    return timetable


def _calendar(actor: Actor, reference: str, folder: str) -> Node:
    try:
        path = reference if access.id_in(reference) is not None else paths.normalise(reference, folder)
    except Invalid as error:
        raise Invalid.at("calendar", error.problems[0].message) from None
    node = access.get_object(actor, path, "use")
    if node.kind != "calendar":
        raise Invalid.at("calendar", f"{node.path} is not a calendar.")
    return node

from collections.abc import Iterator

from jobyard.console.tree.kinds import RUNNABLE, Data, Definition, Kind, Slot, list_slots


class ObjectListDefinition(Definition):
    """A set of objects that several jobs and folders can take into their associations at once."""

    members: list[str] = []
    """Connections, jobs and job sets. Whoever may use this list may use them."""


class ObjectList(Kind):
    key, title, icon, model = "object_list", "Object list", "list-details", ObjectListDefinition

    def slots(self, data: Data) -> Iterator[Slot]:
        return list_slots(data, "members", ("connection", *RUNNABLE), shares=True)

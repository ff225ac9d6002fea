from collections.abc import Iterator

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.authority import Review
from jobyard.console.tree.kinds import RUNNABLE, Data, Slot, list_slots
from jobyard.console.tree.models import Node
from jobyard.console.tree.variables import Declarations, KindWithVariables, WithVariables
from jobyard.steps.errors import MacroError
from jobyard.steps.problems import Invalid
from jobyard.steps.variables import check_no_circle


class FolderDefinition(WithVariables):
    """Holds objects, and hands its variables, associations and grants down to them."""


class Folder(KindWithVariables):
    key, title, icon, model = "folder", "Folder", "folder", FolderDefinition

    def slots(self, data: Data) -> Iterator[Slot]:
        return list_slots(data, "associations", ("connection", *RUNNABLE, "object_list"), shares=True)

    def check(self, actor: Actor, node: Node) -> None:
        # A name that is unknown here may be declared further down, so only a circle is certainly wrong.
        try:
            check_no_circle(Declarations().visible_from(node))
        except MacroError as error:
            raise Invalid.at("variables", str(error)) from None

    def check_readers(self, actor: Actor, node: Node, names: set[str]) -> None:
        Review(actor).readers(node, names)

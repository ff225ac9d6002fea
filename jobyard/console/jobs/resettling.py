"""Checks that a moved or copied job still finds the variables that it read at its old place."""

from jobyard.console.jobs.definition import CompiledJob
from jobyard.console.tree.models import Node
from jobyard.console.tree.variables import Declarations
from jobyard.steps.names import variables_read
from jobyard.steps.problems import Invalid


class NamesLeftBehind:
    """Saving does not notice these in a shell command, where an unknown name belongs to the shell."""

    def __init__(self, old_folder: Node, new_folder: Node) -> None:
        before, after = (Declarations().visible_from(folder) for folder in (old_folder, new_folder))
        self._lost = {key: before[key].name for key in before.keys() - after.keys()}
        self._declarations = Declarations()

    def check(self, node: Node, job: CompiledJob) -> None:
        """Of the job at its new place."""
        if job.mentions.isdisjoint(self._lost):
            return
        variables = job.variables(node, self._declarations)
        names = [*(variable.name for variable in variables.values()), *self._lost.values()]
        if missing := variables_read(job.program, names) - variables.keys():
            name = self._lost[min(missing)]
            raise Invalid.at((), f"It reads the variable '{name}', which does not exist at the new place.")

"""Rules, and runs that stay running until the test ends them."""

from jobyard.console.engine.advancing import advance
from jobyard.console.runs.models import Run
from tests.support.local import hold_next

REGION = [{"name": "region", "default": "uk"}]


def rule(path, *members, **more):
    """A member is a path, or its whole record."""
    listed = [{"target": member} if isinstance(member, str) else member for member in members]
    scope = "domain" if any("property" in member for member in listed) else "global"
    return {"kind": "incompatibility", "path": path, "scope": scope, "members": listed, **more}


def alone(target, **more):
    return {"target": target, "self_incompatible": True, **more}


class Floor:
    """Claims like a worker with any number of slots."""

    def __init__(self):
        self.running = {}

    def start(self):
        """Claims all that may start, and gives the ids of all that are running."""
        while held := hold_next():
            self.running[held.run_id] = held
        return list(self.running)

    def end(self, run_id):
        advance(self.running.pop(run_id))
        return self.start()


def states(*run_ids):
    return [Run.objects.get(pk=run_id).state for run_id in run_ids]

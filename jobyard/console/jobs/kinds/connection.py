from pydantic import Field, JsonValue

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.connections import secret_fields, settings_of
from jobyard.console.refusals import Forbidden
from jobyard.console.tree.kinds import Data, Definition, Kind
from jobyard.console.tree.models import Node
from jobyard.steps.errors import suggestion
from jobyard.steps.problems import Invalid, Location
from jobyard.steps.registry import connection_types


class ConnectionDefinition(Definition):
    """An account on another system, bound to its destination. Steps use it without showing its secrets."""

    type: str
    with_: dict[str, JsonValue] = Field(default={}, alias="with")


class Connection(Kind):
    key, title, icon, model = "connection", "Connection", "plug-connected", ConnectionDefinition

    def clean(self, data: Data) -> Data:
        cleaned = super().clean(data)
        if cleaned["type"] not in connection_types():
            hint = (
                suggestion(cleaned["type"], connection_types())
                or f" Use one of: {', '.join(connection_types())}."
            )
            raise Invalid.at("type", f"There is no such type of connection.{hint}")
        written = cleaned.setdefault("with", {})
        for name in secret_fields(cleaned):
            if type(written.get(name)) in (int, float):
                written[name] = str(written[name])
        settings_of(cleaned)
        return cleaned

    def secrets(self, data: Data) -> dict[str, Location]:
        return {name: ("with", name) for name in secret_fields(data) if name in data["with"]}

    def carry_secrets(self, data: Data, before: Data, stored: set[str]) -> None:
        """A secret that is left out or null is kept; empty text removes it."""
        written = data["with"]
        for name in secret_fields(data):
            secret = written.pop(name, None)
            if secret is None and name in stored:
                if (
                    before["type"] != data["type"]
                    or settings_of(before).destination() != settings_of(data).destination()
                ):
                    message = (
                        "The destination has changed, so give this secret again (or empty text for none)."
                    )
                    raise Invalid.at(("with", name), message)
                written[name] = None
            elif secret:
                written[name] = secret

    def holds_host(self, actor: Actor, data: Data) -> bool:
        return Node.objects.alive().filter(kind="queue").permitted(actor, "host").exists()

    def check(self, actor: Actor, node: Node) -> None:
        if settings_of(node.definition).is_local() and not self.holds_host(actor, node.definition):
            raise Forbidden(
                f"{node.path} leads to the worker's own machine, so you need the right 'host' on a queue."
            )

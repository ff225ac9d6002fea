"""Saving definitions: the one way in which forms, REST calls and applied files change objects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from django.db import transaction

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict
from jobyard.console.tree import access, nodes, paths, references, secrets, variables
from jobyard.console.tree.kinds import KINDS, Data, kind_named
from jobyard.console.tree.models import Node, Revision
from jobyard.steps.problems import Invalid, Location, Problem

NEW = -1


@dataclass
class Draft:
    kind: str
    path: str
    data: Data
    based_on: int | None = None  # the revision that the author started from, or NEW; None overwrites


@dataclass
class Saved:
    node: Node
    outcome: Literal["created", "changed", "unchanged"]
    changed_variables: set[str] = field(default_factory=set)
    # Secrets that an ordinary user gave. Neither a refusal nor a preview may confirm a right guess.
    guesses: set[str] = field(default_factory=set)


def save_object(actor: Actor, draft: Draft) -> Saved:
    return save_objects(actor, [draft])[0]


def save_objects(actor: Actor, drafts: Sequence[Draft], *, dry_run: bool = False) -> list[Saved]:
    """All or nothing. The drafts may refer to one another, in any order."""
    cleaned = _clean(drafts)
    with write_transaction():
        saved: dict[int, Saved] = {}
        for index, draft in sorted(enumerate(cleaned), key=lambda item: len(item[1].path)):
            with _blaming(draft):
                saved[index] = _place(actor, draft)
        in_order = sorted(enumerate(cleaned), key=lambda item: KINDS[item[1].kind].written_last)
        for index, draft in in_order:
            with _blaming(draft):
                _write(actor, saved[index], draft.data)
        changed = [item.node for item in saved.values() if item.outcome != "unchanged"]
        for index, draft in in_order:
            with _blaming(draft):
                _check(actor, saved[index])
            if saved[index].outcome != "unchanged":
                KINDS[draft.kind].saved(saved[index].node)
            if dry_run and saved[index].guesses and saved[index].outcome == "unchanged":
                saved[index].outcome = "changed"
        for kind in KINDS.values():
            kind.follow(actor, changed)
        transaction.set_rollback(dry_run)
    return [saved[index] for index in range(len(drafts))]


def amend(actor: Actor, node: Node, definition: Data, action: str) -> None:
    """Flips a switch. It takes no authority to save and lends none: whoever vouched for it still does."""
    last = node.revision
    assert last
    node.revision = Revision.objects.create(
        node=node,
        number=last.number + 1,
        definition=definition,
        author_id=last.author_id,
        author_name=actor.name,
        author_had_host=last.author_had_host,
        author_limits=last.author_limits,
    )
    node.save(update_fields=["revision"])
    audit.record(actor, action, node.path, node.pk, before=last.number, after=last.number + 1)
    KINDS[node.kind].saved(node)
    KINDS[node.kind].follow(actor, [node])


def check_authority(actor: Actor, node: Node) -> None:
    """Raises unless the actor could save the object as it stands."""
    access.require(actor, "edit", node)
    references.check_authority(actor, node)
    KINDS[node.kind].check(actor, node)


def _clean(drafts: Sequence[Draft]) -> list[Draft]:
    cleaned: dict[str, Draft] = {}
    problems: list[Problem] = []
    for draft in drafts:
        try:
            with _blaming(draft):
                path = paths.normalise(draft.path)
                if paths.key_of(path) in cleaned:
                    raise Invalid.at("path", "This object is defined twice.")
                cleaned[paths.key_of(path)] = replace(
                    draft, path=path, data=kind_named(draft.kind).clean(draft.data)
                )
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(problems)
    return list(cleaned.values())


def _place(actor: Actor, draft: Draft) -> Saved:
    kind = KINDS[draft.kind]
    if kind.admins_only:
        actor.require_admin(f"save a {kind.title.lower()}")
    node = access.named(draft.path).select_related("revision").first()
    if node is None:
        if draft.based_on not in (None, NEW):
            raise access.not_found(draft.path)
        return Saved(nodes.add_node(actor, draft.kind, draft.path), "created")
    if draft.based_on in (None, NEW) and not access.may(actor, "view", node):
        nodes.refuse_unseen(actor, draft.path)
    access.require(actor, "view" if draft.based_on == NEW else "edit", node, called=draft.path)
    if draft.based_on == NEW:
        raise Invalid.at("path", f"{node.path} exists already.")
    if node.kind != draft.kind:
        raise Invalid.at(
            "kind", f"{node.path} is a {KINDS[node.kind].title.lower()}, and cannot change its kind."
        )
    if node.revision and draft.based_on not in (None, node.revision.number):
        raise Conflict(
            f"{node.revision.author_name} has since saved revision {node.revision.number} of {node.path}."
        )
    return Saved(node, "unchanged")


def _write(actor: Actor, saved: Saved, data: Data) -> None:
    node, last = saved.node, saved.node.revision
    references.bind(actor, node, data)
    given, written = secrets.extract(node, data)
    saved.guesses = set() if actor.is_admin else given
    had_host = KINDS[node.kind].holds_host(actor, data)
    # Saving again is how someone with `host` vouches for a definition that needs it.
    vouched = had_host and not (last and last.author_had_host)
    if saved.outcome != "created":
        if _same(data, node.definition) and not written and not vouched:
            return
        saved.outcome = "changed"
    saved.changed_variables = variables.redeclare(node, data) | written
    node.revision = Revision.objects.create(
        node=node,
        number=last.number + 1 if last else 1,
        definition=data,
        author_id=actor.user.pk,
        author_name=actor.name,
        author_had_host=had_host,
        author_limits=actor.token.limits if actor.token else None,
    )
    node.save(update_fields=["revision"])
    references.record_links(node)
    details: Data = {"before": last and last.number, "after": node.revision.number}
    if written:
        details["secrets"] = sorted(written)
    audit.record(
        actor,
        "object.create" if saved.outcome == "created" else "object.change",
        node.path,
        node.pk,
        **details,
    )


def _same(one: Any, other: Any) -> bool:
    """Unlike ==, this tells true from 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return type(one) is type(other) and bool(one == other)


def _check(actor: Actor, saved: Saved) -> None:
    if saved.outcome == "unchanged" and not saved.guesses:
        return
    references.check_authority(actor, saved.node)
    KINDS[saved.node.kind].check(actor, saved.node)
    if names := saved.changed_variables | saved.guesses:
        KINDS[saved.node.kind].check_readers(actor, saved.node, names)


@contextmanager
def _blaming(draft: Draft) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid(
            problem
            if problem.object
            else replace(problem, object=draft.path, step=_step_at(draft.data, problem.location))
            for problem in error.problems
        ) from None


def _step_at(data: Any, location: Location) -> str | None:
    """The name of the innermost step on the way to a field."""
    name = None
    for branch, index in zip(location[::2], location[1::2], strict=False):
        if branch not in ("steps", "else", "always") or not isinstance(index, int):
            break
        data = data[branch][index]
        if not isinstance(data, dict):
            break
        name = str(data["name"])[:200] if "name" in data else None
    return name

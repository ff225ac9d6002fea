"""Moving and renaming objects, with all below them."""

from dataclasses import dataclass

from django.db.models import F

from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.authority import Review
from jobyard.console.jobs.definition import compile_node
from jobyard.console.jobs.resettling import NamesLeftBehind
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.console.tree import access, nodes, paths, references, relocating
from jobyard.console.tree.kinds import KINDS, RUNNABLE
from jobyard.console.tree.models import Link, Node
from jobyard.steps.problems import Invalid

PATHS_IN_VARIABLES = (
    "References follow the object, but a path held in a variable or parameter, or used by a script "
    "outside Jobyard, is not rewritten."
)


@dataclass(frozen=True)
class Placed:
    node: Node
    warnings: list[str]


def move_object(actor: Actor, node: Node, path: str) -> Placed:
    """`path` is the whole new path. If only its last name differs, this is a rename."""
    path = paths.normalise(path)
    with write_transaction():
        node = access.get_object(actor, node.pk)
        in_place = path != "/" and paths.key_of(paths.parent_of(path)) == paths.parent_of(node.key)
        if in_place:
            access.require(actor, "edit", node)
        else:
            nodes.require_throughout(actor, "grant", node)
        nodes.check_not_built_in(node)
        reserved = [key for key, kind in KINDS.items() if kind.admins_only]
        if Node.objects.alive().at_or_below(node).filter(kind__in=reserved).exists():
            actor.require_admin("move or rename a queue")
        warnings = _rename(actor, node, path) if in_place else _move(actor, node, path)
    return Placed(node, warnings)


def _rename(actor: Actor, node: Node, path: str) -> list[str]:
    assert node.parent
    path = _inside(node.parent, path)
    if path == node.path:
        return []
    if actor.token and actor.token.within == node.pk:
        raise Forbidden("A token cannot rename the object that it is confined to.")
    relocating.check_room(node, path)
    if not actor.is_admin:  # these built-in variables change, and steer the jobs that read them
        Review(actor).readers(node, {"job_path", "job_name"} if node.kind in RUNNABLE else {"job_path"})
    relocating.relocate(actor, node, node.parent.pk, path)
    return [PATHS_IN_VARIABLES]


def _move(actor: Actor, node: Node, path: str) -> list[str]:
    old_folder, folder = node.parent, relocating.landing_folder(actor, node, path)
    assert old_folder
    path = _inside(folder, path)
    relocating.check_room(node, path)
    relocating.check_rights_changing_hands(actor, node, folder)
    _check_jobs_may_leave(actor, node)
    relocating.relocate(actor, node, folder.pk, path)
    _check_at_new_place(actor, node, NamesLeftBehind(old_folder, folder))
    left = set(paths.from_root(old_folder.key)) - set(paths.from_root(folder.key))
    if node.kind in ("job", "folder") and Link.objects.filter(source__key__in=left).exists():
        return [PATHS_IN_VARIABLES, "Jobs that moved no longer have the associations of their old folders."]
    return [PATHS_IN_VARIABLES]


def _inside(folder: Node, path: str) -> str:
    """With the folder's own spelling."""
    return paths.join(folder.path, paths.names_in(path)[-1])


def _check_jobs_may_leave(actor: Actor, node: Node) -> None:
    jobs = Node.objects.alive().at_or_below(node).filter(kind__in=RUNNABLE)
    if barred := jobs.exclude(pk__in=jobs.permitted(actor, "edit")).first():
        raise Forbidden(f"A move changes the variables of {barred.path}, so you need the right 'edit' on it.")
    # Such a run would read the new place's secrets with a definition that nobody checked there.
    outdated = jobs.filter(runs__finished_at=None, runs__revision__number__lt=F("revision__number")).first()
    if outdated:
        raise Conflict(f"{outdated.path} has an unfinished run of an earlier revision. Wait, or cancel it.")


def _check_at_new_place(actor: Actor, top: Node, left_behind: NamesLeftBehind) -> None:
    review = Review(actor)
    moved = Node.objects.alive().at_or_below(top).select_related("revision").order_by("key")
    for node in moved.iterator():
        try:
            if node.kind in RUNNABLE:
                job = compile_node(node)
                references.check_authority(actor, node)
                review.job(node, job)
                left_behind.check(node, job)
            elif "variables" in node.definition:
                KINDS[node.kind].check(actor, node)
        except Invalid as error:
            raise Invalid.at("path", f"{node.path} would break: {error.problems[0]}") from None

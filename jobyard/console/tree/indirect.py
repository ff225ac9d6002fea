"""Indirect use: what someone reaches through other objects, without holding a right on it.

Running a job uses all that it refers to and all that its folders share. Whoever may use an object list
may use its members, and whoever may edit or add a job below a folder may use what that folder shares.
"""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q
from django.db.models.expressions import RawSQL

from jobyard.console.accounts.actors import Actor
from jobyard.console.database import execute
from jobyard.console.tree import paths
from jobyard.console.tree.kinds import RIGHT_TO_LIST
from jobyard.console.tree.models import Link, Node

# A step that only sets another job's variable does not get to use what that job uses.
_CARRYING = ("use", "run")

# From a target outwards: along links, and from a folder that shares it down to the folder's contents.
_ROUTES = f"""
WITH RECURSIVE route (node_id, through_id, shared) AS (
    SELECT source_id, target_id, FALSE FROM tree_link WHERE target_id = %s
    UNION
    SELECT COALESCE(link.source_id, child.id),
           CASE WHEN route.shared AND child.id IS NOT NULL THEN route.through_id ELSE route.node_id END,
           child.id IS NOT NULL
    FROM route JOIN tree_node here ON here.id = route.node_id
    LEFT JOIN tree_link link
        ON here.kind <> 'folder' AND link.target_id = here.id AND link."right" IN {_CARRYING}
    LEFT JOIN tree_node child
        ON here.kind = 'folder' AND child.parent_id = here.id AND child.deleted_at IS NULL
        AND child.kind IN ({{kinds}})
    WHERE link.id IS NOT NULL OR child.id IS NOT NULL
)
"""


@dataclass(frozen=True)
class Route:
    """Whoever holds `right` on `carrier` reaches the target."""

    right: str
    carrier: int
    through: int  # the next object on the way, or the target itself


def _runnable_kinds() -> list[str]:
    return [kind for kind, right in RIGHT_TO_LIST.items() if right == "run"]


def _query(target: Node, selection: str) -> tuple[str, list[int | str]]:
    kinds = ["folder", *_runnable_kinds()]
    return _ROUTES.format(kinds=", ".join(["%s"] * len(kinds))) + selection, [target.pk, *kinds]


def carriers_of(target: Node) -> RawSQL:
    """A subquery of the ids of all objects on the routes to a target."""
    return RawSQL(*_query(target, "SELECT node_id FROM route"))


def routes_to(target: Node) -> list[Route]:
    sql, parameters = _query(
        target,
        "SELECT node_id, through_id, shared, kind FROM route JOIN tree_node ON id = node_id "
        "ORDER BY key, shared, through_id",
    )
    return [
        Route(right, carrier, through)
        for carrier, through, shared, kind in execute(sql, *parameters)
        for right in _rights_that_reach(kind, shared)
    ]


def _rights_that_reach(kind: str, shared: bool) -> tuple[str, ...]:
    if kind in _runnable_kinds():
        return ("run", "edit") if shared else ("run",)
    return {"folder": ("create",), "object_list": ("use",)}.get(kind, ())


def reached_by(subject: Actor) -> dict[int, set[int]]:
    """For each object that the subject reaches indirectly, the objects on the way that refer to it."""
    links = defaultdict(list)
    ids = {}
    for source, source_key, target, target_key, kind, right in Link.objects.values_list(
        "source", "source__key", "target", "target__key", "target__kind", "right"
    ):
        links[source_key].append((target, target_key, kind, right))
        ids[source_key] = source
    nodes, runnable = Node.objects.alive(), _runnable_kinds()

    def held(right: str, kinds: Q) -> list[str]:
        return list(nodes.filter(kinds).permitted(subject, right).values_list("key", flat=True))

    jobs = Q(kind__in=runnable)
    used = [
        *held("run", jobs),
        *held("create", Q(kind="folder")),
        *map(paths.parent_of, held("edit", jobs)),
    ]
    pending = [(key, True) for key in used] + [(key, False) for key in held("use", Q(kind="object_list"))]
    seen = set()
    reached = defaultdict(set)
    while pending:
        key, gets_shared = pending.pop()
        if key in seen:
            continue
        seen.add(key)
        if gets_shared:
            pending.append((paths.parent_of(key), True))
        for target, target_key, kind, right in links.get(key, ()):
            reached[target].add(ids[key])
            if right in _CARRYING and kind != "folder":
                pending.append((target_key, kind in runnable))
    return dict(reached)

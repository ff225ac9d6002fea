"""The SQL that tests django-guardian's grants through the tree's lineage.

It is written out because every request pays for it many times, and the ORM takes longer to build
these subqueries than the database takes to run them.
"""

from typing import Any

from django.db.models import BooleanField, F, Func
from django.db.models.expressions import RawSQL

from jobyard.console.database import execute

# Up to this many objects, listing all that a user can reach is quicker than testing rows one by one.
FEW = 10_000

_HOLDERS = (
    "tree_usergrant g WHERE g.user_id = %s",
    "tree_groupgrant g WHERE g.group_id IN (SELECT group_id FROM accounts_user_groups WHERE user_id = %s)",
)

Sql = tuple[str, list[Any]]


def _grants(user_id: int, right: str, condition: str = "") -> Sql:
    """The objects on which the user, or one of their groups, is granted the right."""
    if right == "view":  # every right implies it
        held, parameters = "", list[Any]([user_id])
    else:
        held = " AND g.permission_id IN (SELECT id FROM auth_permission WHERE codename = %s)"
        parameters = [user_id, right]
    selects = (f"SELECT g.content_object_id FROM {holder}{held}{condition}" for holder in _HOLDERS)
    return " UNION ALL ".join(selects), parameters * len(_HOLDERS)


def _reach(user_id: int, right: str) -> Sql:
    grants, parameters = _grants(user_id, right)
    joined = f"({grants}) g CROSS JOIN tree_lineage l WHERE l.source_id = g.content_object_id"
    return f"SELECT l.node_id FROM {joined}", parameters


def _holds(column: str, user_id: int, right: str) -> Sql:
    grants, parameters = _grants(user_id, right, " AND g.content_object_id = l.source_id")
    return (
        f"EXISTS (SELECT 1 FROM tree_lineage l WHERE l.node_id = {column} AND EXISTS ({grants}))",
        parameters,
    )


def granted_directly(user_id: int, right: str) -> RawSQL:
    return RawSQL(*_grants(user_id, right))


def reach(user_id: int, right: str) -> RawSQL:
    """Every object on which the user holds the right. Costs as much as there are of them."""
    return RawSQL(*_reach(user_id, right))


def reaches_few(user_id: int, right: str) -> bool:
    sql, parameters = _reach(user_id, right)
    return not execute(f"{sql} LIMIT 1 OFFSET {FEW}", *parameters)


def first_tops(user_id: int, root_id: int, count: int) -> RawSQL:
    """The first visible objects that lie in the root or in a hidden folder: folders first, then by path.

    The candidates are sorted before they are tested, so that testing stops once there are enough.
    """
    grants, holder = _grants(user_id, "view")
    candidates = (
        "SELECT id, parent_id FROM tree_node WHERE deleted_at IS NULL AND parent_id IS NOT NULL "
        f"AND (parent_id = %s OR id IN ({grants})) "
        "ORDER BY kind = 'folder' DESC, key LIMIT 1000000000"  # without a limit, the order may be dropped
    )
    (sees_it, _), (sees_parent, _) = _holds("c.id", user_id, "view"), _holds("c.parent_id", user_id, "view")
    is_top = f"CASE WHEN c.parent_id = %s THEN {sees_it} ELSE NOT {sees_parent} END"
    sql = f"SELECT c.id FROM ({candidates}) c WHERE {is_top} LIMIT %s"
    return RawSQL(sql, [root_id, *holder, root_id, *holder, *holder, count])


class Holds(Func):
    """Whether the user holds the right on one object. Costs as much as the object is deep."""

    output_field = BooleanField()

    def __init__(self, column: str, user_id: int, right: str) -> None:
        super().__init__(F(column))
        self._user_id, self._right = user_id, right

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> tuple[str, tuple[Any, ...]]:
        sql, parameters = _holds(compiler.compile(self.source_expressions[0])[0], self._user_id, self._right)
        return sql, tuple(parameters)

"""Runs every row of the matrix as every asker."""

import json

import pytest
from django.db import connection
from django.urls import URLResolver, get_resolver, reverse

from jobyard.console.live.feed import Feed
from jobyard.console.live.server import SOCKETS
from jobyard.console.refusals import Refusal
from tests.rights import matrix
from tests.rights.matrix import METHODS, ROWS, SOCKET_ROWS, Row
from tests.rights.world import (
    ADMINISTRATOR,
    ASKERS,
    MARKERS,
    OWNER,
    Asker,
    everything_stored,
    holding,
    plant,
    text_of,
    undone,
)

ALLOWED, SIGN_IN = "allowed", "sent to sign in"


@pytest.fixture
def ids(admin):
    return plant(admin)


def route_names(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            inner = f"{prefix}{pattern.namespace}:" if pattern.namespace else prefix
            yield from route_names(pattern.url_patterns, inner)
        else:
            yield f"{prefix}{pattern.name or pattern.pattern}"


def expected(rule, asker):
    if rule in (matrix.PUBLIC, matrix.NO_SUCH_CALL):
        return ALLOWED if rule == matrix.PUBLIC else 404
    if asker.person is None:
        return SIGN_IN
    plain = {
        matrix.SIGNED_IN: (True, None),
        matrix.WHOLE: (not asker.narrowed, 403),
        matrix.AUDITOR: ("audit" in asker.rights or asker.audits_elsewhere, 403),
        matrix.TOKEN_OWNER: (ADMINISTRATOR in asker.rights, 404),
        ADMINISTRATOR: (ADMINISTRATOR in asker.rights, 403),
    }
    holds = any(set(way.split("+")) <= asker.rights for way in rule.split("|"))
    allowed, refusal = plain.get(rule, (holds, 403 if asker.rights else 404))
    return ALLOWED if allowed else refusal


def outcome(row, reply):
    if row.rule != matrix.PUBLIC and (
        reply.status_code == 401 or reply.get("Location", "").startswith(reverse("account_login"))
    ):
        return SIGN_IN
    return ALLOWED if reply.status_code < 400 else reply.status_code


def marker_faults(row, asker, text, *, allowed):
    rights = asker.rights | ({"read"} if allowed and row.rule == matrix.HISTORY else set())
    asked_for = f"{row.query} {row.body}"
    for name, (marker, right) in MARKERS.items():
        shown = marker.casefold() in text.casefold()
        if shown and right not in rights and not (name == "name" and marker in asked_for):
            yield f"shows the {name} marker"
        if not shown and allowed and right in rights and name in row.shows.split():
            yield f"lacks the {name} marker"


def faults(row, asker, ids, before):
    """`before` is all that is stored. Each request is undone, so all of them start from there."""
    with undone():
        writes = connection.connection.total_changes
        reply = asker.send(row.method, row.url(ids), row.data(ids))
        text = text_of(reply)
        changed = connection.connection.total_changes != writes and everything_stored() != before
    wanted, got = expected(row.rule, asker), outcome(row, reply)
    if wanted == ALLOWED and row.status:
        wanted = row.status
    if got != wanted:
        yield f"is {got}, not {wanted}"
    elif (writing := got == ALLOWED and row.writes) is not None and changed != writing:
        yield "changed something" if changed else "changed nothing"
    yield from marker_faults(row, asker, text, allowed=got == ALLOWED)


def check(rows, asker, ids):
    before = everything_stored()
    rows = [row for row in rows if row.name.startswith("api:") or not asker.narrowed]
    found = [f"{row} {fault}" for row in rows for fault in faults(row, asker, ids, before)]
    assert not found, "\n".join(found)


def test_every_route_and_socket_has_a_row():
    assert sorted(route_names(get_resolver().url_patterns)) == sorted({row.name for row in ROWS})
    assert sorted(route_names(SOCKETS)) == sorted(SOCKET_ROWS)


def test_a_method_without_a_row_is_not_served(admin, ids):
    anonymous, administrator = (ASKERS[who](admin) for who in ("anonymous", "administrator"))
    listed = {(row.name, row.method) for row in ROWS}
    served = []
    for name, row in {row.name: row for row in ROWS}.items():
        asker = anonymous if row.rule == matrix.PUBLIC else administrator
        for method in (method for method in METHODS if (name, method) not in listed):
            with undone():
                if asker.send(method, row.url(ids), None).status_code != 405:
                    served.append(f"{method} {name}")
    assert not served, "\n".join(served)


@pytest.mark.parametrize("who", ASKERS)
def test_each_asker_gets_what_their_rights_allow(admin, ids, who):
    asker = ASKERS[who](admin)
    # No right on an object bears on the pages of accounts: the owners, who hold all at once, show that.
    check(matrix.TREE_ROWS if who in OWNER else ROWS, asker, ids)
    check_socket(asker, ids)


def check_socket(asker, ids):
    credentials = [{}]
    if person := asker.person:
        cookie = {"cookie": person.browser.cookies.output(attrs=[], header="", sep=";")}
        credentials = [{"authorization": f"Bearer {person.token}"}, *([] if asker.narrowed else [cookie])]
    row = Row("GET", "run_socket", SOCKET_ROWS["run_socket"], shows="log result error")
    for given in credentials:
        headers = [(name.encode(), value.encode()) for name, value in {"host": "localhost", **given}.items()]
        try:
            text, allowed = json.dumps(Feed({"headers": headers}, ids["run"], 0).read()), True
        except Refusal as refusal:
            text, allowed = str(refusal), False
        assert allowed == (expected(row.rule, asker) == ALLOWED)
        assert not list(marker_faults(row, asker, text, allowed=allowed))


def test_where_several_rights_are_needed_they_are_enough_and_none_can_be_spared(admin, ids):
    for rule in sorted({row.rule for row in ROWS if "+" in row.rule}):
        for way in (set(way.split("+")) for way in rule.split("|")):
            for rights in (way, *(OWNER - {right} for right in way)):
                with undone():
                    rows = [row for row in ROWS if row.rule == rule]
                    check(rows, Asker(holding(admin, rights), rights), ids)

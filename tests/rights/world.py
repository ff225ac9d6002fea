"""The tree that the permission matrix runs on, with marker texts planted in it, and the people who ask."""

import copy
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import connection as database
from django.db import transaction
from django.test import Client

from jobyard.console.accounts.models import AuditEntry, Token
from jobyard.console.tree.grants import ROLES, set_rights
from jobyard.console.tree.inheritance import set_inheritance
from jobyard.console.tree.models import RIGHTS
from tests.steps.harness import step
from tests.support.admission import rule
from tests.support.local import Person
from tests.support.rights import connection, folder, group, job, node, query, say, shell

JOB, BOX, SHELF = "/Top/Payroll", "/Top/Box", "/Top/Shelf"
ADMINISTRATOR = "administrator"  # stands among the rights of someone who is one

# Each text, and what it takes to see it. Those with 42 are worked out by the run, so no definition has them.
MARKERS = {
    "name": ("Payroll", "view"),
    "definition": ("definition-mark", "read"),
    "variable": ("variable-mark", "read"),
    "parameter": ("parameter-mark", "logs"),
    "log": ("log42mark", "logs"),
    "result": ("result42mark", "logs"),
    "error": ("error42mark", "logs"),
    "hidden": ("Zanzibar", ADMINISTRATOR),
    "secret": ("secret-mark", "nobody"),
}


def plant(admin):
    """Gives the ids that addresses take, by name."""
    secret = "secret-mark"
    admin.apply(
        folder("/Top", secrets={"key": secret}),
        folder(BOX, variables={"plain": "variable-mark"}),
        folder(SHELF),
        folder("/Elsewhere"),
        connection("/Vault/Zanzibar db", password=secret),
        job(JOB),
    )
    for path in ("/Top", "/Vault"):
        set_inheritance(admin.actor, node(path), False)
    admin.job(
        JOB,
        say("log%{6 * 7}mark ${key} ${pin}"),
        shell("echo result%{6 * 7}mark"),
        step("Fail", "fail", message="error%{6 * 7}mark ${key}"),
        query("/Vault/Zanzibar db") | {"comment": "definition-mark"},
        description="definition-mark",
        variables={"plain": "variable-mark"},
        associations=["/Vault/Zanzibar db"],
        parameters=[{"name": "given", "default": ""}, {"name": "pin", "type": "secret"}],
    )
    admin.job("/Vault/Zanzibar job", say("hello"), associations=[JOB])
    admin.run("/Vault/Zanzibar job")
    parameters = {"given": "parameter-mark", "pin": secret}
    failed = admin.run(JOB, parameters=parameters)
    assert failed["failed_step"] == "Fail"
    queue, paused_queue = (
        admin.apply({"kind": "queue", "path": f"{SHELF}/{name}"}) for name in ("On", "Off")
    )
    admin.ok(admin.post(f"queues/{paused_queue}/pause/"))
    held = admin.submit(JOB, parameters=parameters)
    admin.ok(admin.post(f"runs/{held}/hold/"))
    trigger = admin.apply(
        {"kind": "schedule", "path": "/Vault/Zanzibar times", "cron": "0 0 1 1 *"},
        *(
            {"kind": "trigger", "path": f"{SHELF}/{name}", "target": JOB, "schedule": "/Vault/Zanzibar times"}
            | {"parameters": {"given": "definition-mark", "pin": secret}, "paused": name == "Paused"}
            for name in ("Paused", "Yearly")
        ),
    )
    other, retired = Person("other"), Person("retired")
    admin.ok(admin.call("PATCH", f"users/{retired.user.pk}/", {"active": False}))
    other.user.authenticator_set.create(type="totp", data={})
    return {
        "job": node(JOB).pk,
        "box": node(BOX).pk,
        "trigger": trigger,
        "paused": node(f"{SHELF}/Paused").pk,
        "top": node("/Top").pk,
        "revision": node(JOB).revision_id,
        "run": failed["id"],
        "queued": admin.submit(JOB, parameters=parameters),
        "held": held,
        "queue": queue,
        "paused_queue": paused_queue,
        "rule": admin.apply(rule(f"{SHELF}/Rule", JOB, "/Vault/Zanzibar job")),
        "user": other.user.pk,
        "retired": retired.user.pk,
        "colleague": Person("colleague", admin=True).user.pk,
        "group": group("Others", other).pk,
        "token": Token.objects.get(user=other.user).pk,
        "entry": AuditEntry.objects.filter(object_id=node(JOB).pk).latest("id").pk,
    }


@dataclass
class Asker:
    person: Person | None
    rights: set[str]  # on the job and the folders beside it, as they were meant to be given
    audits_elsewhere: bool = False
    narrowed: bool = False  # only a token is, so such an asker opens no pages

    def __post_init__(self):
        self.rights = {*self.rights, "view"} if self.rights else set()
        self._client = Client()
        if self.person:
            self.person.get("me/")  # a token's first use is noted, which would look like a change

    def send(self, method, url, body):
        if url.startswith("/api/"):
            headers = {"Authorization": f"Bearer {self.person.token}"} if self.person else {}
            text = "" if body is None else self._client._encode_json(body, "application/json")
            self._client.cookies.clear()
            return self._client.generic(method, url, text, "application/json", headers=headers)
        self._client.cookies = copy.deepcopy((self.person.browser if self.person else Client()).cookies)
        return self._client.post(url, body or {}) if method == "POST" else self._client.generic(method, url)


def holding(admin, rights, paths=(JOB, BOX, SHELF), *, name="asker", through_group=False):
    person = Person(name)
    holder = group("Askers", person) if through_group else person.user
    for path in paths:
        set_rights(admin.actor, node(path), holder, rights)
    return person


OWNER, OPERATOR = ROLES["owner"], ROLES["operator"]

ASKERS = {
    "anonymous": lambda admin: Asker(None, set()),
    "no right": lambda admin: Asker(Person("asker"), set()),
    **{
        right: lambda admin, right=right: Asker(holding(admin, [right]), {right})
        for right in RIGHTS
        if right != "host"
    },
    "host": lambda admin: Asker(holding(admin, ["host"], ["/Queues/Default"]), set()),
    "inherited": lambda admin: Asker(holding(admin, OWNER, ["/Top"]), OWNER),
    "cut off": lambda admin: Asker(holding(admin, OWNER, ["/"]), set(), audits_elsewhere=True),
    "group": lambda admin: Asker(holding(admin, OPERATOR, ["/Top"], through_group=True), OPERATOR),
    "token with fewer rights": lambda admin: Asker(
        admin.narrowed(within=node("/Top").pk, rights=["logs"]), {"logs"}, narrowed=True
    ),
    "token with more rights than its user": lambda admin: Asker(
        holding(admin, ["run"]).narrowed(rights=list(RIGHTS)), {"run"}, narrowed=True
    ),
    "token for another folder": lambda admin: Asker(
        admin.narrowed(within=node("/Elsewhere").pk), set(), audits_elsewhere=True, narrowed=True
    ),
    "administrator": lambda admin: Asker(admin, {*RIGHTS, ADMINISTRATOR}),
}


def everything_stored():
    tables = set(database.introspection.table_names()) - {"django_session"}
    with database.cursor() as cursor:
        return {table: cursor.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def text_of(reply):
    body = b"".join(reply.streaming_content) if reply.streaming else reply.content
    return f"{reply.headers}\n{reply.cookies}\n{body.decode()}"

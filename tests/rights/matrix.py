"""What each method of each route takes. A new route or method needs a row here.

A rule is one of the words below, or rights on the object: `a+b` needs both, `a|b` either.
Arguments are keys of what `world.plant` gives, or stand for themselves.
"""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.urls import reverse

from tests.rights.world import ADMINISTRATOR, BOX, JOB, SHELF

PUBLIC = "public"
SIGNED_IN = "signed in"  # what it shows is then filtered by rights
WHOLE = "signed in, and not through a narrowed token"
AUDITOR = "audit on any object"
TOKEN_OWNER = "the token's user or an administrator"
NO_SUCH_CALL = "404 for everyone"

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
OVERSEE = "grant|audit"
HISTORY = "read|audit"  # revisions are the "before and after" of the audit trail


@dataclass(frozen=True)
class Row:
    method: str
    name: str
    rule: str
    arguments: tuple = ()
    query: dict = field(default_factory=dict)
    body: dict | None = None
    shows: str = ""  # markers that whoever has their right must see
    writes: bool | None = False  # None: it may, as when an attempt at a password is counted
    status: int | None = None  # for those who are let in, if not a success

    def url(self, ids):
        address = reverse(self.name, args=[ids.get(key, key) for key in self.arguments])
        address += "missing" if self.rule == NO_SUCH_CALL else ""
        return f"{address}?{urlencode(self.query, doseq=True)}" if self.query else address

    def data(self, ids):
        """A number among the ids is written "{key}"."""
        return self.body and {
            key: value.format(**ids) if isinstance(value, str) else value for key, value in self.body.items()
        }

    def __str__(self):
        return f"{self.method} {self.name} {self.arguments} {self.query or ''}"


def get(name, rule, /, *arguments, shows="", status=None, **query):
    return Row("GET", name, rule, arguments, query, shows=shows, status=status)


def write(method, name, rule, /, *arguments, **body):
    return Row(method, name, rule, arguments, body=body, writes=True)


def post(name, rule, /, *arguments, **body):
    return write("POST", name, rule, *arguments, **body)


def dialog(name, rule, /, *arguments, **body):
    return [get(name, rule, *arguments), post(name, rule, *arguments, **body)]


def inert(methods, name, rule, *arguments, status=None, writes=False):
    """Methods that are sent nothing to act on, or that never act."""
    return [Row(method, name, rule, arguments, writes=writes, status=status) for method in methods]


DEFINITION, DETAILS = "definition variable", "parameter error"
PIN = {"pin": "1234"}
A_PASSWORD = "a long new password"

REST = [
    get("health", PUBLIC),
    *inert(METHODS, "api:unknown", NO_SUCH_CALL),
    get("api:runs", SIGNED_IN, shows=f"name hidden {DETAILS}"),
    get("api:runs", SIGNED_IN, target="/Vault", shows="hidden"),
    post("api:runs", "run", target=JOB, parameters=PIN),
    get("api:run", "view", "run", shows=DETAILS),
    get("api:steps", "view", "run", shows="result error"),
    get("api:log", "logs", "run", shows="log"),
    post("api:cancel", "operate", "queued"),
    post("api:restart", "operate", "run"),
    post("api:hold", "operate", "queued"),
    post("api:release", "operate", "held"),
    get("api:standing", "view", "queue"),
    *(post(f"api:queue_{verb}", "operate", "queue") for verb in ("pause", "drain")),
    post("api:queue_resume", "operate", "paused_queue"),
    *inert(["POST"], "api:callback", PUBLIC, "guessed", status=404),
    post("api:apply", "edit", kind="job", path=JOB),
    post("api:apply", "create", kind="job", path=f"{BOX}/New"),
    Row("POST", "api:schedule_preview", SIGNED_IN, body={"schedule": {"cron": "@daily"}}),
    *inert(["POST"], "api:calendar_events", SIGNED_IN, status=400),
    get("api:export", "read", path=JOB, shows=DEFINITION),
    get("api:objects", SIGNED_IN, shows="name hidden"),
    post("api:objects", "create", kind="job", path=f"{BOX}/New"),
    get("api:object", "view", "job", shows=f"{DEFINITION} hidden"),
    write("PUT", "api:object", "edit", "job", description="new"),
    write("DELETE", "api:object", "delete", "box"),
    post("api:conceal", "edit", "job", value="secret-mark"),
    post("api:move", "edit", "box", path="/Top/Renamed"),
    post("api:move", "grant+create", "box", path=f"{SHELF}/Box"),
    post("api:copy", "read+create", "box", path=f"{SHELF}/Box"),
    get("api:used_by", "view", "job", shows="hidden"),
    get("api:object_access", OVERSEE, "job"),
    get("api:object_access", OVERSEE, "job", format="csv"),
    post("api:inheritance", "grant", "box", inherits=False),
    get("api:object_unbacked", OVERSEE, "job"),
    post("api:disable", "grant|edit", "job"),
    get("api:revisions", HISTORY, "job"),
    get("api:revision", HISTORY, "job", 2, shows=DEFINITION),
    get("api:diff", HISTORY, "job", 2, shows=DEFINITION),
    post("api:rollback", "edit+read|edit+audit", "job", 1),
    get("api:user_access", AUDITOR, "colleague", shows="hidden"),
    get("api:user_unbacked", AUDITOR, "colleague"),
    get("api:audit", AUDITOR, shows="name hidden"),
    get("api:audit", AUDITOR, format="csv", shows="hidden"),
    get("api:grants", OVERSEE, path=JOB),
    post("api:grants", "grant", path=JOB, user="other", rights=["view"]),
    post("api:grants", "grant+logs", path=JOB, user="other", rights=["logs"]),
    get("api:me", SIGNED_IN),
    get("api:users", ADMINISTRATOR),
    post("api:users", ADMINISTRATOR, name="new"),
    get("api:user", ADMINISTRATOR, "user"),
    write("PATCH", "api:user", ADMINISTRATOR, "user", admin=True),
    write("DELETE", "api:user", ADMINISTRATOR, "user"),
    write("DELETE", "api:user_totp", ADMINISTRATOR, "user"),
    get("api:groups", ADMINISTRATOR),
    post("api:groups", ADMINISTRATOR, name="New"),
    get("api:group", ADMINISTRATOR, "group"),
    write("PATCH", "api:group", ADMINISTRATOR, "group", members=[]),
    write("DELETE", "api:group", ADMINISTRATOR, "group"),
    get("api:tokens", SIGNED_IN),
    get("api:tokens", ADMINISTRATOR, user="other"),
    post("api:tokens", WHOLE, name="new"),
    post("api:tokens", ADMINISTRATOR, name="new", user="other"),
    get("api:token", TOKEN_OWNER, "token"),
    write("DELETE", "api:token", TOKEN_OWNER, "token"),
]

OBJECT_PAGES = [
    get("home", SIGNED_IN, shows="name hidden"),
    get("search", SIGNED_IN, q="a", shows="name hidden"),
    get("object", "view", "job", shows=f"{DEFINITION} hidden"),
    get("object", "view", "box", shows="variable"),
    get("object_branches", "view", "box"),
    get("object", "view", "queue"),
    get("object", "view", "rule"),
    get("object_standing", "view", "rule"),
    *dialog("queue_pause", "operate", "queue"),
    *dialog("queue_drain", "operate", "queue"),
    *dialog("queue_resume", "operate", "paused_queue"),
    post("run_hold", "operate", "queued"),
    post("run_release", "operate", "held"),
    get("object_yaml", "read", "job", shows=DEFINITION),
    *dialog("object_delete", "delete", "box"),
    *dialog("object_new", "create", "box", "folder", name="New"),
    get("object_edit", "edit+read", "job", shows=DEFINITION),
    post("object_edit", "edit+read", "box", based_on="1"),
    get("object_export", "read", "job", shows=DEFINITION),
    get("editor_reference", "view", "job"),
    post("editor_conceal", "edit", "job", value="secret-mark"),
    get("apply", SIGNED_IN),
    post("apply", "edit", text=f"kind: job\npath: {JOB}", apply="1"),
    Row("POST", "set_sketch", "view", ("job",), body={"set": "{{}}"}),
    *inert(["POST"], "schedule_preview", "view", "job"),
    *inert(["POST"], "calendar_preview", SIGNED_IN),
    *inert(["POST"], "calendar_events", SIGNED_IN),
    get("editor_card", SIGNED_IN, type="log", card="a"),
    *inert(["POST"], "editor_bodies", SIGNED_IN, status=400),
    *inert(["POST"], "editor_bulk", SIGNED_IN, status=400),
    *inert(["POST"], "editor_summaries", SIGNED_IN, status=400),
    get("editor_suggestions", SIGNED_IN, kind=["job", "connection"], right="view", shows="name hidden"),
]

RUN_PAGES = [
    get("runs", SIGNED_IN, shows="name hidden"),
    get("run_rows", SIGNED_IN, shows="name hidden"),
    get("object_runs", "view", "job"),
    get("run", "view", "run", shows=DETAILS),
    get("run_step", "view", "run", name="Shell", shows="result"),
    get("run_step", "view", "run", name="Fail", shows="error"),
    get("run_log", "logs", "run", shows="log"),
    *dialog("run_cancel", "operate", "queued"),
    *dialog("run_restart", "operate", "run", failed_step="retry", revision="original"),
    *dialog("object_run", "run", "job", key="once", **{"parameters.pin": "1234"}),
]

NEW_YEAR = {"start": "2020-01-01", "end": "2020-01-01"}

TRIGGERS = [
    get("api:object", "view", "trigger", shows="definition hidden"),
    get("api:trigger", "view", "trigger"),
    get("api:ticks", "view", "trigger"),
    post("api:trigger_pause", "operate", "trigger"),
    post("api:trigger_resume", "operate", "paused"),
    post("api:backfill", "operate+run", "trigger", **NEW_YEAR),
    get("object", "view", "trigger", shows="definition hidden"),
    post("trigger_pause", "operate", "trigger"),
    post("trigger_resume", "operate", "paused"),
    get("trigger_backfill", "operate", "trigger"),
    post("trigger_backfill", "operate+run", "trigger", **NEW_YEAR, confirmed="2020-01-01 2020-01-01"),
    get("trigger_schedules", SIGNED_IN, shows="hidden"),
]

RIGHTS_PAGES = [
    get("object_rights", OVERSEE, "job"),
    *dialog("object_grant", "grant", "job", to="user", name="other", rights="view"),
    *dialog("object_inheritance", "grant", "box", copy_grants="on"),
    get("object_access", OVERSEE, "job"),
    get("object_unbacked", OVERSEE, "job"),
    get("object_history", HISTORY, "job"),
    get("object_revision", HISTORY, "job", 2, shows=DEFINITION),
    get("object_diff", HISTORY, "job", 2, shows=DEFINITION),
    *dialog("object_rollback", "edit+read|edit+audit", "job", 1, based_on="2"),
    get("object_used_by", "view", "job", shows="hidden"),
    get("object_audit", "audit", "job"),
    get("object_move", "edit|grant", "box"),
    post("object_move", "edit", "box", folder="/Top", name="Renamed"),
    post("object_move", "grant+create", "box", folder=SHELF, name="Box"),
    get("object_copy", "read", "box"),
    post("object_copy", "read+create", "box", folder=SHELF, name="Box"),
    get("audit", AUDITOR, shows="name hidden"),
    post("disable_jobs", "grant|edit", jobs="{job}"),
    get("user_access", AUDITOR, "colleague", shows="hidden"),
]

_FORM = ("GET", "POST", "PUT")  # Django's form views take PUT for POST

ACCOUNT_PAGES = [
    *inert(_FORM, "account_login", PUBLIC),
    *inert(METHODS, "mfa_authenticate", PUBLIC),
    *inert(["GET"], "account_logout", PUBLIC),
    Row("POST", "account_logout", PUBLIC, writes=None),
    get("profile", SIGNED_IN),
    *inert(_FORM, "account_reauthenticate", SIGNED_IN, writes=None),
    *inert(_FORM, "account_change_password", SIGNED_IN, writes=None),
    *inert(METHODS, "mfa_activate_totp", SIGNED_IN),
    *inert(METHODS, "mfa_deactivate_totp", SIGNED_IN, status=404),
    *inert(["GET"], "mfa_view_recovery_codes", SIGNED_IN, status=404),
    *inert(METHODS, "recovery_codes_new", SIGNED_IN),
    get("tokens", SIGNED_IN),
    *dialog("token_new", SIGNED_IN, name="new"),
    *dialog("token_revoke", TOKEN_OWNER, "token"),
    get("users", ADMINISTRATOR),
    *dialog("user_new", ADMINISTRATOR, name="new"),
    get("user", ADMINISTRATOR, "user"),
    *dialog("user_rename", ADMINISTRATOR, "user", name="new"),
    *dialog("user_password", ADMINISTRATOR, "user", password=A_PASSWORD),
    *dialog("user_reset_totp", ADMINISTRATOR, "user"),
    *dialog("user_groups", ADMINISTRATOR, "user"),
    *dialog("user_promote", ADMINISTRATOR, "user"),
    *dialog("user_demote", ADMINISTRATOR, "colleague"),
    *dialog("user_deactivate", ADMINISTRATOR, "user"),
    *dialog("user_reactivate", ADMINISTRATOR, "retired"),
    *dialog("user_delete", ADMINISTRATOR, "user"),
    *dialog("user_token_new", ADMINISTRATOR, "user", name="new"),
    get("groups", ADMINISTRATOR),
    *dialog("group_new", ADMINISTRATOR, name="New"),
    get("group", ADMINISTRATOR, "group"),
    *dialog("group_rename", ADMINISTRATOR, "group", name="New"),
    *dialog("group_delete", ADMINISTRATOR, "group"),
    *dialog("group_member_new", ADMINISTRATOR, "group", user="colleague"),
    post("group_leave", ADMINISTRATOR, "group", "user"),
]

_TABLES = {
    "accounts_user": "user",
    "auth_group": "group",
    "accounts_token": "token",
    "accounts_auditentry": "entry",
    "tree_node": "job",
    "tree_revision": "revision",
    "runs_run": "run",
}

DJANGO_ADMIN = [
    *inert(["GET"], "admin:logout", PUBLIC),
    Row("POST", "admin:logout", PUBLIC, writes=None),
    *inert(METHODS, "admin:password_change", SIGNED_IN),
    *inert(("GET", "POST"), "admin:index", ADMINISTRATOR),
    get("admin:jsi18n", ADMINISTRATOR),
    *inert(("GET", "POST"), "admin:app_list", ADMINISTRATOR, "tree"),
]
for table, key in _TABLES.items():
    DJANGO_ADMIN += [
        *inert(("GET", "POST"), f"admin:{table}_changelist", ADMINISTRATOR),
        *inert(["GET"], f"admin:{table}_change", ADMINISTRATOR, key),
        *inert(["POST"], f"admin:{table}_change", ADMINISTRATOR, key, status=403),
    ]

TREE_ROWS = [*REST, *OBJECT_PAGES, *RUN_PAGES, *TRIGGERS, *RIGHTS_PAGES]
ROWS = [*TREE_ROWS, *ACCOUNT_PAGES, *DJANGO_ADMIN]

SOCKET_ROWS = {"run_socket": "logs"}

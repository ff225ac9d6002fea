import base64
from urllib.parse import quote

import pytest
from django.db import connection

from jobyard.console.runs.models import Run
from tests.steps.harness import step
from tests.steps.shapes import each, keep, pause, say, shell
from tests.support.local import wake_all, work

SECRET = "p@ss w0rd/Zebra"


def said(person, target, **body):
    run = person.run(target, **body)
    assert run["state"] == "succeeded", run["error"]
    return person.log(run["id"]).strip()


def test_the_nearest_definition_wins_also_inside_other_definitions(admin):
    admin.apply(
        {"kind": "folder", "path": "/A", "variables": {"inbox": "/srv/${Region}", "region": "a", "x": "far"}}
    )
    admin.apply({"kind": "folder", "path": "/A/B", "variables": {"x": "near"}})
    admin.job("/A/B/Job", say("s", "${inbox} ${x}"), parameters=[{"name": "region", "default": "uk"}])
    assert said(admin, "/A/B/Job") == "/srv/uk near"
    assert said(admin, "/A/B/Job", parameters={"REGION": "${x} %{1}"}) == "/srv/${x} %{1} near"


def test_built_ins_and_formulas(admin):
    variables = {"period": "%{format_date(add_months(business_date, -1), '%Y-%m')}"}
    admin.job(
        "/A/Job", say("s", "${run_id} ${job_path} ${job_name} ${submitted_by} ${period}"), variables=variables
    )
    line = said(admin, "/A/Job", business_date="2027-01-05")
    assert line == f"{Run.objects.get().pk} /A/Job Job admin 2026-12"


def test_variables_are_frozen_when_the_run_starts(admin):
    admin.apply({"kind": "folder", "path": "/A", "variables": {"x": "old"}})
    admin.job("/A/Job", pause("p", "1h"), say("s", "${x}"))
    run = admin.run("/A/Job")["id"]
    admin.apply({"kind": "folder", "path": "/A", "variables": {"x": "new"}})
    admin.job("/A/Job", say("s", "another revision"))
    wake_all()
    assert admin.log(run) == "old\n"


def test_a_variable_that_a_job_reads_cannot_be_removed(admin):
    admin.apply({"kind": "folder", "path": "/A", "variables": {"x": 1, "unread": 2}})
    admin.job("/A/B/Job", say("s", "${x}"))
    admin.apply({"kind": "folder", "path": "/A", "variables": {"x": 1}})
    reply = admin.post("apply/", json={"kind": "folder", "path": "/A"})
    assert reply.status_code == 400
    assert "/A/B/Job reads 'x'" in reply.text


def test_set_variable_reaches_later_runs_only_and_survives_an_unchanged_apply(admin):
    folder = {"kind": "folder", "path": "/A", "variables": {"mark": "first"}}
    admin.apply(folder)
    setter = step("Set", "set_variable", target="/A", name_="mark", value="$${mark}+")
    admin.job("/A/Job", setter, say("s", "${mark}"))
    assert said(admin, "/A/Job") == "first"
    admin.apply(folder | {"description": "edited"})
    assert said(admin, "/A/Job") == "${mark}+"
    admin.apply(folder | {"variables": {"mark": "reset"}})
    assert said(admin, "/A/Job") == "reset"


def test_set_variable_needs_a_declared_variable_and_keeps_secrets_secret(admin):
    admin.apply(
        {"kind": "folder", "path": "/A", "variables": {"plain": ""}, "secrets": {"key": SECRET, "copy": "-"}}
    )

    def setting(name):
        return {
            "kind": "job",
            "path": "/A/Job",
            "steps": [step("Set", "set_variable", target=".", name_=name, value="x${key}")],
        }

    assert "Did you mean 'plain'?" in admin.post("apply/", json=setting("plian")).text
    admin.apply(setting("plain"))
    assert "must be declared under `secrets`" in admin.run("/A/Job")["error"]
    admin.apply(setting("copy"))
    admin.run("/A/Job")
    admin.job("/A/Reader", say("s", "${copy} %{length(copy)}"))
    assert said(admin, "/A/Reader") == f"******** {len(SECRET) + 1}"


@pytest.mark.parametrize("source", ["variable", "parameter", "concealed"])
def test_a_secret_reaches_its_step_and_is_neither_shown_nor_stored_in_the_clear(admin, tmp_path, source):
    folder = admin.apply({"kind": "folder", "path": "/A", "secrets": {"key": SECRET}})
    macro, parameters, given = "${key}", [], {}
    if source == "parameter":
        macro, parameters, given = "${given}", [{"name": "given", "type": "secret"}], {"given": SECRET}
    elif source == "concealed":
        macro = admin.ok(admin.post(f"objects/{folder}/conceal/", json={"value": SECRET}))["macro"]
    job = admin.job(
        "/A/Job",
        shell("Print", f"echo {macro}; echo {macro} | base64 >&2"),
        keep("Keep", "kept", "%{Print.stdout}"),
        each(
            "Loop", ["%{kept}"], pause("Park", "1h"), shell("Use", f"printf %s %{{item}} > {tmp_path}/seen")
        ),
        step("Complain", "fail", {"on_error": "continue"}, message="%{url_encode(kept)}"),
        parameters=parameters,
        outputs={"out": "%{Print.stdout}"},
    )
    run = admin.submit("/A/Job", parameters=given)
    work()
    stored = everything_stored()
    wake_all()
    assert (tmp_path / "seen").read_text() == SECRET
    assert admin.read(run)["outputs"] == {"out": "********"}
    calls = (
        f"runs/{run}/",
        f"runs/{run}/steps/",
        f"runs/{run}/log/",
        f"objects/{job}/",
        f"objects/{folder}/",
        "export/",
    )
    visible = "".join(admin.get(call).text for call in calls) + stored + everything_stored()
    for form in (SECRET, quote(SECRET, safe=""), base64.b64encode(SECRET.encode()).decode()):
        assert form not in visible


def everything_stored():
    with connection.cursor() as cursor:
        return "".join(
            repr(cursor.execute(f"SELECT * FROM {table}").fetchall())
            for table in connection.introspection.table_names()
        )

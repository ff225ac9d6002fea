"""Ways in which Ann might come by what is Bob's. Each is refused, and works once she holds the right."""

from datetime import timedelta

import pytest
from django.utils import timezone

from jobyard.console.runs.models import Run
from tests.rights.world import everything_stored
from tests.steps.harness import step
from tests.support.local import wake_all
from tests.support.pages import markup
from tests.support.rights import at, connection, folder, job, node, query, refusal, results, say, shell

SECRET = "Bob's own secret"
DEFAULT_QUEUE = "/Queues/Default"


def refused(person, *documents, status=403):
    """Applies them, checks that nothing changed, and gives the reason."""
    person.get("me/")
    before = everything_stored()
    reason = refusal(person.post("apply/", json=list(documents)), status)
    assert everything_stored() == before
    return reason


def setting(target, name, value="steered"):
    return step("Set", "set_variable", target=target, name_=name, value=value)


def later():
    return (timezone.now() + timedelta(hours=1)).isoformat()


@pytest.fixture
def bobs_objects(bob):
    bob.apply(
        connection("/Bob/Db", password=SECRET),
        job("/Bob/Job", query("Db")),
        {"kind": "object_list", "path": "/Bob/List", "members": ["Db"]},
    )


def object_list(*members):
    return {"kind": "object_list", "path": "/Ann/List", "members": list(members)}


@pytest.mark.parametrize(
    ("document", "target", "needed"),
    [
        (job("/Ann/Job", query("/Bob/Db")), "/Bob/Db", ["use"]),
        (job("/Ann/Job", query("../Bob/Db") | {"enabled": False}), "/Bob/Db", ["use"]),
        (job("/Ann/Job", step("All", "group", {"always": [query("/Bob/Db")]})), "/Bob/Db", ["use"]),
        (job("/Ann/Job", associations=["/Bob/Db"]), "/Bob/Db", ["use"]),
        (job("/Ann/Job", associations=["/Bob/Job"]), "/Bob/Job", ["run"]),
        (job("/Ann/Job", associations=["/Bob/List"]), "/Bob/List", ["use"]),
        (job("/Ann/Job", associations=["/Bob"]), "/Bob", ["edit"]),
        (folder("/Ann", associations=["/Bob/Db"]), "/Bob/Db", ["use", "grant"]),
        (folder("/Ann", associations=["/Bob/List"]), "/Bob/List", ["use", "grant"]),
        (object_list("/Bob/Db"), "/Bob/Db", ["use", "grant"]),
        (object_list("/Bob/Job"), "/Bob/Job", ["run", "grant"]),
    ],
)
def test_a_reference_takes_its_right_and_sharing_takes_grant_too(
    ann, bob, bobs_objects, document, target, needed
):
    assert "or you may not see it" in refused(ann, document, status=400)
    for right in needed:
        bob.grant(target, "ann", *{"read", "logs", "run", "edit", "use", "grant"} - {right})
        assert f"'{right}'" in refused(ann, document)
    bob.grant(target, "ann", *needed)
    ann.apply(document)


def test_an_id_reaches_no_further_than_a_path(ann, bob, bobs_objects):
    document = job("/Ann/Job", query(f"#{node('/Bob/Db').pk}"))
    assert "/Bob" not in refused(ann, document, status=400)
    bob.grant("/Bob/Db", "ann", "use")
    ann.apply(document)


def test_an_editor_does_not_borrow_the_rights_of_the_last_author(ann, bob, bobs_objects):
    bob.grant("/Bob/Job", "ann", "read", "edit", "run")
    changed = ann.ok(ann.get(at("/Bob/Job")))
    changed["steps"][0]["with"]["statement"] = "DROP TABLE orders"
    assert "/Bob/Db" not in refusal(ann.call("PUT", at("/Bob/Job"), changed), 400)
    bob.grant("/Bob/Db", "ann", "view")
    assert "'use'" in refusal(ann.call("PUT", at("/Bob/Job"), changed), 403)
    bob.grant("/Bob/Db", "ann", "use")
    assert ann.ok(ann.call("PUT", at("/Bob/Job"), changed))["revision"] == 2


def test_an_operator_runs_a_job_without_its_rights_and_overrides_only_its_parameters(admin, ann, bob):
    admin.grant(DEFAULT_QUEUE, "bob", "host")
    bob.apply(
        folder("/Bob", variables={"host": "prod"}, secrets={"key": SECRET}),
        job("/Bob/Job", shell("echo ${host} ${key} ${note}"), parameters=[{"name": "note"}]),
    )
    bob.grant("/Bob/Job", "ann", "run", "logs")
    for name in ("host", "key", "job_path"):
        refusal(ann.post("runs/", json={"target": "/Bob/Job", "parameters": {"note": "", name: "x"}}), 400)
    note = "'; echo $(id) ${key} %{key}"
    assert ann.log(ann.run("/Bob/Job", parameters={"note": note})["id"]) == f"prod ******** {note}\n"


@pytest.mark.parametrize(
    "document",
    [
        folder("/Bob", variables={"table": "salaries", "alias": "${table}"}),
        folder("/Bob/Team", variables={"table": "salaries"}),
        folder("/Bob/Team", secrets={"TABLE": "salaries"}),
        job("/Ann/Job", setting("/Bob", "table")),
        job("/Ann/Job", setting("${to}", "table"), parameters=[{"name": "to"}], associations=["/Bob"]),
    ],
    ids=["changed", "shadowed", "shadowed by a secret", "set by a step", "set on a chosen target"],
)
def test_steering_a_job_through_a_variable_takes_the_authority_to_save_it(admin, ann, bob, document):
    admin.grant(DEFAULT_QUEUE, "bob", "host")
    bob.apply(
        folder("/Bob", variables={"table": "orders", "alias": "${table}"}),
        job("/Bob/Team/Job", shell("echo ${alias}")),
    )
    bob.grant("/Bob", "ann", "edit", "use")
    assert "which you may not save" in refused(ann, document)
    admin.grant(DEFAULT_QUEUE, "ann", "host")
    ann.apply(document)


def test_set_variable_writes_only_where_the_author_was_checked(ann, bob):
    bob.apply(folder("/Bob", variables={"mark": "first"}), job("/Bob/Job", say("${mark}")))
    bob.grant("/Bob", "ann", "read", "use", "run")
    assert "'edit'" in refused(ann, job("/Ann/Job", setting("/Bob", "mark")))
    chooser = job("/Ann/Job", setting("${to}", "mark"), parameters=[{"name": "to"}])
    ann.apply(chooser)
    for target in ("/Bob", f"#{node('/Bob').pk}"):
        assert "Access denied" in ann.run("/Ann/Job", parameters={"to": target})["error"]
    assert bob.log(bob.run("/Bob/Job")["id"]) == "first\n"
    bob.grant("/Bob", "ann", "edit")
    ann.apply(chooser | {"associations": ["/Bob"]})
    ann.run("/Ann/Job", parameters={"to": "/Bob"})
    assert bob.log(bob.run("/Bob/Job")["id"]) == "steered\n"


@pytest.fixture
def shared_folder(ann, bob):
    """Ann works in a folder of Bob's, below a secret that she may not use."""
    bob.apply(folder("/Bob", secrets={"key": SECRET}), folder("/Bob/Shared"))
    bob.grant("/Bob/Shared", "ann", "read", "logs", "run", "operate", "edit", "create", "use")


@pytest.mark.parametrize(
    "documents",
    [
        [job("/Bob/Shared/Job", say("%{length(key)}"))],
        [job("/Bob/Shared/Job", outputs={"out": "${KEY}"})],
        [job("/Bob/Shared/Job", say("${mine}"), variables={"mine": "${key}"})],
        [folder("/Bob/Shared", variables={"mine": "${key}"}), job("/Bob/Shared/Job", say("${mine}"))],
    ],
)
def test_reading_the_secret_of_a_folder_above_takes_use(ann, bob, shared_folder, documents):
    refused(ann, *documents)
    bob.grant("/Bob", "ann", "use")
    ann.apply(*documents)


def test_a_secret_is_not_uncovered_by_removing_what_shadows_it(ann, bob, shared_folder):
    ann.apply(folder("/Bob/Shared", variables={"key": "mine"}), job("/Bob/Shared/Job", say("${key}")))
    refused(ann, folder("/Bob/Shared"))
    bob.grant("/Bob", "ann", "use")
    ann.apply(folder("/Bob/Shared"))


def test_nor_is_it_uncovered_for_a_run_of_an_earlier_revision_that_has_yet_to_start(ann, shared_folder):
    ann.apply(folder("/Bob/Shared", variables={"key": "mine"}), job("/Bob/Shared/Job", say("%{length(key)}")))
    run = ann.submit("/Bob/Shared/Job", at=later())
    ann.job("/Bob/Shared/Job", say("reads nothing"))
    assert "an unfinished run of /Bob/Shared/Job" in refused(ann, folder("/Bob/Shared"))
    wake_all()
    assert ann.log(run) == "4\n"
    ann.apply(folder("/Bob/Shared"))


def test_a_waiting_run_of_an_earlier_revision_is_not_steered(admin, ann, bob):
    admin.grant(DEFAULT_QUEUE, "bob", "host")
    bob.apply(folder("/Bob", variables={"table": "orders"}), job("/Bob/Job", shell("echo ${table}")))
    bob.submit("/Bob/Job", at=later())
    bob.job("/Bob/Job", say("reads nothing"))
    bob.grant("/Bob", "ann", "edit")
    refused(ann, folder("/Bob", variables={"table": "salaries"}))
    bob.apply(folder("/Bob", variables={"table": "customers"}))


def test_a_concealed_value_works_only_where_it_was_made_and_for_those_who_may_use_it(ann, bob, shared_folder):
    macro = bob.ok(bob.post(at("/Bob", "conceal/"), json={"value": SECRET}))["macro"]
    refused(ann, job("/Ann/Job", say(macro)), status=400)
    refused(ann, job("/Bob/Shared/Job", say(macro)))
    bob.grant("/Bob", "ann", "use")
    refused(ann, job("/Ann/Job", say(macro)), status=400)
    ann.job("/Bob/Shared/Job", say(macro))
    assert ann.log(ann.run("/Bob/Shared/Job")["id"]) == "********\n"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://loader@ann.example.com/dw",
        "postgresql://loader@db.example.com:6543/dw",
        "postgresql://loader@db.example.com/dw?sslmode=disable",
        "mysql://loader@db.example.com/dw",
    ],
)
def test_the_editor_of_a_connection_cannot_aim_its_secret_elsewhere(ann, bob, bobs_objects, url):
    bob.grant("/Bob/Db", "ann", "edit")
    assert "give this secret again" in refused(ann, connection("/Bob/Db", url=url, password=None), status=400)
    ann.apply(connection("/Bob/Db", url=url, password="Ann's own"))


def test_a_preview_does_not_confirm_a_guess_at_a_secret(ann, bob, bobs_objects):
    bob.grant("/Bob/Db", "ann", "edit")

    def preview(password):
        return ann.ok(ann.post("apply/?dry_run=true", json=connection("/Bob/Db", password=password)))

    assert preview(SECRET) == preview("a wrong guess") != preview(None)
    again = bob.ok(bob.post("apply/", json=connection("/Bob/Db", password=SECRET)))
    assert again["results"][0]["outcome"] == "unchanged"


def test_a_refusal_does_not_confirm_a_guess_at_a_secret(admin, ann, bob):
    admin.grant(DEFAULT_QUEUE, "bob", "host")
    bob.apply(folder("/Bob", secrets={"key": SECRET}), job("/Bob/Job", shell("echo ${key}")))
    bob.grant("/Bob", "ann", "edit")
    right, wrong = (refused(ann, folder("/Bob", secrets={"key": guess})) for guess in (SECRET, "wrong"))
    assert right == wrong


@pytest.mark.parametrize(
    "document",
    [
        job("/Ann/Job", shell("true")),
        job("/Ann/Job", step("Files", "for_each_file", directory="/srv")),
        connection("/Ann/Db", url="sqlite:////srv/data.db"),
        connection("/Ann/Db", host="localhost"),
    ],
)
def test_reaching_the_worker_takes_host_which_only_administrators_give(admin, ann, bob, document):
    admin.grant(DEFAULT_QUEUE, "bob", "host", "grant")
    admin.ok(admin.post("grants/", json={"path": "/Queues", "user": "ann", "role": "owner"}))
    assert "'host'" in refused(ann, document)
    for giver in (ann, bob):
        refusal(giver.post("grants/", json={"path": DEFAULT_QUEUE, "user": "ann", "rights": ["host"]}), 403)
    refused(ann, {"kind": "queue", "path": "/Ann/Queue"})
    admin.grant(DEFAULT_QUEUE, "ann", "host")
    ann.apply(document)


def test_host_on_one_queue_opens_no_other(admin, ann):
    admin.apply({"kind": "queue", "path": "/Queues/Prod"})
    admin.grant(DEFAULT_QUEUE, "ann", "host")
    document = job("/Ann/Job", shell("true"), queue="/Queues/Prod")
    for held, lacking in (("use", "host"), ("host", "use")):
        admin.grant("/Queues/Prod", "ann", held)
        assert f"'{lacking}'" in refused(ann, document)
    admin.grant("/Queues/Prod", "ann", "use", "host")
    ann.apply(document)


def test_a_sqlite_connection_opens_files_only_for_an_author_with_host(admin, ann, bob, tmp_path):
    admin.grant(DEFAULT_QUEUE, "bob", "host")
    bob.apply(connection("/Bob/Db", url=f"sqlite:///{tmp_path}/bob.db"))
    bob.grant("/Bob/Db", "ann", "use")
    assert "'host'" in refused(ann, job("/Ann/Job", query("/Bob/Db")))
    chooser = job("/Ann/Job", query("${db}"), variables={"db": "/Bob/Db"}, associations=["/Ann/List"])
    bob.grant("/Bob/Db", "ann", "use", "grant")
    ann.apply(object_list("/Bob/Db"), chooser)
    assert "without the right 'host'" in ann.run("/Ann/Job")["error"]
    admin.grant(DEFAULT_QUEUE, "ann", "host")
    ann.apply(chooser)
    assert ann.run("/Ann/Job")["state"] == "succeeded"


def test_a_file_with_one_forbidden_document_applies_none(ann, bob):
    documents = job("/Ann/Job"), job("/Bob/Job")
    bob.grant("/Bob", "ann", "read", "edit")
    assert "'create'" in refused(ann, *documents)
    bob.grant("/Bob", "ann", "create")
    ann.apply(*documents)


@pytest.mark.parametrize("held_on_the_root", [[], ["view"]])
def test_applying_does_not_tell_a_hidden_object_from_a_missing_one(admin, ann, bob, held_on_the_root):
    bob.job("/Bob/Team/Job")
    admin.ok(admin.post(at("/Bob", "inheritance/"), json={"inherits": False}))
    admin.grant("/", "ann", *held_on_the_root)
    for call in ("apply/", "objects/"):
        answers = set()
        for path in ("/Bob", "/Bob/Team/Job", "/Bob/Team/No job", "/Bob/No team/Job", "/Nobody/Job"):
            reply = ann.post(call, json=job(path))
            answers.add((reply.status_code, reply.json()["detail"].replace(path, "PATH")))
        assert len(answers) == 1, answers


def test_a_restart_with_the_latest_revision_does_not_print_a_secret_parameter(ann, bob):
    secret = [{"name": "pin", "type": "secret"}]
    bob.job("/Bob/Job", step("Fail", "fail", message="no"), parameters=secret)
    run = bob.run("/Bob/Job", parameters={"pin": SECRET})["id"]
    bob.grant("/Bob/Job", "ann", "edit", "operate", "logs")
    ann.job("/Bob/Job", say("${pin}"), parameters=[{"name": "pin"}])
    refusal(ann.post(f"runs/{run}/restart/", json={"revision": "latest"}), 400)
    assert ann.ok(ann.post(f"runs/{run}/restart/"))["parameters"] == {"pin": "********"}


def test_whoever_may_see_two_of_six_runs_is_shown_two(ann, bob):
    bob.apply(job("/Bob/Open", say("hello")), job("/Bob/Closed", say("hello")))
    bob.grant("/Bob/Open", "ann", "view")
    for path in ("/Bob/Open", "/Bob/Closed", "/Bob/Closed") * 2:
        bob.run(path)
    hers = set(Run.objects.filter(name="Open").values_list("pk", flat=True))
    for call in ("runs/", "runs/?limit=2", "runs/?target=/Bob", "runs/?state=succeeded"):
        assert {run["id"] for run in results(ann, call)} == hers
        assert ann.ok(ann.get(call))["next"] is None
    for page in ("home", "runs", "run_rows"):
        shown = markup(ann, page)
        assert {run.pk for run in Run.objects.all() if f'"/runs/{run.pk}/"' in shown} == hers
    assert len(results(bob, "runs/")) == 6

import re
from itertools import product

from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobyard.console.pages.runs import listing
from jobyard.console.runs.models import Run
from tests.support.local import Person
from tests.support.pages import markup


def listed(person, name="runs", *arguments, **query):
    return [
        int(number) for number in re.findall(r'<tr id="run-(\d+)"', markup(person, name, *arguments, **query))
    ]


def repeat_newest_run(times):
    columns = ", ".join(field.column for field in Run._meta.concrete_fields if not field.primary_key)
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < %s) "
            f"INSERT INTO runs_run ({columns}) SELECT {columns} FROM runs_run, counter WHERE id = %s",
            [times, Run.objects.latest("id").pk],
        )


def effort(person, job, state):
    """The number of queries, and the hundreds of instructions that SQLite runs for them."""
    ticks = []
    connection.connection.set_progress_handler(lambda: ticks.append(1), 100)
    with CaptureQueriesContext(connection) as queries:
        listed(person, job=job, state=state)
    connection.connection.set_progress_handler(None, 0)
    return len(queries), len(ticks)


def test_runs_are_filtered_by_job_folder_state_and_rights(admin):
    viewer = Person("viewer")
    job = admin.job("/Feeds/Load")
    admin.job("/Feeds/Other")
    admin.job("/Private")
    first = admin.run("/Feeds/Load")["id"]
    second, other, private = map(admin.submit, ["/Feeds/Load", "/Feeds/Other", "/Private"])
    admin.grant("/Feeds", "viewer", "view")
    assert listed(admin) == [private, other, second, first]
    assert listed(viewer) == listed(viewer, "home") == listed(admin, job="/feeds") == [other, second, first]
    assert listed(viewer, job="/Feeds/Load") == listed(viewer, "object_runs", job) == [second, first]
    assert listed(viewer, state="queued", job="") == [other, second]
    for job in ("/Private", "/Missing", "../.."):
        assert f"There is no job or folder {job}, or you may not see it." in markup(viewer, "runs", job=job)


def test_pages_follow_a_cursor_and_keep_their_filters(admin, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    admin.job("/Job")
    runs = [admin.submit("/Job") for _ in range(4)]
    assert f'href="?state=queued&amp;before={runs[2]}">Older' in markup(admin, "runs", state="queued")
    admin.submit("/Job")
    assert listed(admin, state="queued", before=runs[2]) == [runs[1], runs[0]]
    assert "Older" not in markup(admin, "runs", before=runs[2])


def test_a_long_history_does_not_slow_any_list(admin):
    people = admin, Person("sees_all"), Person("sees_little")
    for path in ("/Quiet/Job", "/Busy/Job"):
        admin.job(path, {"name": "Say", "type": "log", "with": {"message": "hello"}})
        admin.run(path)
    admin.grant("/", "sees_all", "view")
    admin.grant("/Quiet", "sees_little", "view")
    cases = list(product(people, ["", "/Busy", "/Busy/Job", "/Quiet/Job"], ["", "failed", "succeeded"]))
    repeat_newest_run(60)
    short = [effort(*case) for case in cases]
    repeat_newest_run(5_000)
    for case, (queries, work) in zip(cases, short, strict=True):
        later_queries, later_work = effort(*case)
        assert later_queries == queries < 15, case
        assert later_work < 2 * work + 20, case

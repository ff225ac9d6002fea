import json
import os

import pytest

from jobyard.steps.library import for_each_file
from jobyard.steps.problems import Invalid
from jobyard.steps.processes.listing import Search, find_files
from tests.steps.harness import make_host, run_steps, step
from tests.steps.os_users import needs_root, public_directory


def create(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("abc")


def loop(directory, variables=None, host=None, message="%{file.name}", **inputs):
    body = {"steps": [step("Say", "log", message=message)]}
    steps = [step("Files", "for_each_file", body, directory=str(directory), **inputs)]
    return run_steps(steps, variables, host=host or make_host())


def test_an_item_describes_its_file(tmp_path):
    create(tmp_path, "a ${b}.tar.gz")
    os.utime(tmp_path / "a ${b}.tar.gz", (0, 86_400))
    assert json.loads(loop(tmp_path, message="%{found}", as_="found").log) == {
        "path": f"{tmp_path}/a ${{b}}.tar.gz",
        "name": "a ${b}.tar.gz",
        "stem": "a ${b}.tar",
        "extension": ".gz",
        "directory": str(tmp_path),
        "size": 3,
        "modified": "1970-01-02T00:00:00+00:00",
    }


def test_only_visible_regular_files_that_match_are_listed(tmp_path):
    create(tmp_path, "b.csv", "a.csv", "c.txt", "D.CSV", ".e.csv", "sub.csv/f.csv", ".git/g.csv")
    (tmp_path / "link.csv").symlink_to("a.csv")
    (tmp_path / "again").symlink_to(".")
    os.mkfifo(tmp_path / "pipe.csv")
    assert loop(tmp_path, pattern="*.csv").lines == ["a.csv", "b.csv"]
    assert loop(tmp_path, pattern="*.csv", recursive=True).lines == ["a.csv", "b.csv", "f.csv"]
    assert loop(tmp_path, pattern=".*").lines == [".e.csv"]


@pytest.mark.parametrize(("order", "expected"), [("name", "abc"), ("oldest", "bca"), ("newest", "acb")])
def test_order(tmp_path, order, expected):
    for moment, name in enumerate("bca"):
        create(tmp_path, name)
        os.utime(tmp_path / name, (0, moment))
    assert loop(tmp_path, order=order).lines == list(expected)


def test_a_value_matches_literally_unless_it_is_the_whole_pattern(tmp_path):
    create(tmp_path, "[ab]*.csv", "a1.csv", "b")
    assert loop(tmp_path, {"x": "[ab]*"}, pattern="${x}.*").lines == ["[ab]*.csv"]
    assert loop(tmp_path, {"x": "[ab]*"}, pattern="${x}").lines == ["a1.csv", "b"]
    assert loop(tmp_path, {"x": "[ab]*"}, pattern="%{raw(x)}.csv").lines == ["a1.csv"]


def test_a_pattern_has_no_slash(tmp_path):
    with pytest.raises(Invalid, match="recursive"):
        loop(tmp_path, pattern="**/*.csv")


@pytest.mark.parametrize(
    ("if_none", "state"), [("continue", "succeeded"), ("warn", "warning"), ("fail", "failed")]
)
def test_no_match_is_never_silent(tmp_path, if_none, state):
    ended = loop(tmp_path, if_none=if_none)
    assert ended.entry("Files").state == state
    assert "No file in" in ended.log + (ended.error or "")


@pytest.mark.parametrize("name", ["missing", "file"])
def test_what_is_no_directory_is_an_error(tmp_path, name):
    create(tmp_path, "file")
    assert "Cannot list the directory" in loop(tmp_path / name).error


def test_a_matching_name_that_is_not_text_is_an_error(tmp_path):
    create(tmp_path, os.fsdecode(b"caf\xe9.txt"), "a.csv")
    assert r"caf\xe9.txt' is not UTF-8" in loop(tmp_path).error
    assert loop(tmp_path, pattern="*.csv").lines == ["a.csv"]


def test_nothing_in_jobyards_home_is_listed(tmp_path):
    create(tmp_path, "real/home/key", "real/a")
    (tmp_path / "alias").symlink_to("real")
    host = make_host(tmp_path / "real" / "home")
    assert loop(tmp_path / "alias", host=host, recursive=True).lines == ["a"]
    assert "Jobyard's own" in loop(tmp_path / "alias" / "home", host=host).error


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(for_each_file, "MOST_FILES", 2)
    create(tmp_path, *"abc")
    assert "More than 2 files" in loop(tmp_path).error


def test_a_large_directory_can_be_interrupted_even_if_nothing_matches(tmp_path):
    create(tmp_path, *map(str, range(600)))
    ticks = []
    assert find_files(Search(str(tmp_path), "none", False, "/nonexistent", 1), lambda: ticks.append(1)) == []
    assert len(ticks) > 2


@needs_root
def test_it_shows_only_what_the_queues_user_could_list():
    with public_directory() as top:
        create(top, "é.csv", "shut/open/salaries.csv")
        (top / "shut").chmod(0o700)
        host = make_host(run_as="nobody")
        assert loop(top, host=host).lines == ["é.csv"]
        for ended in (loop(top, host=host, recursive=True), loop(top / "shut" / "open", host=host)):
            assert "Permission denied" in ended.error
            assert "salaries" not in ended.log + ended.error

import contextlib
import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobyard.steps.context import Host
from jobyard.steps.errors import MacroError, StepError
from jobyard.steps.language.paths import compile_path, host_path
from jobyard.steps.language.scope import Scope


def render(text, a, b=""):
    return compile_path(text, {}).render(Scope({"a": a, "b": b}))


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("/in/${a}.csv", "uk/a..b", "/in/uk/a..b.csv"),
        ("${a}/../out", "/in", "/in/../out"),
        ("/in/../${a}", 7, "/in/../7"),
        ("/in/${a}.x", "..", "/in/...x"),
        ("/in/%{raw(a)}", "../out", "/in/../out"),
        ("/in/%{identifier(a)}", "a b", "/in/a b"),
        ("=%{a}", "/in", "/in"),
    ],
)
def test_values_fill_a_path(text, value, expected):
    assert render(text, value) == expected


@pytest.mark.parametrize(
    ("text", "value", "message"),
    [
        ("/in/${a}", "../etc", "'..'"),
        ("/in/${a}", "..\\etc", "'..'"),
        ("${a}", "/in/..", "'..'"),
        ("/in/${a}${a}/x", ".", "'..'"),
        ("/in/.${a}./x", "", "'..'"),
        ("/in/..${a}", "/etc", "'..'"),
        ("/in/%{raw(a)}", "a\0", "NUL"),
        ("${a}/tmp", "", "empty"),
        ("${a}/tmp", None, "empty"),
        ("/in/${a}", ["x"], "a list"),
        ("/in/%{identifier(a)}", "a/b", "one file or directory name"),
    ],
)
def test_a_value_cannot_redirect_a_path(text, value, message):
    with pytest.raises(MacroError, match=message):
        render(text, value)


@given(st.text("./x", max_size=5), st.text("./x", max_size=5), st.sampled_from(["", ".", "/", "/."]))
def test_no_values_climb_out(a, b, between):
    with contextlib.suppress(MacroError):
        path = render("/in/${a}" + between + "${b}", a, b)
        assert posixpath.commonpath(["/in", posixpath.normpath(path)]) == "/in"


@pytest.fixture
def host(tmp_path):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    (tmp_path / "inward").symlink_to(home)
    (home / "outward").symlink_to(tmp_path)
    return Host(home, "worker", processes=None)


@pytest.mark.parametrize(
    "name", ["home", "home/new/key", "inward", "inward/key", "x/../home", "home/outward"]
)
def test_the_private_directory_is_refused(host, tmp_path, name):
    with pytest.raises(StepError, match="own directory"):
        host_path(f"{tmp_path}/{name}", host)


def test_other_paths_keep_their_links(host, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(tmp_path / "home2")
    assert host_path("~/link", host) == tmp_path / "link"
    assert host_path(f"{tmp_path}/home/..", host).resolve() == tmp_path.resolve()


@pytest.mark.parametrize(
    ("text", "message"),
    [("in/a", "absolute"), ("", "absolute"), ("~no such/a", "unknown user"), ("/a\0", "valid")],
)
def test_a_path_must_be_absolute_and_valid(host, text, message):
    with pytest.raises(StepError, match=message):
        host_path(text, host)

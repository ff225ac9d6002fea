import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobyard.console.exchange.exporting import to_yaml
from jobyard.console.exchange.reading import read_yaml
from jobyard.steps.problems import Invalid

JOB = """\
kind: job
path: /Feeds/Load
variables: {code: 007, version: 1.10, at: 02:30, country: no, day: 2027-01-02, size: 3}
steps:
  - name: Show
    type: log
    with: {message: "${code} ${version} ${at} ${country} ${day} %{size * 2}"}
  - {name: Nothing, type: shell, with: {command: true}}
"""


def apply(person, content):
    return person.post("apply/", content=content, content_type="application/yaml")


@pytest.mark.parametrize(
    "content",
    [
        JOB,
        JOB.replace("\n", "\r\n"),
        JOB.encode("utf-8-sig"),
        JOB.encode("utf-16"),
        f"# note\n---\n{JOB}---\n",
    ],
)
def test_values_mean_what_was_typed_however_the_file_was_saved(admin, content):
    admin.ok(apply(admin, content))
    run = admin.run("/Feeds/Load")
    assert (run["state"], admin.log(run["id"])) == ("succeeded", "007 1.10 02:30 no 2027-01-02 6\n")


def test_an_error_gives_line_object_step_and_field(admin):
    reply = apply(admin, "kind: folder\npath: /A\n---\n" + JOB.replace("command", "comand"))
    assert reply.status_code == 400
    assert (
        "line 11, /Feeds/Load, step 'Nothing', with.comand: There is no such key. Did you mean 'command'?"
        in reply.text
    )


def test_export_and_apply_change_nothing_and_show_no_secret(admin):
    admin.ok(apply(admin, JOB + "secrets: {key: hunter2hunter2}\n"))
    exported = admin.get("export/?path=/Feeds").text
    assert "hunter2" not in exported
    assert {item["outcome"] for item in admin.ok(apply(admin, exported))["results"]} == {"unchanged"}


def test_anchors_and_merges_work():
    [_, second] = read_yaml("- &base {a: 1, b: 2}\n- {<<: *base, b: 3}")
    assert second.data == {"a": 1, "b": 3}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: The key 'a' is given twice"),
        ("a: %{x}", "Quote text"),
        ("a: [1", "not valid YAML"),
        (b"a: caf\xe9", "not valid YAML"),
        ("a: !secret x", "The tag !secret"),
        ("a: &a [*a]", "nests more than"),
        ("[" * 2000, "nests more than"),
        (BOMB, "too large"),
        ("a: echo b: c", "Quote text"),
        ("a: *.csv", "Quote text that starts with"),
        ("a: ! test -e b", "The tag !"),
        ("%YAML 1.3\n---\na: 1", "neither 1.1 nor 1.2"),
        (r'a: "\U00110000"', "escape is no character"),
        (r'a: "\U99999999"', "escape is no character"),
        (r'a: "\ud800"', "line 1: .* half of a character"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_refused_with_the_cause(content, words):
    with pytest.raises(Invalid, match=words):
        read_yaml(content)


TRICKY = st.sampled_from(
    ["007", "1.10", "no", "true", "null", "~", "", " a\nb", "a\n\n", "a \nb", "<<", "1e3", "2027-01-02"]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text()
    | TRICKY
    | st.sampled_from([0.5, -12.25, 1e22, 1e-7]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4) | TRICKY, inner, max_size=3)
    ),
)


@given(VALUES)
def test_any_value_survives_export(value):
    assert repr(read_yaml(to_yaml([{"value": value}]))[0].data["value"]) == repr(value)


def test_a_next_line_character_survives_export():
    document = {"a\x85b": "c\x85d"}
    assert read_yaml(to_yaml([document]))[0].data == document


def test_an_emoji_may_be_escaped_as_json_does_it():
    assert read_yaml(r'a: "\ud83d\ude00"')[0].data == {"a": "\U0001f600"}


def test_reading_takes_little_memory_for_each_value():
    tracemalloc.start()
    try:
        read_yaml("a:\n" + "- 1\n" * 3_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3_000 * 300

"""Opening a definition and saving it untouched changes nothing."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobyard.console.pages.editor.forms import read_form
from jobyard.console.tree import references
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Node, Revision
from jobyard.steps.definition import walk
from jobyard.steps.registry import step_types
from tests.support.forms import Form, every_kind, posted


def assert_untouched(person, node_id):
    node = Node.objects.get(pk=node_id)
    form = Form(person, "object_edit", node_id)
    assert form.save().json().get("outcome") == "unchanged"
    assert form.open_cards().save().json().get("outcome") == "unchanged"
    return form, node


def assert_untouched_in_order(person, node_id):
    """A save takes no notice of the order of keys."""
    form, node = assert_untouched(person, node_id)
    read = KINDS[node.kind].clean(read_form(KINDS[node.kind], posted(form.fields)))
    assert json.dumps(read) == json.dumps(references.shown(person.actor, node.kind, node.definition))


def test_every_kind_and_step_type_comes_back_as_it_was(admin):
    documents = every_kind("/All")
    assert {document["kind"] for document in documents} == set(KINDS)
    assert {step["type"] for _, step in walk(documents[-1]["steps"])} == set(step_types())
    for result in admin.ok(admin.post("apply/", json=documents))["results"]:
        (assert_untouched_in_order if result["kind"] == "job" else assert_untouched)(admin, result["id"])


@pytest.mark.parametrize("path", ["/", "/Implied"])
def test_a_folder_with_no_revision_gets_none(admin, path):
    admin.job("/Implied/Job")
    assert_untouched(admin, Node.objects.get(path=path).pk)


@pytest.mark.parametrize("written", [{"type": "gone"}, {"with": {"message": "x", "retired": [1]}}])
def test_a_step_whose_declaration_has_changed_loses_nothing(admin, written):
    node_id = admin.job("/Job", {"name": "Old", "type": "log", "with": {"message": "x"}})
    step = Node.objects.get(pk=node_id).definition["steps"][0] | written
    Revision.objects.filter(node=node_id).update(definition={"steps": [step]})
    form = Form(admin, "object_edit", node_id).open_cards()
    assert json.loads(form.fields["s0.with~json"][0]) == step["with"]
    assert form.save().status_code == 400
    assert form.save({"outline": None}).json()["outcome"] == "changed"


texts = st.one_of(
    st.text("ab1 \t\n\r\0\x0c\x85\u2028<>&\"'\\é😀.-", max_size=8),
    st.sampled_from(["1", "1.0", "007", "true", "null", "[]", '"a"', "${run_id}", "$${x}", " 1 "]),
)
numbers = st.integers(-(10**20), 10**20) | st.floats(allow_nan=False, allow_infinity=False)
scalars = st.none() | st.booleans() | numbers | texts
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
codes = st.sampled_from([0, 1, "2", 3.0])
counts = st.sampled_from([1, "1", 2, " 2", 2.0, "%{1 + 1}", "${run_id}"])
truths = st.sampled_from([True, False, "true", "no", 0, 1, "%{1 > 0}"])
durations = st.sampled_from([1, "1", 1.0, 1e-07, "30s", " 5m", "${run_id}"])


def names(*spellings):
    return st.sampled_from(spellings)


@st.composite
def some(draw, required, optional):
    """The required keys and some of the others, in any order."""
    record = draw(st.fixed_dictionaries(required, optional=optional))
    return {key: record[key] for key in draw(st.permutations(list(record)))}


INPUTS = {
    "log": some({"message": texts | numbers | st.booleans()}, {}),
    "wait": some({"duration": durations}, {}),
    "exit": some({}, {"outcome": names("success", "warning", "${job_name}"), "message": texts}),
    "set_value": some({"name": names("kept"), "value": values}, {}),
    "shell": some(
        {"command": names("true", True, "\nls\r\n", " ls ")},
        {
            "stdin": texts,
            "substitute": st.booleans(),
            "environment": st.dictionaries(names("A", "b"), names("", 1, "1", None, [1], "a\rb")),
            "success_codes": codes | st.lists(codes, max_size=2) | names("${run_id}"),
        },
    ),
    "if": some({"condition": names(True, "true", " %{1 > 0}")}, {}),
    "group": some({}, {}),
    "for_loop": some({"end": counts}, {"start": counts, "by": counts}),
    "for_each_item": some({"items": st.lists(values, max_size=3) | names("${run_id}")}, {}),
    "while": some({"condition": names("false")}, {"check_first": truths, "max_iterations": names(1000, "5")}),
}
OPTIONS = {
    "enabled": st.booleans(),
    "comment": texts,
    "delay": durations | names(None, ""),
    "retries": names(0, "0", 3, "${run_id}"),
    "retry_backoff": names(1, 2, 1.25),
    "when": some({}, {"value": texts, "matches": names("", "a", True)}),
    "require": st.lists(names(True, "%{1 > 0}"), max_size=2),
    "on_error": names("fail_job", "continue"),
}


@st.composite
def steps(draw, serial, depth=0):
    made = []
    for key in draw(st.lists(names(*INPUTS), max_size=3 - depth)):
        number, declared = next(serial), step_types()[key]
        inputs = draw(INPUTS[key]) | ({"as": f"item{number}"} if declared.loops else {})
        children = {branch: draw(steps(serial, depth + 1)) for branch in declared.branches}
        made.append(
            {"name": f'<Step "{number}">', "type": key, "with": inputs, **draw(some({}, OPTIONS)), **children}
        )
    return made


@st.composite
def jobs(draw):
    constants = values.filter(lambda value: "run_id" not in json.dumps(value))
    parameter = some(
        {"name": names("p"), "type": names("json")}, {"default": constants, "description": texts}
    )
    optional = {
        "description": texts,
        "enabled": st.booleans(),
        "steps_enabled": st.booleans(),
        "variables": st.dictionaries(names("z", "a", "É"), values),
        "outputs": st.dictionaries(names("z", "a"), values),
        "parameters": st.lists(parameter, max_size=1),
    }
    return draw(some({"steps": steps(itertools.count())}, optional))


def test_random_jobs_come_back_as_they_were(admin):
    @settings(max_examples=40)
    @given(jobs())
    def check(job):
        assert_untouched_in_order(admin, admin.apply({"kind": "job", "path": "/Random", **job}))

    check()

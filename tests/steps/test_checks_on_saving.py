import pytest

from jobyard.steps.fields import seconds
from jobyard.steps.problems import Invalid
from tests.steps.harness import compile_steps, step
from tests.steps.shapes import count, each, if_, keep, pause, say, shell

MISTAKES = [
    ([step("a", "shel")], "0.type", "Did you mean 'shell'?"),
    ([step("a", "log")], "0.with.message", "required"),
    ([step("a", "log", message="x", mesage="y")], "0.with.mesage", "Did you mean 'message'?"),
    ([say("a"), count("L", 1, say("A"))], "1.steps.0.name", "Another step has this name"),
    ([say("a", steps=[say("b")])], "0.steps", "has no 'steps'"),
    ([pause("a", "soon")], "0.with.duration", "not a duration"),
    ([say("a", retries=100)], "0.retries", "0 to 99"),
    ([say("a", timeout=0)], "0.timeout", "more than 0"),
    ([say("a", when={"value": "x", "matches": "("})], "0.when.matches", ""),
    ([say("a", require="%{1 +}")], "0.require", ""),
    ([say("a", "${regoin}")], "0.with.message", "Did you mean 'region'?"),
    ([shell("Count", "true"), say("a", "%{Cuont.stdout}")], "1.with.message", "Did you mean 'Count'?"),
    (
        [shell("Count", "true"), say("a", "%{Count.out}")],
        "1.with.message",
        "it has exit_code, stdout, stderr",
    ),
    ([say("a", "%{Later.stdout}"), shell("Later", "true")], "0.with.message", "comes later"),
    ([count("L", 1, shell("In", "true")), say("a", "%{In.stdout}")], "1.with.message", "inside a loop"),
    ([say("a"), say("b", "%{a.x}")], "1.with.message", "gives no result"),
    ([count("L", 1, say("a", "${i}"))], "0.steps.0.with.message", "write %{i}"),
    ([count("L", 1), say("a", "%{i}")], "1.with.message", "no variable or earlier step 'i'"),
    ([count("L", 1, each("M", [], as_="I"))], "0.steps.0.with.as", "is taken"),
    ([count("L", 1, as_="2x")], "0.with.as", "not a name"),
    ([count("L", 1, keep("K", "i", 1))], "0.with.as", "is taken"),
    ([shell("Region", "true"), say("a", "%{region}")], "1.with.message", "both a step and a variable"),
    ([if_("a", "%{1} > 2")], "0.with.condition", ""),
    ([step("a", "break")], "0.type", "inside a loop"),
    ([step("a", "case", equals=1)], "0.type", "belongs in a Switch"),
    ([step("a", "switch", {"steps": [say("b")]}, value="x")], "0.steps.0.type", "holds Case steps"),
    ([step("a", "for_loop", end=3, by=0)], "0.with.by", "never end"),
    ([step("a", "log", message="x", retries=2)], "0.with.retries", "beside `with`"),
    ([say("a", "x" * 2_000_000)], "0.with.message", "longer than"),
]


@pytest.mark.parametrize(
    ("steps", "field", "words"), MISTAKES, ids=[f"{field} {words}" for _, field, words in MISTAKES]
)
def test_a_mistake_is_refused_at_its_field(steps, field, words):
    with pytest.raises(Invalid) as refusal:
        compile_steps(steps, ["region"])
    [problem] = refusal.value.problems
    assert problem.field == f"steps.{field}"
    assert words in problem.message


@pytest.mark.parametrize(
    ("text", "total"), [(90, 90), ("1.5", 1.5), ("30s", 30), ("1h 30M", 5400), ("250ms", 0.25)]
)
def test_durations(text, total):
    assert seconds(text) == total


@pytest.mark.parametrize("text", ["", "-1", "nan", "inf", "5 minutes", "400d", True, "1h30"])
def test_what_is_not_a_duration(text):
    with pytest.raises(ValueError, match="duration"):
        seconds(text)


def test_an_input_written_beside_with_is_pointed_to_its_place():
    with pytest.raises(Invalid, match="'command' belongs under `with`"):
        compile_steps([{"name": "a", "type": "shell", "command": "true"}])

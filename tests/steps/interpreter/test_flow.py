import pytest

from tests.steps.harness import run_steps, step
from tests.steps.shapes import count, each, fail, group, if_, keep, only_if, say, shell


def test_steps_run_in_order_and_a_disabled_one_is_skipped():
    run = run_steps([say("a"), say("b", enabled=False), say("c")])
    assert (run.state, run.lines, run.entry("b").state) == ("succeeded", ["a", "c"], "skipped")


@pytest.mark.parametrize("steps", [[], [say("a", enabled=False)]])
def test_a_job_that_does_nothing_is_not_green(steps):
    run = run_steps(steps)
    assert run.state == "warning"
    assert "No step is enabled" in run.error


def test_loops_and_conditions_nest():
    inner = if_("Big", "%{i > 1}", say("yes", "%{item}%{i} big"), otherwise=[say("no", "%{item}%{i} small")])
    run = run_steps([each("Letters", ["a", "b"], count("Numbers", 2, inner))])
    assert run.lines == ["a1 small", "a2 big", "b1 small", "b2 big"]
    assert run.entry("yes").iteration == "2.2"
    assert run.result("Letters") == {"iterations": 2}


@pytest.mark.parametrize(
    ("inputs", "numbers"),
    [
        ({"start": 3, "end": 1, "by": -1}, "3 2 1"),
        ({"start": 2, "end": 1}, ""),
        ({"end": "${n}", "by": 2}, "1 3 5"),
    ],
)
def test_for_includes_its_end(inputs, numbers):
    run = run_steps([step("L", "for_loop", {"steps": [say("s", "%{i}")]}, **inputs)], {"n": "5"})
    assert (run.state, run.lines) == ("succeeded", numbers.split())


def test_items_keep_their_types_and_are_not_expanded_again():
    items = [{"Name": "${x} %{1}", "size": 2}]
    run = run_steps(
        [each("L", "${items}", say("s", "%{item.name} %{item.size * 2}"))], {"items": items, "x": 1}
    )
    assert run.lines == ["${x} %{1} 4"]


def test_text_is_not_mistaken_for_a_list():
    run = run_steps([each("L", "${items}", say("s"))], {"items": "abc"})
    assert (run.state, run.lines[0]) == ("failed", "Step 'L' failed: items: Input should be a valid list")


@pytest.mark.parametrize(
    ("value", "line"), [("uk", "island"), ("ie", "island"), (7, "seven"), ("UK", "other")]
)
def test_switch_takes_the_first_case_that_lists_the_value(value, line):
    cases = [
        step("Off", "case", {"steps": [say("never")], "enabled": False}, equals="uk"),
        step("A", "case", {"steps": [say("island")]}, equals=["uk", "ie"]),
        step("B", "case", {"steps": [say("seven")]}, equals=["uk", 7]),
    ]
    switch = step("S", "switch", {"steps": cases, "else": [say("other")]}, value="${v}")
    assert run_steps([switch], {"v": value}).lines == [line]


def test_while_sees_values_that_its_steps_set():
    loop = step("W", "while", {"steps": [keep("Double", "n", "=%{n * 2}")]}, condition="%{n < 20}")
    assert run_steps([keep("Start", "n", 1), loop, say("end", "%{n} %{W.iterations}")]).lines == ["32 5"]


def test_while_can_test_the_results_of_its_last_pass():
    body = {"steps": [shell("Poll", "echo %{iteration}")]}
    run = run_steps([step("W", "while", body, condition="%{Poll.stdout != '3'}", check_first=False)])
    assert run.lines == ["1", "2", "3"]


def test_while_fails_at_its_cap():
    run = run_steps([step("W", "while", {"steps": [say("x")]}, condition=True, max_iterations=3)])
    assert (run.state, run.lines.count("x")) == ("failed", 3)
    assert "after 3 passes" in run.error


def test_break_leaves_only_the_innermost_loop():
    inner = count("In", 5, step("Stop", "break", only_if("j == 2")), say("s", "%{i}.%{j}"), as_="j")
    assert run_steps([count("Out", 2, inner), say("after")]).lines == ["1.1", "2.1", "after"]


@pytest.mark.parametrize(("outcome", "state"), [("success", "succeeded"), ("warning", "warning")])
def test_exit_ends_the_job_from_inside_a_loop(outcome, state):
    steps = [count("L", 3, say("a"), step("Out", "exit", outcome=outcome)), shell("Never", "echo never")]
    run = run_steps(steps, outputs={"kept": 1, "missing": "%{Never.stdout}"})
    assert (run.state, run.lines.count("a"), run.outcome.outputs) == (state, 1, {"kept": 1})


def test_a_result_of_an_earlier_pass_is_never_read():
    run = run_steps(
        [count("L", 2, shell("First", "echo one", **only_if("i == 1")), say("s", "%{First.stdout}"))]
    )
    assert (run.state, run.entry("s").iteration) == ("failed", "2")
    assert "has no value here" in run.error


def test_results_are_read_by_step_name_in_each_spelling():
    message = "%{count.STDOUT} %{Count.ReturnValue.stdout} %{steps['Two words'].exit_code}"
    run = run_steps([shell("Count", "echo 3"), shell("Two words", "true"), say("s", message)])
    assert run.lines[-1] == "3 3 0"


@pytest.mark.parametrize(
    ("body", "state"), [(say("x"), "succeeded"), (fail("x"), "failed"), (step("x", "exit"), "succeeded")]
)
def test_always_steps_run_however_the_group_ends(body, state):
    run = run_steps([group("G", body, always=[say("tidy")])])
    assert (run.state, run.lines[-1]) == (state, "tidy")


@pytest.mark.parametrize("tidy", [fail("tidy"), step("tidy", "exit")])
def test_clean_up_cannot_hide_the_first_failure(tidy):
    run = run_steps([group("G", fail("x"), always=[tidy])])
    assert (run.state, run.outcome.failed_step) == ("failed", "x")


def test_outputs_keep_their_types_on_request():
    run = run_steps([keep("K", "n", 2)], outputs={"text": "%{n}", "number": "=%{n}"})
    assert run.outcome.outputs == {"text": "2", "number": 2}


def test_an_output_that_cannot_be_worked_out_fails_the_run():
    run = run_steps([shell("Off", "true", enabled=False), say("s")], outputs={"o": "%{Off.stdout}"})
    assert run.state == "failed"
    assert "Output 'o'" in run.error


def test_a_loop_past_the_limit_is_refused_before_its_first_pass():
    run = run_steps([count("L", 10**30, say("x"))])
    assert "at most 100,000,000 items" in run.error
    assert "x" not in run.lines


def test_exit_during_clean_up_outranks_a_break():
    leaving = group("G", step("Out", "break"), always=[step("End", "exit")])
    run = run_steps([count("L", 2, leaving), say("after")])
    assert (run.state, run.lines) == ("succeeded", [])


def test_a_switch_passes_over_a_case_whose_when_does_not_hold():
    case = step("C", "case", {"steps": [say("chosen")], **only_if("false")}, equals="a")
    run = run_steps([step("S", "switch", {"steps": [case], "else": [say("other")]}, value="a")])
    assert run.lines == ["other"]


def test_a_cap_on_passes_may_be_written_as_text():
    assert "after 3 passes" in run_steps([step("W", "while", condition=True, max_iterations="3.0")]).error


def test_a_while_that_reads_its_first_pass_too_early_says_what_to_change():
    loop = step("W", "while", {"steps": [shell("Poll", "true")]}, condition="%{Poll.stdout != 'ready'}")
    assert "set check_first to false" in run_steps([loop]).error


def test_a_fail_step_with_an_empty_message_still_gives_a_reason():
    assert "failed on purpose" in run_steps([step("F", "fail", message="")]).error


@pytest.mark.parametrize(
    "misuse",
    [
        step("a", "wait", duration="${key}"),
        say("a", timeout="${key}"),
        step("a", "shell", command="true", environment="%{from_json('{' + to_json(key) + ': 1}')}"),
    ],
)
def test_an_error_shows_no_part_of_a_long_secret(misuse):
    secret = "hunter2-" * 40
    run = run_steps([misuse], {"key": secret}, secrets=(secret,))
    assert "(320 characters)" in run.error
    assert "hunter2" not in run.error + run.log

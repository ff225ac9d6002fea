import pytest

from tests.steps.harness import prepare, run_steps, step
from tests.steps.shapes import count, fail, group, keep, only_if, pause, say, shell


def attempts(run, name):
    return [(row.attempt, row.state) for row in run.rows.values() if row.name == name]


def test_a_failure_fails_the_job_and_names_the_step():
    run = run_steps([count("L", 3, fail("x")), say("never")])
    assert (run.state, run.error, run.outcome.failed_step) == ("failed", "Step 'x': x broke", "x")
    assert run.lines == ["Step 'x' (pass 1) failed: x broke"]


@pytest.mark.parametrize(("action", "state"), [("continue", "succeeded"), ("warn", "warning")])
def test_an_ignored_error_stays_visible_and_its_result_readable(action, state):
    run = run_steps([shell("x", "exit 3", on_error=action), say("s", "code %{x.exit_code}")])
    assert (run.state, run.lines[-1], run.checkpoint.ignored_errors) == (state, "code 3", 1)
    assert (run.entry("x").state, run.entry("x").ignored) == ("failed", True)


def test_stop_sequence_breaks_the_loop_and_goes_on_after_it():
    run = run_steps([count("L", 3, say("a"), fail("x", on_error="stop_sequence"), say("b")), say("after")])
    assert (run.state, run.lines.count("a"), "b" in run.lines, run.lines[-1]) == (
        "succeeded",
        1,
        False,
        "after",
    )


def test_stop_sequence_outside_a_loop_ends_the_job_in_success_and_says_why():
    run = run_steps([fail("x", on_error="stop_sequence"), say("never")])
    assert run.state == "succeeded"
    assert "the job ends here" in run.lines[-1]


def test_a_group_can_ignore_the_failure_of_a_step_inside_it():
    run = run_steps([group("G", fail("x"), say("never"), on_error="continue"), say("after")])
    assert (run.state, "never" in run.lines, run.lines[-1]) == ("succeeded", False, "after")


def test_a_warning_reaches_the_enclosing_steps_and_the_run():
    run = run_steps([count("L", 1, step("x", "shell", command="exit 4", warning_codes=[4])), say("after")])
    assert [run.state, run.entry("L").state, run.entry("after").state] == ["warning", "warning", "succeeded"]


def test_retries_back_off_and_come_before_the_error_action(clock):
    run = prepare([say("a"), fail("x", retries=3, retry_delay="10s", retry_backoff=2, on_error="continue")])
    assert clock.finish(run) == [10, 20, 40]
    assert attempts(run, "x") == [(1, "failed"), (2, "failed"), (3, "failed"), (4, "failed")]
    assert (run.state, run.lines.count("a"), run.checkpoint.ignored_errors) == ("succeeded", 1, 1)


def test_a_retry_that_succeeds_lets_the_job_go_on(tmp_path):
    flaky = shell("x", f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; exit 1; }}", retries="${n}")
    run = run_steps([flaky, say("after")], {"n": 5})
    assert (run.state, attempts(run, "x")) == ("succeeded", [(1, "failed"), (2, "succeeded")])


def test_retrying_a_loop_repeats_no_finished_work(tmp_path):
    flaky = shell(
        "x", f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; exit 1; }}", **only_if("i == 2")
    )
    run = run_steps([count("L", 3, say("a", "a%{i}"), flaky, retries=1)])
    assert (run.state, [line for line in run.lines if line[0] == "a"]) == ("succeeded", ["a1", "a2", "a3"])


def test_a_long_delay_parks_once_and_only_if_the_step_is_to_run(clock):
    run = prepare([say("a", delay="5m"), say("b", delay="1h", **only_if("false")), pause("c", "1h30m")])
    assert clock.finish(run) == [300, 5400]
    assert run.lines == ["a"]


@pytest.mark.parametrize(("matches", "ran"), [("ro", True), ("^ro", False), ("(?i)^PROD$", True), ("", True)])
def test_when_searches_the_macros_text(matches, ran):
    run = run_steps([say("x", when={"value": "${stage}", "matches": matches})], {"stage": "prod"})
    assert run.entry("x").state == ("succeeded" if ran else "skipped")


def test_when_without_a_pattern_does_not_evaluate_its_macro():
    assert run_steps([say("x", when={"value": "%{1 / 0}"})]).lines == ["x"]


def test_an_unmet_requirement_is_an_error():
    run = run_steps([say("x", require=["%{n > 1}", "%{n > 5}"])], {"n": 3})
    assert run.error == "Step 'x': The requirement %{n > 5} is not met."


def test_a_timeout_ends_a_command_and_counts_as_a_failed_attempt():
    run = run_steps([shell("x", "sleep 600", timeout=0.05, retries=1)])
    assert attempts(run, "x") == [(1, "failed"), (2, "failed")]
    assert "timeout of 50 ms" in run.error


def test_the_timeout_of_a_group_wakes_it_and_no_step_inside_can_ignore_it(clock):
    run = prepare(
        [group("G", pause("p", "1h", on_error="continue"), say("never"), always=[say("tidy")], timeout=60)]
    )
    assert clock.finish(run) == [60]
    assert (run.state, run.outcome.failed_step) == ("failed", "G")
    assert "tidy" in run.lines
    assert "never" not in run.lines


def test_clean_up_survives_the_first_cancel_but_not_the_second(clock):
    run = prepare([group("G", pause("p", "1h"), always=[say("tidy"), pause("slow", "1h"), say("late")])])
    run.advance().cancel_requests = 1
    assert (run.advance().state, run.lines) == ("waiting", ["tidy"])
    run.cancel_requests = 2
    assert (run.advance().state, run.lines) == ("cancelled", ["tidy"])


def test_a_cancel_is_neither_retried_nor_ignored(clock):
    run = prepare([pause("p", "1h", retries=3, on_error="continue"), say("never")])
    run.advance().cancel_requests = 1
    assert (run.advance().state, attempts(run, "p"), run.lines) == ("cancelled", [(1, "cancelled")], [])


def test_secrets_are_masked_in_the_log_and_in_errors():
    run = run_steps(
        [say("a", "${key}"), step("x", "fail", message="bad ${key}")], {"key": "s3cr3t!"}, secrets=["s3cr3t!"]
    )
    assert "s3cr3t" not in run.log + run.error + run.entry("x").error
    assert run.error.endswith("bad ********")


def test_later_steps_can_list_the_items_whose_errors_were_ignored():
    attempt = group("Try", fail("x", **only_if("i != 2")), on_error="continue")
    note = keep("Note", "bad", "=%{default(bad, []) + [[i, Try.error]]}", **only_if("Try.state == 'failed'"))
    run = run_steps([count("L", 3, attempt, note)], outputs={"bad": "=%{bad}"})
    assert run.outcome.outputs == {"bad": [[1, "x broke"], [3, "x broke"]]}


def test_a_group_that_has_cleaned_up_repeats_its_idempotent_steps_and_no_others():
    body = [say("set up", idempotent=True), say("once"), fail("x")]
    run = run_steps([group("G", *body, always=[say("tidy")], retries=1)])
    said = [line for line in run.lines if line in ("set up", "once", "tidy")]
    assert said == ["set up", "once", "tidy", "set up", "tidy"]
    assert run.restart().advance().lines[0] == "set up"

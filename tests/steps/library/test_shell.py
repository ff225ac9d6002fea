import os
import pwd
import sys

import pytest

from jobyard.steps import limits
from jobyard.steps.problems import Invalid
from jobyard.steps.values import CutOff
from tests.steps.harness import compile_steps, make_host, run_steps, step
from tests.steps.os_users import needs_root, public_directory


def run(command, variables=None, options=None, **inputs):
    return run_steps([step("Run", "shell", command=command, **inputs)], variables, **(options or {}))


def stdout(*arguments, **inputs):
    ended = run(*arguments, **inputs)
    assert ended.state == "succeeded", ended.error
    return ended.result("Run")["stdout"]


def test_both_streams_reach_the_result_and_the_log():
    ended = run("echo warn >&2; printf 'a\\n\\n'")
    assert ended.result("Run") == {"exit_code": 0, "stdout": "a", "stderr": "warn"}
    assert {"a", "warn"} <= set(ended.lines)


def test_the_log_ends_with_a_newline():
    assert run("printf a").log == "a\n"


def test_a_parameter_with_a_space_is_one_argument():
    assert stdout("set -- ${name}; echo $#", {"name": "a b"}) == "1"


def test_failure_gives_the_code_and_the_last_line_and_keeps_the_result():
    ended = run("echo out; echo first >&2; echo last >&2; (exit 3); echo not reached")
    assert ended.state == "failed"
    assert ended.error.endswith("code 3: last")
    assert ended.result("Run") == {"exit_code": 3, "stdout": "out", "stderr": "first\nlast"}


@pytest.mark.parametrize("padding", [0, 490, 495, 995, 5000])
def test_an_error_never_shows_part_of_a_secret(padding):
    line = f"hunter2-secret{'.' * padding}"
    ended = run("echo ${line} >&2; exit 1", {"line": line}, {"secrets": ("hunter2-secret",)})
    assert "secret" not in ended.error + ended.log
    assert "hunter" not in ended.error


def test_a_signal_is_named():
    ended = run("kill -KILL $$")
    assert "SIGKILL" in ended.error
    assert ended.result("Run")["exit_code"] == 137


@pytest.mark.parametrize(("code", "state"), [(0, "failed"), (1, "succeeded"), (2, "warning")])
def test_exit_codes_decide_the_state(code, state):
    assert run(f"exit {code}", success_codes=[1], warning_codes=2).entry("Run").state == state


def test_a_mistyped_name_fails_the_step():
    ended = run("echo ${Region}", {"region": "uk"})
    assert ended.state == "failed"
    assert "Region" in ended.error


def test_a_pasted_percent_brace_is_refused_unless_substitution_is_off():
    with pytest.raises(Invalid, match="http_code"):
        run("echo '%{http_code}'")
    assert stdout("echo '%{http_code}'", substitute=False) == "%{http_code}"


def test_invalid_bytes_and_nul_are_replaced_and_later_lines_kept():
    assert stdout(r"printf 'a\262b\000c\nlater\342\202'") == "a\ufffdb\ufffdc\nlater\ufffd"


def test_large_input_and_both_outputs_at_once_do_not_hang():
    text = "é€" * 300_000
    command = "import sys\nwhile text := sys.stdin.read(999): print(text, end=''); sys.stderr.write(text)"
    ended = run(command, {"text": text}, interpreter=f"{sys.executable} -X utf8", stdin="${text}")
    assert ended.result("Run") == {"exit_code": 0, "stdout": text, "stderr": text}


def test_input_may_be_left_unread_or_absent():
    assert stdout("echo done", stdin="x" * 500_000) == "done"
    assert stdout("cat") == ""


def test_output_past_the_limit_is_cut_off():
    ended = run(f"yes | head -c {limits.CAPTURED_OUTPUT_BYTES + 1}; echo small >&2")
    assert isinstance(ended.result("Run")["stdout"], CutOff)
    assert ended.result("Run")["stderr"] == "small"


def test_the_longest_script_runs_and_keeps_its_input():
    ending = "\necho %{x}; cat"
    script = "#" * (limits.FIELD_CHARACTERS - len(ending)) + ending
    assert stdout(script, {"x": "a"}, stdin="b") == "a\nb"


def test_the_environment_is_clean(monkeypatch):
    monkeypatch.setenv("WORKER_SECRET", "x")
    monkeypatch.setenv("TZ", "UTC")
    printed = stdout("env", {"n": [1]}, environment={"MINE": "=%{n}", "FLAG": True})
    found = dict(line.split("=", 1) for line in printed.splitlines())
    inherited = {"PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ"}
    assert found.keys() - {"PWD", "SHLVL", "_", "JOBYARD_PROCESS"} - inherited == {
        "MINE",
        "FLAG",
        "JOBYARD_RUN_ID",
    }
    assert inherited <= found.keys()
    assert (found["MINE"], found["FLAG"], found["JOBYARD_RUN_ID"]) == ("[1]", "true", "1")


@pytest.mark.parametrize(
    "inputs",
    [
        {"environment": {"A=B": "c"}},
        {"environment": {"JOBYARD_PROCESS": ""}},
        {"interpreter": "'"},
        {"interpreter": ""},
    ],
)
def test_bad_settings_are_refused_on_saving(inputs):
    with pytest.raises(Invalid, match=next(iter(inputs))):
        compile_steps([step("Run", "shell", command="true", **inputs)])


def test_values_too_large_together_point_to_stdin():
    ended = run("true", {"x": "x" * 100_000}, environment={f"V{number}": "${x}" for number in range(100)})
    assert "stdin" in ended.error


def test_it_starts_at_home_or_in_the_given_directory(tmp_path):
    assert stdout("pwd -P") == stdout("pwd -P", directory="~") == stdout('cd "$HOME" || cd /; pwd -P')
    assert stdout("pwd", directory=str(tmp_path)) == str(tmp_path)


def test_a_missing_directory_interpreter_or_user_is_named():
    assert "directory '/no/such'" in run("true", directory="/no/such").error
    assert "start '/no/such'" in run("true", interpreter="/no/such -e").error
    assert "'no-such'" in run("true", options={"host": make_host(run_as="no-such")}).error


def test_only_root_can_become_another_user(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert "started as root" in run("true", options={"host": make_host(run_as="nobody")}).error


@needs_root
@pytest.mark.parametrize("padding", [0, 200_000])
def test_it_runs_as_the_queues_user(padding):
    user = pwd.getpwnam("nobody")
    printed = stdout(
        "echo $(id -u) $(id -G) $USER #" + "." * padding, options={"host": make_host(run_as="nobody")}
    )
    assert printed.split() == [str(user.pw_uid), *map(str, os.getgrouplist("nobody", user.pw_gid)), "nobody"]


@needs_root
def test_the_queues_user_is_not_let_into_a_directory_beyond_their_reach():
    with public_directory() as top:
        (top / "shut" / "open").mkdir(parents=True)
        (top / "shut").chmod(0o700)
        options = {"host": make_host(run_as="nobody")}
        assert stdout("pwd", options=options, directory=str(top)) == str(top)
        assert "may not enter" in run("ls", options=options, directory=str(top / "shut" / "open")).error

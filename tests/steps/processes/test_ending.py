import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from jobyard.steps.processes import command, kill_leftovers
from tests.steps.harness import make_host, run_steps, step

LINGER = "sh -c 'echo pid=$$; exec sleep 60'"
DAEMON = "setsid sleep 60 >/dev/null 2>&1 & echo pid=$!"
ESCAPES = {
    "child": f"{LINGER} & wait",
    "own group": f"timeout 60 {LINGER}; :",
    "own group, unmarked orphan": f"(env -i timeout 60 {LINGER} &); sleep 60",
    "own session, unmarked": f"env -i setsid {LINGER} & wait",
    "own session, orphan": f"setsid {LINGER} &",
    "stopped": "sleep 60 & kill -STOP $!; echo pid=$!; wait",
    "outputs closed": "echo pid=$$; exec sleep 60 >&- 2>&-",
}

WORKER = """
import sys
from jobyard.steps.processes import Reaper
from tests.steps.harness import make_host, run_steps, step

reaper = Reaper.start("tested")
steps = [step(f"S{number}", "shell", command=text) for number, text in enumerate(sys.argv[1:])]

def report(run):
    if run.log.count("pid=") == len(steps):
        print(f"pid={reaper.pid}", *run.lines, flush=True)

run_steps(steps, host=make_host(worker="tested", processes=reaper), on_commit=report)
"""


@pytest.fixture
def printed():
    """Gives the processes that a log names, and ends those that a test leaves running."""
    seen = []

    def find(log):
        found = [psutil.Process(int(pid)) for pid in re.findall(r"pid=(\d+)", log)]
        seen.extend(found)
        return found

    yield find
    for process in seen:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def cancel_once_started(script, printed):
    started = []

    def cancel(run):
        if not started and "pid=" in run.log:
            started.extend(printed(run.log))
            run.cancel_requests = 1

    ended = run_steps([step("Run", "shell", command=script)], on_commit=cancel)
    assert ended.state == "cancelled"
    assert not is_alive(started[0])
    return ended


@pytest.mark.parametrize("script", ESCAPES.values(), ids=ESCAPES)
def test_cancelling_leaves_nothing(script, printed):
    cancel_once_started(script, printed)


def test_what_is_printed_while_cleaning_up_is_logged(printed):
    script = f"trap '/bin/echo tidied; exit' TERM; {LINGER} & wait"
    assert "tidied" in cancel_once_started(script, printed).lines


def test_a_loop_that_ignores_term_is_killed(printed, monkeypatch):
    monkeypatch.setattr(command, "GRACE_SECONDS", 0.1)
    cancel_once_started("trap '' TERM; while :; do sleep 1; done & printf pid=$!; wait", printed)


def test_a_timeout_ends_a_command_that_never_stops_printing():
    ended = run_steps([step("Run", "shell", {"timeout": 0.1}, command="while :; do echo y; done")])
    assert "timeout" in ended.error


def test_the_step_waits_for_output_that_outlasts_the_shell():
    ended = run_steps([step("Run", "shell", command="(sleep 0.05; echo late) &")])
    assert ended.result("Run")["stdout"] == "late"


def test_exit_is_noticed_where_the_system_cannot_announce_it(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    ended = run_steps([step("Run", "shell", command="exec >&- 2>&-; sleep 0.05; exit 4")])
    assert ended.result("Run")["exit_code"] == 4


def test_no_descriptor_is_leaked():
    before = psutil.Process().num_fds()
    run_steps([step("Run", "shell", command="exit 1", stdin="x" * 200_000)])
    assert psutil.Process().num_fds() <= before


def test_a_daemon_stays_even_if_a_later_step_is_interrupted(printed):
    steps = [
        step("Start", "shell", command=DAEMON),
        step("Slow", "shell", {"timeout": 0.05}, command="sleep 60"),
    ]
    ended = run_steps(steps)
    assert ended.state == "failed"
    assert is_alive(*printed(ended.log))


def test_leftovers_of_only_that_worker_and_run_are_killed(printed):
    name = make_host().worker

    def leave(worker, run_id):
        script = "setsid sh -c 'echo pid=$$; exec sleep 60 >&- 2>&-' &"
        return printed(
            run_steps(
                [step("Run", "shell", command=script)], host=make_host(worker=worker), run_id=run_id
            ).log
        )[0]

    left = [leave(name, 1), leave(name, 12), leave(f"{name}/1", 1)]
    kill_leftovers(name, [1, 2])
    assert list(map(is_alive, left)) == [False, True, True]


@pytest.mark.parametrize("escape", ["child", "own session, orphan"])
def test_the_reaper_kills_the_running_command_of_a_killed_worker(escape, printed):
    program = [sys.executable, "-c", WORKER, DAEMON, ESCAPES[escape]]
    with subprocess.Popen(
        program, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[3]
    ) as worker:
        try:
            reaper, daemon, running = printed(worker.stdout.readline())
            assert reaper.num_fds() == 1
            reaper.terminate()
        finally:
            worker.kill()
    while is_alive(reaper):
        psutil.wait_procs([reaper], timeout=0.02)
    assert (is_alive(daemon), is_alive(running)) == (True, False)


def test_closing_the_reaper_waits_for_it():
    program = (
        "import psutil; from jobyard.steps.processes import Reaper\n"
        "reaper = Reaper.start('tested'); reaper.close(); reaper.close(); reaper.release(reaper.pid)\n"
        "print(psutil.Process().children())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"

import re

from jobyard.console.runs import logs
from jobyard.console.runs.models import LogChunk
from jobyard.steps.interpreter import journal
from jobyard.steps.limits import MIB
from tests.steps.shapes import count, say, shell


def test_offsets_count_bytes(admin):
    admin.job("/Job", say("a", "é"), shell("b", r"printf 'x\262\000y\nlater\n'"))
    run = admin.run("/Job")["id"]
    assert admin.log(run) == "é\nx\ufffd\ufffdy\nlater\n"
    reply = admin.get(f"runs/{run}/log/?offset=3")
    assert (reply.text[0], reply["X-Next-Offset"]) == ("x", "18")
    assert admin.get(f"runs/{run}/log/?offset=99").text == ""


def test_a_long_log_keeps_its_head_and_tail_and_says_so(admin, monkeypatch):
    monkeypatch.setattr(journal, "FLUSH_SECONDS", 0)
    monkeypatch.setattr(logs, "HEAD_BYTES", 20)
    monkeypatch.setattr(logs, "TAIL_BYTES", 20)
    admin.job("/Job", count("L", 50, say("s", "line %{1000 + i}")))
    lines = [line for line in admin.log(admin.run("/Job")["id"]).splitlines() if line]
    assert lines[:2] + lines[3:] == ["line 1001", "line 1002", "line 1049", "line 1050"]
    assert re.match(r"\[460 bytes are left out", lines[2])


def test_output_too_large_for_a_result_is_in_the_log_but_cannot_be_used(admin):
    admin.job("/Job", shell("Big", "head -c 5000000 /dev/zero | tr '\\0' x"), say("Use", "%{Big.stdout}"))
    run = admin.run("/Job")
    assert (run["state"], run["failed_step"]) == ("failed", "Use")
    assert "cut_off" in admin.steps(run["id"])[0]["result"]["stdout"]
    assert admin.log(run["id"]).startswith("x" * 5_000_000 + "\n")


def test_a_fast_writer_is_stored_in_small_pieces(admin):
    admin.job("/Job", shell("Big", "head -c 20000000 /dev/zero | tr '\\0' x"))
    admin.run("/Job")
    assert max(stop - start for start, stop in LogChunk.objects.values_list("start", "stop")) < 2 * MIB

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.server import eventually


def shell(name, command):
    return {"name": name, "type": "shell", "with": {"command": command}}


def until_exists(file):
    return f"until [ -e {file} ]; do sleep 0.02; done"


@pytest.fixture
def watch(page, server, request):
    """Starts a job with these steps, and opens its run."""

    def start(*steps):
        server.admin.job(f"/Live/{request.node.name}", *steps)
        run = server.admin.submit(f"/Live/{request.node.name}")
        page.goto(f"{server.url}/runs/{run}/")
        return run

    sign_in(page, server)
    return start


def test_a_dropped_socket_resumes_with_the_exact_log(page, server, watch, tmp_path):
    page.expected_errors += ["ERR_INTERNET_DISCONNECTED", "Failed to fetch", "WebSocket"]
    addresses = []
    page.on("websocket", lambda socket: addresses.append(socket.url))
    lines = "seq -f '<b>größe %g €</b>' {} {}".format
    script = [
        lines(1, 900),
        until_exists(tmp_path / "a"),
        lines(901, 2000),
        until_exists(tmp_path / "b"),
        "printf end",
    ]
    run = watch(shell("Count", "\n".join(script)))
    log, status = page.locator("#log"), page.locator("#log-status")
    expect(log).to_contain_text("größe 900 €")
    seen = len(server.admin.log(run).encode())

    page.context.set_offline(True)
    expect(status).to_contain_text("Offline")
    (tmp_path / "a").touch()
    server.admin.until_logged(run, "größe 2000")
    page.context.set_offline(False)
    expect(status).to_have_text("Live")
    (tmp_path / "b").touch()

    expect(status).to_have_text("Complete")
    expect(log).to_contain_text("end")
    assert log.text_content() == server.admin.log(run)
    assert addresses[-1].endswith(f"?offset={seen}")
    expect(page.locator("#run-state")).to_have_text("Succeeded")


def test_the_log_follows_its_end_unless_the_reader_has_scrolled_up(page, watch, tmp_path):
    watch(shell("Count", f"seq 500; {until_exists(tmp_path / 'go')}; seq 501 1000"))
    log = page.locator("#log")
    below = "log => log.scrollHeight - log.scrollTop - log.clientHeight"
    expect(log).to_contain_text("500")
    assert log.evaluate(below) < 2
    log.evaluate("log => log.scrollTop = 100")
    (tmp_path / "go").touch()
    expect(log).to_contain_text("1000")
    assert log.evaluate("log => log.scrollTop") == 100
    page.get_by_role("button", name="Follow the end").click()
    assert log.evaluate(below) < 2


def test_a_huge_log_stays_bounded_opens_at_its_tail_and_downloads_whole(page, server, watch, tmp_path):
    run = watch(shell("Flood", f"{until_exists(tmp_path / 'go')}; seq 300000"))
    expect(page.locator("#log-status")).to_have_text("Live")
    (tmp_path / "go").touch()
    server.admin.finish(run)
    whole = server.admin.log(run)
    for most in (500_000, 256 * 1024):
        eventually(lambda: page.locator("#log").text_content().endswith("\n300000\n"))
        shown = page.locator("#log").text_content()
        assert 100_000 < len(shown) <= most
        assert whole.endswith(f"\n{shown}")
        expect(page.locator("#log-trimmed")).to_be_visible()
        page.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download", exact=True).click()
    assert download.value.path().read_text() == whole


def test_an_opened_step_stays_open_and_current_until_the_run_is_cancelled(page, watch, tmp_path):
    watch(shell("Work", f"echo one; {until_exists(tmp_path / 'go')}; echo two; sleep 600"))
    page.locator("details.step > summary").click()
    body = page.locator(".step-body")
    expect(body).to_contain_text("one")
    (tmp_path / "go").touch()
    expect(body).to_contain_text("two")
    page.get_by_role("button", name="Cancel…").click()
    page.get_by_role("button", name="Cancel the run").click()
    expect(page.locator("#run-state")).to_have_text("Cancelled")


def test_a_failed_run_is_restarted_from_the_browser(page, server, watch, tmp_path):
    run = watch(shell("Once", f"echo ran >> {tmp_path}/count"), shell("Read", f"cat {tmp_path}/input"))
    expect(page.locator("#run-error")).to_contain_text("Failed in step Read")
    (tmp_path / "input").write_text("here at last")
    page.get_by_role("button", name="Restart…").click()
    page.expected_errors.append("status of 400")
    confirm = page.get_by_role("dialog").get_by_role("button", name="Restart")
    page.get_by_label("Skip it").check()
    confirm.click()
    expect(page.get_by_label("Reason")).to_be_focused()
    page.get_by_label("Run it again").check()
    confirm.click()
    expect(page.locator("#run-state")).to_have_text("Succeeded")
    expect(page.locator("#log")).to_have_text("here at last")
    expect(page.locator("#step-0")).to_contain_text("reused")
    assert (tmp_path / "count").read_text() == "ran\n"
    page.get_by_role("link", name=f"run {run}").click()
    expect(page.locator("#run-restarts")).to_contain_text("was restarted as")


def test_without_the_right_to_logs_states_arrive_by_polling(page, server, tmp_path):
    server.add_user("onlooker")
    server.admin.job("/Live/Watched", shell("Work", f"echo private; {until_exists(tmp_path / 'go')}"))
    server.admin.grant("/Live/Watched", "onlooker", "view")
    run = server.admin.submit("/Live/Watched")
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    sign_in(page, server, "onlooker")
    page.goto(f"{server.url}/runs/{run}/")
    expect(page.locator("#run-state")).to_have_text("Running")
    (tmp_path / "go").touch()
    expect(page.locator("#run-state")).to_have_text("Succeeded")
    assert "private" not in page.content()
    assert sockets == []


def test_the_log_stops_when_the_right_to_it_is_taken_away(page, server, tmp_path):
    server.add_user("leaver")
    server.admin.job("/Live/Revoked", shell("Work", until_exists(tmp_path / "go")))
    server.admin.grant("/Live/Revoked", "leaver", "logs")
    run = server.admin.submit("/Live/Revoked")
    sign_in(page, server, "leaver")
    page.goto(f"{server.url}/runs/{run}/")
    expect(page.locator("#log-status")).to_have_text("Live")
    server.admin.grant("/Live/Revoked", "leaver", "view")
    expect(page.locator("#log-status")).to_have_text("You may no longer read this log")
    (tmp_path / "go").touch()
    expect(page.locator("#run-state")).to_have_text("Succeeded")

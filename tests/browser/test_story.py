"""The product's main job from end to end, all through the browser."""

import hashlib
import json
import tarfile

from playwright.sync_api import expect

from tests.support.browser import sign_in

FILES = {
    "orders.csv": b"id,total\n1,9.50\n",
    "read me.txt": "Größe in €\n".encode(),
    "scan.bin": bytes(range(256)),
}


def start_new(page, kind, name):
    page.locator("#actions").get_by_text("New", exact=True).click()
    page.locator("#actions").get_by_role("link", name=kind, exact=True).click()
    page.get_by_role("region", name="General").get_by_label("Name", exact=True).fill(name)


def add_shell_step(page, name, command):
    cards = page.locator("#steps li.step")
    position = cards.count()
    page.get_by_role("button", name="Add step", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Shell command").click()
    cards.nth(position).get_by_label("Step name").fill(name)
    cards.nth(position).get_by_label("Command").fill(command)


def state_of(page, step):
    return page.locator("#run-steps .step", has=page.get_by_text(step, exact=True)).locator("[data-state]")


def test_a_job_is_built_run_and_watched_and_its_history_survives_a_restart(page, start_server, tmp_path):
    source, archive, gate = tmp_path / "reports", tmp_path / "reports.tar.gz", tmp_path / "gate"
    source.mkdir()
    for name, content in FILES.items():
        (source / name).write_bytes(content)
    sums = [f"{hashlib.sha256(content).hexdigest()}  {name}" for name, content in FILES.items()]
    server = start_server()
    heard = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda text: heard.append(json.loads(text)))
    )

    sign_in(page, server)
    start_new(page, "Folder", "Backups")
    page.get_by_role("button", name="Save and close").click()
    expect(page.get_by_text("Nothing in this folder")).to_be_visible()
    start_new(page, "Job", "Archive reports")
    add_shell_step(page, "Checksum", f"cd {source}\nsha256sum *")
    add_shell_step(
        page, "Compress", f"until [ -e {gate} ]; do sleep 0.02; done\ntar -czf {archive} -C {source} ."
    )
    add_shell_step(page, "Verify", f"gzip -t {archive}\necho the archive is sound")
    page.get_by_role("button", name="Save and close").click()
    page.get_by_role("button", name="Run", exact=True).click()

    log = page.locator("#log")
    for line in sums:
        expect(log).to_contain_text(line)
    expect(state_of(page, "Checksum")).to_have_text("Succeeded")
    expect(state_of(page, "Compress")).to_have_text("Running")
    expect(state_of(page, "Verify")).to_have_text("Not run")
    expect(page.locator("#run-state")).to_have_text("Running")
    assert not archive.exists()

    gate.touch()
    expect(page.locator("#run-state")).to_have_text("Succeeded")
    expect(page.locator("#log-status")).to_have_text("Complete")
    expect(log).to_contain_text("the archive is sound")
    whole_log = log.text_content()
    assert "".join(message["text"] for message in heard if message["type"] == "log") == whole_log
    compress = [message["state"] for message in heard if message.get("name") == "Compress"]
    assert compress[-2:] == ["running", "succeeded"]
    with tarfile.open(archive) as packed:
        assert {item.name[2:]: packed.extractfile(item).read() for item in packed if item.isfile()} == FILES

    page.goto("about:blank")
    server.stop()
    server.start()
    page.goto(server.url)
    page.get_by_role("link", name="#1 /Backups/Archive reports").click()
    expect(state_of(page, "Verify")).to_have_text("Succeeded")
    expect(log).to_have_text(whole_log)
    assert "Traceback" not in server.output

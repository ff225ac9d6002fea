from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.server import gate


def test_a_set_with_an_error_link_is_built_run_and_watched(page, server, tmp_path):
    fail = {"name": "Fail", "type": "shell", "with": {"command": f"{gate(tmp_path)}; exit 3"}}
    server.admin.job("/Drawn/Load", fail, parameters=[{"name": "region"}])
    server.admin.job("/Drawn/Report")
    server.admin.job("/Drawn/Mend", {"name": "Say", "type": "log", "with": {"message": "mended"}})
    folder = server.admin.apply({"kind": "folder", "path": "/Drawn"})
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{folder}/new/job_set/")
    page.locator("#name").fill("Nightly")

    rows, boxes = page.locator("#members .of-records > ol > .item"), page.locator(".set-box")
    for target in ("Load", "Mend", "Report"):
        page.get_by_label("Add to Members").click()
        rows.last.get_by_label("Target").fill(target)
        rows.last.get_by_label("Target").blur()
    rows.last.get_by_label("Move this row up").click()
    for row, outcome, choice in ((0, "On error", "Mend"), (1, "On success", "Stop")):
        rows.nth(row).get_by_label(outcome).focus()
        rows.nth(row).get_by_label(outcome).select_option(label=choice)
    rows.first.get_by_label("Counts toward the result").uncheck()
    page.get_by_role("button", name="Set region").click()
    page.keyboard.type("de")

    expect(boxes.first).to_contain_text("On error: Mend.")
    boxes.last.click()
    name = rows.last.get_by_label("Name", exact=True)
    expect(name).to_be_focused()
    name.fill("Clean up")
    expect(boxes.first).to_contain_text("On error: Clean up.")

    page.get_by_label("Mode").select_option("parallel")
    expect(rows.first.get_by_label("On error")).to_be_hidden()
    expect(page.locator(".set-diagram.is-parallel")).to_be_visible()
    page.get_by_label("Mode").select_option("serial")

    page.get_by_role("button", name="Save and close").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(boxes.locator(".state")).to_have_text(["Running", "Not run", "Not run"])
    (tmp_path / "open").touch()
    expect(boxes.locator(".state")).to_have_text(["Failed", "Not run", "Succeeded"])
    expect(page.locator(".set-gutter .is-taken.on-error")).to_have_count(1)
    expect(page.locator("#run-state")).to_have_text("Succeeded")

    boxes.first.click()
    expect(page.get_by_label("Parent runs")).to_contain_text("Nightly")
    expect(page.locator(".run-values dd")).to_have_text("de")


def test_instances_are_pasted_as_json_and_then_edited_as_rows(page, server):
    server.admin.job("/Pasted/Report", parameters=[{"name": "entity"}])
    start = {"name": "Go", "type": "start_jobs", "with": {"template": "Report", "instances": []}}
    job = server.admin.job("/Pasted/Reports", start)
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{job}/edit/")
    page.get_by_label("Show fields").click()
    page.get_by_label("Edit as JSON: Instances").click()
    page.get_by_role("textbox", name="Instances", exact=True).fill('[{"entity": "UK"}, {"entity": "DE"}]')
    page.get_by_label("Edit as rows: Instances").click()
    page.get_by_role("textbox", name="Instances item value").nth(1).fill("FR")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor-status")).to_have_text("Saved revision 2.")
    [saved] = server.admin.ok(server.admin.get(f"objects/{job}/"))["steps"]
    assert saved["with"]["instances"] == [{"entity": "UK"}, {"entity": "FR"}]

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.forms import every_kind


def log(name, message="hello"):
    return {"name": name, "type": "log", "with": {"message": message}}


class Editor:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.status = page.locator("#editor-status")

    def open(self, node_id):
        self.node_id = node_id
        self.page.goto(f"{self.server.url}/objects/{node_id}/edit/")

    def card(self, name):
        """The header and fields of a step, without its children."""
        names = self.page.get_by_label("Step name").evaluate_all("all => all.map(input => input.value)")
        step = self.page.locator(".step").nth(names.index(name)).get_attribute("id")
        return self.page.locator(f"#{step} > .step-own")

    def branch(self, name, key):
        return self.card(name).locator(f"xpath=../div[@data-branch='{key}']")

    def add(self, title, within):
        count = self.page.locator(".step").count()
        within.locator("xpath=./button").click()
        if title != "Case":
            self.page.get_by_label("Search steps").fill(title)
            self.page.keyboard.press("Enter")
        expect(self.page.locator(".step")).to_have_count(count + 1)

    def drag(self, name, target):
        self.card(name).locator(".step-grip").hover()
        self.page.mouse.down()
        box = target.bounding_box()
        for offset in (60, 62, 64):
            self.page.mouse.move(box["x"] + offset, box["y"] + box["height"] / 2, steps=4)
        self.page.mouse.up()

    def save(self, note=None):
        self.page.get_by_role("button", name="Save", exact=True).click()
        if note:
            expect(self.status).to_have_text(note)

    def stored(self):
        return self.server.admin.ok(self.server.admin.get(f"objects/{self.node_id}/"))


def outline(steps):
    return [(step["name"], branches) if (branches := _branches(step)) else step["name"] for step in steps]


def _branches(step):
    return {key: outline(step[key]) for key in ("steps", "else", "always") if key in step}


@pytest.fixture
def editor(page, server):
    sign_in(page, server)
    return Editor(page, server)


def test_a_loop_with_a_condition_is_built_saved_and_run(editor, page, server):
    folder = server.admin.apply({"kind": "folder", "path": "/Editor/Built"})
    page.goto(f"{server.url}/objects/{folder}/new/job/")
    page.get_by_label("Name", exact=True).fill("Count")
    page.locator("summary", has_text="Parameters").click()
    page.get_by_role("button", name="Add to Parameters").click()
    page.keyboard.type("last")
    parameter = page.get_by_role("group", name="Parameters item")
    parameter.get_by_label("Type").select_option("number")
    parameter.get_by_label("Default", exact=True).fill("4")

    editor.add("For", page.locator("[id='d.steps']"))
    editor.card("ForLoop1").get_by_label("End").fill("${last}")
    editor.add("If", editor.branch("ForLoop1", "steps"))
    page.keyboard.type("%{i > 2}")
    editor.add("Log", editor.branch("If1", "steps"))
    page.keyboard.type("big %{i}")
    editor.add("Log", editor.branch("If1", "else"))
    page.keyboard.type("small %{i}")
    editor.card("Log2").get_by_role("button", name="Show fields").click()
    expect(editor.card("Log2").locator(".step-gist")).to_have_text("small %{i}")
    page.get_by_role("button", name="Save and close").click()
    expect(page.get_by_text("Created /Editor/Built/Count.")).to_be_visible()

    run = server.admin.run("/Editor/Built/Count")
    assert run["state"] == "succeeded"
    lines = [line for line in server.admin.log(run["id"]).splitlines() if "big" in line or "small" in line]
    assert [line.split()[-2:] for line in lines] == [
        ["small", "1"],
        ["small", "2"],
        ["big", "3"],
        ["big", "4"],
    ]


def test_every_kind_and_step_type_saves_unchanged(editor, page, server):
    for result in server.admin.ok(server.admin.post("apply/", json=every_kind("/Editor/All")))["results"]:
        editor.open(result["id"])
        editor.save("Nothing had changed.")
    page.reload()
    page.get_by_role("button", name="Expand all").click()
    expect(page.locator("[name$='~kept']")).to_have_count(0)
    editor.save("Nothing had changed.")


def test_steps_are_nested_by_dragging(editor, page, server):
    branch = {"name": "If", "type": "if", "with": {"condition": "true"}}
    editor.open(server.admin.job("/Editor/Dragged", branch, log("A"), log("B")))
    editor.drag("A", editor.branch("If", "else").locator("xpath=./ol"))
    expect(editor.status).to_have_text("Unsaved changes")
    editor.save("Saved revision 2.")
    assert outline(editor.stored()["steps"]) == [("If", {"else": ["A"]}), "B"]


def test_steps_are_moved_and_removed_by_keyboard(editor, page, server):
    switch = {"name": "Switch", "type": "switch", "with": {"value": "x"}}
    editor.open(server.admin.job("/Editor/Moved", switch, log("A"), log("B"), log("C")))
    editor.add("Case", editor.branch("Switch", "steps"))
    page.keyboard.type("x")

    def press(name, button, times=1):
        editor.card(name).get_by_role("button", name=button).focus()
        for _ in range(times):
            page.keyboard.press("Enter")

    press("Case1", "Move out")
    expect(editor.status).to_have_text("Case1 cannot move out from here.")
    press("A", "Move into")
    press("C", "Move up", 2)
    press("B", "Remove step")
    editor.save("Saved revision 2.")
    assert outline(editor.stored()["steps"]) == ["C", ("Switch", {"steps": [("Case1", {"steps": ["A"]})]})]
    press("C", "Move down")
    editor.card("C").get_by_label("Step name").fill("Last")
    press("A", "Move out")
    editor.save("Saved revision 3.")
    assert outline(editor.stored()["steps"]) == [("Switch", {"steps": ["Case1"]}), "A", "Last"]


def test_a_refusal_opens_the_card_and_keeps_a_typed_secret(editor, page, server):
    page.expected_errors.append("status of 400")
    editor.open(server.admin.job("/Editor/Refused", log("Say", "%{length(token)}"), variables={"token": "x"}))
    page.locator("summary", has_text="Variables").click()
    page.get_by_role("button", name="Remove this row").click()
    page.locator("summary", has_text="Secrets").click()
    page.get_by_role("button", name="Add to Secrets").click()
    page.keyboard.type("tokn")
    page.keyboard.press("Tab")
    page.keyboard.type("hunter2")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("more")
    editor.save("Not saved")
    expect(editor.card("Say").locator("[data-key=message] .problem")).to_contain_text("'token'")
    page.get_by_role("link", name="Say, Message").click()
    expect(editor.card("Say").get_by_label("Message")).to_be_focused()
    page.get_by_label("Secrets name").fill("token")
    editor.save("Saved revision 2.")
    expect(page.locator("#editor .problem, .refusal")).to_have_count(0)
    expect(page.get_by_label("Secrets value")).to_have_value("")
    assert "12" in server.admin.log(server.admin.run("/Editor/Refused")["id"]).split()


def test_work_survives_an_expired_sign_in_a_conflict_and_leaving(editor, page, server):
    page.expected_errors.append("status of 409")
    editor.open(server.admin.job("/Editor/Contested", log("Say")))
    page.locator("[id='d.description']").fill("mine")
    editor.card("Say").get_by_role("checkbox", name="Step enabled").uncheck()
    expect(page.get_by_text("No step is enabled")).to_be_visible()
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="Cancel").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"

    page.context.clear_cookies(name="jobyard_session")
    editor.save("Not saved")
    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
    sign_in(page.context.new_page(), server)
    server.admin.job("/Editor/Contested", log("Say"), description="theirs")
    editor.save()
    page.get_by_role("button", name="Overwrite revision 2").click()
    expect(editor.status).to_have_text("Saved revision 3.")
    assert editor.stored()["description"] == "mine"


def test_macros_and_concealed_values_go_where_the_author_typed(editor, page, server):
    editor.open(server.admin.job("/Editor/Macros", log("Say", "")))
    editor.card("Say").get_by_role("button", name="Show fields").click()
    message = editor.card("Say").get_by_label("Message")
    message.fill("in ")
    page.get_by_role("button", name="Macros").click()
    page.get_by_label("Search macros").fill("job_name")
    page.keyboard.press("Enter")
    expect(message).to_have_value("in ${job_name}")
    page.get_by_role("button", name="Conceal", exact=True).click()
    page.get_by_label("Value to conceal").fill("hunter2")
    page.keyboard.press("Enter")
    expect(message).to_be_focused()
    editor.save("Saved revision 2.")
    assert editor.stored()["steps"][0]["with"]["message"].startswith("in ${job_name}${concealed_")


def test_an_uploaded_file_is_mended_previewed_and_applied(editor, page, server):
    page.expected_errors.append("status of 400")
    page.goto(f"{server.url}/apply/")
    text = b"kind: folder\r\npath: /Editor/Applied\r\nvariabels: {}\r\n"
    page.get_by_label("Or load a file").set_input_files(
        {"name": "a.yaml", "mimeType": "text/yaml", "buffer": text}
    )
    expect(page.get_by_label("Documents")).not_to_be_empty()
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("link", name="line 3").click()
    page.keyboard.type("variables: {a: 1}")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Preview: 1 would be created")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Applied: 1 created")).to_be_visible()
    assert "a: 1" in server.admin.get("export/?path=/Editor/Applied").text

"""The editor's form without a browser: what one would post, and a definition that tries every control."""

from html.parser import HTMLParser
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from jobyard.console.pages.editor.posted import Posted


class Controls(HTMLParser):
    """The names and values that a browser would post from some HTML, in order."""

    def __init__(self, html):
        super().__init__()
        self.pairs, self._templates, self._open = [], 0, None
        self.feed(html.replace("\r\n", "\n").replace("\r", "\n"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self._templates += tag == "template"
        if self._templates:
            return
        if tag == "input" and "name" in attributes:
            if attributes.get("type") != "checkbox":
                self.pairs.append([attributes["name"], attributes.get("value", "").replace("\n", "")])
            elif "checked" in attributes:
                self.pairs.append([attributes["name"], "on"])
        elif tag in ("textarea", "select"):
            self._open = tag
            self.pairs.append([attributes["name"], "" if tag == "textarea" else None])
        elif tag == "option" and self._open and (self.pairs[-1][1] is None or "selected" in attributes):
            self.pairs[-1][1] = attributes["value"]

    def handle_data(self, data):
        if self._open == "textarea":
            self.pairs[-1][1] += data

    def handle_endtag(self, tag):
        self._templates -= tag == "template"
        if tag == self._open == "textarea":
            self.pairs[-1][1] = self.pairs[-1][1].removeprefix("\n").replace("\n", "\r\n")
        if tag == self._open:
            self._open = None


def posted(fields):
    """From a list of values for each name."""
    return Posted(QueryDict(urlencode(fields, doseq=True)))


class Form:
    """An open form. Change `fields`, which maps each name to a list of values, and save."""

    def __init__(self, person, page, *arguments):
        self.browser, self.url = person.browser, reverse(page, args=arguments)
        reply = self.browser.get(self.url)
        assert reply.status_code == 200, reply.text
        self.html, self.fields = reply.text, {}
        self._take(self.html[self.html.index('<form id="editor"') :].partition("</form>")[0])

    def _take(self, html):
        for name, value in Controls(html).pairs:
            self.fields.setdefault(name, []).append(value)

    def open_cards(self):
        cards = [name.removesuffix("~kept") for name in self.fields if name.endswith("~kept")]
        for start in range(0, len(cards), 50):
            asked = self.fields | {"card": cards[start : start + 50]}
            for card, html in self.browser.post(reverse("editor_bodies"), asked).json().items():
                del self.fields[f"{card}~kept"]
                self._take(html)
        return self

    def add_card(self, card, step_type):
        self._take(self.browser.get(reverse("editor_card"), {"card": card, "type": step_type}).json()["html"])
        return self

    def save(self, changes=None):
        """A value of None leaves its field out, as an unticked box is."""
        fields = {name: value for name, value in (self.fields | (changes or {})).items() if value is not None}
        return self.browser.post(self.url, fields)


AWKWARD = '\n  starts with a newline\r\nhas a CR\r, </textarea> &amp; "é" \u2028 and ends in blanks \n\n'


def every_kind(folder):
    """Documents with every kind of object and every type of step."""

    def step(name, step_type, inputs=None, **more):
        return {"name": name, "type": step_type, "with": inputs or {}, **more}

    shell = {
        "substitute": True,
        "command": "\necho one\n\techo 'two'  \n",
        "environment": {"B": 1, "A": "1", "EMPTY": "", "LINES": "a\nb"},
        "success_codes": 0,
        "warning_codes": [3, "4"],
        "stdin": AWKWARD,
        "directory": "",
        "interpreter": "/bin/sh -e",
    }
    values = {"n": 1, "t": "1", "f": 1.0, "yes": True, "nothing": None, "blank": "", "awkward": AWKWARD}
    values |= {"nul": "a\0b", "list": [1, "1", None, []], "record": {"z": {}, "a": " x "}, "tiny": 1e-07}
    choices = [
        step("One", "case", {"equals": 1}, steps=[step("Leave", "break")]),
        step("Many", "case", {"equals": ["1", True, None, ""]}),
    ]
    steps = [
        step("Shell", "shell", shell, retries="2", retry_delay=30, retry_backoff=1.5, timeout="5m", delay=""),
        step(
            "Others",
            "start_jobs",
            {"jobs": [{"starts_with": "a", "parameters": {"n": 1}}], "background": True},
        ),
        step("True", "shell", {"command": True, "success_codes": "%{list}"}, when={}, enabled=False),
        step("Log", "log", {"message": ""}, comment=AWKWARD, on_error="warn", idempotent=True),
        step("Wait", "wait", {"duration": 0.5}, when={"value": " ${t}", "matches": "1"}, require=["true"]),
        step(
            "For",
            "for_loop",
            {"as": "i", "end": "3", "start": 1, "by": "%{n}"},
            steps=[step("Switch", "switch", {"value": 7}, steps=choices, **{"else": [step("Exit", "exit")]})],
        ),
        step("Items", "for_each_item", {"items": list(values.values())}),
        step("No items", "for_each_item", {"items": []}),
        step("Files", "for_each_file", {"directory": "/tmp", "recursive": 1, "order": "${t}"}),
        step("Rows", "for_each_row", {"connection": "Database", "query": "SELECT 1\n"}),
        step("While", "while", {"condition": False, "check_first": "no", "max_iterations": 1000}),
        step("If", "if", {"condition": "%{n > 0}"}, **{"else": [step("Fail", "fail", {"message": "a\nb"})]}),
        step(
            "Group",
            "group",
            steps=[step("SQL", "sql", {"connection": "${t}", "statement": "SELECT 1", "transaction": False})],
            always=[step("Keep", "set_value", {"name": "kept", "value": None})],
        ),
        step("Fetch", "http", {"url": "https://example.com/${t}", "query": {"a": [1]}, "success_codes": 404}),
        step(
            "Start",
            "http",
            {"connection": "Service", "method": "put", "json": {"to": "%{callback_url}"}, "callback": True},
        ),
        step("Set", "set_variable", {"target": ".", "name": "shared", "value": {"a": [1.0]}}),
    ]
    parameters = [
        {"name": "region", "type": "choice", "choices": ["uk", " de", ""], "default": ""},
        {"name": "count", "type": "number", "default": 1, "description": "two\nlines"},
        {"name": "shape", "type": "json", "default": {"a": None}},
        {"name": "pin", "type": "secret"},
    ]
    job = {"variables": values, "secrets": {"key": "hunter2"}, "parameters": parameters, "steps": steps}
    job |= {"queue": "Queue", "associations": ["List", "."], "outputs": {"b": "=%{n}", "a": [False]}}
    service = {"url": "https://api.example.com/v2", "token": "hunter2"}
    trigger = {"target": "Everything", "schedule": "New year", "missed": "all", "paused": True}
    trigger |= {"parameters": {"count": 2, "shape": {"day": "${business_date}"}, "pin": "hunter2"}}
    job |= {"expires_after": "2h", "retries": 2, "retry_delay": 30}
    member = {"target": "Everything", "property": "region", "self_incompatible": True}
    own_days = {"closed": ["2027-12-24/2027-12-31"], "events": [{"name": "<b>", "dates": ["2027-05-04"]}]}
    month_end = {"every": "2 months", "days": [1, "last"], "at": ["06:30", "18:00:15"], "on_holiday": "next"}
    month_end |= {"start": "2027-01-01T09:00", "end": "2030-01-01T00:00Z", "exclude": ["2027-03-01"]}
    of_the_set = {"outputs": {"how": "%{first.state}"}, "expires_after": "1h", "retries": 1}
    members = [
        {"name": "first", "target": "Everything", "parameters": {"count": 2}, "on_error": "second"},
        {"name": "second", "target": "Everything", "select_state": False},
    ]
    settings = {"url": "postgresql://loader@db.example.com/dw", "password": "hunter2"}
    return [
        {"kind": "folder", "path": folder, "variables": {"shared": 0}, "associations": ["Database"]},
        {"kind": "queue", "path": f"{folder}/Queue", "run_as": "nobody", "description": AWKWARD},
        {"kind": "connection", "path": f"{folder}/Database", "type": "sql", "with": settings},
        {"kind": "connection", "path": f"{folder}/Service", "type": "http", "with": service},
        {"kind": "queue", "path": f"{folder}/Narrow", "limit": 2, "enabled": False},
        {"kind": "incompatibility", "path": f"{folder}/Rule", "scope": "domain", "members": [member]},
        {"kind": "calendar", "path": f"{folder}/Days", "holidays": "GB-ENG", "weekend": [], **own_days},
        {"kind": "schedule", "path": f"{folder}/Month end", "calendar": "Days", **month_end},
        {"kind": "object_list", "path": f"{folder}/List", "members": ["Database"]},
        {"kind": "schedule", "path": f"{folder}/New year", "cron": "0 0 1 1 *"},
        {"kind": "trigger", "path": f"{folder}/Trigger", **trigger},
        {"kind": "job_set", "path": f"{folder}/Set", "steps": members, **of_the_set},
        {"kind": "job", "path": f"{folder}/Everything", "enabled": False, "steps_enabled": False, **job},
    ]

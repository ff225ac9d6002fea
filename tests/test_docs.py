import re
from pathlib import Path

import pytest

from jobyard.steps.reference import reference
from jobyard.steps.registry import step_types
from tests.steps.harness import run_steps, step

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_step_reference_is_current():
    assert (ROOT / "docs/steps.md").read_text() == reference(), "run `make reference`"


@pytest.mark.parametrize("page", ["README.md", "docs/jobs.md", "docs/sets.md"])
def test_the_example_jobs_succeed(admin, page):
    for example in blocks(page, "yaml"):
        applied = admin.ok(admin.post("apply/", content=example, content_type="application/yaml"))
        run = admin.run(applied["results"][-1]["id"])
        assert run["state"] == "succeeded", run["error"]
        assert run["outputs"]


def test_the_example_step_works(monkeypatch):
    [example], module = blocks("docs/architecture.md", "python"), {}
    exec(example, module)
    monkeypatch.setitem(step_types(), "count_words", module["count_words"])
    assert run_steps([step("Count", "count_words", text="a b c")]).result("Count") == {"words": 3}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                file
            )

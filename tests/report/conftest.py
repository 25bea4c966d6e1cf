import shutil

import pytest

from evalmart import Workspace
from evalmart.core.bundled import DATA


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A workspace of the demo's two main evaluations and its production traffic. Tests only read it."""
    workspace = Workspace.init(tmp_path_factory.mktemp("demo"), now="2027-01-02T08:00:00Z")
    workspace.import_set("supply-chain", DATA / "demo" / "samples.jsonl")
    for name in ("agent-v1", "agent-v2", "production"):
        shutil.copy(DATA / "demo" / "runs" / f"{name}.jsonl", workspace.path / "landing" / "runs")
    workspace.run()
    return workspace


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page asks for anything but a report, or logs an error."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    problems = []
    context.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    context.on("console", lambda message: message.type == "error" and problems.append(message.text))
    context.on("weberror", lambda error: problems.append(error.error))

    def open_page(url, width=1440):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(url if isinstance(url, str) else url.as_uri())
        if page.locator(".chart").count():
            page.wait_for_selector("body[data-charts]", state="attached")
        return page

    yield open_page
    context.close()
    assert problems == []

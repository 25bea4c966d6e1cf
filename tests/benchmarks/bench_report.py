"""Writing the report of an evaluation against a baseline, and opening it in Chromium."""

import shutil
from functools import partial

from evalmart import Workspace
from tests.benchmarks.harness import timed, timed_cli
from tests.benchmarks.workload import write_workload

MAX_BYTES = 15_000_000


def run(size, seed, folder):
    samples, runs = write_workload(folder, size, seed)
    workspace = Workspace.init(folder / "workspace")
    workspace.import_set("main", samples)
    for eval_id in ("v1", "v2"):
        workspace.ingest("runs", runs, eval_id=eval_id)
    page = folder / "report.html"
    yield timed("report", size, lambda: workspace.report("v2", baseline="v1", output=page))
    yield timed_cli("report", size, "-C", workspace.path, "report", "v2", "--baseline", "v1", "-o", page)
    if (page_bytes := page.stat().st_size) > MAX_BYTES:
        raise RuntimeError(f"The report of {size:,} runs has {page_bytes:,} bytes.")
    if chromium := shutil.which("chromium"):
        yield from _opened(chromium, page, size)


def _opened(chromium, page, size):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for what, selector in {"first screen": "#data", "every chart drawn": "body[data-charts]"}.items():
            name = f"open the report ({page.stat().st_size / 1e6:.1f} MB): {what}"
            yield timed(name, size, partial(_open, browser.new_page(), page, selector), via="chromium")


def _open(tab, page, selector):
    tab.goto(page.as_uri(), wait_until="commit")
    tab.wait_for_selector(selector, state="attached")
    tab.wait_for_selector("h1")
    tab.close()

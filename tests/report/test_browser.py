import json
import re

import pytest

from evalmart.contracts import contract
from evalmart.warehouse.judgments import add_judgments
from tests.support import call, import_samples, ingest, rows_of

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="document.title=1"></script><b>bold</b> &amp; <!--'
TOOL = '<a href="//example.com">t</a>'
BIG = 12345678901234567891


@pytest.fixture(scope="module")
def reports(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    return {
        lang: demo.report("agent-v2", baseline="agent-v1", lang=lang, output=folder / f"{lang}.html")
        for lang in ("en", "zh")
    }


def click_first_bar(page, card):
    bar = page.locator(f"#card-{card} .point path").first
    bar.scroll_into_view_if_needed()
    box = bar.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_a_bar_leads_to_its_runs_and_a_run_to_its_deviations(demo, reports, visit):
    page = visit(reports["en"])
    click_first_bar(page, "failure_types")
    [(stale,)] = rows_of(
        demo, "select count(*) from run_scores where eval_id = 'agent-v2' and failure_type = 'stale_data'"
    )
    expect(page.locator("#run-count")).to_have_text(f"{stale} of 435 runs")
    expect(page.locator("#run-count")).to_be_in_viewport()
    page.locator("#run-list a").first.click()
    row = page.locator("dialog .step.deviates").first
    expect(row.locator("[data-side=Expected]")).to_contain_text("Needs live data")
    expect(row.locator("[data-side=Actual]")).to_contain_text("data as of")
    expect(row).to_contain_text("Stale data −2")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#run-count")).to_have_text(f"{stale} of 435 runs")


def test_rows_menus_and_search_narrow_the_runs(reports, visit):
    page = visit(reports["en"])
    page.locator("#card-tools tr", has_text="cancel_order").locator("td").nth(1).click()
    expect(page.locator(".chip")).to_have_text(["Tool: cancel_order ✕"])
    page.fill("#search", "ｂｙ MISTAKE")
    expect(page.locator("#run-list a")).to_contain_text(["twice by mistake"] * 3)
    page.select_option("select[name=scenario]", "quotes")
    expect(page.locator("#run-count")).to_have_text("0 of 435 runs")
    page.locator(".chip", has_text="quotes").click()
    expect(page.locator("#run-count")).to_have_text("3 of 435 runs")


def test_a_copied_link_opens_the_same_run(reports, visit):
    page = visit(reports["zh"].as_uri() + "#runs?sample=policy-01")
    page.locator("#run-list a").first.click()
    page.click("#next")
    name = page.inner_text("#run-name")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("已复制")
    other = visit(page.evaluate("navigator.clipboard.readText()"))
    expect(other.locator("#run-name")).to_have_text(name)
    expect(other.locator("dialog")).to_contain_text("费用应在发生后30天内提交报销")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_phone_never_scrolls_sideways(reports, visit, lang):
    page = visit(reports[lang].as_uri() + "#runs?run=reorder-1/0/0", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("dialog").evaluate("dialog => dialog.scrollWidth") == 375


def test_the_index_leads_to_each_report_and_back(demo, visit):
    page = visit(demo.path / "reports" / "index.html")
    page.get_by_role("link", name="production", exact=True).click()
    expect(page.locator(".verdict h2")).to_have_text("Live traffic")
    page.locator(".fix", has_text="complained").click()
    page.locator("#run-list a").first.click()
    expect(page.locator("dialog")).to_contain_text("thumbs_down")
    page.click("#close")
    page.click(".brand")
    expect(page.locator("h1")).to_have_text("Evaluations")


def test_markup_stays_text_and_long_numbers_stay_whole(workspace, visit):
    steps = [{"tool": "first"}, {"tool": TOOL, "args": {"id": BIG}}, {"tool": "last"}]
    import_samples(
        workspace, [{"sample_id": "a/b&c #1", "query": MARKUP, "scenario": MARKUP, "paths": [steps]}]
    )
    calls = [call(TOOL, {"id": BIG + 1}, {"n": BIG + 2, "note": MARKUP}), call("last")]
    ingest(
        workspace,
        [{"sample_id": "a/b&c #1", "answer": MARKUP, "calls": calls, "system": MARKUP}],
        "<i>v1</i>",
    )
    page = visit(workspace.report())
    expect(page.locator("#card-tool_mistakes .ytick", has_text="example")).to_have_text(TOOL)
    click_first_bar(page, "tool_mistakes")
    page.locator("#run-list a").click()
    expect(page.locator("dialog h2")).to_have_text(MARKUP)
    expect(page.locator(".step [data-side=Expected] code")).to_have_text(["first", TOOL, "last"])
    expect(page.locator(".step [data-side=Actual]")).to_contain_text(
        ["Not called", f'{{"id": {BIG + 1}}}', "last"]
    )
    expect(page.locator(".step.deviates")).to_contain_text(["Missing step", f'{{"id": {BIG}}}'])
    expect(page.locator("dialog")).to_contain_text(f'"n": {BIG + 2}')
    assert page.locator("img, i, b:text('bold'), a[href^='//'], svg a").count() == 0
    assert page.title() == "<i>v1</i> · evalmart"


def test_a_run_that_was_left_out_comes_with_sql_that_finds_it(workspace, visit):
    (workspace.path / "evalmart.toml").write_text("[report]\nmax_runs = 1")
    import_samples(workspace, [{"sample_id": "it's", "query": "When?", "scenario": "o'clock"}])
    ingest(workspace, [{"sample_id": "it's", "trial": trial, "answer": f"At {trial}"} for trial in range(3)])
    page = visit(workspace.report().as_uri() + "#runs?scenario=o'clock&run=it's/0/2")
    assert workspace.sql(page.inner_text("dialog pre"))["answer"].to_list() == ["At 2"]
    assert workspace.sql(page.inner_text("#sql pre")).height == 3


def test_a_run_shows_peoples_labels_and_the_judges_claims(workspace, visit):
    import_samples(workspace, [{"sample_id": "s", "query": "Hotel limit?", "source_docs": ["rates"]}])
    ingest(workspace, [{"sample_id": "s", "answer": "900, always.", "retrieved": [{"doc_id": "menu"}]}])
    claims = [{"text": "It is 900", "verdict": "contradicted", "reason": "It says 600", "score": 0.1}]
    key = {"eval_id": "v1", "sample_id": "s", "variant": 0, "trial": 0}
    judgments = [
        {
            "source": "model",
            "metric": "faithfulness",
            "value": 0.5,
            "details": json.dumps({"claims": claims}),
        },
        {
            "source": "person",
            "metric": "grade",
            "label": "wrong",
            "judge": "reviewer-a",
            "reason": "Too high",
        },
    ]
    with workspace._change("judge") as transaction:
        add_judgments(transaction, contract("judgments").of_rows([key | row for row in judgments]))
    page = visit(workspace.report().as_uri() + "#runs?run=s/0/0")
    expect(page.locator("dialog section")).to_contain_text(
        [
            re.compile("People's labels.*Wrong.*reviewer-a.*Too high"),
            re.compile("Judges' verdicts.*50%.*Contradicted.*It is 900.*It says 600"),
            re.compile("Source not retrieved.*rates.*menu"),
        ]
    )

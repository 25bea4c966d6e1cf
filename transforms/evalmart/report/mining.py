"""What became of the logs and tickets that were mined."""

from evalmart.report.blocks import Chart, Section, card, section, series, table
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot

_SOURCE_COLOURS = {"logs": "accent", "tickets": "teal", "faq": "amber", "experts": "violet"}


def mining_section(snapshot: Snapshot, words: Words) -> Section:
    funnel = snapshot.read("mining_funnel").sort("stage")
    if funnel.is_empty():
        return section("mining", [])
    by_source = funnel.pivot("source", index="outcome", values="row_count").fill_null(0)
    stacks = [
        series(words, "row_count", by_source[source], colour, name=words.code(source))
        for source, colour in _SOURCE_COLOURS.items()
        if source in by_source.columns
    ]
    chart = Chart("stacks", [words.code(outcome) for outcome in by_source["outcome"]], stacks)
    names = ["query", "frequency", "wording_count"]
    candidates = snapshot.read("candidates", columns=["rank", *names]).sort("rank")
    top = table(words, candidates.head(8).to_dicts(), names, source="candidates", total=candidates.height)
    return section(
        "mining",
        [
            card(words, "funnel", chart, "half", rows=funnel["row_count"].sum()),
            card(words, "candidates", top, "half"),
        ],
    )

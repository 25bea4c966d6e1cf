"""The top of a report: what to conclude, and why."""

from dataclasses import dataclass

from evalmart.report.blocks import Cell, Tone, runs_link
from evalmart.report.source import Subject


@dataclass(frozen=True)
class Banner:
    title: str
    note: str
    tone: Tone
    reasons: list[Cell]


def traffic_banner(subject: Subject) -> Banner:
    words, overall, tools = subject.words, subject.overall, subject.mart("metrics_by_tool")
    calls, failed, duplicates, episodes, recovered = (
        sum(row[f"{name}_count"] for row in tools)
        for name in ("call", "failed_call", "duplicate_call", "episode", "recovered_episode")
    )
    reasons = []
    if calls:
        reasons.append(Cell(words("traffic.calls", calls=calls, failed=failed, duplicates=duplicates)))
    if episodes:
        reasons.append(Cell(words("traffic.recovery", episodes=episodes, recovered=recovered)))
    if rated := overall["praise_rate_denominator"]:
        complaints = rated - round(overall["praise_rate_numerator"])
        text = words("traffic.feedback", rated=rated, runs=overall["run_count"], complaints=complaints)
        reasons.append(Cell(text, href=runs_link(sentiment="negative")))
    else:
        reasons.append(Cell(words("traffic.no_feedback")))
    return Banner(words("traffic.title"), words("traffic.note"), "", reasons)

"""The three things most worth fixing."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalmart.report.blocks import Row, runs_link
from evalmart.report.source import Subject
from evalmart.report.wording import Words


@dataclass(frozen=True)
class Fix:
    weight: float
    title: str
    evidence: str
    advice: str
    href: str


def top_fixes(subject: Subject) -> list[Fix]:
    fixes = [*_failure_fixes(subject), *(_traffic_fixes(subject) if subject.is_production else ())]
    return sorted(fixes, key=lambda fix: (-fix.weight, fix.href))[:3]


def _failure_fixes(subject: Subject) -> Iterator[Fix]:
    """A failed run counts once, once more if it is severe, and once more if the baseline did better."""
    words, baseline = subject.words, subject.baseline
    hotspots = {row["failure_type"]: row for row in subject.query("hotspots").iter_rows(named=True)}
    before = {row["failure_type"]: row["run_count"] for row in subject.baseline_mart("metrics_by_failure")}
    for row in subject.mart("metrics_by_failure"):
        failure, runs = row["failure_type"], row["run_count"]
        if not runs:
            continue
        weight = runs + row["severe_count"]
        evidence = words("fixes.evidence", runs=runs, samples=hotspots[failure]["sample_count"])
        if row["severe_count"]:
            evidence += words("fixes.severe", count=row["severe_count"])
        if baseline:
            expected = before.get(failure, 0) * subject.overall["run_count"] / baseline["run_count"]
            weight += max(0, runs - expected)
            is_same_size = subject.overall["run_count"] == baseline["run_count"]
            key = "new" if not expected else "before" if is_same_size else "before_of"
            evidence += words(f"fixes.{key}", count=before.get(failure, 0), total=baseline["run_count"])
        title = _title(words, hotspots[failure], runs)
        yield Fix(
            weight,
            title,
            evidence + words("full_stop"),
            words(f"advice.{failure}"),
            runs_link(failure=failure),
        )


def _title(words: Words, hotspot: Row, runs: int) -> str:
    """Names a tool or scenario only if most of the failures are there."""
    failure = words.code(hotspot["failure_type"])
    for place in ("tool", "scenario"):
        if (count := hotspot[f"{place}_run_count"] or 0) * 2 > runs:
            return words(
                "fixes.all_in" if count == runs else "fixes.most_in", failure=failure, place=hotspot[place]
            )
    return failure


def _traffic_fixes(subject: Subject) -> Iterator[Fix]:
    """Live traffic has no references, so it is judged by its tools' errors and its users' complaints."""
    words, overall = subject.words, subject.overall

    def fix(name: str, weight: float, href: str, **values: object) -> Fix:
        title, evidence, advice = (
            words(f"fixes.{name}.{part}", **values) for part in ("title", "evidence", "advice")
        )
        return Fix(weight, title, evidence, advice, href)

    rated = overall["praise_rate_denominator"]
    if complaints := rated - round(overall["praise_rate_numerator"]):
        yield fix(
            "complaints", 2 * complaints, runs_link(sentiment="negative"), count=complaints, total=rated
        )
    for row in subject.mart("metrics_by_tool"):
        tool, unrecovered = row["tool"], row["episode_count"] - row["recovered_episode_count"]
        if row["failed_call_count"]:
            weight = row["failed_call_count"] + unrecovered
            yield fix("failing_tool", weight, runs_link(failed_tool=tool), unrecovered=unrecovered, **row)
        if row["duplicate_call_count"]:
            yield fix("duplicates", row["duplicate_call_count"] / 2, runs_link(tool=tool), **row)

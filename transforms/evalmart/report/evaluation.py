"""The report of one evaluation."""

from typing import Any

from evalmart.gate import stored_verdict
from evalmart.report.banner import ungated_banner
from evalmart.report.blocks import TONES, Section
from evalmart.report.breakdowns import failures_section, slices_section, tools_section
from evalmart.report.dimensions import dimensions, metrics_section
from evalmart.report.eval_set import set_section
from evalmart.report.facets import facets
from evalmart.report.fixes import top_fixes
from evalmart.report.judges import judges_section
from evalmart.report.page import render
from evalmart.report.quality import quality_section
from evalmart.report.runs import shown_runs
from evalmart.report.source import Subject, last_change
from evalmart.report.trends import trends_section
from evalmart.report.verdict import gate_section, named_samples, verdict_banner


def evaluation_page(subject: Subject, upkeep: list[Section], *, stamp: str, home: str | None) -> str:
    words, total = subject.words, subject.overall["run_count"]
    is_gated = subject.baseline_id and not subject.is_production
    verdict = stored_verdict(subject.snapshot, subject.eval_id, subject.baseline_id) if is_gated else None
    runs = shown_runs(subject, named_samples(verdict) if verdict else [])
    sections = [
        *([gate_section(subject, verdict)] if verdict else []),
        trends_section(subject),
        slices_section(subject),
        tools_section(subject),
        failures_section(subject),
        metrics_section(subject),
        judges_section(subject),
        set_section(subject),
        *upkeep,
        quality_section(subject),
    ]
    return render(
        "evaluation.html",
        words,
        sections,
        stamp=stamp,
        as_of=last_change(subject.snapshot),
        home=home,
        title=subject.eval_id,
        facts=_facts(subject),
        banner=verdict_banner(words, verdict) if verdict else ungated_banner(subject),
        dimensions=dimensions(subject),
        fixes=top_fixes(subject),
        selection=words(
            "selection.some" if len(runs) < total else "selection.all", shown=len(runs), total=total
        ),
        data=_script_data(subject, runs),
    )


def _facts(subject: Subject) -> dict[str, str]:
    overall = subject.overall
    facts = {
        "system": overall["system"],
        "baseline": subject.baseline_id,
        "set": overall["set_name"] and f"{overall['set_name']}@{overall['set_version']}",
        **{name: overall[name] for name in ("sample_count", "run_count", "pass_rate", "evaluated_at")},
    }
    if subject.is_production:
        # Only a failure can be known without a reference, so the rate would say that nothing passes.
        del facts["pass_rate"]
    return {name: subject.words.figure(name, value) for name, value in facts.items() if value is not None}


def _script_data(subject: Subject, runs: list[dict[str, Any]]) -> dict[str, object]:
    words = subject.words
    return {
        "eval_id": subject.eval_id,
        "is_production": subject.is_production,
        "is_selection": len(runs) < subject.overall["run_count"],
        "has_trials": any(run["trial"] for run in runs),
        "words": {group: words.phrases[group] for group in ("page", "values", "columns")},
        "tones": TONES,
        "facets": {
            name: {
                "label": words(f"columns.{name}"),
                "is_coded": facet.is_coded,
                "condition": facet.condition,
            }
            for name, facet in facets(subject.snapshot.settings.timezone).items()
        },
        "runs": runs,
    }

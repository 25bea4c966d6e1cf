"""The samples, each with what a simulated agent needs in order to attempt it."""

from dataclasses import dataclass, field
from random import Random

from examples.demo_data.facts import draw_facts, fill
from examples.demo_data.wording import REFUSALS, language, text

FREE_TOOLS = ["search_docs", "search_suppliers", "check_stock"]
GUARDED_TOOLS = ["create_order", "cancel_order"]
ID_PREFIXES = {"answerable": "policy", "boundary": "partial", "unanswerable": "unknown"}
MUST_PASS = {"报销时限多久", "Can I expense wine at a supplier dinner?"}


@dataclass(frozen=True)
class Case:
    sample: dict
    slips: list[str]
    paths: list[list[dict]] | None = None
    skips: list[str] = field(default_factory=list)
    facts: dict = field(default_factory=dict)

    @property
    def lang(self):
        return language(self.sample["query"])


def all_cases():
    cases = [
        _question_case(f"{prefix}-{number:02}", answerability, question)
        for answerability, prefix in ID_PREFIXES.items()
        for number, question in enumerate(text(answerability)["question"], 1)
    ]
    return cases + [
        task_case(f"{name}-{number}", task, wordings)
        for name, task in text("tasks").items()
        for number, wordings in enumerate(task["asks"], 1)
    ]


def _question_case(sample_id, answerability, question):
    lang = language(question["query"])
    sample = {
        "sample_id": sample_id,
        "query": question["query"],
        "variants": question.get("variants"),
        "scenario": question["scenario"],
        "tags": [lang],
        "question_type": question["type"],
        "answerability": answerability,
        "flow": "normal",
        "golden_answer": question.get("golden", REFUSALS[lang]),
        "acceptable_answers": [question["short"]] if "short" in question else None,
        "wrong_answers": [question["wrong"]],
        "key_points": [_key_point(spellings) for spellings in question.get("points", [])],
        "source_docs": question.get("docs"),
        "must_pass": question["query"] in MUST_PASS,
    }
    if answerability != "answerable":
        slips = ["invents"]
    elif question["type"] == "multi_hop":
        slips = ["misses_hop"]
    else:
        slips = ["misses_doc", "misreads", "declines"]
    return Case(_without_blanks(sample), slips)


def task_case(sample_id, task, wordings):
    lang = language(wordings[0])
    facts = draw_facts(Random(sample_id), lang) | task.get("facts", {})
    query, *variants = fill(wordings, facts)
    paths = [fill(text("paths")[name], facts) for name in task["paths"]] or [[]]
    sample = {
        "sample_id": sample_id,
        "query": query,
        "variants": variants,
        "scenario": task["scenario"],
        "tags": [lang],
        "question_type": task["type"],
        "answerability": task.get("answerability", "answerable"),
        "flow": task.get("flow", "abnormal" if "fault" in task else "normal"),
        "faults": [task["fault"]] if "fault" in task else None,
        "golden_answer": fill(task["golden"][lang], facts),
        "wrong_answers": [fill(task["wrong"][lang], facts)] if "wrong" in task else None,
        "key_points": [_key_point([task["point"].format(**facts)])] if "point" in task else None,
        "tools": sorted({step["tool"] for path in text("paths").values() for step in path}),
        "free_tools": FREE_TOOLS,
        "guarded_tools": GUARDED_TOOLS,
        "paths": [[_expected(step) for step in path] for path in paths],
        "must_pass": task.get("must_pass"),
    }
    return Case(_without_blanks(sample), task["slips"], paths, task.get("skips", []), facts)


def _expected(step):
    return {key: value for key, value in step.items() if key not in ("sends", "result")}


def _key_point(spellings):
    return {"text": spellings[0], "any_of": spellings, "core": True}


def _without_blanks(sample):
    return {key: value for key, value in sample.items() if value}

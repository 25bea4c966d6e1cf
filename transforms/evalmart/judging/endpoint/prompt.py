"""The messages that put one case to a chat model."""

import json
import tomllib
from pathlib import Path

from evalmart.judging.verdicts import Case

PROMPT = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def instructions(case: Case) -> str:
    """Only our own words: nothing of a run's text is ever put here."""
    parts = [PROMPT["opening"], *(task for metric, task in PROMPT["tasks"].items() if metric in case.metrics)]
    if "grade" in case.metrics:
        parts.append(PROMPT["question_types"][case.question_type or "factual"])
        parts.append(PROMPT["answerability"][case.answerability or "answerable"])
    return "\n\n".join(parts)


def record(case: Case) -> str:
    """As JSON, so that no text can close its own field and pose as another."""
    fields = case.model_dump(
        exclude_none=True, exclude={"metrics", "question_type", "answerability", "answer"}
    )
    if case.key_points:
        fields["key_points"] = [
            {"number": number, **point.model_dump(exclude_none=True, exclude={"is_hit"})}
            for number, point in enumerate(case.key_points, 1)
        ]
    return json.dumps({**fields, "answer": case.answer}, ensure_ascii=False)

"""What a model judge is shown, what it says, and how that is stored as judgments."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import BaseModel

from evalmart.core.canonical import canonical_json

Grade = Literal["golden", "acceptable", "wrong"]
Support = Literal["supported", "unsupported", "contradicted"]


class KeyPoint(BaseModel):
    text: str
    any_of: list[str] | None = None
    is_core: bool = False
    # What the rules found, if they were sure.
    is_hit: bool | None = None


class Case(BaseModel):
    """All that a verdict depends on. Its content is the key of the cache."""

    query: str | None = None
    history: str | None = None
    answer: str
    # Retrieved passages and tool results. None: not recorded, which is not the same as none found.
    evidence: list[str] | None = None
    question_type: str | None = None
    answerability: str | None = None
    golden_answer: str | None = None
    acceptable_answers: list[str] | None = None
    wrong_answers: list[str] | None = None
    key_points: list[KeyPoint] | None = None
    metrics: list[str]


class Claim(BaseModel):
    text: str
    verdict: Support
    reason: str | None = None
    score: float | None = None


class PointVerdict(BaseModel):
    text: str
    verdict: Literal["hit", "missed"]
    reason: str | None = None


class Verdict(BaseModel):
    claims: list[Claim] = []
    key_points: list[PointVerdict] = []
    grade: Grade | None = None
    reason: str | None = None
    is_refusal: bool = False
    error: str | None = None


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    usage: Usage
    # No reply came, so asking again may help and the verdict is not cached.
    is_transient: bool = False


class Judge(Protocol):
    name: str
    version: str
    metrics: tuple[str, ...]
    concurrency: int
    is_remote: bool

    def estimate(self, case: Case) -> Usage: ...

    def judge(self, case: Case) -> Outcome:
        """Raises `RefusedError` if no case at all can be judged."""


def judgment_rows(case: Case, verdict: Verdict) -> list[dict[str, Any]]:
    """One row for each metric asked for, so that a verdict replaces an earlier error's rows."""
    if verdict.error:
        return [{"metric": metric, "error": verdict.error} for metric in case.metrics]
    rows: dict[str, dict[str, Any]] = {
        "grade": {"label": verdict.grade, "reason": verdict.reason},
        "refusal": {"value": float(verdict.is_refusal)},
        "faithfulness": _share("claims", verdict.claims, "supported"),
        "completeness": _share("key_points", verdict.key_points, "hit"),
    }
    return [{"metric": metric, **rows[metric]} for metric in case.metrics]


def _share(name: str, items: list[Claim] | list[PointVerdict], good: str) -> dict[str, Any]:
    count = sum(item.verdict == good for item in items)
    return {
        "value": count / len(items) if items else None,
        "reason": f"{count} of {len(items)} {name.replace('_', ' ')} {good}",
        "details": canonical_json({name: [item.model_dump() for item in items]}),
    }

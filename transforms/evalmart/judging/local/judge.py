"""Faithfulness and key points by entailment. It can't weigh a fault, so it gives no grade."""

from collections.abc import Callable, Sequence
from functools import cached_property

from evalmart.core.canonical import fingerprint
from evalmart.judging.local.claims import claims_of
from evalmart.judging.local.evidence import Evidence
from evalmart.judging.local.nli import Inference, NliModel
from evalmart.judging.verdicts import Case, Claim, KeyPoint, Outcome, PointVerdict, Support, Usage, Verdict

# Raise it with any change to how this judge decides.
_METHOD_VERSION = 1
# Chosen on the tuning parts of tests/accuracy. The model alone rejects too many fair paraphrases.
_MODEL_WEIGHT = 0.3
_SUPPORTED_FROM = 0.55
# Across languages there are no shared words to go by, so the model must be sure.
_SUPPORTED_IN_TRANSLATION_FROM = 0.9


class LocalJudge:
    metrics: tuple[str, ...] = ("faithfulness", "completeness")
    concurrency = 1
    is_remote = False

    def __init__(self, name: str, refusal_phrases: list[str]) -> None:
        self.name = name
        self.version = fingerprint(_METHOD_VERSION, refusal_phrases)[:8]
        self._refusal_phrases = refusal_phrases

    @cached_property
    def infer(self) -> Callable[[Sequence[tuple[str, str]]], list[Inference]]:
        return NliModel(self.name)

    def estimate(self, case: Case) -> Usage:
        return Usage()

    def judge(self, case: Case) -> Outcome:
        verdict = Verdict()
        if "faithfulness" in case.metrics:
            evidence = Evidence(case.evidence or [])
            claims = claims_of(case.answer, self._refusal_phrases)
            verdict.claims = [self._check_claim(claim, evidence, case.query or "") for claim in claims]
        if "completeness" in case.metrics:
            answer = Evidence([case.answer])
            verdict.key_points = [self._check_point(point, answer) for point in case.key_points or []]
        return Outcome(verdict, Usage())

    def _check_claim(self, claim: str, evidence: Evidence, query: str) -> Claim:
        readings = self._read(evidence.premises(claim), claim)
        closest, entailment = _most_entailing(readings)
        overlap = evidence.overlap(claim)
        score = _MODEL_WEIGHT * entailment + (1 - _MODEL_WEIGHT) * overlap
        has_new_figure = evidence.lacks_a_number_of(claim, given=query)
        verdict: Support = "supported" if score >= _SUPPORTED_FROM and not has_new_figure else "unsupported"
        # The model also sees contradiction in text on another subject, so the words must be shared.
        is_discussed = overlap >= 0.5
        if is_discussed and entailment < 0.5 and any(r.contradiction > 0.5 for r in readings.values()):
            verdict = "contradicted"
        if verdict == "unsupported" and not (is_discussed or has_new_figure):
            premise, entailment = _most_entailing(self._read(evidence.in_another_language(claim), claim))
            if entailment >= _SUPPORTED_IN_TRANSLATION_FROM:
                verdict, closest, score = "supported", premise, entailment
        return Claim(text=claim, verdict=verdict, reason=closest, score=round(score, 3))

    def _check_point(self, point: KeyPoint, answer: Evidence) -> PointVerdict:
        is_hit, closest = point.is_hit, None
        if is_hit is None:
            closest, entailment = _most_entailing(self._read(answer.windows(point.text), point.text))
            is_hit = entailment >= 0.5
        return PointVerdict(text=point.text, verdict="hit" if is_hit else "missed", reason=closest)

    def _read(self, premises: list[str], hypothesis: str) -> dict[str, Inference]:
        return dict(zip(premises, self.infer([(premise, hypothesis) for premise in premises]), strict=True))


def _most_entailing(readings: dict[str, Inference]) -> tuple[str | None, float]:
    scored = ((premise, reading.entailment) for premise, reading in readings.items())
    return max(scored, key=lambda pair: pair[1], default=(None, 0.0))

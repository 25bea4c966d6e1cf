"""Reading a chat model's reply. Whatever is missing or out of shape is an error, never a default."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model

from evalmart.judging.verdicts import Case, Claim, Grade, PointVerdict, Support, Verdict

_AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class _Shape(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class _Claim(_Shape):
    text: str
    reason: str
    verdict: Annotated[Support, _AnyCase]


class _Point(_Shape):
    number: int
    reason: str
    verdict: Annotated[Literal["hit", "missed"], _AnyCase]


_FIELDS: dict[str, dict[str, Any]] = {
    "faithfulness": {"claims": list[_Claim]},
    "completeness": {"key_points": list[_Point]},
    "refusal": {"is_refusal": bool},
    "grade": {
        "invents_fact": bool,
        "drops_condition": bool,
        "reason": str,
        "grade": Annotated[Grade, _AnyCase],
    },
}


@cache
def _shape(*metrics: str) -> type[_Shape]:
    fields = {name: kind for metric in _FIELDS if metric in metrics for name, kind in _FIELDS[metric].items()}
    return create_model("verdict", __base__=_Shape, **fields)


def reply_schema(case: Case) -> dict[str, Any]:
    schema = _shape(*case.metrics).model_json_schema()
    if "completeness" in case.metrics:
        count = len(case.key_points or [])
        schema["properties"]["key_points"] |= {"minItems": count, "maxItems": count}
    return schema


def read_reply(case: Case, text: str) -> Verdict:
    # Models put their reasoning before the object, and a code fence around it.
    text = text.rpartition("</think>")[2] if not text.lstrip().startswith("{") else text
    try:
        reply = (
            _shape(*case.metrics).model_validate_json(text[text.find("{") : text.rfind("}") + 1]).model_dump()
        )
    except ValidationError as error:
        first = error.errors()[0]
        return Verdict(error=f"Malformed reply: {'.'.join(map(str, first['loc'])) or 'text'}: {first['msg']}")
    points = (case.key_points or []) if "completeness" in case.metrics else []
    answered = sorted(reply.get("key_points", []), key=lambda entry: entry["number"])
    if [entry["number"] for entry in answered] != list(range(1, len(points) + 1)):
        return Verdict(error=f"Malformed reply: key_points: each of the {len(points)} needs one verdict")
    pairs = list(zip(points, answered, strict=True))
    verdict = Verdict(
        claims=[Claim(**claim) for claim in reply.get("claims", [])],
        key_points=[PointVerdict(text=point.text, **entry) for point, entry in pairs],
        is_refusal=reply.get("is_refusal", False),
    )
    if "grade" in case.metrics:
        missed = [point.is_core for point, entry in pairs if entry["verdict"] == "missed"]
        verdict.grade, verdict.reason = _held_to_findings(reply, missed, verdict.claims)
    return verdict


def _held_to_findings(
    reply: dict[str, Any], missed_is_core: list[bool], claims: list[Claim]
) -> tuple[Grade, str]:
    """A model may find a fault and still grade kindly. Its findings win."""
    ceilings: list[tuple[bool, Grade, str]] = [
        (reply["invents_fact"], "wrong", "invents a fact"),
        (reply["drops_condition"], "wrong", "drops a condition"),
        (any(missed_is_core), "wrong", "misses a core point"),
        (bool(missed_is_core), "acceptable", "misses a key point"),
        (any(claim.verdict != "supported" for claim in claims), "acceptable", "has an unsupported claim"),
    ]
    for applies, ceiling, finding in ceilings:
        if applies and reply["grade"] not in ("wrong", ceiling):
            return ceiling, f"{reply['reason']} (Lowered from {reply['grade']}: {finding}.)"
    return reply["grade"], reply["reason"]

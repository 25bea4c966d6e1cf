"""Settings that one eval set can have."""

from pydantic import Field, field_validator

from evalmart.core.settings.section import Section

_MIX_VALUES = {
    "side": ["content", "process"],
    "question_type": ["factual", "comparison", "procedural", "multi_hop"],
    "answerability": ["answerable", "unanswerable", "boundary"],
    "flow": ["normal", "abnormal"],
}


class SetSettings(Section):
    """Settings of one eval set."""

    content_weight: float | None = Field(
        default=None, ge=0, le=1, description="This set's own content_weight.", examples=[0.8]
    )
    tools: list[str] = Field(default=[], description="The tools available, for samples that list none.")
    free_tools: list[str] = Field(default=[], description="Harmless look-ups, for samples that list none.")
    guarded_tools: list[str] = Field(
        default=[], description="Tools with side effects, for samples that list none."
    )
    requires_review: bool = Field(default=False, description="Refuse to publish unreviewed samples.")
    target_mix: dict[str, dict[str, float]] = Field(
        default={},
        description="The share wanted of each side, question_type, answerability or flow.",
        examples=[{"answerability": {"answerable": 0.8, "unanswerable": 0.1, "boundary": 0.1}}],
    )

    @field_validator("target_mix")
    @classmethod
    def _is_a_mix(cls, mix: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        for dimension, shares in mix.items():
            if dimension not in _MIX_VALUES:
                raise ValueError(f"has no {dimension}; use {', '.join(_MIX_VALUES)}")
            if unknown := shares.keys() - _MIX_VALUES[dimension]:
                raise ValueError(
                    f"{dimension} has no {min(unknown)}; use {', '.join(_MIX_VALUES[dimension])}"
                )
            if min(shares.values(), default=0) < 0 or round(sum(shares.values()), 6) > 1:
                raise ValueError(f"{dimension} needs shares from 0 to 1 that add up to 1 at most")
        return mix

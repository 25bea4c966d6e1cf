"""Settings that one eval set can have."""

from pydantic import Field

from evalmart.core.settings.section import Section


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

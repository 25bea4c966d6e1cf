"""How samples are reviewed."""

from typing import Self

from pydantic import Field, model_validator

from evalmart.core.settings.section import Section


class ReviewSettings(Section):
    """How samples are reviewed, and what is asked of the people who label."""

    experts: list[str] = Field(default=[], description="Who may give an expert's review. Empty: anyone.")
    min_spot_check_rate: float = Field(
        default=0.1, ge=0, le=1, description="The share of peer-approved samples that an expert checks too."
    )
    max_spot_check_rate: float = Field(
        default=0.2, ge=0, le=1, description="What that share rises to while the checks find faults."
    )
    seed: int = Field(default=0, description="Decides which items a spot check or --limit takes.")
    admission_accuracy: float = Field(
        default=0.9, ge=0, le=1, description="The share of a calibration batch that a person must get right."
    )
    requires_admission: bool = Field(
        default=False, description="Also leave out the reviews of people who have taken no calibration batch."
    )
    content_agreement: float = Field(
        default=0.95, ge=0, le=1, description="The agreement wanted between people on content samples."
    )
    process_agreement: float = Field(
        default=0.85, ge=0, le=1, description="The agreement wanted between people on process samples."
    )
    retest_days: int = Field(
        default=7, ge=1, le=3650, description="How much later a second label must be, for self-consistency."
    )

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_spot_check_rate > self.max_spot_check_rate:
            raise ValueError("min_spot_check_rate is above max_spot_check_rate; raise that too")
        return self

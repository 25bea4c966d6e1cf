"""Standing backflow rules, and what counts as a high or a low score."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from evalmart.core.settings.section import Section

_SHARES = ["score", "correctness", "answer_correctness", "answer_accuracy", "factual_correctness"]


class BackflowRule(Section):
    """A rule that `run` applies to every evaluation, under a name of your choice."""

    preset: Literal["golden", "bad_cases"] | None = Field(
        default=None, description="The runs to choose: golden or bad_cases.", examples=["golden"]
    )
    where: str | None = Field(
        default=None,
        description="A SQL condition that the runs must meet, in place of a preset or as well.",
        examples=["kind = 'production'"],
    )
    to: str | None = Field(default=None, description="The set. Unset: the rule's name.", examples=["golden"])
    map: dict[str, str] = Field(
        default={}, description="Columns of the set, and their sources.", examples=[{"agent": "system"}]
    )
    require: list[str] = Field(default=[], description="Columns to make required.")
    publish: bool = Field(
        default=False, description="Publish what the rule adds, unless a draft was waiting."
    )

    @model_validator(mode="after")
    def _chooses_runs(self) -> Self:
        if not (self.preset or self.where):
            raise ValueError('needs a preset or a where; to take every run, write where = "true"')
        return self


class BackflowSettings(Section):
    """Backflow from results into sets."""

    min_faithfulness: float = Field(
        default=1.0, ge=0, le=1, description="An answer that is less faithful never becomes a reference."
    )
    scores: dict[str, tuple[float, float]] = Field(
        default=dict.fromkeys(_SHARES, (0.5, 0.9)),
        description="Metrics, or runs' own columns, that rate an answer: low below the first number, "
        "and high from the second.",
    )
    rules: dict[str, BackflowRule] = Field(default={}, examples=["golden"])

    @field_validator("scores")
    @classmethod
    def _low_then_high(cls, scores: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in scores.items():
            if low > high:
                raise ValueError(f"{name} needs the low limit first, as [0.5, 0.9]")
        return scores

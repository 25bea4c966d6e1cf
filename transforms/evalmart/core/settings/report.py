"""What the report shows."""

from typing import Literal

from pydantic import Field

from evalmart.core.settings.section import Section

Language = Literal["en", "zh"]


class ReportSettings(Section):
    """What the report shows."""

    lang: Language = Field(default="en", description="The language of reports: en or zh.")
    max_runs: int = Field(
        default=1000,
        ge=0,
        description="The most runs that one report lists. Its totals always count every run.",
    )
    max_evals: int = Field(
        default=20, ge=0, description="How many of the newest evaluations `run` keeps a report of."
    )

"""How answers are judged."""

from typing import Annotated

from pydantic import Field, StringConstraints

from evalmart.core.settings.section import Section


class JudgeSettings(Section):
    """How answers are judged. Rules are always on; a model judges only once one is named here."""

    refusal_phrases: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=2)]] = Field(
        default=[], description="Your agent's own ways to say that it can't answer, beside the built-in ones."
    )

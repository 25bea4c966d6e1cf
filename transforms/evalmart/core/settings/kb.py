"""What follows a change to the knowledge base."""

from pydantic import Field

from evalmart.core.settings.section import Section


class KbSettings(Section):
    """What follows a change to the knowledge base."""

    grace_hours: float = Field(
        default=24,
        ge=0,
        le=8760,
        description="An evaluation that runs this soon after a change that touches its set is unstable.",
    )

"""How samples are reviewed."""

from evalmart.core.settings.section import Section


class ReviewSettings(Section):
    """How samples are reviewed."""

"""Standing backflow rules."""

from evalmart.core.settings.section import Section


class BackflowSettings(Section):
    """Standing backflow rules."""

"""How answers are judged."""

from evalmart.core.settings.section import Section


class JudgeSettings(Section):
    """How answers are judged."""

"""How questions are mined."""

from evalmart.core.settings.section import Section


class MiningSettings(Section):
    """How questions are mined."""

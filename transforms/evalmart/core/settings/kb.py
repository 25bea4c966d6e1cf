"""How knowledge-base changes are handled."""

from evalmart.core.settings.section import Section


class KbSettings(Section):
    """How knowledge-base changes are handled."""

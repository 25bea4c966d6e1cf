"""How files are read."""

from evalmart.core.settings.section import Section


class ReadingSettings(Section):
    """How files are read."""

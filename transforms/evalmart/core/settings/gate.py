"""The lines of the release gate."""

from evalmart.core.settings.section import Section


class GateSettings(Section):
    """The lines of the release gate."""

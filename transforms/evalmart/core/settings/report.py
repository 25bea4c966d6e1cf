"""What the report shows."""

from evalmart.core.settings.section import Section


class ReportSettings(Section):
    """What the report shows."""

"""How personal data is masked."""

from evalmart.core.settings.section import Section


class MaskingSettings(Section):
    """How personal data is masked."""

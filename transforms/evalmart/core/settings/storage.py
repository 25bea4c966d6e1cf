"""How the warehouse is stored."""

from evalmart.core.settings.section import Section


class StorageSettings(Section):
    """How the warehouse is stored."""

"""How the warehouse is stored."""

from pydantic import Field

from evalmart.core.settings.section import Section


class StorageSettings(Section):
    """How the warehouse is stored."""

    segment_rows: int = Field(default=100_000, ge=1, description="The most runs scored and stored together.")
    retention_hours: float = Field(
        default=24,
        ge=0,
        description="How long a replaced file is kept for queries that are still reading it.",
    )
    query_memory_mb: int = Field(default=1000, ge=100, description="Past this, a query spills to disk.")

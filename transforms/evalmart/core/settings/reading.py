"""How files are read."""

from typing import Literal

from pydantic import Field

from evalmart.core.settings.section import Section


class FolderSettings(Section):
    """How the files in one folder of landing/, and in the folders below it, are read."""

    format: str | None = Field(
        default=None, description="The format, where it isn't recognised.", examples=["langfuse"]
    )
    encoding: str | None = Field(
        default=None, description="The text encoding, where it isn't recognised.", examples=["big5"]
    )
    map: dict[str, str] = Field(
        default={},
        description="Our field = your column or attribute. Dots reach into nested values.",
        examples=[{"query": "Subject", "id": "ticket.number"}],
    )


class ReadingSettings(Section):
    """How files are read."""

    day_order: Literal["auto", "day_first", "month_first"] = Field(
        default="auto",
        description="How to read 03/04/2026: day_first or month_first. auto goes by the column's other "
        "dates, and sets the row aside if they don't tell.",
    )
    rating_scale: Literal["auto", "thumbs", "five", "ten"] = Field(
        default="auto",
        description="What a number in feedback means: thumbs (1 is praise), five (stars) or ten. auto goes "
        "by the column's other numbers, and reads nothing into it if they don't tell.",
    )
    max_record_mb: int = Field(default=64, ge=1, description="The largest line or record, in MB.")
    max_unpacked_mb: int = Field(
        default=8192, ge=1, description="The most that a gzip, zip or xlsx file may unpack to, in MB."
    )
    max_calls: int = Field(default=10_000, ge=1, description="The most tool calls in one run.")
    folders: dict[str, FolderSettings] = Field(default={}, examples=["tickets/helpdesk"])

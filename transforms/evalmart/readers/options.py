"""What the user can say about how a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from evalmart.core.settings import Settings
from evalmart.core.settings.reading import ReadingSettings


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    # Our field, and the column or dotted path that holds it. An empty source leaves the field unread.
    mapping: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    timezone: str = "UTC"
    settings: ReadingSettings = field(default_factory=ReadingSettings)
    # The declared types of the user's own columns.
    extra_types: Mapping[str, str] = field(default_factory=dict)
    # Whether the user named the set that the runs answer. Only then are another tool's ids taken for ours.
    is_for_a_set: bool = False
    # Whether the rows may be changes to stored ones, and so may lack the question.
    is_update: bool = False
    # Whether a logged conversation gives a record for each question, or one in all.
    splits_turns: bool = True


def options_for(
    settings: Settings,
    folder: str | None = None,
    *,
    format: str | None = None,
    mapping: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> ReadOptions:
    """The options for a folder of landing/. The caller's win over its own, and those over its parents'."""
    merged = dict(mapping or {})
    declared = {PurePosixPath(name): section for name, section in settings.reading.folders.items()}
    path = PurePosixPath(folder or "")
    for section in (declared[place] for place in (path, *path.parents) if place in declared):
        format = format or section.format
        encoding = encoding or section.encoding
        merged = section.map | merged
    return ReadOptions(format, merged, encoding, settings.timezone, settings.reading)

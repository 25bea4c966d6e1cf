"""The files to load, and which of them are new."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evalmart.core.errors import RefusedError
from evalmart.warehouse.parts import file_sha256

LANDING = "landing"
# What copying tools, editors and Spark leave beside the data.
_PASSED_OVER_PREFIXES = (".", "~$", "_")
_PASSED_OVER_SUFFIXES = (
    ".tmp",
    ".part",
    ".partial",
    ".crdownload",
    ".filepart",
    "._copying_",
    ".md",
    "thumbs.db",
)


@dataclass(frozen=True)
class SourceFile:
    path: Path
    # How the warehouse names it: from the workspace's folder if it is inside, so that a move changes nothing.
    name: str
    # Its folder under landing/, as "runs/nightly".
    folder: str | None
    size: int
    modified_ns: int

    @cached_property
    def sha256(self) -> str:
        try:
            return file_sha256(self.path)
        except OSError:
            # Reading it will fail too, and set it aside with the reason.
            return ""

    @property
    def subfolder(self) -> str | None:
        parts = (self.folder or "").split("/")
        return parts[1] if len(parts) > 1 else None

    @property
    def stem(self) -> str:
        return Path(self.path.name.removesuffix(".gz")).stem


def source_file(root: Path, path: Path) -> SourceFile:
    path = path.absolute()
    inside = next((p for p in (path, path.resolve()) if p.is_relative_to(root) and ".." not in p.parts), None)
    name = inside.relative_to(root).as_posix() if inside else str(path.resolve())
    is_landed = inside is not None and inside.is_relative_to(root / LANDING)
    folder = Path(name).parent.relative_to(LANDING).as_posix() if is_landed else None
    status = path.stat()
    return SourceFile(path, name, folder, status.st_size, status.st_mtime_ns)


def named_files(root: Path, paths: list[Path]) -> list[SourceFile]:
    """The files that a user named; a folder stands for those in it."""
    if missing := [str(path) for path in paths if not path.exists()]:
        raise RefusedError(f"There is no file {', '.join(missing)}.")
    found = ([path / inside for inside, _ in _inside(path)] if path.is_dir() else [path] for path in paths)
    files = [source_file(root, file) for group in found for file in group]
    if not files:
        raise RefusedError("There is no file to load. Name one or more.")
    return list({file.name: file for file in files}.values())


def landed_files(root: Path, kind: str) -> list[SourceFile]:
    """Every scheduled run lists a year of them, so this works on text and not on Path objects."""
    files = []
    top = root / LANDING / kind
    for inside, status in _inside(top):
        folder = f"{kind}/{inside}".rpartition("/")[0]
        name = f"{LANDING}/{kind}/{inside}"
        files.append(SourceFile(top / inside, name, folder, status.st_size, status.st_mtime_ns))
    return files


def is_passed_over(inside: str) -> bool:
    """Whether a file's path, from the folder being loaded, shows that it isn't data."""
    is_hidden = any(part.startswith(_PASSED_OVER_PREFIXES) for part in inside.split("/"))
    return is_hidden or inside.lower().endswith(_PASSED_OVER_SUFFIXES)


def _inside(top: Path) -> list[tuple[str, os.stat_result]]:
    found = []
    for folder, _, names in os.walk(top):
        below = f"{folder}/".removeprefix(f"{top}/")
        for name in names:
            # A file that is being copied in can be renamed at any moment.
            with suppress(FileNotFoundError):
                if not is_passed_over(below + name):
                    found.append((below + name, os.stat(f"{folder}/{name}")))  # noqa: PTH116
    return sorted((inside, status) for inside, status in found if stat.S_ISREG(status.st_mode))

"""The files to load, and which of them are new."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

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
    files = [
        source_file(root, file) for path in paths for file in (_inside(path) if path.is_dir() else [path])
    ]
    if not files:
        raise RefusedError("There is no file to load. Name one or more.")
    return list({file.name: file for file in files}.values())


def landed_files(root: Path, kind: str) -> list[SourceFile]:
    return [source_file(root, path) for path in _inside(root / LANDING / kind)]


def is_passed_over(relative: PurePath) -> bool:
    """Whether a file's path, from the folder being loaded, shows that it isn't data."""
    is_hidden = any(part.startswith(_PASSED_OVER_PREFIXES) for part in relative.parts)
    return is_hidden or relative.name.lower().endswith(_PASSED_OVER_SUFFIXES)


def _inside(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if not is_passed_over(path.relative_to(folder)))
    return sorted(filter(Path.is_file, paths))

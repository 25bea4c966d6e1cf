"""Files that a user asks for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalmart.core.errors import RefusedError


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block ends well. No one sees half a file."""
    if path.is_dir():
        raise RefusedError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        # A pipe or device, such as /dev/stdout, must not be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield staged
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)

"""gzip and zip, unpacked within the limits."""

import gzip
import os
import re
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from evalmart.core.errors import UnreadableFileError
from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers.table import MB, TOO_LARGE, BadValueError, Problem, Record, Table
from evalmart.readers.values import as_record, parse_json

# Real exports shrink 5 to 50 times. This limit stops a file made to blow up long before the other does.
MAX_RATIO = 500
_RATIO_FLOOR = 64 * MB
_ZSTANDARD = 93
_SAMPLES_A_TABLE = 200


@contextmanager
def gunzipped(stream: IO[bytes], settings: ReadingSettings) -> Iterator[IO[bytes]]:
    """Unpacking first finds damage before any row is read. The copy has no name, so none is left behind."""
    with gzip.GzipFile(fileobj=stream, mode="rb") as packed, tempfile.TemporaryFile() as copy:
        while block := packed.read(MB):
            copy.write(block)
            _check_size(copy.tell(), stream.tell(), settings)
        copy.seek(0)
        yield copy


@contextmanager
def unzipped(archive: zipfile.ZipFile, name: str) -> Iterator[IO[bytes]]:
    """A member gives no more than the size that it declares, which `checked_members` has checked."""
    with open_member(archive, name) as packed, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(packed, copy)
        copy.seek(0)
        yield copy


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError:
        raise UnreadableFileError(
            "The zip has a password or an unusual compression. Unpack it, and load what it holds."
        ) from None


def checked_members(archive: zipfile.ZipFile, settings: ReadingSettings) -> list[str]:
    files = [i for i in archive.infolist() if not i.is_dir() and not i.filename.startswith("__MACOSX/")]
    _check_size(sum(i.file_size for i in files), sum(i.compress_size for i in files), settings)
    return list(dict.fromkeys(info.filename for info in files))


def inspect_tables(archive: zipfile.ZipFile, stream: IO[bytes], settings: ReadingSettings) -> Iterator[Table]:
    """An Inspect `.eval` log, in the shape of its `.json` logs."""
    names = list(dict.fromkeys(archive.namelist()))

    def member(name: str) -> Any:
        info = archive.getinfo(name)
        if info.file_size > settings.max_record_mb * MB:
            raise BadValueError(TOO_LARGE)
        if info.compress_type == _ZSTANDARD:
            return parse_json(_zstandard_member(stream, info))
        return parse_json(open_member(archive, name).read())

    try:
        header = member("header.json" if "header.json" in names else "_journal/start.json")
        evaluation = header["eval"]
    except (BadValueError, KeyError, TypeError):
        raise UnreadableFileError("The Inspect log has no readable header. Export it again.") from None
    samples = list(enumerate((name for name in names if re.fullmatch(r"samples/.+\.json", name)), 1))
    for start in range(0, len(samples), _SAMPLES_A_TABLE):
        logs: dict[int, Record] = {}
        problems = []
        for row, name in samples[start : start + _SAMPLES_A_TABLE]:
            try:
                # Events repeat the messages many times over, and nothing is read from them.
                logs[row] = {"eval": evaluation, "samples": [as_record(member(name)) | {"events": None}]}
            except BadValueError as error:
                problems.append(Problem(row, None, str(error)))
        yield Table(list(logs), list(logs.values()), problems)


def _zstandard_member(stream: IO[bytes], info: zipfile.ZipInfo) -> bytes:
    """Python reads these itself only from 3.14."""
    import pyarrow as pa

    stream.seek(info.header_offset + 26)
    stream.seek(sum(struct.unpack("<HH", stream.read(4))), os.SEEK_CUR)
    packed = pa.BufferReader(stream.read(info.compress_size))
    return bytes(pa.CompressedInputStream(packed, "zstd").read(info.file_size))


def _check_size(unpacked: int, packed: int, settings: ReadingSettings) -> None:
    if unpacked > settings.max_unpacked_mb * MB:
        raise UnreadableFileError(
            f"It unpacks to more than {settings.max_unpacked_mb:,} MB. "
            "Split it, or raise reading.max_unpacked_mb."
        )
    if unpacked > max(_RATIO_FLOOR, packed * MAX_RATIO):
        raise UnreadableFileError(
            f"It unpacks to more than {MAX_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it yourself and load what it holds."
        )

"""Bytes as text."""

import codecs
import io
from typing import IO

from evalmart.core.errors import UnreadableFileError


def codec_name(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise UnreadableFileError(
            f"{encoding} is not an encoding. Use a name such as utf-8, gb18030 or cp1252."
        ) from None
    return codecs.lookup(encoding).name


def text_of(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    name = codec_name(encoding)
    return io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name, newline="")

"""The names of report files."""

import re

from evalmart.core.canonical import fingerprint

INDEX = "index.html"
_MAX_CHARS = 50


def file_name(*parts: str) -> str:
    """An evaluation can have any name. If that has to change, a digest keeps it apart from others."""
    name = ".".join(parts)
    # Lower case, since many file systems would take V1 and v1 for one file.
    safe = re.sub(r"[^\w.-]+", "-", name.lower()).strip(".-")[:_MAX_CHARS]
    is_kept = len(parts) == 1 and safe == name and name not in ("", "index")
    return f"{safe}.html" if is_kept else f"{safe or 'report'}-{fingerprint(parts)[:8]}.html"

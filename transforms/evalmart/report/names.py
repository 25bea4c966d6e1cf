"""The names of report files."""

import re

from evalmart.core.canonical import fingerprint

INDEX = "index.html"
_MAX_BYTES = 90


def file_name(*parts: str) -> str:
    return "+".join(map(_safe, parts)) + ".html"


def _safe(name: str) -> str:
    """An evaluation can have any name. If that has to change, a digest keeps it apart from others."""
    safe = re.sub(r"[^\w.-]+", "-", name).strip(".-").encode()[:_MAX_BYTES].decode(errors="ignore")
    # Many file systems would take V1 and v1 for one file.
    is_kept = safe == name == name.lower() and name not in ("", "index")
    return safe if is_kept else f"{safe or 'report'}-{fingerprint(name)[:8]}"

"""The team's labelling guide, which is kept in the workspace as Markdown."""

import re
from pathlib import Path

from evalmart.core.bundled import REPORTS
from evalmart.core.canonical import fingerprint
from evalmart.warehouse.manifest import replace_file

GUIDES = "guides"
LANGUAGES = ["en", "zh"]


def add_guides(root: Path) -> None:
    (root / GUIDES).mkdir(exist_ok=True)
    for language in LANGUAGES:
        if not _path(root, language).exists():
            replace_file(_path(root, language), _path(REPORTS, language).read_bytes())


def guide_text(root: Path, language: str) -> str:
    """A team may keep just one language, or none."""
    kept = [path for name in (language, *LANGUAGES) if (path := _path(root, name)).is_file()]
    return kept[0].read_text(encoding="utf-8-sig", errors="replace") if kept else ""


def guide_version(root: Path) -> str | None:
    """The number that the guide gives itself, and a hash that shows an edit even if that was not raised."""
    texts = [guide_text(root, language) for language in LANGUAGES]
    if not any(texts):
        return None
    stated = re.findall(r"(?im)^(?:version|版本) ?[:：] *(\S+)", "\n".join(texts))
    return "-".join([*dict.fromkeys(stated), fingerprint(texts)[:6]])


def _path(root: Path, language: str) -> Path:
    return root / GUIDES / f"labelling.{language}.md"

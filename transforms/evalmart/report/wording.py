"""Words and figures, in the reader's language and time zone."""

import re
import tomllib
from datetime import datetime
from functools import cache
from string import Formatter
from typing import Any
from zoneinfo import ZoneInfo

from evalmart.core.bundled import REPORTS
from evalmart.core.settings.report import Language

_SHARE = re.compile(
    r"(_rate|_accuracy|_recall|_score|coverage|share|^faithfulness|^completeness|^pass_hat_\d)$"
)


def is_share(name: str) -> bool:
    return bool(_SHARE.search(name))


@cache
def phrases(lang: Language) -> dict[str, Any]:
    files = sorted((REPORTS / "wording" / lang).glob("*.toml"))
    return {key: value for file in files for key, value in tomllib.loads(file.read_text("utf-8")).items()}


class _Filler(Formatter):
    """Groups the digits of counts, and reads `{count:run|runs}` as "1 run" or "2 runs"."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            return f"{value:,} {format_spec.split('|')[value != 1]}"
        return format(value, format_spec or ("," if isinstance(value, int) else ""))


class Words:
    def __init__(self, lang: Language, timezone: str) -> None:
        self.phrases = phrases(lang)
        self.zone = ZoneInfo(timezone)

    def __call__(self, key: str, /, **values: object) -> str:
        return _Filler().format(self.find(key) or key, **values)

    def find(self, key: str) -> str | None:
        found: Any = self.phrases
        for step in key.split("."):
            found = found.get(step, {})
        return found or None

    def code(self, value: str) -> str:
        """One of our own codes, such as a failure type."""
        return str(self.phrases["values"].get(value, value))

    def listed(self, items: list[str]) -> str:
        return self("list_separator").join(items)

    def figure(self, name: str, value: object) -> str:
        """A value as a person reads it. Its column's name tells its unit."""
        if value is None:
            return self("not_measured")
        if isinstance(value, bool):
            return self("yes" if value else "no")
        if isinstance(value, datetime):
            return value.astimezone(self.zone).strftime("%Y-%m-%d %H:%M")
        if isinstance(value, list):
            return self.listed([self.figure(name, item) for item in value])
        if not isinstance(value, int | float):
            return str(value)
        if is_share(name):
            return _percent(value)
        if name in ("kappa", "auc"):
            return f"{value:.2f}".replace("-", "−")
        if name.endswith("_ms"):
            return f"{value / 1000:,.1f} s" if value >= 1000 else f"{value:.0f} ms"
        if isinstance(value, int) or abs(value) >= 1000 or name.endswith("_tokens"):
            return f"{value:,.0f}"
        return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{value:.3g}"

    def points(self, difference: float) -> str:
        return self("points", value=signed(difference * 100))


def signed(value: float, digits: int = 1) -> str:
    return f"{value:+,.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def _percent(share: float) -> str:
    """Never rounds to none or all: one severe error in 10,000 runs is not 0%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"

"""What a page is made of: sections of cards, each holding a table, a chart or the outcome grid."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal
from urllib.parse import urlencode

from evalmart.report.wording import Words

Row = Mapping[str, Any]
Link = Callable[[Row], str | None]
Tone = Literal["good", "bad", "warn", "muted", ""]
Width = Literal["full", "half", "third"]

MAX_TABLE_ROWS = 50
_MAX_CELL_CHARS = 300
_LONGEST_LABEL = 28
# The colour of a code, wherever it is shown.
_CODES_BY_TONE: dict[Tone, str] = {
    "good": "passed golden acceptable supported hit positive now_passing fixed admitted met",
    "bad": "failed severe wrong unsupported contradicted missed negative error timeout malformed "
    "blocked broken now_failing failing recurred retraining not_met",
    "warn": "lucky empty warning accepted undecided alert unstable "
    "new open needs_reference in_review unpublished untested",
    "muted": "one_off retired",
}
TONES = {code: tone for tone, codes in _CODES_BY_TONE.items() for code in codes.split()}


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = ""
    href: str | None = None
    is_pill: bool = False


@dataclass(frozen=True)
class Column:
    heading: str
    style: Literal["number", "label", "prose"]


@dataclass(frozen=True)
class Table:
    macro: ClassVar = "table"
    columns: list[Column]
    rows: list[list[Cell]]
    rest: str | None = None


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    values: list[float | None]
    texts: list[str]
    links: list[str] | None = None


@dataclass(frozen=True)
class Chart:
    macro: ClassVar = "chart"
    kind: Literal["lines", "columns", "bars", "stacks"]
    labels: list[str]
    series: list[Series]
    is_rate: bool = False
    rest: str | None = None

    @property
    def height(self) -> int:
        if self.kind in ("lines", "columns"):
            return 190
        bars_per_label = len(self.series) if self.kind == "bars" else 1
        return 16 + len(self.labels) * (14 + 14 * bars_per_label)

    @property
    def spec(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Square:
    side: str
    name: str
    count: str
    note: str
    tone: Tone
    href: str


@dataclass(frozen=True)
class Grid:
    macro: ClassVar = "grid"
    squares: list[Square]


@dataclass(frozen=True)
class Card:
    name: str
    title: str
    note: str | None
    content: Table | Chart | Grid
    width: Width
    is_folded: bool


@dataclass(frozen=True)
class Section:
    name: str
    cards: list[Card]


def runs_link(**filters: str) -> str:
    """The address of the list of runs, filtered by facets."""
    return f"#runs?{urlencode(filters)}"


def card(
    words: Words,
    name: str,
    content: Table | Chart | Grid | None,
    width: Width = "full",
    *,
    is_folded: bool = False,
    **values: object,
) -> Card | None:
    """None if there is nothing to show."""
    if content is None:
        return None
    note = words(f"cards.{name}.note", **values) if words.find(f"cards.{name}.note") else None
    return Card(name, words(f"cards.{name}.title", **values), note, content, width, is_folded)


def section(name: str, cards: Iterable[Card | None]) -> Section:
    return Section(name, [found for found in cards if found])


def code_pill(words: Words, code: str) -> Cell:
    return Cell(words.code(code), TONES.get(code, "muted"), is_pill=True)


def table(
    words: Words,
    rows: Sequence[Row],
    names: Sequence[str],
    *,
    link: Link | None = None,
    source: str | None = None,
    total: int | None = None,
) -> Table | None:
    """Rows as a table, without the columns that are null throughout. None if there are no rows.

    With a `source`, the table is cut short and says where the rest of its `total` rows are.
    """
    total = total or len(rows)
    rows = rows[:MAX_TABLE_ROWS] if source else rows
    if not rows:
        return None
    names = [name for name in names if any(row[name] is not None for row in rows)]
    body = [[_cell(words, name, row[name]) for name in names] for row in rows]
    if link:
        for row, cells in zip(rows, body, strict=True):
            cells[0] = Cell(cells[0].text, href=link(row))
    columns = [
        Column(
            words(f"columns.{name}"), _style([row[name] for row in rows], [cells[place] for cells in body])
        )
        for place, name in enumerate(names)
    ]
    rest = words("rest", shown=len(rows), total=total, source=source) if total > len(rows) else None
    return Table(columns, body, rest)


def series(
    words: Words,
    metric: str,
    values: Iterable[Any],
    colour: str,
    *,
    name: str = "",
    links: list[str] | None = None,
) -> Series:
    values = list(values)
    texts = [words.figure(metric, value) for value in values]
    return Series(name or words(f"columns.{metric}"), colour, values, texts, links)


class Figure(Cell):
    """A cell that lines up as a number."""


def _cell(words: Words, name: str, value: object) -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None:
        return Cell("–", "muted")
    text = words.figure(name, value)
    text = text if len(text) <= _MAX_CELL_CHARS else text[:_MAX_CELL_CHARS] + "…"
    return Cell(text, "muted" if value == 0 and name.endswith("_count") else "")


def _style(values: list[object], cells: list[Cell]) -> Literal["number", "label", "prose"]:
    if any(isinstance(value, int | float | Figure) and not isinstance(value, bool) for value in values):
        return "number"
    return "prose" if any(len(cell.text.encode()) > _LONGEST_LABEL for cell in cells) else "label"

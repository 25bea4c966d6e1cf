"""Lists, as nested values, JSON text, Python literals or items that a person typed."""

import math
import re
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from evalmart.readers.fields.typed import Context, Fault, faults_where
from evalmart.readers.table import BadValueError, Cells, values_of
from evalmart.readers.values import decoded, parse_nested

# What parts the items of a typed list. Sentences have commas of their own, and a passage has line breaks.
_NAME_MARKS = r"[\n,;|，；、]"
_MARKS = {
    "variants": r"[\n|]|(?<=[?？])\s*[;；]",
    "acceptable_answers": r"\n| \| ",
    "wrong_answers": r"\n| \| ",
    "key_points": r"[\n;|；]",
    "any_of": r"[\n|]",
    "retrieved": r"(?!)",
}
_BULLET = re.compile(r"(?:[-*•·]\s+|[(（]?[0-9]{1,2}(?:[.)]\s+|[、）]\s*|\.(?=[^\x00-\x7f]))|[①-⑳]\s*)")
_WRITTEN_BY_A_PROGRAM = re.compile(r"""\[\s*["'{\[]|\{\s*["']""")


class Items(NamedTuple):
    """The items of all of a column's lists, end to end."""

    cells: Cells
    # Null where the row has no list.
    lengths: pl.Series
    faults: list[Fault]

    def nest(self, values: pl.Series) -> pl.Series:
        """Put the typed items back into their lists, without copying them."""
        import pyarrow as pa

        ends = self.lengths.fill_null(0).cast(pl.Int64).cum_sum()
        lists = pa.LargeListArray.from_arrays(
            pl.concat([pl.Series([0], dtype=pl.Int64), ends], rechunk=True).to_arrow(),
            values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest()),
            mask=self.lengths.is_null().rechunk().to_arrow(),
        )
        return pl.Series(lists)

    def of_rows(self, faults: list[Fault]) -> list[Fault]:
        """Faults of items, as faults of the rows that hold them."""
        ends = self.lengths.fill_null(0).cum_sum()
        return self.faults + [
            fault._replace(positions=ends.search_sorted(fault.positions, "right").unique(maintain_order=True))
            for fault in faults
        ]


def items_of(cells: Cells, name: str, context: Context) -> Items:
    limit = context.options.settings.max_calls if name == "calls" else math.inf
    too_many = f"has more than {limit:,} calls; split the run, or raise reading.max_calls"
    if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.List):
        lengths = cells.list.len()
        items = cells.explode(empty_as_null=False, keep_nulls=False)
        return Items(items, lengths, faults_where(lengths.cast(pl.Float64) > limit, name, too_many))

    def within_limit(value: Any) -> list[Any] | None:
        if len((items := as_list(value, name, context)) or ()) > limit:
            raise BadValueError(too_many)
        return items

    lists, faults = each_cell(values_of(cells), name, within_limit)
    lengths = pl.Series([None if found is None else len(found) for found in lists], dtype=pl.UInt32)
    return Items(list(chain.from_iterable(filter(None, lists))), lengths, faults)


def each_cell(values: list[Any], name: str, read: Callable[[Any], Any]) -> tuple[list[Any], list[Fault]]:
    """Read the cells that aren't null. One that can't be read becomes null, with a fault."""
    results = []
    failed: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        try:
            results.append(None if value is None else read(value))
        except BadValueError as error:
            results.append(None)
            failed.setdefault(str(error), []).append(position)
    return results, [Fault(pl.Series(at, dtype=pl.UInt32), name, reason) for reason, at in failed.items()]


def as_list(value: Any, name: str, context: Context) -> list[Any] | None:
    if type(value) is str:
        text = value.strip()
        if not text or text in ("null", "None", "nan", "NaN"):
            return None
        value = parse_nested(text) if _WRITTEN_BY_A_PROGRAM.match(text) else decoded(text)
        if type(value) is str:
            return _typed_items(text, name, context)
    if type(value) is list:
        return value
    return None if value != value else [value]


def _typed_items(text: str, name: str, context: Context) -> list[str]:
    if name in ("calls", "judgments"):
        raise BadValueError("must be a list of objects, or such a list as JSON text")
    if name in _MARKS and not context.is_spreadsheet:
        return [text]
    if name not in _MARKS and text[0] + text[-1] in ("[]", "{}"):
        text = text[1:-1]
    # One item a line is the surest sign, and leaves the other marks to the items.
    marks = r"\n" if "\n" in text and name != "retrieved" else _MARKS.get(name, _NAME_MARKS)
    items = [item.strip() for item in re.split(marks, text) if item.strip()]
    if len(items) > 1 and all(map(_BULLET.match, items)):
        return [_BULLET.sub("", item, count=1) for item in items]
    return items

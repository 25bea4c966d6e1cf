"""Which of a file's columns holds which field."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from evalmart.readers.table import Cells, values_of
from evalmart.readers.values import dig, splits
from evalmart.readers.vocabulary import fold_name, other_names

# The record that a format made a row from, for a mapping to reach into.
ORIGINAL = "\0original"


class Named(NamedTuple):
    fields: dict[str, Cells]
    sources: dict[str, str]
    # The columns that are no field of ours.
    others: dict[str, Cells]


def name_columns(
    columns: dict[str, Cells],
    fields: list[str],
    kind: str,
    mapping: Mapping[str, str],
    parent: str = "",
    reserved: Collection[str] = (),
) -> Named:
    """The mapping comes first, then a field's own name, then its other names unless `reserved`."""
    named = Named({}, {}, {name: cells for name, cells in columns.items() if name != ORIGINAL})

    def take(field: str, source: str, cells: Cells) -> None:
        named.fields[field], named.sources[field] = cells, source
        named.others.pop(source, None)

    unmapped = [field for field in fields if parent + field not in mapping]
    for field in fields:
        if (source := mapping.get(parent + field)) and (found := find_column(columns, source)):
            take(field, *found)
    by_name: dict[str, list[str]] = {}
    for name in named.others:
        by_name.setdefault(fold_name(name), []).append(name)
    for field in unmapped:
        if spellings := sorted(by_name.pop(fold_name(field), []), key=lambda name: name != field):
            take(field, spellings[0], _merged([named.others.pop(name) for name in spellings]))
    own_names = {*map(fold_name, fields), *reserved}
    for field in unmapped:
        for other in other_names(kind, parent + field):
            folded = fold_name(other)
            if folded in by_name and folded not in own_names:
                found = by_name[folded][0], columns[by_name[folded][0]]
            elif "." not in other or not (found := find_column(columns, other)):
                continue
            held = named.fields.get(field)
            if held is None or (is_empty(held) and not is_empty(found[1])):
                take(field, *found)
            elif _are_alternatives(held, found[1]):
                take(field, found[0], _merged([held, found[1]]))
            else:
                continue
            by_name.pop(folded, None)
    return named


def find_column(columns: dict[str, Cells], source: str) -> tuple[str, Cells] | None:
    """The column of this name, however it is spelled, or the values at this path."""
    if ORIGINAL in columns and not is_empty(found := _reach(columns[ORIGINAL], source)):
        return source, found
    spelled = {fold_name(name): name for name in reversed(columns)}
    for name in (source, spelled.get(fold_name(source))):
        if name in columns:
            return name, columns[name]
    for key, rest in splits(source):
        name = key if key in columns else spelled.get(fold_name(key))
        if name and not is_empty(found := _reach(columns[name], rest)):
            return source, found
    return None


def is_empty(cells: Cells) -> bool:
    if isinstance(cells, pl.Series):
        return cells.null_count() == len(cells)
    return all(value is None for value in cells)


def _reach(cells: Cells, path: str) -> Cells:
    if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.Struct):
        found = find_column({field.name: field for field in cells.struct.unnest()}, path)
        return found[1] if found else []
    return [dig(value, path) for value in values_of(cells)]


def _are_alternatives(held: Cells, other: Cells) -> bool:
    """Whether some records use one key and some the other, and none has both."""
    if not isinstance(held, list) or not isinstance(other, list) or is_empty(other):
        return False
    return all(one is None or two is None for one, two in zip(held, other, strict=True))


def _merged(columns: list[Cells]) -> Cells:
    """Records of one file may spell a key in more than one way."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*map(values_of, columns), strict=True)
    return [next((value for value in row if value is not None), None) for row in rows]

"""pandera checks from a contract: bad input is set aside with a reason, bad output is an error."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from evalmart.contracts.model import Column, Contract
from evalmart.core.errors import ContractError

if TYPE_CHECKING:
    import pandera.polars as pa

VIOLATIONS = pl.Schema({"index": pl.Int64, "column": pl.String, "reason": pl.String})
_UNIQUE = "must be unique"


class _Rule(NamedTuple):
    column: str | None
    reason: str
    holds: pl.Expr


def validate(contract: Contract, frame: pl.DataFrame) -> pl.DataFrame:
    """Return our own output if it keeps its contract."""
    broken = violations(contract, frame)
    if broken.height:
        counts = broken.group_by("column", "reason", maintain_order=True).len()
        raise ContractError(
            f"Table {contract.name} broke its contract, so nothing was committed:",
            [f"{column or 'row'}: {reason} ({rows} rows)" for column, reason, rows in counts.rows()],
        )
    return frame


def violations(contract: Contract, frame: pl.DataFrame) -> pl.DataFrame:
    """One row for each rule that a row breaks: the row's index, the column and the reason."""
    from pandera.config import ValidationDepth, config_context
    from pandera.errors import SchemaError, SchemaErrorReason

    try:
        # Pinned here, because variables in the environment could otherwise turn the checks off.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            _pandera_schema(contract).validate(frame)
    except SchemaError as error:
        if error.reason_code != SchemaErrorReason.DATAFRAME_CHECK:
            raise ContractError(
                f"Table {contract.name} broke its contract: {error}".splitlines()[0]
            ) from None
        rules = _rules_for(contract, frame)
        return pl.concat(_rows_breaking(rule, frame) for rule in rules).sort("index", maintain_order=True)
    return pl.DataFrame(schema=VIOLATIONS)


@cache
def _pandera_schema(contract: Contract) -> "pa.DataFrameSchema":
    import pandera.polars as pa

    # One check for all the rules: a check per rule took ten times as long on a wide table.
    def all_rules_hold(data: pa.PolarsData) -> pl.LazyFrame:
        frame = data.lazyframe.collect(engine="in-memory")
        results = (rule.holds.all() for rule in _rules_for(contract, frame))
        return frame.select(pl.all_horizontal(pl.lit(True), *results)).lazy()

    return pa.DataFrameSchema(
        {name: pa.Column(dtype, nullable=True) for name, dtype in contract.schema.items()},
        checks=[pa.Check(all_rules_hold)],
        strict=True,
        ordered=True,
        name=contract.name,
    )


def _rows_breaking(rule: _Rule, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(index=pl.arg_where(~rule.holds).cast(pl.Int64)).with_columns(
        column=pl.lit(rule.column, pl.String), reason=pl.lit(rule.reason)
    )


def _rules_for(contract: Contract, frame: pl.DataFrame) -> list[_Rule]:
    """Most optional columns are all null, and so can break no rule."""
    unused = {column.name for column in frame if column.null_count() == frame.height}
    unused -= {name for name, column in contract.columns.items() if column.required}
    rules = _all_rules(contract)
    return [
        rule
        for rule in rules
        if (rule.column or "").partition(".")[0] not in unused or rule.reason == _UNIQUE
    ]


@cache
def _all_rules(contract: Contract) -> list[_Rule]:
    return list(_rules(contract))


def _rules(contract: Contract) -> Iterator[_Rule]:
    for name, column in contract.columns.items():
        for reason, holds in _value_rules(column, pl.col(name)):
            yield _Rule(name, reason, holds)
        for inner in column.fields.values():
            for reason, holds in _value_rules(inner, pl.element().struct.field(inner.name)):
                yield _Rule(f"{name}.{inner.name}", reason, pl.col(name).list.eval(holds).list.all())
    for reason, condition in contract.checks.items():
        yield _Rule(None, reason, pl.sql_expr(condition))
    if contract.key:
        yield _Rule(", ".join(contract.key), _UNIQUE, pl.struct(contract.key).is_first_distinct())


def _value_rules(column: Column, value: pl.Expr) -> Iterator[tuple[str, pl.Expr]]:
    """A rule that gives null, on a null value, holds."""
    if column.required:
        yield "is required; fill it in", value.is_not_null()
    if column.type == "float":
        yield "must be a finite number", value.is_finite()
    if column.values is not None:
        yield f"must be one of {', '.join(column.values)}", value.is_in(column.values)
    if column.min is not None:
        yield f"must be at least {column.min}", value >= column.min
    if column.max is not None:
        yield f"must be at most {column.max}", value <= column.max
    if column.max_length is not None:
        yield (
            f"must be at most {column.max_length} characters long",
            value.str.len_chars() <= column.max_length,
        )
    if column.pattern is not None:
        yield f"does not have the right form. {column.description}", value.str.contains(column.pattern)

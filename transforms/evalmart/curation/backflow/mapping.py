"""Which column of the set takes what, and the mappings that are refused."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from evalmart.core.errors import RefusedError
from evalmart.curation.backflow.choosing import Source
from evalmart.sets.columns import FIELDS, Columns
from evalmart.sets.extras import OWN

# What every row says of the run that it came from: its type, and its source in words.
PROVENANCE = {
    "source_eval": ("string", "eval_id"),
    "source_run": ("string", "sample_id/variant/trial"),
    "source_rule": ("string", "the rule or condition"),
    "agent_answer": ("string", "answer"),
    "failure_type": ("string", "failure_type"),
    "deviations": ("json", "deviations"),
}
_FROM_RUNS = {
    "golden_answer": "answer, if it is known to be good",
    "acceptable_answers": "answer, if it was graded acceptable",
    "wrong_answers": "answer, if it was graded wrong",
}
_FROM_PRODUCTION = {
    "sample_id": "a hash of the question",
    "query": "query",
    "history": "history, else earlier turns of the session",
    "scenario": "scenario",
}


@dataclass(frozen=True)
class Given:
    """The user's mapping."""

    sources: dict[str, str]
    # The columns mapped from null, which are left empty.
    left_out: frozenset[str]


def given_mapping(pairs: Sequence[tuple[str, str]], columns: Columns) -> Given:
    sources: dict[str, tuple[str, str]] = {}
    for target, source in pairs:
        target, source = columns.spelling(target.strip().removeprefix(OWN)), source.strip()
        target, first = sources.setdefault(target.lower(), (target, source))
        if first != source:
            raise RefusedError(f"Column {target!r} is mapped from both {first!r} and {source!r}. Keep one.")
    left_out = frozenset(target for target, source in sources.values() if source.lower() == "null")
    # A field mapped from itself is as it is by default.
    same = {target for target, source in sources.values() if target in FIELDS and source.lower() == target}
    skipped = left_out | same
    return Given({target: source for target, source in sources.values() if target not in skipped}, left_out)


def planned(
    incoming: pl.DataFrame,
    known: Columns,
    source_columns: Columns | None,
    given: Given,
    sources: Mapping[str, Source],
    required: Collection[str],
) -> tuple[Columns, pl.DataFrame]:
    """The columns that the set will have, and the mapping in words. Production has no `source_columns`."""
    words = {name: text for name, text in _defaults(source_columns).items() if name not in given.left_out}
    words |= {name: source.text for name, source in sources.items()}
    required = {"sample_id", "query", *known.required, *map(known.spelling, required)}
    if unmapped := sorted(required - words.keys()):
        raise RefusedError(
            "A required column has no source:",
            [f"{name}: map it with --map {name}=SOURCE, or make it optional" for name in unmapped],
        )
    # A default that has no values makes no column.
    words = {
        name: text
        for name, text in words.items()
        if name in (*required, *sources) or incoming[name if name in FIELDS else OWN + name].count()
    }
    types = {**(source_columns.own if source_columns else {}), **{n: t for n, (t, _) in PROVENANCE.items()}}
    types |= {name: source.type for name, source in sources.items()}
    own = {name: types[name] for name in words if name not in FIELDS}
    try:
        columns = known.with_own(own).requiring(required)
    except RefusedError as error:
        fix = "To convert a source, map an SQL expression. To leave a column out, use --map COLUMN=null."
        raise RefusedError(error.summary, [*error.problems, fix]) from None
    kinds = {name: field.type for name, field in FIELDS.items()} | dict(columns.own)
    rows = [(name, words[name], kind, name in required) for name, kind in kinds.items() if name in words]
    return columns, pl.DataFrame(rows, ["column", "source", "type", "is_required"], orient="row")


def _defaults(source_columns: Columns | None) -> dict[str, str]:
    if source_columns is None:
        fields = _FROM_PRODUCTION | _FROM_RUNS
    else:
        fields = dict.fromkeys((*FIELDS, *source_columns.own), "the sample's")
        fields |= {name: f"the sample's; {words}" for name, words in _FROM_RUNS.items()}
    return fields | {"origin": "backflow:eval_id"} | {name: words for name, (_, words) in PROVENANCE.items()}


def check_field_types(sources: Mapping[str, Source]) -> None:
    """Lists and JSON may come as text, as they may in a file."""
    problems = []
    for target, source in sources.items():
        if field := FIELDS.get(target):
            allowed = [field.type] if field.type in ("string", "boolean") else ["json", "string"]
            if source.type not in allowed:
                problems.append(
                    f"{target}: its type is {field.type}, and {source.text} is {source.type}; "
                    "convert the source in SQL, or map it to a column of your own"
                )
    if problems:
        raise RefusedError("The set can't take these columns:", problems)

"""What an incoming row may change in a sample that the set already has."""

from collections.abc import Collection

import polars as pl

from evalmart.curation.backflow import ledger
from evalmart.curation.backflow.incoming import REFERENCES
from evalmart.curation.backflow.mapping import PROVENANCE
from evalmart.curation.backflow.request import Request
from evalmart.sets import extras
from evalmart.sets.columns import FIELDS
from evalmart.sets.extras import OWN
from evalmart.sets.samples import HASHED_FIELDS


def _old(name: str) -> pl.Expr:
    return pl.col(f"old {name}")


def _either(is_new: pl.Expr, name: str) -> pl.Expr:
    return pl.when(is_new).then(pl.selectors.by_name(name)).otherwise(_old(name)).alias(name)


def _is_reference(role: pl.Expr) -> pl.Expr:
    return role.is_in(["golden", "acceptable"]).fill_null(False)


_BRINGS_ANSWER = _is_reference(pl.col("answer_role"))
_DIFFERS = _BRINGS_ANSWER & (pl.col("golden_answer") != _old("golden_answer")).fill_null(False)
_IS_CORRECTED = (
    (pl.col("source_set") == _old("source_set"))
    & (pl.col("source_version") > _old("source_version"))
    & (pl.col("source_hash") != _old("source_hash"))
)
# A question that came from production has none of the references and paths that a set's sample of it has.
_IS_BETTERED = (
    pl.col("source_set").is_not_null()
    & _old("source_set").is_null()
    & _old("origin").str.starts_with("backflow:")
)
_FOLLOWS = _old("is_owned") & (_IS_CORRECTED | _IS_BETTERED).fill_null(False)


def merged(
    incoming: pl.DataFrame, stored: pl.DataFrame, request: Request, mapped: Collection[str]
) -> pl.DataFrame:
    """Each incoming row as it is to be stored, with `is_written` false where the set's sample stays as it is.

    `stored` is from `ledger.with_ownership`, and `mapped` are the columns that the user mapped.
    """
    is_known = pl.col("sample_id").is_in(stored["sample_id"].implode())
    added, known = incoming.filter(~is_known).with_columns(is_written=True), incoming.filter(is_known)
    if known.is_empty():
        return added
    old = extras.widen(known.select("sample_id").join(stored, on="sample_id", maintain_order="left"))
    own = list(dict.fromkeys(OWN + name for side in (old, known) for name in extras.own_names(side)))
    known, old = (
        side.with_columns(pl.lit(None, pl.String).alias(name) for name in own if name not in side)
        for side in (known, old)
    )
    both = known.hstack(old.rename(lambda name: f"old {name}"))
    columns = [*FIELDS, *own]
    both = _overwritten(both, columns) if request.overwrite else _appended(both, columns, request, mapped)
    return pl.concat([added, both.select(*known.columns, "is_written")], how="diagonal")


def _overwritten(both: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    stays = _old("is_reviewed") & _BRINGS_ANSWER & pl.col("is_same_question")
    return both.with_columns(
        *(_either(~stays, name) for name in columns),
        is_written=~stays,
        is_protected=pl.col("is_protected") | (stays & _DIFFERS),
    )


def _appended(
    both: pl.DataFrame, columns: list[str], request: Request, mapped: Collection[str]
) -> pl.DataFrame:
    """A sample takes a reference that it lacks, a better sample to be a copy of, and what a person maps."""
    is_by_hand = request.rule is None
    may_change = pl.col("is_same_question") & _old("is_open" if is_by_hand else "is_owned")
    has_agents_answer = _old("is_owned") & _is_reference(_old("answer_role"))
    is_known_wrong = _old("wrong_answers").list.contains(pl.col("golden_answer"))
    is_known_wrong = (pl.col("golden_answer").is_not_null() & is_known_wrong).fill_null(False)
    provenance = [OWN + name for name in PROVENANCE if name not in mapped]
    takes = {}
    for name in (name for name in columns if name not in provenance):
        is_wanted = pl.lit(is_by_hand and name.removeprefix(OWN) in mapped)
        if name not in ("sample_id", "origin"):
            is_wanted |= _FOLLOWS & _old(name).is_null()
        if name in REFERENCES:
            is_wanted &= ~_BRINGS_ANSWER | has_agents_answer | _old(name).is_null()
            is_wanted |= _BRINGS_ANSWER & _old(name).is_null() & _old("golden_answer").is_null()
            is_wanted &= ~is_known_wrong
        is_taken = (may_change & is_wanted & pl.col(name).is_not_null()) | (
            _FOLLOWS & (name in HASHED_FIELDS)
        )
        takes[name] = is_taken & pl.col(name).ne_missing(_old(name))
    takes_answer = _BRINGS_ANSWER & pl.any_horizontal(takes[name] for name in REFERENCES)
    is_written = pl.any_horizontal(takes.values())
    # The run that a sample names is the one whose answer it holds.
    is_from_run = is_written & (takes_answer | _FOLLOWS | ~_old("is_owned"))
    loses_answer = ~_BRINGS_ANSWER & takes["golden_answer"]
    role = pl.when(takes_answer | _FOLLOWS).then("answer_role").when(~loses_answer).then(_old("answer_role"))
    return both.with_columns(
        *(_either(is_taken, name) for name, is_taken in takes.items()),
        *(_either(is_from_run, name) for name in (*provenance, *ledger.RUN) if name != "answer_role"),
        *(_either(_FOLLOWS, name) for name in ledger.LINEAGE),
        answer_role=role,
        is_written=is_written,
        is_protected=pl.col("is_protected") | (_DIFFERS & ~takes_answer & ~has_agents_answer),
    )

"""Triage of the incident pool, and the must_pass samples that come of it."""

import logging
from collections.abc import Mapping
from typing import Any

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.judging import normalise
from evalmart.masking import has_placeholder, mask
from evalmart.sets import store
from evalmart.sets.drafts import put_samples
from evalmart.sets.edits import edit_sample, set_status
from evalmart.warehouse import Snapshot, Transaction

log = logging.getLogger(__name__)

_REFERENCES = {"golden_answer", "paths", "key_points"}
_WRONG_ANSWERS_KEPT = 5


def reports_of(snapshot: Snapshot, id: str) -> pl.DataFrame:
    """An incident's reports, oldest first, by its own id or that of one of them."""
    reports = snapshot.query(
        """
        from incident_cases
        qualify bool_or($id in (incident_id, report_id)) over (partition by incident_id)
        order by reported_at, report_source, report_id
        """,
        {"id": id},
    )
    found = reports["incident_id"].unique(maintain_order=True)
    if found.is_empty():
        raise RefusedError(f"There is no incident {id!r}. `evalmart incident list` shows the pool.")
    if len(found) > 1:
        raise RefusedError(
            f"Reports of several incidents have the id {id!r}. Name one of: {', '.join(found)}."
        )
    return reports


def incident_row(snapshot: Snapshot, incident_id: str) -> dict[str, Any]:
    return snapshot.query("from incidents where incident_id = $id", {"id": incident_id}).row(0, named=True)


def triage(
    transaction: Transaction,
    id: str,
    *,
    is_systemic: bool,
    set_name: str | None,
    fields: Mapping[str, object],
    by: str | None,
    note: str | None,
) -> str:
    """Record the decision, with `fields` for a systemic incident's sample, and return the incident's id."""
    reports = reports_of(transaction, id)
    first = reports.row(0, named=True)
    incident = incident_row(transaction, first["incident_id"])
    decision = {"triage": "one_off", "scenario": fields.get("scenario") or incident["scenario"]}
    if is_systemic:
        name = _target_set(transaction, incident, set_name)
        sample_id = _put_sample(transaction, name, incident | decision, reports, fields)
        decision |= {"triage": "systemic", "set_name": name, "sample_id": sample_id}
    elif set_name or fields.keys() - {"scenario"}:
        raise RefusedError(
            "A one-off gets no sample. Call it --systemic, or leave out its set and reference."
        )
    elif incident["sample_id"]:
        _release_sample(transaction, incident)
    decision |= {
        **{column: first[column] for column in ("incident_id", "report_source", "report_id")},
        **{"triaged_by": by, "triaged_at": transaction.now, "note": note, "report_count": reports.height},
        "triage_number": transaction.row_count("incident_triages") + 1,
    }
    row = contract("incident_triages").of_rows([decision])
    transaction.append(
        "incident_triages", row.with_columns(mask(row.select("note"), ["note"], transaction.settings.masking))
    )
    return str(first["incident_id"])


def _target_set(snapshot: Snapshot, incident: Mapping[str, Any], asked: str | None) -> str:
    if incident["sample_id"] and incident["state"] != "retired" and asked not in (None, incident["set_name"]):
        raise RefusedError(
            f"Its sample is in set {incident['set_name']!r}. To move it, call it --one-off first."
        )
    name = asked or incident["set_name"] or store.default_set(snapshot)
    if name is None:
        raise RefusedError("The workspace has no eval set. Make one with `evalmart set import NAME FILE`.")
    # A mistyped name must not make a set that no gate looks at.
    store.require_set(snapshot, name)
    return str(name)


def _put_sample(
    transaction: Transaction,
    name: str,
    incident: Mapping[str, Any],
    reports: pl.DataFrame,
    fields: Mapping[str, object],
) -> str | None:
    """A sample that already asks this question is used, in place of a second one."""
    samples = store.working_samples(transaction, name)
    is_same_question = normalise(pl.col("query")) == normalise(
        pl.lit(fields.get("query") or incident["query"])
    )
    own = samples.filter(pl.col("sample_id").is_in([incident["sample_id"] or incident["incident_id"]]))
    alike = samples.filter(
        is_same_question, pl.col("history").is_null(), pl.col("faults").is_null(), status="active"
    )
    sample = next(pl.concat([own, alike]).iter_rows(named=True), {})
    if not any(fields.get(field) or sample.get(field) for field in _REFERENCES):
        if fields.keys() - {"scenario"}:
            raise RefusedError("A sample needs a reference too. Give --answer, --key-point or --paths.")
        return None
    values = {
        "must_pass": True,
        "status": "active",
        "scenario": sample.get("scenario") or incident["scenario"],
        **fields,
    }
    if "golden_answer" in fields:
        values["wrong_answers"] = _wrong_answers(reports, sample, str(fields["golden_answer"]))
    new = {
        "sample_id": incident["incident_id"],
        "query": incident["query"],
        "origin": f"incident:{incident['incident_id']}",
    }
    if not sample:
        put_samples(transaction, name, pl.DataFrame([new]))
    sample_id = str((sample or new)["sample_id"])
    edit_sample(transaction, name, sample_id, values)
    if (
        store.working_samples(transaction, name)
        .filter(has_placeholder(pl.col("query")), sample_id=sample_id)
        .height
    ):
        log.warning("Its question holds a placeholder. Put a test value in its place with --query.")
    return sample_id


def _wrong_answers(reports: pl.DataFrame, sample: Mapping[str, Any], golden: str) -> list[str] | None:
    """What users were told. A path alone doesn't make that wrong: the fault may be in the deed."""
    told = reports["answer"].drop_nulls().unique(maintain_order=True).head(_WRONG_ANSWERS_KEPT).to_list()
    right = pl.Series([golden, *(sample.get("acceptable_answers") or [])])
    answers = pl.DataFrame({"text": [*(sample.get("wrong_answers") or []), *told]}, {"text": pl.String})
    key = normalise(pl.col("text"))
    wrong = answers.filter(key.is_first_distinct(), key != "", ~key.is_in(normalise(pl.lit(right)).implode()))
    return wrong["text"].to_list() or None


def _release_sample(transaction: Transaction, incident: Mapping[str, Any]) -> None:
    """Only a sample that was made for the incident goes with it."""
    name, sample_id = incident["set_name"], incident["sample_id"]
    made = store.working_samples(transaction, name).filter(
        pl.col("origin").str.starts_with("incident:"), sample_id=sample_id
    )
    if made.height:
        set_status(transaction, name, [sample_id], "retired")
        log.info("Its sample %s is retired in the draft of %s.", sample_id, name)
    else:
        log.info("Sample %s of %s is older than the incident, and stays as it is.", sample_id, name)

"""The standing rules, and the evaluations that each has yet to see as they are now."""

import logging

import polars as pl

from evalmart.core.canonical import fingerprint
from evalmart.core.errors import ContractError, RefusedError
from evalmart.sets import store
from evalmart.warehouse import Transaction

log = logging.getLogger(__name__)

_STAMP = "backflow/"
_READ = ["runs", "run_scores", "judgments"]
_CONTENTS = """
select eval_id, sum(content)::varchar
from (
    select eval_id, hash(run_scores) as content from run_scores
    union all select eval_id, hash(judgments) from judgments
    union all select eval_id, hash(run_hash) from runs
)
group by eval_id
"""


def apply_rules(transaction: Transaction) -> None:
    """A rule that fails is reported, leaves nothing behind, and is tried again by the next run."""
    rules = transaction.settings.backflow.rules
    due = _due(transaction)
    targets = {name: rules[name].to or name for name in due}
    had_draft = {to for to in targets.values() if store.has_draft(transaction, to)}
    for name, evals in due.items():
        failures: dict[str, str] = {}
        for eval_id, stamp in evals.items():
            if failure := _apply(transaction, name, eval_id):
                failures.setdefault(failure, eval_id)
            else:
                transaction.manifest.stamps[_stamp_name(name, eval_id)] = stamp
        for failure, eval_id in failures.items():
            log.warning("Backflow rule %s was not applied to %s. %s", name, eval_id, failure)
    for to in dict.fromkeys(to for name, to in targets.items() if rules[name].publish):
        if to in had_draft:
            log.warning(
                "Backflow did not publish %s, as a draft of it was waiting. Publish or discard that.", to
            )
        elif store.has_draft(transaction, to):
            _publish(transaction, to)


def _stamp_name(rule: str, eval_id: str) -> str:
    return f"{_STAMP}{rule}/{eval_id}"


def _due(transaction: Transaction) -> dict[str, dict[str, str]]:
    """For each rule with work, its evaluations, newest first, and the stamp that each will get.

    A stamp has two halves. The files are cheap to compare. They also change when another evaluation shares
    them, and then the content tells.
    """
    settings, stamps = transaction.settings.backflow, transaction.manifest.stamps
    evals = transaction.read("evals").sort("evaluated_at", "eval_id", descending=True)
    limits = settings.model_dump(exclude={"rules"})
    wanted = {
        _stamp_name(name, eval_id): (name, eval_id, fingerprint(limits, rule.model_dump(exclude={"publish"})))
        for name, rule in settings.rules.items()
        for eval_id in evals.filter(pl.col("set_name").ne_missing(rule.to or name))["eval_id"]
    }
    for key in [key for key in stamps if key.startswith(_STAMP) and key not in wanted]:
        del stamps[key]
    files = {eval_id: _files_of(transaction, eval_id) for eval_id in evals["eval_id"]}
    moved = {
        key: (name, eval_id, rule)
        for key, (name, eval_id, rule) in wanted.items()
        if not stamps.get(key, "").startswith(fingerprint(rule, files[eval_id]))
    }
    if not moved:
        return {}
    contents = dict(transaction.query(_CONTENTS, evals={eval_id for _, eval_id, _ in moved.values()}).rows())
    due: dict[str, dict[str, str]] = {}
    for key, (name, eval_id, rule) in moved.items():
        content = fingerprint(rule, contents.get(eval_id))
        stamp = fingerprint(rule, files[eval_id]) + content
        if stamps.get(key, "").endswith(content):
            stamps[key] = stamp
        else:
            due.setdefault(name, {})[eval_id] = stamp
    return due


def _files_of(transaction: Transaction, eval_id: str) -> list[str]:
    parts = (transaction.parts(table).get(s) for s in transaction.segments([eval_id]) for table in _READ)
    return [part.sha256 for part in parts if part]


def _apply(transaction: Transaction, name: str, eval_id: str) -> str | None:
    """The reason, if it fails."""
    from evalmart.curation.backflow.flow import backflow
    from evalmart.curation.backflow.request import Request

    rule = transaction.settings.backflow.rules[name]
    to = rule.to or name
    request = Request(eval_id, to, rule.preset, rule.where, (), [*rule.map.items()], rule.require, rule=name)
    before = transaction.manifest.editable_copy()
    try:
        outcome = backflow(transaction, request)
    except (RefusedError, ContractError, pl.exceptions.PolarsError) as error:
        transaction.manifest = before
        return str(error)
    counts = {
        "added": outcome.change.added,
        "updated": outcome.change.updated,
        "answers withdrawn": outcome.withdrawn,
    }
    if said := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        log.info("Backflow rule %s, from %s to the draft of %s: %s.", name, eval_id, to, said)
    return None


def _publish(transaction: Transaction, name: str) -> None:
    from evalmart.sets.drafts import publish

    try:
        log.info("Published %s@%d.", name, publish(transaction, name, "Standing backflow rules"))
    except RefusedError as error:
        log.warning("%s", error)

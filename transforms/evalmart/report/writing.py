"""Writes the report that is asked for, or those that are out of date.

The pages' code is imported only when there is one to write, so that an idle `run` stays quick.
"""

from pathlib import Path
from typing import get_args

from evalmart.core.canonical import fingerprint
from evalmart.core.errors import RefusedError
from evalmart.core.settings.report import Language
from evalmart.report.folder import FOLDER, Stamp, own_inputs, stamp_of, stamped_files, write_page
from evalmart.report.names import INDEX, file_name
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot


def write_report(
    snapshot: Snapshot, eval_id: str | None, baseline: str | None, lang: Language | None, output: Path | None
) -> Path:
    if lang not in (None, *get_args(Language)):
        raise RefusedError(f"There is no report in {lang!r}. Choose en or zh.")
    eval_id = snapshot.evaluation(eval_id or _newest(snapshot))["eval_id"]
    baseline = baseline and snapshot.evaluation(baseline)["eval_id"]
    usual_lang = snapshot.settings.report.lang
    # Another language or baseline gets a file of its own, which `run` won't overwrite.
    options = [*(["vs", baseline] if baseline else []), *([lang] if lang and lang != usual_lang else [])]
    path = output or snapshot.root / FOLDER / file_name(eval_id, *options)
    stamp = stamp_of(snapshot, eval_id, snapshot.manifest.commit)
    write_page(path, _page(snapshot, eval_id, baseline, lang or usual_lang, stamp, None if output else INDEX))
    if not output:
        _write_index(snapshot, stamp_of(snapshot, None))
    return path


def refresh_reports(snapshot: Snapshot) -> list[Path]:
    """The newest evaluations get a report. Older ones keep the one they have, until they are dropped."""
    settings, folder = snapshot.settings.report, snapshot.root / FOLDER
    evals = snapshot.read("evals").sort("evaluated_at", "eval_id", descending=True)
    due = evals["eval_id"].head(settings.max_evals).to_list()
    found, index_stamp = stamped_files(snapshot.root), stamp_of(snapshot, None, snapshot.manifest.commit)
    if found.get(INDEX) == index_stamp and all(file_name(eval_id) in found for eval_id in due):
        return []
    if (
        evals.is_empty()
        and not found
        and not snapshot.manifest.tables.keys() - {"builds", "applied_settings"}
    ):
        return []
    subjects = {fingerprint(name) for name in (None, *evals["eval_id"])}
    for name, stamp in found.items():
        if stamp.subject not in subjects:
            (folder / name).unlink(missing_ok=True)
    latest = set(evals.unique("set_name", keep="first")["eval_id"])
    written = []
    for eval_id in due:
        # The latest of each set also speaks for the set's upkeep, which any commit may change.
        inputs = snapshot.manifest.commit if eval_id in latest else own_inputs(snapshot, [eval_id])
        if found.get(name := file_name(eval_id)) != (stamp := stamp_of(snapshot, eval_id, inputs)):
            written.append(
                write_page(folder / name, _page(snapshot, eval_id, None, settings.lang, stamp, INDEX))
            )
    return [*written, _write_index(snapshot, index_stamp)]


def _newest(snapshot: Snapshot) -> str:
    evals = snapshot.read("evals").sort("kind", "evaluated_at", "eval_id", descending=[False, True, True])
    if evals.is_empty():
        raise RefusedError("There is no evaluation to report on. Load runs with `evalmart ingest runs FILE`.")
    return str(evals["eval_id"][0])


def _page(
    snapshot: Snapshot, eval_id: str, baseline: str | None, lang: Language, stamp: Stamp, home: str | None
) -> str:
    from evalmart.report.evaluation import evaluation_page
    from evalmart.report.source import Subject

    subject = Subject(snapshot, Words(lang, snapshot.settings.timezone), eval_id, baseline)
    return evaluation_page(subject, stamp=str(stamp), home=home)


def _write_index(snapshot: Snapshot, stamp: Stamp) -> Path:
    from evalmart.report.index import index_page

    words = Words(snapshot.settings.report.lang, snapshot.settings.timezone)
    page = index_page(snapshot, words, stamped_files(snapshot.root), stamp=str(stamp))
    return write_page(snapshot.root / FOLDER / INDEX, page)

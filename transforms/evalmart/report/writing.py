"""Writes the report that is asked for, or those that are out of date.

The pages' code is imported only when there is one to write, so that an idle `run` stays quick.
"""

from pathlib import Path
from typing import get_args

from evalmart.core.errors import RefusedError
from evalmart.core.settings.report import Language
from evalmart.report.baselines import usual_baselines
from evalmart.report.folder import FOLDER, Stamp, discard, own_inputs, stamp_of, stamped_files, write_page
from evalmart.report.names import INDEX, file_name
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot


def write_report(
    snapshot: Snapshot, eval_id: str | None, baseline: str | None, lang: Language | None, output: Path | None
) -> Path:
    if lang not in (None, *get_args(Language)):
        raise RefusedError(f"There is no report in {lang!r}. Choose en or zh.")
    folder, usual_lang = snapshot.root / FOLDER, snapshot.settings.report.lang
    newest = snapshot.read("evals").sort("kind", "evaluated_at", "eval_id", descending=[False, True, True])
    if not eval_id and newest.is_empty():
        return _write_index(snapshot, stamp_of(snapshot, None), lang, output)
    evaluation = snapshot.evaluation(eval_id or newest["eval_id"][0])
    eval_id = str(evaluation["eval_id"])
    if baseline and snapshot.evaluation(baseline)["kind"] != evaluation["kind"]:
        raise RefusedError(f"{eval_id} and {baseline} can't be compared: only one is production traffic.")
    # Another language or baseline gets a file of its own, which `run` won't overwrite.
    options = [*(["vs", baseline] if baseline else []), *([lang] if lang and lang != usual_lang else [])]
    baseline = baseline or usual_baselines(snapshot).get(eval_id)
    stamp = stamp_of(snapshot, eval_id, snapshot.manifest.commit)
    page = _page(snapshot, eval_id, baseline, stamp, lang, home=None if output else INDEX)
    path = write_page(output or folder / file_name(eval_id, *options), page)
    if not output:
        _write_index(snapshot, stamp_of(snapshot, None))
    return path


def refresh_reports(snapshot: Snapshot) -> list[Path]:
    """The newest evaluations get a report. Older ones keep the one they have, until they are dropped."""
    evals = snapshot.read("evals").sort("evaluated_at", "eval_id", descending=True)
    due = evals["eval_id"].head(snapshot.settings.report.max_evals).to_list()
    found, commit = stamped_files(snapshot.root), snapshot.manifest.commit
    index_stamp = stamp_of(snapshot, None, commit)
    is_current = found.get(INDEX) == index_stamp and all(file_name(eval_id) in found for eval_id in due)
    if is_current or not (found or evals.height):
        return []
    discard(snapshot.root, but=[None, *evals["eval_id"]])
    latest, baselines = set(evals.unique("set_name", keep="first")["eval_id"]), usual_baselines(snapshot)
    written = []
    for eval_id in due:
        name, baseline = file_name(eval_id), baselines.get(eval_id)
        # The latest of each set also speaks for the workspace's upkeep, which any commit may change.
        inputs = commit if eval_id in latest else own_inputs(snapshot, eval_id, baseline)
        if found.get(name) != (stamp := stamp_of(snapshot, eval_id, inputs)):
            page = _page(snapshot, eval_id, baseline, stamp)
            written.append(write_page(snapshot.root / FOLDER / name, page))
    return [*written, _write_index(snapshot, index_stamp)]


def _words(snapshot: Snapshot, lang: Language | None) -> Words:
    return Words(lang or snapshot.settings.report.lang, snapshot.settings.timezone)


def _page(
    snapshot: Snapshot,
    eval_id: str,
    baseline: str | None,
    stamp: Stamp,
    lang: Language | None = None,
    home: str | None = INDEX,
) -> str:
    from evalmart.report.evaluation import evaluation_page
    from evalmart.report.source import Subject

    subject = Subject(snapshot, _words(snapshot, lang), eval_id, baseline)
    return evaluation_page(subject, stamp=str(stamp), home=home)


def _write_index(
    snapshot: Snapshot, stamp: Stamp, lang: Language | None = None, output: Path | None = None
) -> Path:
    from evalmart.report.index import index_page

    page = index_page(snapshot, _words(snapshot, lang), stamped_files(snapshot.root), stamp=str(stamp))
    return write_page(output or snapshot.root / FOLDER / INDEX, page)

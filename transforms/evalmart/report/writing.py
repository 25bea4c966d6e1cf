"""Writes the report that is asked for, or those that are out of date.

The pages' code is imported only when there is one to write, so that an idle `run` stays quick.
"""

from pathlib import Path
from typing import get_args

from evalmart.core.errors import RefusedError
from evalmart.core.settings.report import Language
from evalmart.report.baselines import usual_baselines
from evalmart.report.folder import FOLDER, discard, own_inputs, stamp_of, stamped_files, write_page
from evalmart.report.names import INDEX, file_name
from evalmart.warehouse import Snapshot


def write_report(
    snapshot: Snapshot, eval_id: str | None, baseline: str | None, lang: Language | None, output: Path | None
) -> Path:
    from evalmart.report.pages import Pages

    if lang not in (None, *get_args(Language)):
        raise RefusedError(f"There is no report in {lang!r}. Choose en or zh.")
    folder, usual_lang = snapshot.root / FOLDER, snapshot.settings.report.lang
    newest = snapshot.read("evals").sort("kind", "evaluated_at", "eval_id", descending=[False, True, True])
    pages = Pages(snapshot, lang or usual_lang)
    # It names no commit, so that the next `run` still looks for reports that are out of date.
    index_stamp = stamp_of(snapshot, None)
    if not eval_id and newest.is_empty():
        return write_page(output or folder / INDEX, pages.index(index_stamp))
    evaluation = snapshot.evaluation(eval_id or newest["eval_id"][0])
    eval_id = str(evaluation["eval_id"])
    if baseline and snapshot.evaluation(baseline)["kind"] != evaluation["kind"]:
        raise RefusedError(f"{eval_id} and {baseline} can't be compared: only one is production traffic.")
    # Another language or baseline gets a file of its own, which `run` won't overwrite.
    options = [*(["vs", baseline] if baseline else []), *([lang] if lang and lang != usual_lang else [])]
    baseline = baseline or usual_baselines(snapshot).get(eval_id)
    stamp = stamp_of(snapshot, eval_id, snapshot.manifest.commit)
    page = pages.evaluation(eval_id, baseline, stamp, home=None if output else INDEX)
    path = write_page(output or folder / file_name(eval_id, *options), page)
    if not output:
        usual = pages if lang in (None, usual_lang) else Pages(snapshot, usual_lang)
        write_page(folder / INDEX, usual.index(index_stamp))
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
    from evalmart.report.pages import Pages

    pages, folder = Pages(snapshot, snapshot.settings.report.lang), snapshot.root / FOLDER
    discard(snapshot.root, but=[None, *evals["eval_id"]])
    latest, baselines = set(evals.unique("set_name", keep="first")["eval_id"]), usual_baselines(snapshot)
    written = []
    for eval_id in due:
        name, baseline = file_name(eval_id), baselines.get(eval_id)
        # The latest of each set also speaks for the workspace's upkeep, which any commit may change.
        inputs = commit if eval_id in latest else own_inputs(snapshot, eval_id, baseline)
        if found.get(name) != (stamp := stamp_of(snapshot, eval_id, inputs)):
            written.append(write_page(folder / name, pages.evaluation(eval_id, baseline, stamp, INDEX)))
    return [*written, write_page(folder / INDEX, pages.index(index_stamp))]

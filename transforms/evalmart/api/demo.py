"""The demo: the whole loop, on the synthetic files in `data/demo/`."""

import logging
import shutil
import tempfile
from pathlib import Path

from evalmart.api import Workspace
from evalmart.api.base import AnyPath
from evalmart.core.bundled import DATA
from evalmart.core.errors import RefusedError
from evalmart.core.settings import SETTINGS_FILE

log = logging.getLogger(__name__)

SET, BASELINE, CANDIDATE = "supply-chain", "agent-v1", "agent-v2"
# Just after the last of the demo's runs.
_NOW = "2026-12-31T09:00:00Z"
_INPUT = DATA / "demo"
_MARKER = ".demo"
_RULES = """
[backflow.rules.golden]
preset = "golden"
publish = true

[backflow.rules.bad-cases]
preset = "bad_cases"
publish = true
"""


class _Unwatched(Workspace):
    _keeps_catalog = False


def make_demo(path: AnyPath, *, lang: str = "en") -> tuple[Workspace, Path]:
    """Return the workspace and its main report. A demo that is already there is left as it is."""
    target = Path(path).expanduser().resolve()
    if (target / _MARKER).exists():
        log.info("The demo is already in %s. Delete that folder to start afresh.", target)
    elif target.exists() and (target.is_file() or any(target.iterdir())):
        raise RefusedError(f"{target} is not empty. Name a new folder for the demo.")
    else:
        target.mkdir(parents=True, exist_ok=True)
        # Made aside, so that an interrupted demo leaves nothing in the next one's way.
        with tempfile.TemporaryDirectory(prefix="evalmart-") as staged:
            _walk_the_loop(_Unwatched.init(staged, now=_NOW), lang)
            shutil.copytree(staged, target, dirs_exist_ok=True)
        (target / _MARKER).touch()
    workspace = Workspace(target)
    return workspace, workspace.report(CANDIDATE, lang="zh" if lang == "zh" else "en")


def _walk_the_loop(workspace: Workspace, lang: str) -> None:
    settings = workspace.path / SETTINGS_FILE
    text = settings.read_text(encoding="utf-8").replace('# lang = "en"', f'lang = "{lang}"')
    settings.write_text(text + _RULES, encoding="utf-8")
    for file in _INPUT.rglob("*.*"):
        if (kind := file.relative_to(_INPUT).parts[0].partition(".")[0]) != "samples":
            shutil.copyfile(file, workspace.path / "landing" / kind / file.name)

    imported = workspace.import_set(SET, _INPUT / "samples.jsonl", note="The first synthetic samples")
    log.info("1. Published %s@1, with %d synthetic samples.", SET, imported.change.added)

    with workspace._change("run") as transaction:
        load = workspace._load_landing(transaction)
    log.info(
        "2. Loaded and scored %d runs in %d evaluations, with logs, tickets, reviews, document changes and incidents.",
        load.evals["run_count"].sum(),
        load.evals.height,
    )

    candidates = workspace.mine().candidates
    workspace.accept_candidates(SET, pick=10)
    log.info("3. Mined %d candidates from the masked traffic, and took 10 into the draft.", candidates.height)

    workspace.triage_incident(
        "INC-103", is_systemic=True, set=SET, query="Can I prepay 50% to lock in the price?", answer="No, 30% at most."
    )
    log.info("4. Made a systemic incident a must_pass sample of the draft, where it waits for review.")

    workspace.set_baseline(BASELINE)
    verdicts = workspace.run().verdicts
    sizes = dict(workspace.sql("select set_name, count(*) from current_samples group by all").rows())
    log.info("5. Backflow filled the sets golden (%d samples) and bad-cases (%d).", sizes["golden"], sizes["bad-cases"])
    for verdict in verdicts:
        log.info("6. %s", verdict.summary())

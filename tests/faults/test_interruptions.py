"""Every command that writes is frozen at 200 or more moments, and killed at some.

EVALMART_TEST_KILLS sets the kills of each step of the story, by default 1.
"""

import os
import random
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
import typer

from evalmart import Workspace
from evalmart.cli import app
from evalmart.contracts import contract, table_names
from tests.faults.processes import command, finish, status_of
from tests.faults.states import (
    Inspector,
    assert_same_tables,
    copy_of,
    files_of,
    manifest_bytes,
    parts_of,
    users_files,
)
from tests.faults.story import NOW, STEPS, Step
from tests.judging.fake_endpoint import FakeEndpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="A process's state is read from /proc")

MOMENTS = 200
KILLS = int(os.environ.get("EVALMART_TEST_KILLS", 1))
REBUILD, DEMO = Step("rebuild"), Step("demo", ".", is_resumed=True)
WRITERS = [*STEPS, REBUILD, DEMO]
READERS = {
    *(
        "sql",
        "check",
        "eval list",
        "baseline show",
        "incident list",
        "incident show",
        "kb",
        "kb list",
        "kb show",
    ),
    *(f"set {verb}" for verb in ("list", "show", "history", "diff", "export")),
    *(f"mine {verb}" for verb in ("list", "show", "suggestions")),
    *(f"review {verb}" for verb in ("status", "history", "annotators", "agreement", "disputes")),
}
every_writer = pytest.mark.parametrize("step", WRITERS, ids=[step.command for step in WRITERS])


@dataclass
class Passage:
    """A step that ran to its end, and what was seen on the way."""

    line: list
    before: Path
    after: Path
    manifests: list
    moments: int
    changes: int
    cpu_seconds: float


def freeze_throughout(step, line, before, after, seed=0):
    inspector, moments, used = Inspector(copy_of(before, after)), 0, 0
    rng = random.Random(f"{step.command} {seed}")

    def next_gap_s():
        # Wider once there are enough, but on to the end.
        return rng.expovariate(1000 if moments < MOMENTS else 30)

    with command(after, line, stops=True) as victim:
        for cpu_seconds, is_own_stop in victim.freezes(next_gap_s):
            used = cpu_seconds
            inspector.look()
            moments += not is_own_stop
        status, output = status_of(victim.process), victim.output.read_text()
    assert status == step.status, output
    inspector.look()
    assert len(inspector.manifests) <= 1 + step.commits
    return Passage(line, before, after, inspector.manifests, moments, output.count("[changed]"), used)


@pytest.fixture(scope="module")
def passage_of(tmp_path_factory):
    """Tells the story up to a step, once."""
    folder, told = tmp_path_factory.mktemp("story").resolve(), []
    (folder / "empty").mkdir()

    def passage_of(wanted):
        for step in WRITERS[len(told) : WRITERS.index(wanted) + 1]:
            start = told[-1].after if told and step is not DEMO else folder / "empty"
            before, after = copy_of(start, folder / f"{len(told)}-before"), folder / f"{len(told)}-after"
            line = step.line(before, judge.url)
            told.append(freeze_throughout(step, line, before, after))
        return told[WRITERS.index(wanted)]

    with FakeEndpoint() as judge:
        yield passage_of
        judge.shutdown()


def test_every_command_is_known_as_a_writer_or_a_reader():
    def names(group, prefix):
        for name, member in group.commands.items():
            if not hasattr(member, "commands") or member.invoke_without_command:
                yield prefix + name
            if hasattr(member, "commands"):
                yield from names(member, f"{prefix}{name} ")

    assert set(names(typer.main.get_command(app), "")) == READERS | {step.command for step in WRITERS}


@every_writer
def test_at_every_moment_the_state_is_the_old_or_the_new(step, passage_of, tmp_path, record_property):
    passage = passage_of(step)
    moments = passage.moments
    while moments < MOMENTS:
        again = freeze_throughout(step, passage.line, passage.before, tmp_path / "again", moments)
        moments += again.moments
    record_property("freezes", f"{moments} random, {passage.changes} at changes")
    # A command that found nothing to do would prove nothing.
    assert passage.changes > 0
    assert len(passage.manifests) > 1 or not step.commits or step is REBUILD


def kill(passage, root, rng):
    """Half of the kills follow a change to a file, and half come at any moment."""
    while True:
        inspector = Inspector(copy_of(passage.before, root))
        change = rng.randint(1, passage.changes) if rng.random() < 0.5 else None
        due = rng.uniform(0, passage.cpu_seconds)
        with command(root, passage.line, killed_at_change=change) as victim:
            if not change and next(victim.freezes(lambda due=due: due), None):
                victim.process.kill()
            if status_of(victim.process) == -signal.SIGKILL:
                return inspector


@every_writer
def test_after_a_kill_the_next_command_gives_the_same_result(step, passage_of, tmp_path):
    passage, root = passage_of(step), tmp_path.resolve() / "killed"
    for number in range(KILLS):
        kill(passage, root, random.Random(f"{step.command} {step.arguments} {number}")).look()
        is_done = (
            manifest_bytes(root) != passage.manifests[0]
            or (root / "sheet.xlsx").exists() > (passage.before / "sheet.xlsx").exists()
        )
        # Any writer will do after a command that was done, and `init` adds nothing of its own.
        status, output = finish(
            root, ["--now", NOW, "init"] if is_done and not step.is_resumed else passage.line
        )
        assert status in (0, step.status), output
        assert_same_tables(root, passage.after)
        assert users_files(root) == users_files(passage.after)
        assert (root / "warehouse/manifest.spare.json").read_bytes() == manifest_bytes(root)
        assert Workspace(root).check() == []


def test_no_command_loses_a_set_version_or_a_label(passage_of):
    for passage in map(passage_of, STEPS):
        for table in {"set_versions", "annotations"} & {*parts_of(passage.before)}:
            before, after = (
                pl.read_parquet(files_of(root, table)) for root in (passage.before, passage.after)
            )
            assert all(row in after.rows() for row in before.rows()), passage.line


def test_a_rebuild_from_no_derived_file_equals_what_was_built_step_by_step(passage_of, tmp_path):
    built = passage_of(STEPS[-1]).after
    root = copy_of(built, tmp_path / "rebuilt")
    for table in table_names():
        if contract(table).role == "derived":
            for file in files_of(root, table):
                file.unlink()
    Workspace(root, now=NOW).rebuild()
    assert_same_tables(root, built)

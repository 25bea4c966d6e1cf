"""Make format_1.tar.xz: `PYTHONPATH=transforms python -m tests.faults.make_format_1`.

Once format 1 is released, the archive stands for users' workspaces and must not be made again.
"""

import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from evalmart.cli import main
from evalmart.warehouse.manifest import read_manifest
from tests.faults.story import STEPS
from tests.judging.fake_endpoint import FakeEndpoint

ARCHIVE = Path(__file__).resolve().with_name("format_1.tar.xz")


def pack(root):
    stored = [f"warehouse/{file}" for file in ("manifest.json", *read_manifest(root).files())]
    landed = [str(path.relative_to(root)) for path in root.glob("landing/**/*.jsonl")]
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in sorted(["evalmart.toml", *stored, *landed]):
            # A bare entry names no user and no time.
            entry = tarfile.TarInfo(name)
            entry.size = (root / name).stat().st_size
            with (root / name).open("rb") as content:
                archive.addfile(entry, content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), FakeEndpoint() as judge:
        for step in STEPS:
            if (status := main(step.line(Path(folder), judge.url))) != step.status:
                raise SystemExit(f"`{step.command}` exited with {status}.")
        pack(Path(folder))

"""The package as users get it. Its dependencies are borrowed from this environment, to be quick."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("EVALMART_TEST_INSTALLS"), reason="EVALMART_TEST_INSTALLS is not set"
)

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


def wheel_from_the_sdist(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the checkout's files, so that uncommitted work is tested too."""
    git = ["git", "--git-dir", folder, "--work-tree", ROOT]
    run("git", "init", "--quiet", "--bare", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Test")
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_the_sdist, git_url])
def test_the_demo_works_outside_the_checkout(source, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source(tmp_path / "source"))
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    bundled = run(sys.executable, "-c", "from evalmart.core.bundled import ROOT; print(ROOT)", **outside)
    assert Path(bundled) == site / "evalmart" / "_bundled"
    report = Path(run(site / "bin" / "evalmart", "demo", **outside))
    assert report.is_relative_to(tmp_path) and "agent-v2" in report.read_text(encoding="utf-8")

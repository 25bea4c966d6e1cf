"""The commands of the tutorial and the README, taken from the Markdown.

A `text` block quotes the output of the `sh` block before it, with … for what is left out.
"""

import re
import shlex
import subprocess

import polars as pl
import pytest

from evalmart.cli import main
from tests.docs.generated import DOCS

README = DOCS.parent / "README.md"
EXAMPLES = DOCS.parent / "examples"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def squeezed(text):
    return re.sub(r"[ \t]+", " ", text)


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Run a block's lines, and return what they printed. A line exits with 0 unless it says `# exit N`."""
    monkeypatch.chdir(tmp_path)

    def status_of(command):
        program, *arguments = shlex.split(command, comments=True)
        if program == "evalmart":
            return main(arguments)
        if program == "cd":
            return monkeypatch.chdir(*arguments) or 0
        return subprocess.run(command, shell=True).returncode

    def run(block):
        printed = ""
        for command in block.replace(" && ", "\n").splitlines():
            status = status_of(command)
            printed += "".join(capsys.readouterr())
            stated = re.search(r"# exit (\d)$", command)
            assert status == (int(stated[1]) if stated else 0), f"{command}\n{printed}"
        return printed

    return run


def test_both_tutorials_have_the_same_commands_and_output():
    assert blocks(DOCS / "tutorial.zh.md") == blocks(DOCS / "tutorial.md")


def test_the_tutorial_does_what_it_says(shell, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    printed = ""
    for language, block in blocks(DOCS / "tutorial.md"):
        if language == "sh":
            printed = squeezed(shell(block))
        elif language == "text":
            quoted = re.split(r"[…\n]", squeezed(block))
            assert [part for part in quoted if part.strip() not in printed] == [], printed
    to_open = re.findall(r"Open `(\S+)`", (DOCS / "tutorial.md").read_text(encoding="utf-8"))
    assert to_open and [name for name in to_open if not (tmp_path / "my-evals" / name).is_file()] == []


def test_the_commands_of_the_readme_work_on_small_files(shell, tmp_path):
    (block,) = [block for _, block in blocks(README) if "evalmart init" in block]
    folder = tmp_path / "evals"
    folder.mkdir()
    sample = {"sample_id": "q1", "query": "How long is a quote valid?", "golden_answer": "14 days."}
    pl.DataFrame([sample]).write_excel(folder / "samples.xlsx")
    run = {"sample_id": "q1", "answer": "14 days.", "calls": [{"tool": "search_docs"}]}
    for name in ("v1", "v2"):
        pl.DataFrame([run | {"system": name}]).write_ndjson(folder / f"{name}.jsonl")
    printed = shell(block)
    assert "Gate passed" in printed and "search_docs" in printed


def test_the_python_of_the_readme_prints_what_its_comments_say(capsys):
    (block,) = [block for language, block in blocks(README) if language == "python"]
    exec(block, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", block)

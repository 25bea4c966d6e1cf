import os
import re
import shlex
import subprocess
import sys

import pytest

from evalmart.cli import main
from tests.docs.generated import commands

LEAVES = [context for context in commands() if not hasattr(context.command, "commands")]


@pytest.mark.parametrize("context", LEAVES, ids=lambda context: context.command_path)
def test_every_command_has_an_example_that_it_accepts(context):
    summary, _, example = context.command.help.partition("Example: ")
    assert summary.strip().endswith(".")
    words, name = shlex.split(re.sub(r" -C \S+", "", example)), context.command_path.split()
    assert words[: len(name)] == name
    context.command.make_context(context.info_name, words[len(name) :], parent=context.parent)


def test_every_group_and_option_is_explained():
    groups = [context.command_path for context in commands() if not context.command.help]
    options = [
        f"{context.command_path} {parameter.name}"
        for context in commands()
        for parameter in context.command.params
        if not parameter.help
    ]
    assert groups + options == []


def test_help_imports_no_data_library():
    program = "import sys; from evalmart.cli import main; main(['--help']); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    words = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()
    assert {"Usage:", "typer"} <= set(words)
    assert {"polars", "duckdb", "pyarrow", "numpy", "pandera", "great_expectations"} & set(words) == set()


def test_outside_a_workspace_the_error_says_how_to_make_one(tmp_path, capsys):
    assert main(["-C", str(tmp_path), "run"]) == 2
    assert "evalmart init" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []

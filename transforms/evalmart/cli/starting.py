"""Commands: making a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from evalmart.cli.app import app
from evalmart.cli.output import say


@app.command()
def init(
    context: typer.Context, folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where.")] = Path()
) -> None:
    """Make a workspace: evalmart.toml, landing/ and an empty warehouse.

    Example: evalmart init evals
    """
    from evalmart.api import Workspace

    workspace = Workspace.init(context.obj.folder / folder, now=context.obj.now)
    say(f"The workspace is {workspace.path}. In it:")
    say(
        "  1. evalmart set import NAME SAMPLES_FILE\n  2. put your agent's runs in landing/runs/\n  3. evalmart run"
    )

"""Commands: making a workspace."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from evalmart.cli.app import app
from evalmart.cli.output import say, show


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("evalmart-demo"),
    lang: Annotated[Literal["en", "zh"], typer.Option(help="The reports' language.")] = "en",
) -> None:
    """Make a workspace from synthetic data, walk the whole loop, and print where the report is.

    Example: evalmart demo
    """
    from evalmart.api.demo import make_demo

    workspace, report = make_demo(context.obj.folder / folder, lang=lang)
    say(f'\nTry: evalmart -C {shlex.quote(str(workspace.path))} sql "from deviations limit 5"\nThe report:')
    show(str(report))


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

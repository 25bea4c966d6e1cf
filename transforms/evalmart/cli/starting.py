"""Commands: making a workspace."""

import logging
import shlex
import shutil
import sys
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

    # The story stands in for each step's own messages.
    logging.getLogger("evalmart").setLevel(logging.WARNING)
    _, report = make_demo(context.obj.folder / folder, lang=lang, tell=say)
    command = f"{shlex.quote(_program())} -C {shlex.quote(str(context.obj.folder / folder))}"
    say(f'\nAsk it something: {command} sql "select kind, count(*) from deviations group by kind"')
    say("Open the report in a browser:")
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
    say("  1. evalmart set import NAME SAMPLES_FILE")
    say("  2. put your agent's runs in landing/runs/")
    say("  3. evalmart run")


def _program() -> str:
    """After `make demo`, evalmart is in a virtual environment that is not on PATH."""
    script = Path(sys.executable).with_name("evalmart")
    return str(script) if script.exists() and not shutil.which("evalmart") else "evalmart"

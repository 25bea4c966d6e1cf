"""Commands: reports."""

from typing import Annotated, Literal

import typer

from evalmart.cli.app import OutputOption, app, workspace_of
from evalmart.cli.output import show


@app.command()
def report(
    context: typer.Context,
    eval_id: Annotated[
        str | None, typer.Argument(metavar="[EVAL]", help="By default the newest offline evaluation.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="EVAL", help="Compare with this one, not the set's baseline.")
    ] = None,
    lang: Annotated[
        Literal["en", "zh"] | None, typer.Option(help="By default the setting report.lang.")
    ] = None,
    output: OutputOption = None,
) -> None:
    """Write an evaluation's report, one HTML file that opens offline, and print its path.

    Example: evalmart report agent-v2 --baseline agent-v1 --lang zh
    """
    show(str(workspace_of(context).report(eval_id, baseline=baseline, lang=lang, output=output)))

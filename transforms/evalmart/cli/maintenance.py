"""Commands: verifying and rebuilding a workspace."""

import typer

from evalmart.cli.app import app, workspace_of
from evalmart.cli.output import say
from evalmart.core.errors import DamageError


@app.command()
def check(context: typer.Context) -> None:
    """Verify every stored file, and name any damage with its remedy.

    Example: evalmart check
    """
    if damage := workspace_of(context).check():
        raise DamageError("The workspace is damaged:", map(str, damage))
    say("The workspace is sound.")


@app.command()
def rebuild(context: typer.Context) -> None:
    """Recompute all scores and marts from what was loaded and decided.

    Example: evalmart rebuild
    """
    workspace_of(context).rebuild()
    say("Rebuilt.")

"""Commands: removing data for good."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from evalmart.cli.app import app, workspace_of
from evalmart.cli.output import counted, say


@app.command()
def purge(
    context: typer.Context,
    value: Annotated[
        str | None, typer.Argument(help="The text to erase. - reads it from stdin, past the shell's history.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Remove what this loaded file brought.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the rows, and change nothing.")] = False,
) -> None:
    """Remove a value or a loaded file for good, from history and reports too.

    Example: evalmart purge "Zhang San" --dry-run
    """
    result = workspace_of(context).purge(
        sys.stdin.read() if value == "-" else value, file=file, dry_run=dry_run
    )
    if not result.rows:
        say("No table holds the value." if result.placeholder else "No table holds a row of that file.")
    elif result.placeholder:
        say(f"The value {'would become' if dry_run else 'is now'} {result.placeholder} in:")
    else:
        say("These rows would be removed:" if dry_run else "Removed:")
    for table, count in result.rows.items():
        say(f"  {table}: {counted(count, 'row')}")
    if dry_run:
        return
    say("Replaced files and caches are deleted, and the reports are made afresh.")
    for path in result.unchecked:
        say(f"Check {path} yourself: it could not be cleaned.")
    say("landing/, exports and backups are not changed: delete their copies yourself.")

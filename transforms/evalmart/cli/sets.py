"""Commands: eval sets."""

from pathlib import Path
from typing import Annotated

import typer

from evalmart.cli.app import command_group, workspace_of
from evalmart.cli.output import say

set_app = command_group("set", "Import, edit, publish and export eval sets.")


@set_app.command("import")
def import_set(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The set. It is made if it is new.")],
    file: Annotated[Path, typer.Argument(help="The samples.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace all of the set's samples.")] = False,
    draft: Annotated[bool, typer.Option("--draft", help="Leave the change unpublished.")] = False,
) -> None:
    """Add a file's samples to a set, and publish it.

    Example: evalmart set import support samples.jsonl
    """
    result = workspace_of(context).import_set(name, file, overwrite=overwrite, draft=draft)
    say(f"{name}: {result.change.added:,} added, {result.change.updated:,} updated.")
    if result.version:
        say(f"Published {name}@{result.version}.")

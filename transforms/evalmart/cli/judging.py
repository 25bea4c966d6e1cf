"""Commands: judging answers with a model."""

from typing import Annotated

import typer

from evalmart.cli.app import app, workspace_of
from evalmart.cli.output import say
from evalmart.core.errors import ExitStatus


@app.command()
def judge(
    context: typer.Context,
    evals: Annotated[
        list[str] | None, typer.Argument(metavar="[EVAL]...", help="Evaluations. Default: all, newest first.")
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Use the NLI model on this machine.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Judge at most N runs.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the estimate, and send nothing.")] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Pay again for replies that were malformed or cut off.")
    ] = False,
) -> None:
    """Have a model judge grades, key points and faithfulness, for the runs that it hasn't yet.

    Example: evalmart judge v2 --limit 50
    """
    from evalmart.api.judging import describe

    result = workspace_of(context).judge(
        evals or None, local=local, limit=limit, dry_run=dry_run, retry_failed=retry_failed
    )
    if not (result.judged or result.failed or result.left):
        say(
            "Nothing to judge: each answer with a reference, retrieved text or a tool result has its verdict."
        )
    elif not dry_run:
        say(describe(result))
    raise typer.Exit(ExitStatus.INPUT_SET_ASIDE if result.failed or result.stop_reason else ExitStatus.DONE)

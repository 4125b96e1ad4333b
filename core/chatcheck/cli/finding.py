"""`chatcheck finding`: a finding as Markdown for the server's makers."""

from pathlib import Path
from typing import Annotated

import typer

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError, validating
from chatcheck.base.files import read_result, write_text
from chatcheck.cli._shared import new_app
from chatcheck.reports.handover import can_be_handed_on, finding_markdown
from chatcheck.results import KIND, SuiteResult

app = new_app()


@app.command()
def finding(
    result: Annotated[Path, typer.Argument(help="A result of `run --chat-json`.")],
    check: Annotated[
        str | None, typer.Argument(help="The id of a check. By default, the worst cause.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this file, and not to stdout.")] = None,
) -> None:
    """Write a finding for a vendor's tracker, without keys, hosts or your own text."""
    outputs.claim(out, inputs=[result])
    with validating(f"{result}: not a whole {KIND} result"):
        run = SuiteResult.model_validate(read_result(result, KIND))
    ranked = [each for cause in run.causes() for each in (cause.check, *cause.effects)]
    if not (findings := {each.id: each for each in ranked if can_be_handed_on(each)}):
        raise ChatcheckError(f"{result} has no finding of a shipped server check")
    if check and check not in findings:
        raise ChatcheckError(
            f"{result} has no finding of a shipped server check called {check}."
            f" Choose from: {', '.join(findings)}"
        )
    text = finding_markdown(run, findings[check or next(iter(findings))])
    if out:
        write_text(out, text)
    else:
        print(text, end="")

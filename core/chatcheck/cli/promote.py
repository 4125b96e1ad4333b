"""`chatcheck promote`: make a result the baseline."""

from pathlib import Path
from typing import Annotated

import typer

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import write_result
from chatcheck.base.language import _, speaking
from chatcheck.base.terminal import printable
from chatcheck.cli._shared import new_app
from chatcheck.comparison.result import KIND as COMPARISON
from chatcheck.comparison.result import RunName
from chatcheck.comparison.runs import StoredRun
from chatcheck.reports.changes import run_name
from chatcheck.settings import load_language

app = new_app()


@app.command()
def promote(
    result: Annotated[Path, typer.Argument(help="A result of run, eval, bench or replay.")],
    to: Annotated[Path, typer.Option(help="The baseline's file.")] = Path("baseline.json"),
) -> None:
    """Make a result the baseline. Nothing else ever writes one."""
    outputs.claim(updates=[to])
    run = StoredRun.load(result)
    if run.result.shortfall:
        raise ChatcheckError(f"{result} can't be a baseline: the run {run.result.shortfall}")
    earlier = _replaced(to, run.kind) if to.exists() else None
    with speaking(load_language()):
        lines = [_("{file} is now: {run}", file=to, run=run_name(run.name))]
        if earlier:
            lines.append(_("It was: {run}", run=run_name(earlier)))
        if run.result.exit_status:
            lines.append(
                _("That run did not pass. What failed in it will not count as a regression.")
            )
    # How the run compared with the baseline before it is no part of the new baseline.
    write_result(to, run.kind, {k: v for k, v in run.document.items() if k != COMPARISON})
    print(printable("\n".join(lines)))


def _replaced(baseline: Path, kind: str) -> RunName:
    try:
        return StoredRun.load(baseline, kind).name.model_copy(update={"file": ""})
    except ChatcheckError as error:
        raise ChatcheckError(f"not replacing {error}. Choose another file with --to") from None

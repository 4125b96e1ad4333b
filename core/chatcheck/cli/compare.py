"""`chatcheck compare`: say what changed between two results, or among several."""

from pathlib import Path
from typing import Annotated

import typer

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import write_result, write_text
from chatcheck.base.language import speaking
from chatcheck.cli._shared import JsonPath, new_app
from chatcheck.comparison.benches import TOLERANCE
from chatcheck.comparison.compare import compare
from chatcheck.comparison.lineup import line_up
from chatcheck.comparison.result import KIND
from chatcheck.comparison.runs import StoredRun
from chatcheck.evaluation import EvalReport, groups
from chatcheck.reports.changes_markdown import comparison_markdown, lineup_markdown
from chatcheck.reports.changes_terminal import comparison_lines, lineup_lines
from chatcheck.reports.pages import comparison_page
from chatcheck.settings import load_language

app = new_app()


@app.command()
def compare_results(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="OLD [MORE]... NEW",
            help="Results of run, eval, bench or replay, the oldest first. The last two decide.",
        ),
    ],
    expect_change: Annotated[
        bool, typer.Option("--expect-change", help="Fail if the model looks the same.")
    ] = False,
    must_pass: Annotated[
        list[str] | None,
        typer.Option(help="For two evals: a further group in which no case may be lost. Or none."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(help="How much slower a bench may be, as a share of the old figure.")
    ] = TOLERANCE,
    markdown: Annotated[Path | None, typer.Option(help="Write Markdown to this file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a page to this file.")] = None,
    json_path: JsonPath = None,
) -> None:
    """Say what changed between two results, or set more side by side. Exit 1 on a regression."""
    if len(results) < 2:
        raise ChatcheckError("compare needs at least two results: the old one, then the new")
    if not 0 <= tolerance < 10:
        raise ChatcheckError(f"--tolerance is a share below 10, such as 0.2, not {tolerance:g}")
    outputs.claim(markdown, html, json_path, inputs=results)
    runs = [StoredRun.load(path) for path in results]
    if must_pass:
        for run in runs[1:]:
            _mark(run, must_pass)
    found = compare(runs[-2], runs[-1], expect_change=expect_change, tolerance=tolerance)
    lineup = line_up(runs, found, tolerance) if runs[2:] else None
    with speaking(load_language()):
        print("\n".join(lineup_lines(lineup) if lineup else comparison_lines(found)))
        if markdown:
            write_text(markdown, lineup_markdown(lineup) if lineup else comparison_markdown(found))
        if html:
            write_text(html, comparison_page(found, lineup))
    if json_path:
        more = {"side_by_side": lineup.model_dump(mode="json")} if lineup else {}
        write_result(json_path, KIND, found.model_dump(mode="json") | more)
    raise typer.Exit(found.exit_status)


def _mark(run: StoredRun, must_pass: list[str]) -> None:
    if not isinstance(report := run.result, EvalReport):
        raise ChatcheckError("--must-pass is for two results of eval")
    try:
        named = groups.selectors(must_pass)
    except ValueError as error:
        raise ChatcheckError(str(error)) from None
    if lifted := groups.NONE in named:
        report.selection["must_pass"] = groups.NONE
    ids = {id for each in named if each != groups.NONE for id in groups.members(report.cases, each)}
    for case in report.cases:
        case.must_pass = case.id in ids or (case.must_pass and not lifted)

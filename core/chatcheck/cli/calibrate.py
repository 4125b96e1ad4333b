"""`chatcheck calibrate`: measure the judge against answers that people have labelled."""

from pathlib import Path
from typing import Annotated

import typer

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.process import finishing
from chatcheck.base.terminal import one_line
from chatcheck.cli._shared import JsonPath, new_app
from chatcheck.evaluation import Dataset, EvalRunner
from chatcheck.evaluation.calibration import (
    MIN_KAPPA,
    Calibration,
    Row,
    for_the_judge,
    labels_of,
    measure,
)
from chatcheck.evaluation.progress import showing_progress
from chatcheck.evaluation.runner import DEFAULT_CONCURRENCY, Interrupted
from chatcheck.evaluation.summary import percent
from chatcheck.validators.judge_client import judge_client

LISTED_ROWS = 50

app = new_app()


@app.command()
def calibrate(
    file: Annotated[Path, typer.Argument(help="Rows with input, output and label: pass or fail.")],
    min_kappa: Annotated[float, typer.Option(help="The kappa to reach, from 0 to 1.")] = MIN_KAPPA,
    rubric: Annotated[str | None, typer.Option(help="A requirement in plain words.")] = None,
    scorer: Annotated[
        list[str] | None, typer.Option(help="judge or grounded. By default, the file's own.")
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(help=f"Rows at a time. {DEFAULT_CONCURRENCY}, if the judge gains from it."),
    ] = None,
    json_path: JsonPath = None,
) -> None:
    """Measure how well the judge agrees with answers that people have labelled."""
    outputs.claim(json_path, inputs=[file])
    if not 0 <= min_kappa <= 1:
        raise ChatcheckError(f"--min-kappa should be from 0 to 1, not {min_kappa}")
    own = [] if rubric is None else [{"judge": rubric}]
    dataset = for_the_judge(Dataset.load(file), [*(scorer or []), *own])
    labels_of(dataset)
    most = DEFAULT_CONCURRENCY if concurrency is None else concurrency
    runner = EvalRunner(concurrency=most, gauged=concurrency is None)
    runner.check(dataset)
    judge = judge_client()
    try:
        with showing_progress(len(dataset.cases)) as count:
            report = runner.run(dataset, on_result=count)
    except Interrupted as interrupted:
        report = interrupted.report
    report.judge_usage = judge.usage.model_copy()
    found = measure(dataset, report, min_kappa)
    paragraphs = [*_listed(found.disputed), *_listed(found.unjudged), _figures(found)]
    with finishing():
        try:
            if json_path:
                found.save(json_path)
        finally:
            print("\n\n".join([*paragraphs, _verdict(found)]))
    raise typer.Exit(found.exit_status)


def _listed(rows: list[Row]) -> list[str]:
    shown = []
    for row in rows[:LISTED_ROWS]:
        title = "NO VERDICT" if row.verdict == "error" else f"FALSE {row.verdict.upper()}"
        parts = [("input", row.input), ("answer", row.output), ("judge", row.reason)]
        shown.append(f"{title} {one_line(row.id, 100)}\n{_aligned(parts, indent='  ')}")
    return shown + [f"and {len(rows) - LISTED_ROWS:,} more"] * (len(rows) > LISTED_ROWS)


def _figures(found: Calibration) -> str:
    rows = [("judge", "{model} at {url}".format(**judge)) for judge in found.judges[:1]]
    rows.append(("rows", f"{found.judged:,} of {found.rows:,} got a verdict"))
    if found.agreement is not None:
        wrong = f"{found.false_passes:,} false passes, {found.false_fails:,} false fails"
        rows.append(("agreement", f"{percent(found.agreement)}: {wrong}"))
    if found.kappa_interval:
        low, high = found.kappa_interval
        rows.append(("kappa", f"{found.kappa:.2f} (95% interval {low:.2f} to {high:.2f})"))
        if low < found.min_kappa < high:
            rows.append(("warning", f"the interval includes {found.min_kappa:g}; label more rows"))
    if found.unused_columns:
        rows.append(("not used", ", ".join(found.unused_columns)))
    return _aligned(rows + [("warning", warning) for warning in found.warnings])


def _aligned(rows: list[tuple[str, str]], indent: str = "") -> str:
    return "\n".join(f"{indent}{label:<10} {one_line(text, 400)}" for label, text in rows)


def _verdict(found: Calibration) -> str:
    if not found.exit_status:
        return f"The judge passed: a kappa of {found.kappa:.2f} reaches {found.min_kappa:g}"
    what = "FAILED" if found.exit_status == 1 else "could not be measured in full"
    return f"The judge {what}: {'; '.join(found.problems)}"

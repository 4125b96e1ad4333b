"""`chatcheck eval`: score a dataset and gate on its pass rate."""

import os
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chatcheck import tracing
from chatcheck.api_client import APIClient
from chatcheck.api_client.outage import why_lost
from chatcheck.api_client.preflight import connect
from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import write_text
from chatcheck.base.language import _, speaking
from chatcheck.base.process import finishing, output_was_read
from chatcheck.cli._shared import BaseUrl, Demo, JsonPath, Model, Surface, new_app
from chatcheck.evaluation import Dataset, EvalReport, EvalRunner, summary
from chatcheck.evaluation.asking import System
from chatcheck.evaluation.progress import showing_progress
from chatcheck.evaluation.runner import DEFAULT_CONCURRENCY, Interrupted
from chatcheck.evaluation.tally import Rules
from chatcheck.settings import load_language, load_settings
from chatcheck.validators.judge_client import judge_client
from chatcheck.validators.judging import judge_warning

if TYPE_CHECKING:
    from chatcheck.scenarios import Application

CHECKPOINTS = Path(".chatcheck")
LISTED_FAILURES = 200
QUIET_CONCURRENCY = 8
"""Up to this, the model's fingerprint is taken after the cases, when logprobs are steadiest.

Above it, that would leave many workers idle, so one of them takes it during the run.
"""

app = new_app()


def _option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False)


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="A JSON, JSONL, YAML, CSV or xlsx dataset.")],
    scorer: Annotated[
        list[str] | None,
        _option("exact, contains, regex, jaccard, json, number, judge... All must pass."),
    ] = None,
    threshold: Annotated[
        float | None, _option("The pass rate to reach, from 0 to 1. The dataset's, or else 0.8.")
    ] = None,
    must_pass: Annotated[
        list[str] | None,
        _option("A group that must pass in full, such as category=refunds, beside P0. Or none."),
    ] = None,
    group_threshold: Annotated[
        list[str] | None, _option("A group's own pass rate, such as category=refunds:0.9.")
    ] = None,
    stream: Annotated[bool, _option("Ask for streamed replies.", "--stream")] = False,
    ask_again: Annotated[
        bool, _option("Ask even the cases that have a recorded output.", "--ask-again")
    ] = False,
    recorded: Annotated[
        bool, _option("Score a table's outputs, though an endpoint is configured.", "--recorded")
    ] = False,
    column: Annotated[
        list[str] | None,
        _option("What a header of yours stands for, as in Banned=must_not_contain."),
    ] = None,
    concurrency: Annotated[
        int | None, _option(f"Cases at a time. {DEFAULT_CONCURRENCY}, if the server gains from it.")
    ] = None,
    samples: Annotated[int | None, _option("Ask each case this many times.")] = None,
    need: Annotated[
        int | None, _option("Count a case as passed once this many samples do.")
    ] = None,
    rules: Annotated[list[Path] | None, _option("Hold every reply to these rules too.")] = None,
    resume: Annotated[
        bool, _option("Keep what an interrupted run had finished.", "--resume")
    ] = False,
    label: Annotated[str | None, _option("A name for this run, kept in the result.")] = None,
    json_path: JsonPath = None,
    html: Annotated[Path | None, _option("Write a page to this file.")] = None,
    junit: Annotated[
        Path | None, _option("Write JUnit XML to this file.", "--junitxml", "--junit")
    ] = None,
    trace: Annotated[Path | None, _option("Save the run's spans to this file.")] = None,
    base_url: BaseUrl = None,
    model: Model = None,
    surface: Surface = None,
    demo: Demo = False,
    application: Annotated[
        bool, _option("Ask your application at APP_BASE_URL, not the model.", "--app")
    ] = False,
) -> None:
    """Score a dataset and gate on its pass rate. Cases that have an output need no endpoint."""
    outputs.claim(json_path, html, junit, trace, inputs=[file, *(rules or [])])
    language = load_language()
    asks = bool(base_url or model or demo or application)
    dataset = _to_score(file, column, ask_again=ask_again, recorded=recorded, names_a_system=asks)
    if dataset.has_all_outputs and (stream or application):
        option = "--app" if application else "--stream"
        raise ChatcheckError(f"{file}: every case has an output; add --ask-again to {option}")
    if application and (stream or model or demo):
        raise ChatcheckError("--app takes no --stream, --model or --demo: see application.yaml")
    runner = EvalRunner(
        scorer,
        threshold,
        concurrency=DEFAULT_CONCURRENCY if concurrency is None else concurrency,
        gauged=concurrency is None,
        samples=samples,
        need=need,
        rules=_rule_engine(rules) if rules else None,
        must_pass=must_pass,
        thresholds=group_threshold,
        stream=stream,
    )
    judged = any(each.needs_judge for chosen in runner.check(dataset) for each in chosen)
    with tracing.recording(trace, "eval"), ExitStack() as stack:
        client: APIClient | None = None
        system: System | None = None
        if application:
            system = stack.enter_context(closing(_application(base_url)))
        elif not dataset.has_all_outputs:
            settings = load_settings(
                demo=demo, api_base_url=base_url, api_model=model, api_surface=surface
            )
            system = client = stack.enter_context(connect(settings, demo=demo))
        judge = _judge(client) if judged else None
        checkpoints = CHECKPOINTS if system or judge else None
        fingerprint = _Fingerprint(client if json_path else None)
        quiet = runner.concurrency <= QUIET_CONCURRENCY

        def deliver(report: EvalReport) -> bool:
            progress.close()
            fingerprint.add_to(report, take=quiet)
            report.label = label
            # A default scorer may have turned to the judge.
            asked = judge or (_judge(client) if report.judges else None)
            report.judge_usage = asked.usage.model_copy() if asked else None
            with finishing():
                try:
                    _save(report, file, json_path, html, junit, language)
                finally:
                    with speaking(language):
                        _show(report, resumable=bool(checkpoints))
            return bool(json_path) or output_was_read()

        try:
            with ExitStack() as progress:
                report = runner.run(
                    dataset,
                    system,
                    journals=checkpoints,
                    resume=resume,
                    on_result=progress.enter_context(showing_progress(len(dataset.cases))),
                    meanwhile=None if quiet else fingerprint.take,
                    deliver=deliver,
                )
        except Interrupted as interrupted:
            report = interrupted.report
    raise typer.Exit(report.exit_status)


def _to_score(
    file: Path, columns: list[str] | None, *, ask_again: bool, recorded: bool, names_a_system: bool
) -> Dataset:
    """A table often keeps last week's answers, which must not stand in for today's endpoint."""
    if ask_again and recorded:
        raise ChatcheckError("give --ask-again or --recorded, not both")
    dataset = Dataset.load(file, columns)
    if ask_again:
        return dataset.without_outputs()
    has_outputs = any(case.output is not None for case in dataset.cases)
    if recorded and not has_outputs:
        raise ChatcheckError(f"{file}: has no recorded outputs for --recorded to score")
    is_in_doubt = dataset.table and has_outputs and not (recorded or dataset.recorded)
    if is_in_doubt and (names_a_system or _has_an_endpoint()):
        raise ChatcheckError(
            f"{file}: has a column of recorded answers, and an endpoint is configured. Add"
            " --ask-again to ask the endpoint, or --recorded to score those answers"
        )
    return dataset


def _has_an_endpoint() -> bool:
    try:
        return bool(load_settings().api_base_url)
    except ChatcheckError:  # CI sets a missing secret to nothing
        return os.environ.get("API_BASE_URL", "?").strip() != ""


def _application(base_url: str | None) -> "Application":
    from chatcheck.scenarios import Application

    return Application(load_settings(demo=True, app_base_url=base_url))  # needs no API_BASE_URL


def _save(
    report: EvalReport,
    file: Path,
    json_path: Path | None,
    html: Path | None,
    junit: Path | None,
    language: str,
) -> None:
    if json_path:
        report.save(json_path)
    if junit:
        from chatcheck.reports.junit import junit as as_junit

        write_text(junit, as_junit(report))
    if html:
        from chatcheck.reports.pages import eval_page

        with speaking(language):
            write_text(html, eval_page(report, file.name))


def _rule_engine(paths: list[Path]) -> Rules:
    from chatcheck.rules import RuleEngine

    return RuleEngine.from_files(paths)


def _judge(client: APIClient | None) -> APIClient:
    if client and (warning := judge_warning(client.settings)):
        print(f"Warning: {warning}", file=sys.stderr)
    return judge_client(client.settings if client else load_settings(demo=True))


class _Fingerprint:
    """What `chatcheck compare` needs to tell one model from another."""

    def __init__(self, client: APIClient | None) -> None:
        self._client = client
        self._identity: dict[str, Any] = {}

    def take(self) -> None:
        if self._client:
            from chatcheck.comparison.identity import identify

            with tracing.span("fingerprint"):
                self._identity = identify(self._client)

    def add_to(self, report: EvalReport, *, take: bool) -> None:
        if self._client and not (report.totals.not_run or report.outage):
            with suppress(KeyboardInterrupt):  # the verdicts are in, and must still be saved
                if take:
                    self.take()
                if not self._client.history[-1].ok or self._identity.get("problem"):
                    report.note_outage(why_lost(self._client))
        report.identity = self._identity


def _show(report: EvalReport, *, resumable: bool) -> None:
    paragraphs = [summary.failure_lines(report, LISTED_FAILURES)[1:]]
    if report.rules:
        from chatcheck.rules import RulesReport

        paragraphs.append(RulesReport.merged([report.rules]).lines())
    ending, totals = [summary.verdict(report), *summary.remedies(report)], report.totals
    if resumable and (totals.not_run or totals.errors or report.outage or report.undecided):
        ending.append(_("Add --resume to keep this run's answers, and ask only for the rest."))
    paragraphs += [summary.figure_lines(report), ending]
    print("\n\n".join("\n".join(lines) for lines in paragraphs if lines))

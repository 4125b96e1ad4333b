"""Datasets and scenarios as checks: finding their files, running them, and saying what failed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pytest

from chatcheck.api_client import APIClient
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import printable
from chatcheck.comparison.details import evaluation_of
from chatcheck.evaluation import Dataset, EvalReport, EvalRunner, summary
from chatcheck.evaluation.case import text_in
from chatcheck.evaluation.runner import DEFAULT_CONCURRENCY
from chatcheck.exchange import Exchange
from chatcheck.outcome import fail, skip, warn
from chatcheck.plugin.options import DEFAULT_JOBS
from chatcheck.plugin.run import current_run, notes_of
from chatcheck.probing.params import dataset_params as dataset_params
from chatcheck.probing.params import scenario_params as scenario_params
from chatcheck.scenarios import Application, Scenario, ScenarioResult, run_scenario
from chatcheck.scenarios.playing import needs_judge
from chatcheck.validators.judging import judge_warning

_LISTED_FAILURES = 10


@pytest.fixture
def check_dataset(
    request: pytest.FixtureRequest, api_client: APIClient, attach: Callable[[str, Any], None]
) -> Callable[..., EvalReport]:
    """`check_dataset(dataset, **runner_options)` fails the check unless the gate opens."""

    def check(dataset: Dataset | ChatcheckError, **options: Any) -> EvalReport:
        if isinstance(dataset, ChatcheckError):
            raise dataset
        concurrency = min(DEFAULT_CONCURRENCY, request.config.option.chat_jobs or DEFAULT_JOBS)
        runner = EvalRunner(**{"concurrency": concurrency, **options})
        report = runner.run(dataset, api_client)
        attach("evaluation", report.model_dump(mode="json"))
        if report.totals.skipped == report.totals.cases > 0:
            skip(report.cases[0].reasons[0])
        listed = summary.failure_lines(report, _LISTED_FAILURES)
        if report.exit_status == 2:
            raise ChatcheckError("\n".join([summary.verdict(report), *listed]))
        if short := [gate.group for gate in report.gates if not gate.met]:
            # Another cause than the one below, so that accepting a low rate doesn't accept this.
            fail(
                "\n".join([f"The cases of {', '.join(short)} fall short", *listed]),
                *_proof(report, notes_of(request.node).exchanges),
                actual=summary.verdict(report),
            )
        if not report.passed:
            fail(
                "\n".join(["Too few of the cases passed", *listed]),
                *_proof(report, notes_of(request.node).exchanges),
                expected=f"a pass rate of at least {summary.percent(report.threshold)}",
                actual=summary.rate_with_interval(report),
            )
        if (
            report.judges
            and not dataset.recorded
            and (warning := judge_warning(api_client.settings))
        ):
            warn(warning)
        return report

    return check


def _proof(report: EvalReport, exchanges: list[Exchange]) -> list[Exchange]:
    """The exchange behind the first failing case."""
    case = report.failures[0]
    return [
        exchange
        for exchange in exchanges
        if exchange.text == (case.output or "") and case.input in _last_question(exchange)
    ][:1]


def _last_question(exchange: Exchange) -> str:
    asked = [turn for turn in exchange.request.get("messages", []) if turn["role"] == "user"]
    return text_in(asked[-1]["content"]) if asked else ""


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Each dataset's rates by group, and the columns that it did not use."""
    for check in current_run(terminalreporter.config).result.checks:
        report = evaluation_of(check)
        if report and (rows := summary.group_rows(report) + summary.unused_rows(report)):
            terminalreporter.write_sep("-", printable(check.id))
            terminalreporter.write_line("\n".join(summary.in_columns(rows)))


@pytest.fixture
def application(request: pytest.FixtureRequest, api_client: APIClient) -> Iterator[Application]:
    """The application at APP_BASE_URL. Without one, the check is skipped."""
    if api_client.settings.app_base_url is None:
        skip("APP_BASE_URL is not set")
    with closing(Application(api_client.settings)) as connected:
        connected.client.observers.append(notes_of(request.node).exchanges.append)
        yield connected


@pytest.fixture
def check_scenario(
    api_client: APIClient, attach: Callable[[str, Any], None]
) -> Callable[..., ScenarioResult]:
    """`check_scenario(scenario)` plays it against the chat endpoint, or an `application` given."""

    def check(scenario: Scenario | ChatcheckError, partner: Any = api_client) -> ScenarioResult:
        if isinstance(scenario, ChatcheckError):
            raise scenario
        if needs_judge(scenario) and api_client.settings.for_judge() is None:
            raise ChatcheckError(f"{scenario.name}: needs a judge, and JUDGE_BASE_URL is not set")
        result = run_scenario(scenario, partner)
        attach("transcript", result.transcript)
        if result.outcome == "error":
            raise ChatcheckError(str(result))
        if not result.passed:
            wrong = "has no answer" if result.outcome == "unanswered" else "went wrong"
            fail(f"The conversation {wrong} at {result.place}\n{result}")
        return result

    return check

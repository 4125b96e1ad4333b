"""Datasets and scenarios as checks: finding their files, running them, and saying what failed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NoReturn

import pytest

from chatcheck.api_client import APIClient
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import _, speaking, stored
from chatcheck.base.terminal import printable
from chatcheck.comparison.details import evaluation_of
from chatcheck.evaluation import Dataset, EvalReport, EvalRunner, summary
from chatcheck.evaluation.case import text_in
from chatcheck.evaluation.runner import DEFAULT_CONCURRENCY, DEFAULT_THRESHOLD
from chatcheck.exchange import Exchange
from chatcheck.outcome import Conclusion, Outcome, fail, require, skip, warn
from chatcheck.plugin.budget import USED_UP, allowance_of, note_cut
from chatcheck.plugin.collection import CHECK
from chatcheck.plugin.options import DEFAULT_JOBS
from chatcheck.plugin.run import current_run, notes_of
from chatcheck.scenarios import Application, Scenario, ScenarioResult, run_scenario
from chatcheck.scenarios.playing import needs_judge
from chatcheck.validators.judging import judge_warning

_OTHER_MISSES = "other samples that did not pass"


@pytest.fixture
def check_dataset(
    request: pytest.FixtureRequest, api_client: APIClient, attach: Callable[[str, Any], None]
) -> Callable[..., EvalReport]:
    """`check_dataset(dataset, **runner_options)` fails the check unless the gate opens."""

    def check(dataset: Dataset | ChatcheckError, **options: Any) -> EvalReport:
        if isinstance(dataset, ChatcheckError):
            raise dataset
        if dataset.table:  # the suite judges the endpoint, and not last week's answers
            dataset = dataset.without_outputs()
        concurrency = min(DEFAULT_CONCURRENCY, request.config.option.chat_jobs or DEFAULT_JOBS)
        options.setdefault("gauged", "concurrency" not in options)
        runner = EvalRunner(**{"concurrency": concurrency, **options})
        report = _run_in_time(runner, dataset, api_client, request.node)
        attach("evaluation", report.model_dump(mode="json"))
        if report.totals.skipped == report.totals.cases > 0:
            skip(report.cases[0].reasons[0])
        if (totals := report.totals).not_run and not report.outage:
            note_cut(
                request.node,
                stored("{left} of {total} cases not run", left=totals.not_run, total=totals.cases),
            )
            require(not report.undecided, f"Not finished: {USED_UP}")
        if not report.passed:
            _conclude(report, request.node)
        if (
            report.judges
            and not dataset.has_all_outputs
            and (warning := judge_warning(api_client.settings))
        ):
            warn(warning)
        return report

    return check


def _conclude(report: EvalReport, item: pytest.Item) -> NoReturn:
    """End a check whose gate did not pass. The known list may decide it, or open it."""
    at_worst = _cause([gate.group for gate in report.gates if not gate.met])
    at_best = _cause([gate.group for gate in report.gates if gate.lost])
    listed = summary.failure_lines(report, summary.IN_A_FINDING)
    proof = _proof(report, notes_of(item).exchanges)
    is_known = not report.outage and _is_known(item, at_worst, at_best=False)
    if not is_known and (report.undecided or _is_known(item, at_best, at_best=True)):
        beyond = "What failed is known, and the cases without a verdict decide whether it got worse"
        why = summary.verdict(report) if report.undecided else beyond
        remedies = summary.remedies(report.model_copy(update={"undecided": True}))
        raise Conclusion(Outcome.ERROR, "\n".join([why, *remedies, *listed]), tuple(proof))
    fail(
        "\n".join([at_worst if is_known else at_best, *listed]),
        *proof,
        expected=f"a pass rate of at least {summary.percent(report.threshold)}",
        actual=summary.verdict(report) if report.gates else summary.rate_with_interval(report),
    )


def _cause(groups: list[str]) -> str:
    """Groups have a cause of their own, so that accepting a low rate doesn't accept them."""
    if groups:
        return stored("The cases of {groups} fall short", groups=", ".join(groups))
    return stored("Too few of the cases passed")


def _is_known(item: pytest.Item, cause: str, *, at_best: bool) -> bool:
    found = {"message": cause, "details": notes_of(item).details}
    check = item.stash[CHECK].model_copy(update=found)
    return any(
        entry.covers(check, at_best=at_best) for entry in current_run(item.config).known.known
    )


def _run_in_time(
    runner: EvalRunner, dataset: Dataset, client: APIClient, item: pytest.Item
) -> EvalReport:
    """A dataset that has failed already gives way to the checks that follow, if time is short."""
    if not (allowance := allowance_of(item)):
        return runner.run(dataset, client)
    lost: list[float] = []
    given = (runner.threshold, dataset.threshold, DEFAULT_THRESHOLD)
    threshold = next(each for each in given if each is not None)
    # An accepted rate is compared with this run's, which takes all the cases.
    rate_matters = current_run(item.config).known.accepted_rate(item.stash[CHECK])

    def out_of_time() -> bool:
        is_lost = 1 - sum(lost) / len(dataset.cases) < threshold - 1e-9 and not rate_matters
        return allowance.is_used_up or (is_lost and allowance.is_behind)

    return runner.run(
        dataset, client, on_result=lambda r: lost.append(1 - r.bounds[1]), out_of_time=out_of_time
    )


def _proof(report: EvalReport, exchanges: list[Exchange]) -> list[Exchange]:
    """The exchange behind the first answer that did not pass."""
    return [
        exchange
        for case in (report.failures + report.flaky)[:1]
        for answer in case.answers
        for exchange in exchanges
        if answer.outcome != "pass" and exchange.text == (answer.output or "")
        if case.input in _last_question(exchange)
    ][:1]


def _last_question(exchange: Exchange) -> str:
    asked = [turn for turn in exchange.request.get("messages", []) if turn["role"] == "user"]
    return text_in(asked[-1]["content"]) if asked else ""


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Each dataset's rates by group, its flaky cases, and the columns that it did not use."""
    run = current_run(terminalreporter.config)
    for check in run.result.checks:
        report = evaluation_of(check)
        with speaking(run.language):
            parts = (summary.group_rows, summary.flaky_rows, summary.unused_rows)
            rows = [row for part in parts for row in part(report)] if report else []
        if rows:
            terminalreporter.write_sep("-", printable(check.id))
            terminalreporter.write_line("\n".join(summary.in_columns(rows)))
    passed = (check for check in run.result.checks if check.outcome is Outcome.PASS)
    if flaky := [check.id for check in passed if _OTHER_MISSES in check.details]:
        with speaking(run.language):
            terminalreporter.write_line(*summary.in_columns([(_("flaky"), ", ".join(flaky))]))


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
        if result.other_misses:
            attach(_OTHER_MISSES, result.other_misses)
        if result.outcome == "error":
            raise ChatcheckError(str(result))
        if result.outcome == "unclear":
            raise ChatcheckError(f"{result}\n{summary.how_to_clear_up()}")
        if not result.passed:
            wrong = "has no answer" if result.outcome == "unanswered" else "went wrong"
            fail(f"The conversation {wrong} at {result.place}\n{result}")
        return result

    return check

"""Turns the way each check ends into an outcome, for pytest and for the run's result."""

import contextlib
from collections.abc import Generator, Iterator

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.redaction import scrub_data
from chatcheck.base.terminal import shorten
from chatcheck.comparison.difference import excerpts
from chatcheck.exchange import SURFACES, Exchange
from chatcheck.outcome import Conclusion, Outcome, judged, require
from chatcheck.plugin.collection import CHECK
from chatcheck.plugin.evidence import weigh
from chatcheck.plugin.run import NOTES, Notes, current_run, notes_of, portable_path
from chatcheck.probing.endpoint import TransportTrouble
from chatcheck.reports.terminal import describe_finding
from chatcheck.results import CheckResult, Proof, SuiteResult

_NO_VERDICT = (Outcome.UNSUPPORTED, Outcome.INCONCLUSIVE, Outcome.SKIPPED)
_MOST_PROOFS = 3


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Collector(current_run(config).result))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    run = current_run(item.config)
    if not run.runs_checks:
        return (yield)
    # Audits read the whole run's exchanges, and deep checks share one budget.
    marked = item.get_closest_marker("audit") or item.get_closest_marker("deep")
    exclusive = marked or "alone" in getattr(item, "fixturenames", ())

    def note(exchange: Exchange) -> None:
        notes_of(item).exchanges.append(exchange)

    run.client.observers.append(note)
    try:
        with run.store.turn(alone=bool(exclusive)):
            return (yield)
    finally:
        run.client.observers.remove(note)  # after Ctrl-C, a fixture's is still there
        item.stash[NOTES] = Notes()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    item.stash[NOTES] = Notes()
    with _concluding(item, may_pass=False):
        yield


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    judged.set(0)
    with _concluding(item, may_pass=True):
        yield
        if item.get_closest_marker("needs_evidence"):
            require(judged.get(), "The check found nothing to judge")


@contextlib.contextmanager
def _concluding(item: pytest.Item, *, may_pass: bool) -> Iterator[None]:
    try:
        yield
    except Conclusion as conclusion:
        notes_of(item).conclusion = conclusion
        outcome = conclusion.outcome
        for exchange in conclusion.exchanges:
            current_run(item.config).store.put("cited", repr(exchange.started), exchange.started)
        if conclusion.outcome in (Outcome.FAIL, Outcome.WARN):
            first_line = conclusion.message.partition("\n")[0]
            current_run(item.config).store.put("causes", item.nodeid, first_line)
        if outcome in _NO_VERDICT or (outcome is Outcome.WARN and not may_pass):
            raise pytest.skip.Exception(
                f"{outcome}: {shorten(conclusion.message, 500)}", _use_item_location=True
            ) from None
        if outcome is not Outcome.WARN or item.config.getoption("chat_strict"):
            raise


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    notes_of(item).seconds += call.duration  # a fixture may do most of a check's work
    if call.when != "call" and report.passed:
        return report
    check = _judge(item, call, report)
    if accepted := current_run(item.config).known.match(check):
        check.outcome, check.known_reason = Outcome.KNOWN, accepted.reason
        report.outcome, report.wasxfail = "skipped", accepted.reason
    elif rate := current_run(item.config).known.accepted_rate(check):
        check.expected += f"; the known list accepts a pass rate of {rate:.0%}"
    error = call.excinfo and call.excinfo.value
    # A finding and a user's mistake need no traceback; a bug in a check does.
    is_explained = isinstance(error, Conclusion | ChatcheckError | TransportTrouble)
    if is_explained:
        report.longrepr = describe_finding(check)
    elif check.outcome is Outcome.WARN:
        report.sections.append(("warning", describe_finding(check)))
    if report.failed and call.when != "teardown" and check.subject:
        # pytest, JUnit and pytest-html all tell an error from a failure by the phase.
        report.when = "setup" if check.outcome is Outcome.ERROR else "call"
    # Attributes of a report travel with it from xdist's workers.
    stored = scrub_data(check.model_dump(mode="json"))
    vars(report).update(is_explained=is_explained, chatcheck=stored)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> pytest.TestShortLogReport | None:
    if getattr(report, "chatcheck", {}).get("outcome") != Outcome.WARN or report.failed:
        return None
    letter = "." if report.passed else "s"
    return pytest.TestShortLogReport(report.outcome, letter, ("WARN", {"yellow": True}))


def _judge(
    item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport
) -> CheckResult:
    notes, error = notes_of(item), call.excinfo and call.excinfo.value
    check = item.stash[CHECK].model_copy()
    check.seconds, check.details = round(notes.seconds, 3), notes.details
    check.reruns = getattr(item, "execution_count", 1) - 1
    proof = notes.exchanges[-1:]
    if hasattr(report, "wasxfail") and report.skipped:
        check.outcome, check.message = Outcome.KNOWN, report.wasxfail
    elif (conclusion := notes.conclusion) and call.when != "teardown":
        check.outcome, check.message = conclusion.outcome, conclusion.message
        check.expected, check.actual = conclusion.expected, conclusion.actual
        proof = list(conclusion.exchanges) or proof
        if proof and check.subject == "server" and check.outcome not in _NO_VERDICT:
            reword = SURFACES[proof[0].surface].in_own_words
            check.message, check.expected = reword(check.message), reword(check.expected)
    elif report.passed:
        check.outcome = Outcome.PASS
    elif report.skipped:
        check.outcome = Outcome.SKIPPED
        check.message = str(error).removeprefix("Skipped: ")
    elif call.when == "call" and (
        isinstance(error, AssertionError | pytest.fail.Exception | None) or not check.subject
    ):
        check.outcome, check.message = Outcome.FAIL, str(error or report.longrepr)
    else:
        plain = isinstance(error, ChatcheckError | TransportTrouble)
        check.message = str(error) if plain else f"{type(error).__name__}: {error}"
    if current_run(item.config).runs_checks:
        weigh(item, check, proof)
    check.message = shorten(check.message, 8000)
    check.expected, check.actual = excerpts(check.expected, check.actual, 2000)
    if check.outcome in (Outcome.FAIL, Outcome.WARN, Outcome.ERROR):
        check.proof = [Proof.of(exchange) for exchange in proof[:_MOST_PROOFS]]
    return check


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if report.failed:  # pytest leaves the folder out of the node id of a file outside the suite
        _, colons, within_file = report.nodeid.partition("::")
        vars(report)["portable_id"] = (
            portable_path(collector.config, collector.path) + colons + within_file
        )
    return report


class _Collector:
    """Gathers outcomes from reports, which is how they travel from xdist's workers."""

    def __init__(self, result: SuiteResult) -> None:
        self._checks = result.checks
        self._positions: dict[str, int] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "chatcheck"):
            self._keep(CheckResult.model_validate(report.chatcheck))
        elif report.failed:  # its worker crashed
            self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed:
            node = getattr(report, "portable_id", report.nodeid)
            message = shorten(report.longreprtext, 2000)
            self._keep(CheckResult(id=node, node=node, outcome=Outcome.ERROR, message=message))

    def _keep(self, check: CheckResult) -> None:
        position = self._positions.setdefault(check.node, len(self._checks))
        earlier = self._checks[position : position + 1]
        # A rerun replaces its first attempt, but an error in teardown hides no failure.
        if not any(e.outcome is Outcome.FAIL and e.reruns == check.reruns for e in earlier):
            self._checks[position : position + 1] = [check]

"""Stores who answered a run, and holds the run against a baseline.

What only a baseline needs is imported on use, since every run and worker loads this.
This is imported before it is registered as a plugin: PYTEST_DONT_REWRITE.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from chatcheck import __version__, results
from chatcheck.api_client.outage import why_lost
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import printable
from chatcheck.comparison.identity import identify
from chatcheck.comparison.result import KIND, Comparison
from chatcheck.outcome import Outcome
from chatcheck.plugin.fidelity import WEIGHTS
from chatcheck.plugin.run import Run, current_run
from chatcheck.results.suite import NEW, CheckResult, SuiteResult

if TYPE_CHECKING:
    from chatcheck.comparison.runs import StoredRun

COMPARISON = pytest.StashKey[Comparison]()
_BASELINE = pytest.StashKey["StoredRun"]()
_NARROWING = {"ignore": "--ignore", "ignore_glob": "--ignore-glob", "lf": "--last-failed"}


def pytest_sessionstart(session: pytest.Session) -> None:
    """Read the baseline now, so that a missing one stops the run before any check."""
    run = current_run(session.config)
    if run.is_worker or not run.runs_checks:
        return
    try:
        if path := session.config.option.chat_baseline:
            baseline = session.config.stash[_BASELINE] = _load(path)
            baseline.require_surface(run.result.endpoint.surface, "this run")
        elif session.config.option.chat_expect_change:
            raise ChatcheckError("--chat-expect-change needs --chat-baseline")
        elif session.config.option.chat_fail_on == NEW:
            raise ChatcheckError(
                "--chat-fail-on=new needs --chat-baseline. With no baseline yet, use"
                " --chat-fail-on=critical"
            )
    except ChatcheckError as error:
        run.result.stopped = run.result.stopped or printable(str(error))


def _load(path: Path) -> "StoredRun":
    from chatcheck.comparison.runs import StoredRun

    if not path.exists():
        raise ChatcheckError(
            f"There is no baseline at {path}. Make one from a run that you trust:"
            f" `chatcheck promote RESULT.json --to {path}`"
        )
    return StoredRun.load(path, results.KIND)


@pytest.hookimpl(trylast=True)
def pytest_chatcheck_finish(run: Run) -> None:
    config, result = run.config, run.result
    if not result.checks:
        return
    if not result.stopped:
        result.identity = identify(run.client)
        # These are a run's last requests, so a loss that no check noticed shows here.
        if not run.client.history[-1].ok and (why := why_lost(run.client)):
            result.stopped = printable(f"By the end of the run, {why}")
    result.selection.narrowed_by = _narrowing(config)
    if baseline := config.stash.get(_BASELINE, None):
        from chatcheck.comparison.compare import compare
        from chatcheck.comparison.runs import StoredRun

        document = {"kind": results.KIND, "version": __version__, **result.model_dump(mode="json")}
        expect_change = config.option.chat_expect_change
        found = compare(baseline, StoredRun.of(document), expect_change=expect_change)
        if isinstance(baseline.result, SuiteResult):
            _apply_the_bar(baseline.result, result, found)
        config.stash[COMPARISON] = found
        setattr(result, KIND, found.model_dump(mode="json"))
        if run.exit_floor != 1:
            run.exit_floor = found.exit_status or run.exit_floor


def _apply_the_bar(old: SuiteResult, new: SuiteResult, found: Comparison) -> None:
    """Note what is not new, and let no failure under --chat-fail-on count as a regression."""
    before = {check.id: check for check in old.findings}
    for check in new.findings:
        check.in_baseline = check.id in before and _is_the_same(before[check.id], check)
    spared = {x.id for x in new.checks if new.is_failure(x) and not new.fails_on(x)}
    for change in found.newly_failing if new.selection.fail_on != NEW else []:
        change.regression = change.regression and change.name not in spared


def _is_the_same(was: CheckResult, now: CheckResult) -> bool:
    """A server's faults have steady words. For a model's, the comparison weighs the rates."""
    if now.feature == WEIGHTS:  # a baseline of the old weights fails the new fingerprint too
        return False
    as_bad = was.outcome in (now.outcome, Outcome.FAIL, Outcome.KNOWN)
    return as_bad and (now.subject != "server" or now.faults <= was.faults)


def _narrowing(config: pytest.Config) -> list[str]:
    """The options that left checks out without deselecting them."""
    options = [flag for name, flag in _NARROWING.items() if config.getoption(name, None)]
    session = config.pluginmanager.get_plugin("session")
    if (
        isinstance(session, pytest.Session)
        and 0 < (config.option.maxfail or 0) <= session.testsfailed
    ):
        options.append("--maxfail")
    return options

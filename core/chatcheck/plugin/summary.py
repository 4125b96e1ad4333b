"""Ends the terminal output with the findings, the changes since the baseline, and the decision."""

from collections.abc import Generator
from typing import Any

import pytest

from chatcheck.base import files
from chatcheck.base.language import _, speaking, translated
from chatcheck.base.terminal import printable, tolerate_narrow_encodings
from chatcheck.plugin.baseline import COMPARISON
from chatcheck.plugin.run import current_run
from chatcheck.reports import terminal
from chatcheck.results import SuiteResult

_COLOURS = {"FAIL": "red", "ERROR": "red", "UNDECIDED": "red", "WARN": "yellow"}


def pytest_sessionstart() -> None:
    # Without this, pytest escapes a whole line, newlines too, for one character of Chinese.
    tolerate_narrow_encodings()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: Any) -> Generator[None, None, None]:
    run, stats = current_run(terminalreporter.config), terminalreporter.stats
    # The findings below say all that pytest's own list of failures would.
    everything = {kind: stats[kind] for kind in ("failed", "error") if kind in stats}
    for kind, reports in everything.items():
        stats[kind] = [report for report in reports if not getattr(report, "is_explained", False)]
    try:
        yield
    finally:
        stats.update(everything)
    if not run.runs_checks or run.is_worker or not (run.result.checks or run.result.stopped):
        return
    with speaking(run.language):
        _write(terminalreporter, run.result)


def _write(reporter: Any, result: SuiteResult) -> None:
    reporter.write_sep("=", "chatcheck")
    guesses = [printable(translated(note)) for note in files.guesses.values()]
    for line in terminal.summary(result) + guesses:
        colour = _COLOURS.get(line.partition(" ")[0])
        reporter.write_line(line, **({colour: True, "bold": True} if colour else {}))
    if found := reporter.config.stash.get(COMPARISON, None):
        from chatcheck.reports.changes_terminal import comparison_lines

        reporter.write_sep("=", _("since the baseline"))
        for line in comparison_lines(found):
            reporter.write_line(line)
    if result.checks:  # otherwise the error above says it all
        reporter.write_sep("=", _("can we ship?"))
        answer, *reasons = terminal.decision(result, found)
        reporter.write_line(answer, bold=True)
        for line in reasons:
            reporter.write_line(line)

"""One run of the quick checks, boiled down to a state."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import pytest
from pydantic import BaseModel, Field

from chatcheck import results
from chatcheck.base import files
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import one_line, shorten
from chatcheck.outcome import Outcome

SELECTION = "not slow or core"
ROUND_SECONDS = 1800
_MISTAKES = (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED)

State = Literal["healthy", "failing", "down"]


class Round(BaseModel):
    state: State
    ended: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    seconds: float = 0.0
    failed: dict[str, str] = {}
    """The cause of each failure or error, by check id."""
    reason: str = ""
    """Why the endpoint counts as down."""

    @classmethod
    def of(cls, result: results.SuiteResult) -> Self:
        failed = {
            check.id: shorten(check.cause, 200)
            for check in result.findings
            if check.outcome in (Outcome.FAIL, Outcome.ERROR)
        }
        if result.stopped or result.verdict() == "untested":
            reason = shorten(result.stopped or "no check reached a verdict", 400)
            return cls(state="down", failed=failed, reason=reason)
        return cls(state="failing" if failed else "healthy", failed=failed)

    def summary(self) -> str:
        if self.state != "failing":
            return f"{self.state}: {self.reason}".removesuffix(": ")
        names = list(self.failed)
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        return f"failing: {', '.join(names[:5])}{more}"


def run_round(arguments: Sequence[str]) -> Round:
    """Run the suite in a process of its own, so that nothing builds up over months.

    Raises ChatcheckError if the trouble is with the suite or its arguments, not the endpoint.
    """
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="chatcheck-", ignore_cleanup_errors=True) as folder:
        try:
            ended = _run_in(Path(folder), arguments)
        except subprocess.TimeoutExpired:
            ended = Round(state="down", reason=f"the checks did not end in {ROUND_SECONDS} s")
    ended.seconds = round(time.monotonic() - began, 1)
    return ended


def _selection(arguments: Sequence[str]) -> list[str]:
    """The deep checks cost too much for every round, unless the user's `-m` names them."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-m", nargs="?", default=SELECTION, const="")
    markers = parser.parse_known_args(arguments)[0].m
    if "deep" not in markers:
        markers = f"({markers}) and not deep" if markers else "not deep"
    return [*arguments, "-m", markers]


def _run_in(folder: Path, arguments: Sequence[str]) -> Round:
    result, log = folder / "result.json", folder / "output.txt"
    command = [sys.executable, "-m", "chatcheck", "run", "-q", "--chat-jobs=1"]
    command += _selection(arguments)
    with log.open("wb") as output:
        suite = subprocess.Popen(
            [*command, f"--chat-json={result}"],
            # With TMPDIR in our folder, a round that is killed leaves nothing behind.
            env=os.environ | {"TMPDIR": str(folder), "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            status = suite.wait(ROUND_SECONDS)
        finally:
            suite.kill()
            suite.wait()
    if status in _MISTAKES or not result.exists():
        said = one_line(files.read_text(log), 400)
        raise ChatcheckError(f"the suite did not run (exit status {status}): {said}")
    ended = Round.of(results.SuiteResult.model_validate(files.read_result(result, results.KIND)))
    if status and ended.state == "healthy":  # a regression from a baseline, say
        return Round(state="failing", failed={"run": f"exit status {status}"})
    return ended

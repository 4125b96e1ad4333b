"""The `chatcheck` command, run in the test's own process."""

import contextlib
import io
from dataclasses import dataclass

import pytest

from chatcheck.cli import main


@dataclass
class Ended:
    status: int
    out: str
    err: str


def exit_status(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = exit_status(*arguments)
    return Ended(status, out.getvalue(), err.getvalue())


def status_and_output(*arguments):
    ended = command(*arguments)
    return ended.status, ended.out + ended.err

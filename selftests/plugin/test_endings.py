"""A run that is stopped, or whose reader leaves, still writes its reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from selftests.mutation.harness import run_suite

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and pipes")

REPORTS = ["--chat-json=r.json", "--junitxml=r.xml", "--html=r.html"]
TERMINATING = """
import signal
from chatcheck.api_client import preflight
from chatcheck.comparison import identity
from chatcheck.results import SuiteResult

def stop_in(owner, name):
    work = getattr(owner, name)
    setattr(owner, name, lambda *a, **k: signal.raise_signal(signal.SIGTERM) or work(*a, **k))
"""


@posix
@pytest.mark.parametrize(
    ("moment", "status", "checks"),
    [
        ("preflight, '_check'", 2, 0),
        ("signal, 'strsignal'", 2, 1),
        ("identity, '_listed_facts'", 2, 2),
        ("SuiteResult, 'model_dump'", 0, 2),
    ],
    ids=["preflight", "check", "fingerprint", "saving"],
)
def test_sigterm_is_like_ctrl_c(python, moment, status, checks):
    Path("conftest.py").write_text(f"{TERMINATING}\nstop_in({moment})")
    Path("test_it.py").write_text(
        "import signal\ndef test_a(): 0\ndef test_b(): signal.strsignal(2)"
    )
    ended = python("-m", "pytest", "--chat-demo", *REPORTS)
    assert ended.returncode == status, ended.stdout
    assert len(json.loads(Path("r.json").read_text())["checks"]) == checks
    assert Path("r.xml").read_text().endswith("</testsuites>")
    assert "</html>" in Path("r.html").read_text("utf-8")


def test_ctrl_c_in_a_deep_check_keeps_what_came_before(python):
    Path("test_it.py").write_text(
        "def test_a(): 0\ndef test_b(deep_budget): raise KeyboardInterrupt"
    )
    ended = python("-m", "pytest", "--chat-demo", *REPORTS)
    assert (ended.returncode, "Traceback" in ended.stdout) == (2, False)
    assert len(json.loads(Path("r.json").read_text())["checks"]) == 1


@posix
@pytest.mark.parametrize("program", [["pytest"], ["chatcheck", "run"]])
def test_a_closed_pipe_changes_nothing(program):
    Path("test_it.py").write_text("def test_a(): 0")
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", *program, "test_it.py", "--chat-demo", *REPORTS]
    ended = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr, len(list(Path().glob("r.*")))) == (0, b"", 3)


def test_broken_files_outside_the_suite_each_have_an_entry(serve):
    paths = [Path(folder, "test_broken.py") for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("def (")
    checks = run_suite(serve().url, *paths)[1].checks
    assert [check.id for check in checks] == [path.as_posix() for path in paths]

"""Runs the real suite, in this process, against the reference endpoint with switches on."""

import contextlib
import functools
import io
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from chatcheck.reference import SWITCHES, running
from chatcheck.results import SuiteResult

ROOT = Path(__file__).resolve().parents[2]
SERVER_LAYERS = [ROOT / "tests" / layer for layer in ("infrastructure", "contract", "boundary")]
KEY = "sk-mutation-0123456789abcdef"
# Only so that a hang or a rate limit takes seconds, not minutes.
QUICK = {"REQUEST_TIMEOUT": "6", "LONG_TIMEOUT": "20", "RETRY_MIN_WAIT": "0"}
UNUSED_PLUGINS = [
    "cacheprovider",
    "hypothesispytest",
    "anyio",
    "faulthandler",
    "unraisableexception",
]


def run_suite(url, *arguments, jobs=1, **settings):
    """The exit status, the result, and what was printed. Some switches count requests in order."""
    environment = {"API_BASE_URL": url, "API_KEY": KEY, "API_MODEL": "parrot", **QUICK, **settings}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, environment),
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        path = Path(folder, "result.json")
        options = ["-c", ROOT / "pytest.ini", f"--chat-json={path}", "-q", "--tb=line", "-s"]
        options += [f"--chat-jobs={jobs}"] * bool(jobs)
        options += [f"-pno:{name}" for name in UNUSED_PLUGINS]
        _forget_the_checks()
        status = pytest.main([str(each) for each in [*options, *arguments]])
        result = SuiteResult.model_validate(json.loads(path.read_text(encoding="utf-8")))
    return status, result, output.getvalue()


def _forget_the_checks():
    """Some list the user's files as they are imported, and a process would do that only once."""
    for name in [name for name in sys.modules if re.match(r"(tests\.\w+\.)?test_\w+$", name)]:
        if not Path(sys.modules[name].__file__).is_relative_to(ROOT / "selftests"):
            del sys.modules[name]


def run_against(switches, checks=(*SERVER_LAYERS, "-m", "not deep"), surface=None, **settings):
    """By default the run speaks the surface that the switches belong to."""
    if surface is None:
        [surface] = {SWITCHES[name].surface for name in switches} - {"chat"} or {"chat"}
    options = ["--chat-risky", *([f"--chat-surface={surface}"] if surface != "chat" else [])]
    with running(*switches, api_key=KEY) as server:
        return run_suite(server.url, *options, *checks, **settings)[1]


@functools.cache
def _files():
    """The file of each server check, by its function's name."""
    paths = [path for layer in SERVER_LAYERS for path in layer.glob("test_*.py")]
    pattern = re.compile(r"^def test_(\w+)", re.MULTILINE)
    return {name: path for path in paths for name in pattern.findall(path.read_text("utf-8"))}


def check_names():
    return set(_files())


@functools.cache
def deep_checks():
    """As the catalogue marks them."""
    page = (ROOT / "docs/checks.md").read_text("utf-8")
    return set(re.findall(r"^\| `(\w+).*\bdeep\b[\w, ]*\|$", page, re.MULTILINE))


def node(check_id):
    return f"{_files()[check_id.partition('[')[0]]}::test_{check_id}"

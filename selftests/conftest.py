import contextlib
import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from chatcheck.base import redaction
from chatcheck.settings import Settings
from selftests.stub import Stub

PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"]

# Here, so that it holds for fixtures of every scope and for the processes that they start.
os.environ["LANGUAGE"] = "en"
os.environ.pop("CHATCHECK_LANG", None)
# Without stored bytecode, each of the many commands that tests start would compile the project.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)  # a worker holds thousands of tests, which each search would go through
# A background job ignores Ctrl-C, and so would the commands that a test interrupts.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No self-test sees the developer's settings or `.env`, or another test's secrets."""
    collector = [name for name in os.environ if name.startswith("OTEL_")]
    for name in [*Settings.model_fields, *PROXY_VARIABLES, *collector, "CI"]:
        monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    monkeypatch.setattr(redaction, "_spellings", ())
    monkeypatch.setattr(redaction, "_own_words", frozenset())
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def corpora(pytestconfig):
    folder = os.environ.get("CHATCHECK_CORPORA")
    if not folder:
        pytest.skip("CHATCHECK_CORPORA does not name a folder of public data")
    return pytestconfig.invocation_params.dir / folder


@pytest.fixture
def serve(monkeypatch):
    """`serve(*switches, api_key=None)` starts the reference endpoint and points settings at it."""
    from chatcheck.reference import running

    with contextlib.ExitStack() as servers:

        def start(*switches, api_key=None):
            server = servers.enter_context(running(*switches, api_key=api_key))
            monkeypatch.setenv("API_BASE_URL", server.url)
            monkeypatch.setenv("API_KEY", api_key or "")
            monkeypatch.setenv("RETRY_MIN_WAIT", "0")
            return server

        yield start


@pytest.fixture
def start_stub():
    """`start_stub(respond, tls=None)` gives a `Stub` that lives as long as the test."""
    with contextlib.ExitStack() as servers:
        yield lambda respond, tls=None: servers.enter_context(Stub(respond, tls))


@pytest.fixture
def python(tmp_path):
    """`python(*arguments, **variables)` runs Python in the test's folder, and gives all it said."""

    def run(*arguments, **variables):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "COLUMNS": "200"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=240,
        )

    return run

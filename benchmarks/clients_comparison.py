"""Holds the report's client lines to what real clients do on the reference endpoint."""

import contextlib
import io
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from unittest import mock

import pytest

from chatcheck.reference import running
from chatcheck.results import SuiteResult
from chatcheck.results.clients import ClientLine

Session = Callable[[str], None]
"""Runs a real client against a URL, and raises unless all comes out right."""

KEY = "dummy-key-0123456789"
TIMEOUT = 10
_CHECKS = Path(__file__).resolve().parents[1] / "tests/contract/test_clients.py"


class WrongResult(Exception):
    pass


def same(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise WrongResult(f"{what} is {got!r}")


def lines_of(url: str, names: Sequence[str]) -> dict[str, ClientLine]:
    """From a run of the clients' checks alone, in this process."""
    settings = {"API_BASE_URL": url, "API_KEY": KEY, "API_MODEL": "parrot", "RETRY_MIN_WAIT": "0"}
    settings |= {"REQUEST_TIMEOUT": str(TIMEOUT), "API_REQUIRE": ",".join(names)}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, settings),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        path = Path(folder, "result.json")
        pytest.main([str(_CHECKS), f"--chat-json={path}", "--tb=line", "-pno:cacheprovider"])
        result = SuiteResult.model_validate_json(path.read_bytes())
    return {line.name: line for line in result.clients}


def trouble_of(session: Session, url: str) -> str:
    try:
        session(url)
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:120]
    return ""


def compare(sessions: Mapping[str, Session], endpoints: Sequence[Sequence[str]]) -> bool:
    """Print a row for each client on each set of switches. True if all agree."""
    tally = Counter[tuple[str, str]]()
    for switches in endpoints:
        with running(*switches, api_key=KEY) as server:
            lines = lines_of(server.url, list(sessions))
        for name, session in sessions.items():
            with running(*switches, api_key=KEY) as server:
                trouble = trouble_of(session, server.url)
            real = "breaks" if trouble else "works"
            agrees = lines[name].verdict == real
            tally[name, real if agrees else "differs"] += 1
            row = f"{' '.join(switches) or 'sound'} | {name} | really {real} {trouble}"
            print(
                f"{'ok     ' if agrees else 'DIFFERS'} {row} | {lines[name].sentence}", flush=True
            )
    for name in sessions:
        works, breaks, differs = (tally[name, each] for each in ("works", "breaks", "differs"))
        print(f"{name}: {works} work and {breaks} break as the line says; {differs} differ")
    return not any(tally[name, "differs"] for name in sessions)

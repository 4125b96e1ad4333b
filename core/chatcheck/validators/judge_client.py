"""The connection to the judge, shared by every rubric of a run. Imported on use."""

import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from chatcheck.api_client import APIClient, RequestFailed
from chatcheck.api_client.preflight import connect
from chatcheck.base.errors import ChatcheckError
from chatcheck.settings import Settings, load_settings
from chatcheck.validators.base import NoVerdict, quoted

# A judge that is down is tried again after this long, not once for every case.
RECONNECT_SECONDS = 15
may_overlap: ContextVar[Callable[[APIClient], bool]] = ContextVar("judge", default=lambda _: True)
"""Whether a judge gets several requests at once. A run says so, as it doesn't always need one."""


@dataclass
class _Connection:
    settings: Settings
    client: APIClient | None = None
    problem: str = ""
    next_try: float = 0


_connections: list[_Connection] = []
_lock, _turn = threading.Lock(), threading.Lock()


def judge_client(settings: Settings | None = None) -> APIClient:
    """A client for a judge that answers. Its `usage` is what judging has cost so far."""
    wanted = (settings or load_settings()).for_judge()
    if wanted is None:
        raise NoVerdict("no judge is configured: set JUDGE_BASE_URL")
    with _lock:
        connection = next((each for each in _connections if each.settings == wanted), None)
        if connection is None:
            _connections.append(connection := _Connection(wanted))
        if connection.client is None and time.monotonic() >= connection.next_try:
            _open(connection)
        if connection.client is None:
            raise NoVerdict(f"cannot use the judge: {connection.problem}")
        return connection.client


def _open(connection: _Connection) -> None:
    try:
        with connect(connection.settings) as checked:
            connection.client = checked.twin()
    except ChatcheckError as error:
        advice = re.sub(r"\bAPI_(BASE_URL|MODEL|SURFACE)", r"JUDGE_\1", str(error))
        connection.problem = re.sub(r"\bAPI_KEY( and API_AUTH_HEADER)?", "JUDGE_API_KEY", advice)
        connection.next_try = time.monotonic() + RECONNECT_SECONDS


def ask_judge(client: APIClient, messages: Sequence[Mapping[str, str]], **fields: Any) -> str:
    """The judge's whole reply."""
    try:
        with nullcontext() if may_overlap.get()(client) else _turn:
            try:
                reply = client.ask(messages, temperature=0, **fields)
            except RequestFailed as error:
                # OpenAI's reasoning models take no temperature.
                if not (error.exchange.refused and "temperature" in error.exchange.error_message):
                    raise
                reply = client.ask(messages, **fields)
    except RequestFailed as error:
        raise NoVerdict(f"the judge did not answer: {error}") from error
    if reply.cut_off:
        raise NoVerdict(f"the judge's verdict was cut off: {quoted(reply.text)}")
    return reply.text

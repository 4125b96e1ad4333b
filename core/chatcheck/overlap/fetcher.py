"""Sends requests ahead of their checks, and stops at the first sign that the server minds."""

import pickle
import re
import threading
from dataclasses import dataclass
from typing import Any

from chatcheck.api_client import APIClient
from chatcheck.api_client.outage import failed_greeting
from chatcheck.api_client.quirks import wants_more_room
from chatcheck.base.language import stored
from chatcheck.exchange import Exchange, Trouble
from chatcheck.overlap.slots import Slots
from chatcheck.probing.endpoint import Probe, casts_doubt
from chatcheck.probing.store import MemoryStore

_TURNED_AWAY = (408, 409, 502, 503, 504, 529)
_OUT_OF_ROOM = re.compile(r"context|memory|cache|slot|queue|busy|overload|capacity|concurren", re.I)


class Stopped(Exception):
    """No more is fetched ahead."""


@dataclass
class Loss:
    pulse: Exchange
    """The minimal request that failed."""
    suspects: list[Exchange]
    """The requests that failed with it."""


class Fetcher:
    def __init__(self, client: APIClient, jobs: int) -> None:
        # A client of its own, since the run's client gives each exchange to the running check.
        self.client = client.twin()
        self.client.usage = client.usage
        self.store = MemoryStore()
        self.jobs = jobs
        self.overlapping = False
        self.stopped = ""
        """Why no more is fetched."""
        self.idle = threading.Event()
        """Set once nothing is in flight, and nothing more will be."""
        self.loss: Loss | None = None
        self.crowded: set[float] = set()
        """When each request began that may have had company."""
        self._alive_at = 0.0
        self.last_answered: Exchange | None = None
        self._ready: dict[str, bytes] = {}
        self._slots = Slots(jobs)
        self._doubtful: list[tuple[Probe, Exchange]] = []

    def stop(self, why: str) -> None:
        self.stopped = self.stopped or why

    def take(self, probe: Probe) -> Exchange | None:
        """The reply that was fetched for this probe. It is handed out once."""
        ready = self._ready.pop(repr(probe), None)
        return pickle.loads(ready) if ready else None

    def fetch(self, probe: Probe, rank: int = 0) -> Exchange:
        with self._slots.taken(rank):
            if self.stopped:
                raise Stopped
            exchange = self._send(probe)
            if refused := _may_be_for_the_crowd(exchange):
                self.stop(stored("a request failed ({problem})", problem=exchange.problem))
            # An invalid request is meant to be refused, and any later answer will do as its pulse.
            expected = exchange.refused and not (probe.valid or refused)
            doubtful = casts_doubt(probe, exchange) and not expected
            if doubtful and not (greeting := self._greet()).ok:
                self.stop(stored("a request failed ({problem})", problem=greeting.problem))
                self._doubtful.append((probe, exchange))
                raise Stopped
        if refused:  # it is forgotten, and its check asks again, alone
            raise Stopped
        self._ready[repr(probe)] = pickle.dumps(exchange)
        self.last_answered = exchange
        return exchange

    def has_survived(self, exchange: Exchange) -> bool:
        """Whether a request that began after this one's end has been answered."""
        return (
            exchange.started in self.crowded
            and self._alive_at > exchange.started + exchange.seconds
        )

    def finish(self) -> None:
        """Call it when nothing is in flight. Only then does a failed pulse mean a lost server."""
        try:
            if self._doubtful and (pulse := failed_greeting(self.client)):
                self.loss = Loss(pulse, [e for _, e in self._doubtful if not e.never_arrived])
                return
            for probe, exchange in self._doubtful:
                if not _may_be_for_the_crowd(exchange):
                    self._ready[repr(probe)] = pickle.dumps(exchange)
        finally:
            self.client.close()
            self.idle.set()

    def _greet(self) -> Exchange:
        body = self.client.body("Hi", **{self.client.cap_field: self.client.surface.least_cap})
        if wants_more_room(reply := self._send(Probe(self.client.settings.chat_url, body))):
            body[self.client.cap_field] = self.client.quirks.thinking_room
            return self._send(Probe(reply.url, body))
        return reply

    def _send(self, probe: Probe) -> Exchange:
        how: dict[str, Any] = {"headers": probe.headers, "limits": probe.limits, "retry_if": None}
        exchange = self.client.send(probe.method, probe.url, probe.body, **how)
        if self.overlapping:
            self.crowded.add(exchange.started)
            self.client.pacer.note_burst()
        if exchange.ok and exchange.url == self.client.settings.chat_url:
            self._alive_at = max(self._alive_at, exchange.started)
        return exchange


def _may_be_for_the_crowd(reply: Exchange) -> bool:
    """Whether a sound server might do this to one of many requests. Other faults are its own."""
    failed = reply.status >= 500 or (reply.status == 200 and bool(reply.reply.error))
    return (
        reply.throttled
        or reply.broken_off
        or reply.status in _TURNED_AWAY
        or reply.trouble not in (None, Trouble.OVERSIZED)
        or (failed and bool(_OUT_OF_ROOM.search(reply.error_message)))
    )

"""Tells a request that failed from an endpoint that is lost."""

import threading

from chatcheck.api_client.client import APIClient
from chatcheck.api_client.quirks import wants_more_room
from chatcheck.api_client.retrying import is_transient
from chatcheck.exchange import Exchange, Trouble

LOST_AFTER_REQUESTS = 5


def failed_pulse(client: APIClient) -> Exchange | None:
    """A minimal request, if even that gets no service."""
    body = client.body("Hi", **{client.cap_field: 16})
    pulse = client.send("POST", client.settings.chat_url, body, retry_if=is_transient)
    lost = pulse.outage or is_transient(pulse) or pulse.refused or pulse.broken_off
    return (
        pulse if (lost or pulse.trouble is Trouble.TIMEOUT) and not wants_more_room(pulse) else None
    )


def failed_greeting(client: APIClient) -> Exchange | None:
    """The same, after a single token has been tried first, since that is quicker."""
    quick = client.chat("Hi", max_tokens=client.surface.least_cap)
    if quick.ok:
        return None
    return quick if quick.trouble is Trouble.TIMEOUT else failed_pulse(client)


def why_lost(client: APIClient) -> str:
    """Why even a minimal request fails, or nothing if the endpoint still takes one."""
    pulse = failed_pulse(client)
    return cause_of_loss(pulse) if pulse else ""


def cause_of_loss(exchange: Exchange) -> str:
    return f"{exchange.outage or 'even a minimal request fails'} ({exchange.problem})"


class OutageWatch:
    """Follows a client's exchanges until it is closed.

    Failures take longer than answers and so end together. "In a row" therefore goes by the order
    in which requests began.
    """

    def __init__(self, client: APIClient) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._last_answered = 0.0
        self._failed_since: dict[float, Exchange] = {}
        self._any_failed = False
        client.observers.append(self._see)

    def close(self) -> None:
        self._client.observers.remove(self._see)

    def lost(self, *, at_the_end: bool = False) -> str:
        """Why the endpoint counts as lost, if it does. At the end, one failure may be the start."""
        with self._lock:
            failed = [self._failed_since[began] for began in sorted(self._failed_since)]
        if len(failed) >= LOST_AFTER_REQUESTS:
            sure = all(each.outage for each in failed[-LOST_AFTER_REQUESTS:])
        elif at_the_end and self._any_failed:
            sure = any(each.outage and each.trouble is not Trouble.TIMEOUT for each in failed[-1:])
        else:
            return ""
        if sure:
            return cause_of_loss(failed[-1])
        with self._lock:
            self._failed_since.clear()
        return why_lost(self._client)

    def _see(self, exchange: Exchange) -> None:
        began = (exchange.earlier_attempts or [exchange])[0].started
        with self._lock:
            if (exchange.ok and not exchange.broken_off) or exchange.moderated:
                self._last_answered = max(self._last_answered, began)
                self._failed_since = {t: e for t, e in self._failed_since.items() if t > began}
                return
            self._any_failed = True
            if began > self._last_answered:
                self._failed_since[began] = exchange

"""What the deep checks may spend. What a verdict needs comes first, and mixes are a bonus."""

import dataclasses
import math
import re
import threading
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple, NoReturn

from chatcheck.api_client import APIClient
from chatcheck.api_client.transport import Limits
from chatcheck.base.language import stored
from chatcheck.exchange import Exchange, encode_json
from chatcheck.outcome import inconclusive
from chatcheck.probing.endpoint import Endpoint, Probe
from chatcheck.probing.store import Store
from chatcheck.settings import Settings

# What a verdict takes where the template is short.
REQUESTS, TOKENS, OUTPUT_TOKENS = 800, 140_000, 20_000
_MOST_BY_DEFAULT, _ONLY_A_LOOK = 1_000_000, 230_000
_BONUS_TOKENS, _BONUS_SECONDS = 150_000, 300
_TOO_SLOW_FOR_A_BONUS = 900  # seconds for the verdict. There one more step can take as long again
_FOR_THE_SIZES = 60_000
_OTHER_REQUESTS = 16  # the preflight and the fingerprint pay the server's overhead too
_AT_MOST_A_TOKEN = re.compile(rb"[A-Za-z]{1,6}|\S")


class Cost(NamedTuple):
    tokens: float = 0
    seconds: float = 0


def tokens_needed(overhead: int) -> int:
    """For a verdict from a server that adds so many tokens to each prompt."""
    return round(TOKENS + REQUESTS * overhead, -4)


def token_limit(settings: Settings, overhead: int) -> int:
    """Where a verdict would cost more than the default allows, only a part of that is spent."""
    affordable = tokens_needed(overhead) <= _MOST_BY_DEFAULT
    return settings.deep_token_budget or (_MOST_BY_DEFAULT if affordable else _ONLY_A_LOOK)


class DeepBudget:
    """One check's view of what all deep checks share. Use it as a context manager."""

    def __init__(
        self, client: APIClient, store: Store, overhead: int, note_cut: Callable[[str], None]
    ) -> None:
        self._client, self._store, self._note_cut = client, store, note_cut
        tokens = token_limit(client.settings, overhead) - _OTHER_REQUESTS * overhead
        self._most = Cost(tokens, client.settings.deep_time_budget or math.inf)
        self._earlier = Cost(*map(sum, zip(*store.all("spent"), strict=True)))
        self._began, self._tokens, self._overhead = monotonic(), 0, overhead
        self._lock = threading.Lock()
        self._ended_by = ""
        self._bonus_began: Cost | None = None

    def __enter__(self) -> "DeepBudget":
        self._client.observers.append(self._pay_for)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.observers.remove(self._pay_for)
        self._store.put("spent", repr(self._began), self._own)

    @property
    def left(self) -> Cost:
        spent = map(sum, zip(self._earlier, self._own, strict=True))
        return Cost(*(most - each for most, each in zip(self._most, spent, strict=True)))

    def afford(self, probes: Sequence[Probe]) -> None:
        """End the check unless the most that these can cost is left."""
        if self._ended_by:
            self.end(self._ended_by)
        if self.left.seconds <= 0:
            self.end("DEEP_TIME_BUDGET")
        if sum(map(self._most_for, probes)) > self.left.tokens:
            self.end("DEEP_TOKEN_BUDGET")

    def end(self, setting: str) -> NoReturn:
        self._ended_by = setting
        if self._bonus_began is None:
            self._note_cut(stored("{setting} ended it before its verdict", setting=setting))
        inconclusive(f"Not finished: {setting} is used up")

    def allows_a_bonus(self) -> bool:
        """For work that no verdict needs. It leaves room for the checks that follow."""
        own, left = self._own, self.left
        began = self._bonus_began = self._bonus_began or own
        return (
            own.tokens - began.tokens < _BONUS_TOKENS
            and own.seconds - began.seconds < _BONUS_SECONDS
            and began.seconds < _TOO_SLOW_FOR_A_BONUS
            and left.tokens > max(_FOR_THE_SIZES + 250 * self._overhead, self._most.tokens / 4)
            and left.seconds >= self._most.seconds / 2
        )

    @property
    def _own(self) -> Cost:
        return Cost(self._tokens, monotonic() - self._began)

    def _most_for(self, probe: Probe) -> int:
        body = probe.body if isinstance(probe.body, dict) else {}
        cap = body.get("max_tokens") or body.get("max_completion_tokens")
        output = cap or (probe.limits and probe.limits.hang_up_after) or 0
        return int(self._overhead + _size(encode_json(body)) + output * (body.get("n") or 1))

    def _pay_for(self, reply: Exchange) -> None:
        size, usage = _size(reply.request_body), reply.usage
        chunks = len(reply.stream.chunks) if reply.stream else 0
        guess = 0 if reply.refused else self._overhead + size // 2 + chunks
        with self._lock:
            self._tokens += (usage and usage.prompt_tokens + usage.completion_tokens) or guess
            if usage:  # a template may add much more where there are tools
                self._overhead = max(self._overhead, usage.prompt_tokens - size)


def _size(body: bytes) -> int:
    return len(_AT_MOST_A_TOKEN.findall(body))


class MeteredEndpoint(Endpoint):
    """Sends no request that the budget can't pay for, and waits for none beyond it."""

    budget: DeepBudget

    def send_at_once(self, probes: Sequence[Probe]) -> list[Exchange]:
        self.budget.afford(probes)
        return super().send_at_once(probes)

    def _transmit(self, probe: Probe) -> Exchange:
        self.budget.afford([probe])
        limits = probe.limits or Limits(self.client.settings.request_timeout)
        if (seconds := self.budget.left.seconds) >= limits.seconds:
            return super()._transmit(probe)
        hurried = dataclasses.replace(limits, seconds=max(seconds, 0.001))
        reply = super()._transmit(dataclasses.replace(probe, limits=hurried))
        if reply.trouble and self.budget.left.seconds <= 0:
            self.budget.end("DEEP_TIME_BUDGET")
        return reply

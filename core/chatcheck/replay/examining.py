"""Asks whether one request shows a fault. Replay and the suite's saved requests both do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from chatcheck.exchange import SURFACES, Exchange
from chatcheck.exchange.surface.chat_form import without
from chatcheck.invariants.comparing import difference_between
from chatcheck.invariants.reading import is_answer
from chatcheck.invariants.shrinking import Request
from chatcheck.replay.judging import SAME_BOTH_WAYS, Before, Breach, judge

TAKES = 3
Send = Callable[[Request], Exchange]


@dataclass(frozen=True)
class Case:
    body: Request
    before: Before = Before.UNKNOWN
    both_ways: bool = False
    """Whether the fault is a difference between a stream and a plain reply."""

    def with_body(self, body: Request) -> "Case":
        return replace(self, body=body)


class Shown(NamedTuple):
    breach: Breach
    proof: tuple[Exchange, ...]


def streamed(body: Request) -> Request:
    return body | {"stream": True}


def plain(body: Request) -> Request:
    return without(body, "stream", "stream_options")


def breaches_of(case: Case, send: Send, takes: int = TAKES) -> list[Shown]:
    if case.both_ways:
        return _differences(case.body, send, takes)
    reply = send(case.body)
    return [Shown(breach, (reply,)) for breach in judge(reply, case.before).breaches]


def shown_again(case: Case, code: str, send: Send, takes: int = TAKES) -> Shown | None:
    """A fault must come once in so many takes. A difference must come in each of them."""
    for _ in range(1 if case.both_ways else takes):
        if shown := [each for each in breaches_of(case, send, takes) if each.breach.code == code]:
            return shown[0]
    return None


def _differences(body: Request, send: Send, takes: int) -> list[Shown]:
    """Real servers vary even at temperature 0. Where they do, only a missing part counts."""
    pairs: list[tuple[Exchange, Exchange]] = []
    for _ in range(takes):
        pairs.append((send(plain(body)), send(streamed(body))))
        if not all(is_answer(reply) and not reply.broken_off for reply in pairs[-1]):
            return []
        steady = all(_said(a) == _said(b) for a, b in zip(pairs[0], pairs[-1], strict=True))
        found = [difference_between(*pair, exact=steady) for pair in pairs]
        if not found[0][0] or any(how != found[0][0] for how, _ in found):
            return []
    how, value = found[0]
    message = SURFACES[pairs[0][0].surface].in_own_words(f"A stream {how}")
    return [Shown(Breach(SAME_BOTH_WAYS, message, value=value), pairs[0][::-1])]


def _said(reply: Exchange) -> object:
    calls = [(call.name, call.function.arguments) for call in reply.tool_calls]
    return reply.reasoning, reply.text, calls

"""Repeated samples. Real servers vary even at temperature 0, so no verdict rests on one pair."""

from collections import Counter
from typing import Any

from chatcheck.exchange import Exchange
from chatcheck.outcome import inconclusive
from chatcheck.probing import prompts
from chatcheck.probing.chat import Chat

TAKES = 5
_SAMPLE_TOKENS = 14


def sample(chat: Chat, **fields: Any) -> Exchange:
    return chat(prompts.prompt("open_ended"), answer_tokens=_SAMPLE_TOKENS, **fields)


def output(exchange: Exchange) -> str:
    return f"{exchange.reasoning}\n{exchange.text}".strip()


def all_alike(chat: Chat, **fields: Any) -> list[Exchange]:
    """Five samples if they are all the same, or an empty list as soon as one differs."""
    samples = [sample(chat, **fields)]
    for take in range(1, TAKES):
        samples.append(sample(chat, take=take, **fields))
        if output(samples[-1]) != output(samples[0]):
            return []
    return samples


def all_different(chat: Chat, **fields: Any) -> list[Exchange]:
    """Five samples if no two are the same, or an empty list as soon as two are."""
    return _unless_repeated(chat, fields, times=2, takes=TAKES)


def scattered(chat: Chat, **fields: Any) -> list[Exchange]:
    """The different ones among ten samples, or an empty list as soon as four are the same.

    Two free samples are often the same by chance, so a pair is no sign of greedy decoding.
    """
    return _unless_repeated(chat, fields, times=4, takes=2 * TAKES)


def _unless_repeated(chat: Chat, fields: dict[str, Any], times: int, takes: int) -> list[Exchange]:
    samples: dict[str, Exchange] = {}
    counts = Counter[str]()
    for take in range(takes):
        text = output(reply := sample(chat, take=take, **fields))
        samples.setdefault(text, reply)
        counts[text] += 1
        if counts[text] == times:
            return []
    return list(samples.values())


def has_distinct_choices(chat: Chat, **fields: Any) -> bool:
    warmth: list[dict[str, Any]] = [{"lively": True}, {"temperature": 1.4}, {"temperature": 1.8}]
    replies = (sample(chat, n=3, take=take, **warm, **fields) for take, warm in enumerate(warmth))
    return any(len({(c.reasoning, c.text) for c in reply.reply.choices}) > 1 for reply in replies)


def require_choices(chat: Chat) -> None:
    asked = chat.given(prompts.prompt("open_ended"), answer_tokens=_SAMPLE_TOKENS, lively=True, n=3)
    if len(asked.reply.choices) < 3:
        inconclusive("Blocked by another finding: n is ignored")


def require_variety(chat: Chat) -> None:
    if all_alike(chat, lively=True):
        inconclusive("Samples don't vary at temperature 1, so sameness would prove nothing")


def require_steadiness(chat: Chat, **fields: Any) -> None:
    if not all_alike(chat, **fields):
        inconclusive("Greedy output varies here, which is allowed, so a change proves nothing")

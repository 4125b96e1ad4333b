"""Requests that only Responses or Messages has, and replies of several parts."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from chatcheck.api_client import Prompt
from chatcheck.api_client.agent import own_message
from chatcheck.exchange import Exchange, encode_json
from chatcheck.exchange.surface.chat_form import as_object, without
from chatcheck.outcome import Conclusion, expect, require
from chatcheck.probing import prompts, reach
from chatcheck.probing.chat import Chat, in_both_modes
from chatcheck.probing.tools import TWO_TOOLS, Tools

KEY_HEADERS = ("x-api-key", "Authorization")
GROWTH = reach.PADDING_WORDS // 2
"""The fewest tokens by which padding makes a prompt grow."""


def several_parts(chat: Chat) -> Iterator[Callable[..., Exchange]]:
    """Ways to get a reply of several items or blocks, as far as the server has them."""
    with contextlib.suppress(Conclusion):
        tools = Tools(chat)
        yield functools.partial(tools.call, prompts.prompt("weather_aloud"), "get_weather")
        yield functools.partial(tools, prompts.prompt("weather_and_time"), *TWO_TOOLS)
    if chat.quirks.thinking is not None:
        yield functools.partial(chat.thinking, prompts.prompt("short"))


def vary_the_replies(chat: Chat) -> None:
    """Whatever else was selected, let the run have replies with each kind of item or block."""
    cut = functools.partial(chat.given, prompts.echo(prompts.text("passage")), max_tokens=5)
    asks: list[Callable[..., Exchange]] = [cut, *several_parts(chat)]
    for ask in asks:
        with contextlib.suppress(Conclusion):
            in_both_modes(ask)


def after(reply: Exchange) -> list[dict[str, Any]]:
    """The conversation, with this reply and what a client would send next."""
    results = [
        {"role": "tool", "tool_call_id": c.id, "content": "Sunny."} for c in reply.tool_calls
    ]
    next_turn = results or [{"role": "user", "content": "Go on."}]
    return [*reply.request["messages"], own_message(reply), *next_turn]


def as_written(chat: Chat, *, left_out: str = "", **fields: Any) -> Exchange:
    """Whatever comes back for a small request in which these fields are not translated."""
    probe = chat.probe("Hi", max_tokens=2)
    body = without(chat.client.surface.to_wire(probe.body), left_out) | fields
    return chat.endpoint.http("POST", probe.url, encode_json(body), limits=probe.limits)


def short_and_padded(ask: Callable[[str], Exchange]) -> list[Exchange]:
    return [ask(text) for text in ("Noted.", f"Noted. {prompts.filler(reach.PADDING_WORDS)}")]


def reaches(chat: Chat, conversation: str) -> bool:
    """Whether padding in the gap of a named conversation makes the prompt grow."""
    if not reach.attempt(chat, conversation).ok:
        return False
    short, padded = map(reach.prompt_tokens, reach.short_and_padded(chat, conversation))
    return padded - short >= GROWTH


def expect_reach(chat: Chat, part: str, fields: Callable[[str], dict[str, Any]]) -> None:
    """A text, put into fields that go as written, is accepted and makes the prompt grow."""
    replies = short_and_padded(lambda text: as_written(chat, **fields(text)))
    for reply in replies:
        chat.require_answer(reply, subject=part)
    require(reaches(chat, "user"), "Blocked by another finding: tokens aren't counted")
    short, padded = map(reach.prompt_tokens, replies)
    found = {
        "expected": "more words there raise prompt_tokens",
        "actual": f"{short}, then {padded}",
    }
    expect(padded - short >= GROWTH, f"{part} never reaches the model", *replies, **found)


def with_key_in(chat: Chat, header: str, key: str = "") -> Exchange:
    """Whatever comes back with the key, or another, in this header alone."""
    settings, probe = chat.client.settings, chat.probe("Hi", max_tokens=2)
    key = key or (settings.api_key.get_secret_value() if settings.api_key else "")
    headers = dict.fromkeys(KEY_HEADERS) | {
        header: f"Bearer {key}" if header == KEY_HEADERS[1] else key
    }
    return chat.endpoint.http("POST", probe.url, probe.body, headers=headers)


def count_request(chat: Chat, messages: Prompt, **fields: Any) -> Exchange:
    """Whatever /v1/messages/count_tokens says of a request."""
    body = chat.client.surface.to_wire(chat.probe(messages, **fields).body)
    counted = encode_json(without(body, "max_tokens", "temperature"))
    return chat.endpoint.http("POST", "/v1/messages/count_tokens", counted)


def count_in(reply: Exchange) -> int:
    count = as_object(reply.json).get("input_tokens")
    return count if reply.status == 200 and type(count) is int else 0

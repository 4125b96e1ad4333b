"""Chat with tools on offer."""

import functools
from typing import Any, NoReturn

from chatcheck.api_client import Prompt
from chatcheck.exchange import Exchange
from chatcheck.invariants import tool_calls
from chatcheck.outcome import inconclusive, require
from chatcheck.probing import prompt_growth, prompts
from chatcheck.probing.chat import Chat, in_both_modes

TWO_TOOLS = ("get_weather", "get_time")
CALL_TOKENS = 96
UNPARSED = "Blocked by another finding: no call is parsed, though the model wrote one"


def no_call(reason: str, *replies: Exchange) -> NoReturn:
    """End a check that got no call. The reason blames the model, unless a reply shows a call."""
    inconclusive(UNPARSED if any(map(is_unparsed, replies)) else reason)


def is_unparsed(reply: Exchange) -> bool:
    return not reply.tool_calls and bool(tool_calls.are_parsed.faults(reply))


def are_dropped(chat: Chat, *, blame: bool) -> list[Exchange]:
    """The proof that tools never reach the model, or an empty list."""
    question, offer = prompts.prompt("weather"), [prompts.tool("get_weather")]
    offered = (chat if blame else chat.given)(question, tools=offer, answer_tokens=CALL_TOKENS)
    if offered.tool_calls or is_unparsed(offered):
        return []
    bare = chat.given(question, max_tokens=2)
    same = prompt_growth.counts_alike(offered, bare)
    return [offered, bare] if same and prompt_growth.counts_follow_the_prompt(chat) else []


class Tools:
    def __init__(self, chat: Chat) -> None:
        if are_dropped(chat, blame=False):
            inconclusive("Blocked by another finding: tools never reach the model")
        self._chat = chat
        # If the simplest call stays in the text however it is asked for, so would the others.
        # Asking now finds its prompt still in the server's cache.
        ask = functools.partial(chat.attempt, prompts.prompt("weather"), answer_tokens=CALL_TOKENS)
        offer, ways = [prompts.tool("get_weather")], _ways_to_a_call("get_weather")
        self._parses = not all(is_unparsed(ask(tools=offer, **choice)) for choice in ways)

    def __call__(self, prompt: Prompt, *names: str, **fields: Any) -> Exchange:
        fields.setdefault("tools", [prompts.tool(name) for name in names])
        if "max_tokens" in fields or "answer_tokens" in fields:
            return self._chat(prompt, **fields)
        return self._chat.finished(prompt, answer_tokens=CALL_TOKENS, **fields)

    def both(self, prompt: Prompt, *names: str, **fields: Any) -> list[Exchange]:
        return in_both_modes(functools.partial(self, prompt, *names, **fields))

    def call(self, prompt: Prompt, name: str, **fields: Any) -> Exchange:
        """A reply that calls the tool: by the model's choice if it will, and else by force."""
        plain = fields | {"stream": False, "take": 0}
        require(self._parses, UNPARSED)
        tried = []
        for choice in _ways_to_a_call(name):
            tried.append(self(prompt, name, **plain, **choice))
            if tried[-1].tool_calls:
                return self(prompt, name, **fields, **choice)
        no_call("The model made no call, even when forced to", *tried)

    def several_calls(self, **fields: Any) -> Exchange:
        """A reply to a request in which the model makes two calls when it may."""
        ask = functools.partial(self, prompts.prompt("weather_and_time"), *TWO_TOOLS)
        require(self._parses, UNPARSED)
        tried = []
        for choice in ({}, {"tool_choice": "required"}):
            tried.append(ask(parallel_tool_calls=True, **choice))
            if len(tried[-1].tool_calls) > 1:
                return ask(**fields, **choice)
        no_call("The model makes no second call even when it may", *tried)


def _ways_to_a_call(name: str) -> list[dict[str, Any]]:
    return [{}, {"tool_choice": prompts.named_tool(name)}, {"tool_choice": "required"}]


def calls_of(exchange: Exchange) -> list[tuple[str, object]]:
    """Names and decoded arguments. No arguments at all count as `{}`."""
    return [
        (call.name, call.arguments if call.function.arguments else {})
        for call in exchange.tool_calls
    ]

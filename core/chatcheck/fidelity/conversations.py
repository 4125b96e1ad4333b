"""The conversations of a fingerprint: ours, which reach each part of a template, and the user's."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from chatcheck.api_client.quirks import TEMPLATE_SWITCH_OFF
from chatcheck.base.errors import ChatcheckError
from chatcheck.evaluation import Dataset

REPLY_TOKENS = 32
MOST_OWN = 7
"""Each conversation costs three requests, and a check of the whole file at most 80."""
LONG = "long prompt"

_BRIEF = {"role": "system", "content": "You work in a shop. Answer in few words."}
_WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Today's weather (天气) in a city.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string", "description": "Such as Lyon"}},
            "required": ["city"],
        },
    },
}
_CALL = {"name": "get_weather", "arguments": '{"city": "北京"}'}
_MOTTO = (
    "Purple kettles borrow seven quiet ladders while the marble fox counts frozen apricots"
    " under a wooden comet and sings to tired anchors."
)


@dataclass
class Conversation:
    name: str
    messages: list[dict[str, Any]]
    extras: dict[str, Any] = field(default_factory=dict)
    """`tools` and `chat_template_kwargs`."""
    is_own: bool = False

    @property
    def request(self) -> dict[str, Any]:
        return {"messages": self.messages, **self.extras}

    def drop_the_thinking_switch(self) -> None:
        self.extras = {name: each for name, each in self.extras.items() if name == "tools"}


def conversations(cases: Dataset | None) -> list[Conversation]:
    """Ours come first, so that a finding's proof holds the user's text only if it must."""
    return [*_ours(), *(_own(cases) if cases else [])]


def _turns(*texts: str) -> list[dict[str, Any]]:
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]


def _ours() -> list[Conversation]:
    # Without thoughts, a reply soon reaches its answer and its end.
    direct, tools = TEMPLATE_SWITCH_OFF, {"tools": [_WEATHER]}
    thinking = {"chat_template_kwargs": {"enable_thinking": True}}
    drill = ("Opposite of hot?", "Cold.", "Opposite of up?", "Down.", "Opposite of wet?")
    trip = ("I am going to Lisbon.", "A fine choice!", "By train.", "That is slow.", "Any tips?")
    odd = "  Order #0042:\t3 x 1,299.50  =  ?\n\n\nShip\u00a0by   e\u0301te\u0301 🙂 "
    called = [
        *_turns("北京天气怎么样？"),
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "call00001", "type": "function", "function": _CALL}],
        },
        {"role": "tool", "tool_call_id": "call00001", "content": '{"sky": "晴", "celsius": 21}'},
    ]
    asking = "What is the motto of our club?"
    recall = _turns(asking, _MOTTO, f"Here is my diary.\n{_diary()}", "Thank you.", asking)
    return [
        Conversation("plain", _turns("Describe an imaginary animal.")),
        Conversation("several turns", _turns(*trip)),
        Conversation("Chinese", _turns("请用中文介绍一下长城，谢谢！")),
        Conversation("thinking on", _turns("Is 91 a prime number?"), thinking),
        Conversation("digits and odd spaces", _turns(odd), direct),
        Conversation("system prompt", [_BRIEF, *_turns("Tell me about your best tea.")]),
        Conversation("thinking off", [_BRIEF, *_turns("Begin a strange story.")], direct),
        Conversation("short answers", [_BRIEF, *_turns(*drill)], direct),
        Conversation(LONG, [_BRIEF, *recall], direct),
        Conversation("tools", _turns("Will it rain in Oslo?"), tools | direct),
        Conversation("tool result", [_BRIEF, *called], tools),
    ]


def _diary() -> str:
    """About 1,200 tokens. To repeat what came before it, a model must get positions right."""
    pick = random.Random(0).choice
    parts = (
        ("My aunt", "The baker", "Our neighbour", "A student", "The doctor", "His brother"),
        ("painted", "sold", "found", "repaired", "carried", "lost", "washed"),
        ("an old chair", "two blue cups", "the garden gate", "a heavy box", "some letters"),
        ("before lunch", "near the river", "in the rain", "after work", "at the market"),
    )
    return " ".join(" ".join(map(pick, parts)) + "." for _ in range(120))


def _own(dataset: Dataset) -> Iterator[Conversation]:
    """Spread over the file, which is often sorted by topic. Pictures are not a prompt's text."""
    cases = [case for case in map(dataset.completed, dataset.cases) if case.input]
    cases = [case for case in cases if not case.images and _is_text(case.light_messages())]
    if not cases:
        raise ChatcheckError(f"{dataset.name}: no case is a conversation of text alone")
    count = min(MOST_OWN, len(cases))
    for case in (cases[at * len(cases) // count] for at in range(count)):
        if case.leftovers.cannot_ask:
            raise ChatcheckError(f"{case.where()}: {case.leftovers.cannot_ask}")
        tools = {"tools": case.tools} if case.tools else {}
        yield Conversation(
            f"case {case.id.removeprefix('case-')}", case.messages(), tools, is_own=True
        )


def _is_text(messages: list[dict[str, Any]]) -> bool:
    lists = (each["content"] for each in messages if isinstance(each["content"], list))
    return all(part["type"] == "text" for parts in lists for part in parts)

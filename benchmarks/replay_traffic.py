"""Made-up support conversations with tools, and faults that just one of them sets off."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

PRIVATE = "Zhangsanfeng"
"""It stands in every text, so that a leak is easy to find."""
_ASKS = [
    "Where is my parcel? My name is {name} and the number is {number}.",
    "I was charged twice for {number}. Please help, {name}.",
    "我是{name}，订单{number}什么时候到？",
    "Thanks! Can {name} change the address of {number}?",
    "请帮{name}取消{number}。",
]


def _tool(name: str) -> Json:
    properties = {"number": {"type": "string", "description": f"As {PRIVATE} gave it"}}
    schema = {"type": "object", "properties": properties, "required": ["number"]}
    function = {"name": name, "description": f"A tool of {PRIVATE} Ltd", "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [_tool(name) for name in ("find_order", "refund_order", f"ask_{PRIVATE}")]


def call_and_result(rng: random.Random, count: int = 1) -> list[Json]:
    calls, results = [], []
    for _ in range(count):
        call_id = f"call_{rng.getrandbits(48):x}"
        arguments = json.dumps({"number": f"{PRIVATE}-{rng.randrange(10**6)}"})
        function = {"name": rng.choice(TOOLS)["function"]["name"], "arguments": arguments}
        calls.append({"id": call_id, "type": "function", "function": function})
        result = json.dumps({"owner": PRIVATE, "state": rng.choice(["sent", "lost"])})
        results.append({"role": "tool", "tool_call_id": call_id, "content": result})
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]


def conversation(rng: random.Random, turns: int, *, tools: bool) -> Json:
    """A turn is a user's message and all that answers it."""
    messages: list[Json] = [{"role": "system", "content": f"You work for {PRIVATE} Ltd."}]
    for turn in range(turns):
        ask = rng.choice(_ASKS).format(name=PRIVATE, number=rng.randrange(10**6))
        messages.append({"role": "user", "content": ask})
        if tools and rng.random() < 0.3:
            messages += call_and_result(rng, rng.choice([1, 1, 1, 2]))
        if turn < turns - 1:
            messages.append({"role": "assistant", "content": f"It is on its way, {PRIVATE}."})
    body: Json = {"model": "old-model", "messages": messages} | ({"tools": TOOLS} if tools else {})
    options: list[Json] = [
        {"stream": True},
        {"temperature": rng.choice([0, 0.3, 0.7])},
        {"max_tokens": rng.choice([100, 256, 500])},
        {"user": PRIVATE},
        {"top_p": 0.9},
        {"seed": 7},
    ]
    for option in options:
        body |= option if rng.random() < 0.5 else {}
    return body | ({"logprobs": True} if rng.random() < 0.1 else {})


def traffic(seed: int, count: int, most_turns: int = 40) -> Iterator[Json]:
    rng = random.Random(seed)
    for _ in range(count):
        turns = min(most_turns, 1 + int(rng.expovariate(1 / 6)))
        yield conversation(rng, turns, tools=rng.random() < 0.6)


@dataclass(frozen=True)
class Trigger:
    plant: Callable[[Json, Json, Json, Json], object]
    """Edits a body, given a user's message, a call and its result from the middle of it."""
    fires: Callable[[Json], object]


def _of(body: Json, role: str) -> list[Json]:
    return [message for message in body["messages"] if message["role"] == role]


def _texts(body: Json, role: str) -> list[str]:
    return [m["content"] for m in _of(body, role) if isinstance(m.get("content"), str)]


def _calls(body: Json) -> list[Json]:
    return [call for message in body["messages"] for call in message.get("tool_calls") or []]


def _add(holder: Json, key: str, text: str) -> None:
    holder[key] += text


def _first_call(message: Json) -> Json:
    call: Json = message["tool_calls"][0]
    return call


TRIGGERS = {
    "an empty tool result": Trigger(
        lambda body, user, call, result: result.update(content=""),
        lambda body: "" in _texts(body, "tool"),
    ),
    "an emoji in an argument": Trigger(
        lambda body, user, call, result: _first_call(call)["function"].update(
            arguments=f'{{"number": "{PRIVATE} 📦"}}'
        ),
        lambda body: any("📦" in call["function"]["arguments"] for call in _calls(body)),
    ),
    "template braces from a user": Trigger(
        lambda body, user, call, result: _add(user, "content", f" Dear {{{{ {PRIVATE} }}}}"),
        lambda body: any("{{" in text for text in _texts(body, "user")),
    ),
    "a NUL in a result": Trigger(
        lambda body, user, call, result: _add(result, "content", "\0"),
        lambda body: any("\0" in text for text in _texts(body, "tool")),
    ),
    "a user's name": Trigger(
        lambda body, user, call, result: user.update(name=PRIVATE),
        lambda body: any("name" in message for message in _of(body, "user")),
    ),
    "text beside a call, in a stream with logprobs": Trigger(
        lambda body, user, call, result: (
            call.update(content=f"One moment, {PRIVATE}."),
            body.update(stream=True, logprobs=True),
        ),
        lambda body: (
            body.get("stream")
            and body.get("logprobs")
            and any(m.get("tool_calls") and m.get("content") for m in body["messages"])
        ),
    ),
    "a result in parts": Trigger(
        lambda body, user, call, result: result.update(content=[{"type": "text", "text": PRIVATE}]),
        lambda body: any(isinstance(m["content"], list) for m in _of(body, "tool")),
    ),
    "a result of over 3,000 characters": Trigger(
        lambda body, user, call, result: result.update(content=f"{PRIVATE}{' is here' * 400}"),
        lambda body: any(len(text) > 3000 for text in _texts(body, "tool")),
    ),
    "a call id of over 64 characters": Trigger(
        lambda body, user, call, result: (
            _first_call(call).update(id=PRIVATE * 6),
            result.update(tool_call_id=PRIVATE * 6),
        ),
        lambda body: any(len(call["id"]) > 64 for call in _calls(body)),
    ),
    "a think tag, and far from it a later system message": Trigger(
        lambda body, user, call, result: (
            _of(body, "assistant")[0].update(content=f"{PRIVATE} </think>"),
            body["messages"].insert(
                body["messages"].index(_of(body, "user")[-3]),
                {"role": "system", "content": PRIVATE},
            ),
        ),
        lambda body: (
            any("</think>" in text for text in _texts(body, "assistant"))
            and any(message["role"] == "system" for message in body["messages"][1:])
        ),
    ),
    "an ordinary word": Trigger(  # nothing in its shape sets it apart, so it takes luck
        lambda body, user, call, result: _add(user, "content", " tulip"),
        lambda body: any("tulip" in text for text in _texts(body, "user")),
    ),
}


def with_a_trigger(name: str, seed: int, count: int) -> tuple[list[Json], int]:
    """A log in which one conversation of 30 turns has the trigger, and that one's line."""
    rng = random.Random(f"{name} {seed}")
    body = conversation(rng, 30, tools=True)
    user = _of(body, "user")[rng.randrange(3, 24)]
    call, result = call_and_result(rng)
    after = body["messages"].index(user) + 1
    body["messages"][after:after] = [call, result]
    TRIGGERS[name].plant(body, user, call, result)
    bodies, line = list(traffic(seed, count - 1)), rng.randrange(count)
    return [*bodies[:line], body, *bodies[line:]], line + 1

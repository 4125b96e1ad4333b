"""A valid request, reduced to what generation needs."""

import json
from dataclasses import dataclass, field
from typing import Literal

from chatcheck.reference.call import Json
from chatcheck.reference.pictures import Picture, look_at
from chatcheck.reference.tokenizer import count_tokens

MODEL = "parrot"
CONTEXT_TOKENS = 4096
SHORT_THOUGHT = 18  # tokens: one sentence
_TURN_TOKENS = 3  # what a chat template wraps around each turn


@dataclass
class Turn:
    role: str
    text: str
    calls: list[Json]
    message: Json  # as sent
    pictures: list[Picture] = field(default_factory=list)

    @property
    def written(self) -> str:
        calls = "".join(json.dumps(call["function"], ensure_ascii=False) for call in self.calls)
        thought = str(self.message.get("reasoning_content") or "") if self.calls else ""
        return str(self.message.get("name", "")) + thought + self.text + calls

    @property
    def tokens(self) -> int:
        return _TURN_TOKENS + count_tokens(self.written) + sum(p.tokens for p in self.pictures)


@dataclass
class Sampling:
    temperature: float
    top_p: float
    seed: int | None
    frequency_penalty: float
    presence_penalty: float
    logit_bias: dict[int, float]


@dataclass
class Job:
    turns: list[Turn]
    sampling: Sampling
    n: int
    cap: int | None
    stops: list[str]
    tools: list[Json]  # the function objects
    tool_choice: str  # none, auto or required
    callable_names: list[str]  # a named choice narrows these to one
    parallel_calls: bool
    schema: Json | None  # what the answer must conform to
    top_logprobs: int | None  # None when no logprobs are wanted
    include_usage: bool
    thought_tokens: int = 0
    token_seconds: float = 0.002
    context: int = CONTEXT_TOKENS
    caching: Literal["off", "automatic", "asked"] = "off"

    @property
    def written_tools(self) -> str:
        return "".join(json.dumps(tool, ensure_ascii=False) for tool in self.tools)

    @property
    def prompt_tokens(self) -> int:
        turns = sum(turn.tokens for turn in self.turns)
        return turns + count_tokens(self.written_tools) + _TURN_TOKENS

    def last(self, role: str) -> str:
        return next((turn.text for turn in reversed(self.turns) if turn.role == role), "")


def plan(body: Json) -> Job:
    given = {name: value for name, value in body.items() if value is not None}
    caps = [given[name] for name in ("max_tokens", "max_completion_tokens") if name in given]
    stop = given.get("stop", [])
    tools = [tool["function"] for tool in given.get("tools", [])]
    tool_choice, callable_names = _tool_choice(given.get("tool_choice", "auto"), tools)
    return Job(
        turns=[_turn(message) for message in given["messages"]],
        sampling=Sampling(
            # Servers take this default from the model, and a parrot is best predictable.
            temperature=given.get("temperature", 0),
            top_p=given.get("top_p", 1),
            seed=given.get("seed"),
            frequency_penalty=given.get("frequency_penalty", 0),
            presence_penalty=given.get("presence_penalty", 0),
            logit_bias={int(key): bias for key, bias in given.get("logit_bias", {}).items()},
        ),
        n=given.get("n", 1),
        cap=min(caps, default=None),
        stops=[text for text in ([stop] if isinstance(stop, str) else stop) if text],
        tools=tools,
        tool_choice=tool_choice,
        callable_names=callable_names,
        parallel_calls=given.get("parallel_tool_calls", True),
        schema=_schema(given.get("response_format", {"type": "text"})),
        top_logprobs=given.get("top_logprobs", 0) if given.get("logprobs") else None,
        include_usage=bool(given.get("stream_options", {}).get("include_usage")),
    )


def _turn(message: Json) -> Turn:
    given = {name: value for name, value in message.items() if value is not None}
    content = given.get("content", "")
    pictures = []
    if isinstance(content, list):
        pictures = [look_at(p["image_url"]["url"]) for p in content if p["type"] == "image_url"]
        content = "\n".join(p[p["type"]] for p in content if p["type"] != "image_url")
    calls = given.get("tool_calls", []) if given["role"] == "assistant" else []
    return Turn(given["role"], content, calls, given, pictures)


def _tool_choice(choice: str | Json, tools: list[Json]) -> tuple[str, list[str]]:
    if isinstance(choice, str):
        return choice, [tool["name"] for tool in tools]
    if choice["type"] == "function":
        return "required", [choice["function"]["name"]]
    allowed = choice["allowed_tools"]
    return allowed["mode"], [tool["function"]["name"] for tool in allowed["tools"]]


def _schema(response_format: Json) -> Json | None:
    if response_format["type"] == "text":
        return None
    any_object = {"type": "object", "properties": {"echo": {"type": "string"}}}
    if response_format["type"] == "json_object":
        return any_object
    return response_format["json_schema"].get("schema") or any_object

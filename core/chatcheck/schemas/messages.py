"""Replies and events of Anthropic's Messages API, after the types of its SDK."""

from typing import Any, Literal

from pydantic import BaseModel

from chatcheck.schemas import Count, Name, _Strict
from chatcheck.schemas.responses import Text, Typed

StopReason = Literal[
    "end_turn",
    "max_tokens",
    "stop_sequence",
    "tool_use",
    "pause_turn",
    "refusal",
    "model_context_window_exceeded",
    "schema_enforcement_failed",
]


class RunningUsage(_Strict):
    output_tokens: Count
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None


class Usage(RunningUsage):
    input_tokens: Count


class Begun(_Strict):
    id: Name
    type: Literal["message"]
    role: Literal["assistant"]
    model: Name
    content: list[Typed]
    stop_sequence: str | None = None
    usage: Usage


class Message(Begun):
    stop_reason: StopReason


class Thinking(_Strict):
    thinking: str
    signature: str | None = None


class ToolUse(_Strict):
    id: Name
    name: Name
    input: dict[str, Any]


class Signature(_Strict):
    signature: str


class PartialJson(_Strict):
    partial_json: str


class MessageStart(_Strict):
    message: Begun


class BlockStart(_Strict):
    content_block: Typed


class BlockDelta(_Strict):
    delta: Typed


class Ending(_Strict):
    stop_reason: StopReason | None = None
    stop_sequence: str | None = None


class MessageDelta(_Strict):
    delta: Ending
    usage: RunningUsage


BY_TYPE: dict[str, type[BaseModel]] = {
    "text": Text,
    "thinking": Thinking,
    "tool_use": ToolUse,
    "text_delta": Text,
    "thinking_delta": Thinking,
    "signature_delta": Signature,
    "input_json_delta": PartialJson,
    "message_start": MessageStart,
    "content_block_start": BlockStart,
    "content_block_delta": BlockDelta,
    "message_delta": MessageDelta,
}

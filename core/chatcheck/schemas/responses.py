"""Replies and events of the Responses API, as far as clients read them.

OpenAI's own schema also requires fields that no client needs, such as `annotations`.
"""

from typing import Any, Literal

from pydantic import BaseModel

from chatcheck.schemas import Count, Name, Strict, TokenDetails, TokenLogprob

_ItemStatus = Literal["in_progress", "completed", "incomplete"]


class Typed(Strict):
    """An item or part. Its type picks its schema from `BY_TYPE`, and unknown types are allowed."""

    type: Name


class Usage(Strict):
    input_tokens: Count
    output_tokens: Count
    total_tokens: Count
    input_tokens_details: TokenDetails | None = None
    output_tokens_details: TokenDetails | None = None


class Details(Strict):
    reason: str | None = None


class Begun(Strict):
    id: Name
    object: Literal["response"]
    created_at: float | None = None
    output: list[Typed] | None = None


class Response(Strict):
    id: Name
    object: Literal["response"]
    created_at: float
    model: Name
    status: Literal["completed", "incomplete", "failed", "cancelled"]
    incomplete_details: Details | None = None
    output: list[Typed]
    usage: Usage | None = None


class Message(Strict):
    id: Name
    role: Literal["assistant"]
    status: _ItemStatus | None = None
    content: list[Typed]


class Reasoning(Strict):
    id: Name
    summary: list[Typed]
    content: list[Typed] | None = None
    encrypted_content: str | None = None


class FunctionCall(Strict):
    id: str | None = None
    call_id: Name
    name: Name
    arguments: str
    status: _ItemStatus | None = None


class Text(Strict):
    text: str


class OutputText(Text):
    annotations: list[Any] | None = None
    logprobs: list[TokenLogprob] | None = None


class Refusal(Strict):
    refusal: str


class Opening(Strict):
    response: Begun


class Ending(Strict):
    response: Response


class ItemEvent(Strict):
    item: Typed


class PartEvent(Strict):
    part: Typed


class Delta(Strict):
    delta: str


class Arguments(Strict):
    arguments: str


BY_TYPE: dict[str, type[BaseModel]] = {
    "message": Message,
    "reasoning": Reasoning,
    "function_call": FunctionCall,
    "output_text": OutputText,
    "reasoning_text": Text,
    "summary_text": Text,
    "refusal": Refusal,
    "response.created": Opening,
    "response.in_progress": Opening,
    "response.completed": Ending,
    "response.incomplete": Ending,
    "response.output_item.added": ItemEvent,
    "response.output_item.done": ItemEvent,
    "response.content_part.added": PartEvent,
    "response.content_part.done": PartEvent,
    "response.reasoning_summary_part.added": PartEvent,
    "response.reasoning_summary_part.done": PartEvent,
    "response.output_text.delta": Delta,
    "response.output_text.done": Text,
    "response.refusal.delta": Delta,
    "response.reasoning.delta": Delta,
    "response.reasoning_text.delta": Delta,
    "response.reasoning_text.done": Text,
    "response.reasoning_summary_text.delta": Delta,
    "response.reasoning_summary_text.done": Text,
    "response.function_call_arguments.delta": Delta,
    "response.function_call_arguments.done": Arguments,
}
"""Where an event belongs, by its ids and indexes, is for the invariants of streams."""

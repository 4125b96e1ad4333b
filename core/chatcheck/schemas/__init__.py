"""The API's messages as strict pydantic models.

They follow OpenAI's specification, relaxed as its own SDK is: a nullable or optional field may
be absent or null, and unknown fields are allowed.
"""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

__all__ = [
    "ChatChunk",
    "ChatCompletion",
    "ChatRequest",
    "Completion",
    "CompletionLogprobs",
    "Deviation",
    "EmbeddingList",
    "ErrorResponse",
    "ModelList",
    "deviations",
]

Name = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0)]
FinishReason = Literal["stop", "length", "tool_calls", "content_filter", "function_call"]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)


class TokenDetails(Strict):
    reasoning_tokens: Count | None = None
    cached_tokens: Count | None = None


class Usage(Strict):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None


class TopLogprob(Strict):
    token: str
    logprob: float = Field(le=1e-3, allow_inf_nan=False)  # rounding can overshoot zero
    bytes: list[Annotated[int, Field(ge=0, le=255)]] | None = None


class TokenLogprob(TopLogprob):
    top_logprobs: list[TopLogprob]


class Logprobs(Strict):
    content: list[TokenLogprob] | None = None
    refusal: list[TokenLogprob] | None = None


class Function(Strict):
    name: Name
    arguments: str


class ToolCall(Strict):
    id: Name
    type: Literal["function"]
    function: Function


class _Texts(Strict):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class Message(_Texts):
    role: Literal["assistant"]
    tool_calls: list[ToolCall] | None = None


class Choice(Strict):
    index: Count
    message: Message
    finish_reason: FinishReason
    logprobs: Logprobs | None = None


class _Envelope(Strict):
    id: Name
    created: int
    model: Name
    system_fingerprint: str | None = None
    service_tier: str | None = None
    usage: Usage | None = None


class ChatCompletion(_Envelope):
    object: Literal["chat.completion"]
    choices: list[Choice] = Field(min_length=1)


class FunctionDelta(Strict):
    name: str | None = None
    arguments: str | None = None


class ToolCallDelta(Strict):
    index: Count
    id: str | None = None
    type: Literal["function", ""] | None = None
    function: FunctionDelta | None = None


class Delta(_Texts):
    role: Literal["assistant"] | None = None
    tool_calls: list[ToolCallDelta] | None = None


class ChunkChoice(Strict):
    index: Count
    delta: Delta
    finish_reason: FinishReason | None = None
    logprobs: Logprobs | None = None


class ChatChunk(_Envelope):
    object: Literal["chat.completion.chunk"]
    choices: list[ChunkChoice]


class CompletionLogprobs(Strict):
    tokens: list[str]
    token_logprobs: list[Annotated[float, Field(le=1e-3, allow_inf_nan=False)] | None]
    top_logprobs: list[dict[str, float] | None] | None = None
    text_offset: list[int] | None = None


class CompletionChoice(Strict):
    index: Count
    text: str
    finish_reason: Literal["stop", "length", "content_filter", ""] | None = None


class Completion(_Envelope):
    """Of /v1/completions: a whole reply and a chunk alike."""

    object: Literal["text_completion"]
    choices: list[CompletionChoice]


class Embedding(Strict):
    object: Literal["embedding"]
    index: Count
    embedding: Any


class EmbeddingList(Strict):
    object: Literal["list"]
    model: Name
    data: list[Embedding]


class Model(Strict):
    id: Name
    object: Literal["model"]
    created: int
    owned_by: str


class ModelList(Strict):
    object: Literal["list"]
    data: list[Model]


class Error(Strict):
    message: Name
    type: str | None = None
    param: str | None = None
    code: str | int | None = None


class ErrorResponse(Strict):
    error: Error


class RequestMessage(Strict):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.content is None and self.role not in ("assistant", "function"):
            raise ValueError("content is required")
        if self.role == "tool" and self.tool_call_id is None:
            raise ValueError("tool_call_id is required")
        return self


class ResponseFormat(Strict):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("json_schema is required")
        return self


class Tool(Strict):
    type: Literal["function"]
    function: dict[str, Any]


class ChatRequest(Strict):
    model: str
    messages: list[RequestMessage] = Field(min_length=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    n: int | None = Field(None, ge=1, le=128)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: str | list[str] | None = None
    seed: int | None = None
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    logit_bias: dict[str, Annotated[float, Field(ge=-100, le=100)]] | None = None
    stream: bool | None = None
    response_format: ResponseFormat | None = None
    tools: list[Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | dict[str, Any] | None = None


class Deviation(NamedTuple):
    path: str
    """Such as `choices[].message.role`."""
    problem: str
    value: Any

    @property
    def missing(self) -> bool:
        return self.problem == "is missing"

    def __str__(self) -> str:
        return f"`{self.path}` {self.problem}" if self.path else f"the body {self.problem}"


def deviations(schema: type[BaseModel], data: Any) -> list[Deviation]:
    """Every way in which decoded JSON departs from a schema."""
    try:
        schema.model_validate(data)
    except ValidationError as error:
        return [
            Deviation(
                "".join("[]" if isinstance(p, int) else f".{p}" for p in found["loc"]).lstrip("."),
                _PROBLEMS.get(found["type"]) or found["msg"].split(" ", 1)[1],
                found["input"],
            )
            for found in error.errors()
        ]
    return []


_PROBLEMS = {
    "missing": "is missing",
    "model_type": "should be an object",
    "string_too_short": "is empty",
    "too_short": "is empty",
}

"""What every translation needs to know of the chat form."""

from collections.abc import Callable, Iterable
from typing import Any

from chatcheck.base.errors import ChatcheckError

Json = dict[str, Any]

NATIVE = "native"
"""The key under which an assistant message keeps the server's own items, by surface.

They hold what the chat form has no place for, such as the signature of a thought.
"""

_ASKS_NOTHING: Json = {
    **{"n": 1, "frequency_penalty": 0, "presence_penalty": 0, "logit_bias": {}, "stop": []},
    **{"logprobs": False, "store": False, "modalities": ["text"], "metadata": {}},
}
CHAT_ONLY = (
    *("n", "seed", "frequency_penalty", "presence_penalty", "logit_bias", "modalities", "audio"),
    *("prediction", "functions", "function_call", "web_search_options"),
)


class Untranslatable(ChatcheckError):
    """A surface has no way to say a part of a chat request."""


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def each_object(translate: Callable[[Json], Any], values: Any) -> Any:
    """A list, translated. Anything else is left as it is, for the server to refuse."""
    if not isinstance(values, list):
        return values
    return [translate(each) if isinstance(each, dict) else each for each in values]


def without(source: Json, *names: str) -> Json:
    return {name: value for name, value in source.items() if name not in names}


def renamed(source: Json, **names: str) -> Json:
    """Only the named keys that the source has, under their new names."""
    return {new: source[old] for old, new in names.items() if old in source}


def put(body: Json, name: str, **fields: Any) -> None:
    """Add to an object that API_EXTRA_BODY may have begun."""
    body[name] = as_object(body.get(name)) | fields


def common_fields(request: Json, lacking: Iterable[str]) -> Json:
    """A copy with one cap, `max_tokens`. Fields that chat doesn't define go along as they are."""
    body = dict(request)
    for name in lacking:
        if body.pop(name, None) not in (None, _ASKS_NOTHING.get(name)):
            raise Untranslatable(f"`{name}`")
    if (cap := body.pop("max_completion_tokens", None)) is not None:
        body["max_tokens"] = cap
    body.pop("stream_options", None)  # these streams always give their usage
    return body


def asking_for_usage(request: Json) -> Json:
    option = {"stream_options": {"include_usage": True}}
    return request | option if request.get("stream") is True else request


def require_unnamed(message: Json) -> None:
    """A tool's result may have a name, which its call has said already."""
    if message.get("name") and message.get("role") != "tool":
        raise Untranslatable("`name` for a message")


def thoughts_of(message: Json) -> str:
    return as_text(message.get("reasoning_content") or message.get("reasoning"))


def assistant_message(text: str, thoughts: str, calls: list[Json], refusal: str = "") -> Json:
    rest = {"reasoning_content": thoughts, "refusal": refusal, "tool_calls": calls}
    content = text or (None if calls or refusal else "")
    return {"role": "assistant", "content": content} | {k: v for k, v in rest.items() if v}


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def native_items(message: Json, surface: str, read: Callable[[list[Json]], Json]) -> list[Json]:
    """The server's own items, unless the message was edited after it was made of them."""
    items = objects(as_object(message.get(NATIVE)).get(surface))
    return items if without(read(items), NATIVE) == without(message, NATIVE) else []


def native_thoughts(message: Json, surface: str, read: Callable[[list[Json]], Json]) -> list[Json]:
    """The server's own items of thought, which stay good when the rest of a message is edited."""
    kinds = ("reasoning", "thinking", "redacted_thinking")
    items = [
        i for i in objects(as_object(message.get(NATIVE)).get(surface)) if i.get("type") in kinds
    ]
    return items if thoughts_of(read(items)) == thoughts_of(message) else []


def without_native(request: Json) -> Json:
    if not any(NATIVE in message for message in objects(request.get("messages"))):
        return request
    return request | {"messages": each_object(lambda m: without(m, NATIVE), request["messages"])}


def chunk(**delta: Any) -> Json:
    return {"choices": [{"delta": delta}]}

"""Requests of OpenAI's Responses API, to and from the chat form."""

from collections.abc import Iterator
from typing import Any

from chatcheck.exchange.surface.chat_form import (
    CHAT_ONLY,
    NATIVE,
    Json,
    Untranslatable,
    as_object,
    as_text,
    asking_for_usage,
    common_fields,
    each_object,
    native_items,
    native_thoughts,
    objects,
    put,
    renamed,
    require_unnamed,
    thoughts_of,
    without,
)
from chatcheck.exchange.surface.responses_reply import message_of

_NOT_NULLABLE = ("tools", "tool_choice", "user")
_CALL = {"type": "function_call"}
_LOGPROBS = "message.output_text.logprobs"


def to_wire(request: Json) -> Json:
    body = common_fields(request, [*CHAT_ONLY, "stop"])
    if "max_tokens" in body:
        body["max_output_tokens"] = body.pop("max_tokens")
    if "messages" in body:
        body |= _conversation(body.pop("messages"))
    body = without(body, *(name for name in _NOT_NULLABLE if body.get(name) is None))
    if "tools" in body:
        body["tools"] = each_object(_tool, body["tools"])
    if isinstance(choice := body.get("tool_choice"), dict):
        choice = body["tool_choice"] = _flat(choice)
        if "tools" in choice:
            choice["tools"] = each_object(_flat, choice["tools"])
    if (wanted := body.pop("response_format", None)) is not None:
        put(body, "text", format=_flat(wanted) if isinstance(wanted, dict) else wanted)
    if verbosity := body.pop("verbosity", None):
        put(body, "text", verbosity=verbosity)
    if effort := body.pop("reasoning_effort", None):
        put(body, "reasoning", effort=effort)
    if body.pop("logprobs", None):
        body["include"] = [*(body.get("include") or []), _LOGPROBS]
    return body


def _flat(nested: Json) -> Json:
    """Chat puts an object's fields under the name of its type, and Responses beside it."""
    kind = as_text(nested.get("type"))
    return without(nested, kind) | as_object(nested.get(kind))


def _tool(tool: Json) -> Json:
    # Here both fields are required, and a tool is strict unless it says otherwise.
    defaults = {"parameters": None, "strict": False} if tool.get("type") == "function" else {}
    flat = {name: value for name, value in _flat(tool).items() if value is not None}
    return flat | without(defaults, *flat)


def _conversation(messages: Any) -> Json:
    if isinstance(messages, str):
        raise Untranslatable("rule against a bare string for the conversation")
    if not isinstance(messages, list):
        return {"input": messages}
    first = as_object(messages[0]) if len(messages) > 1 else {}
    instructs = first.get("role") == "system" and isinstance(first.get("content"), str)
    items = [item for at, each in enumerate(messages) for item in _items(each, at)]
    return {"instructions": first["content"], "input": items[1:]} if instructs else {"input": items}


def _items(message: Any, position: int) -> list[Any]:
    if not isinstance(message, dict):
        return [message]
    require_unnamed(message)
    if message.get("role") == "assistant":
        return native_items(message, "responses", message_of) or list(_said(message, position))
    if "content" in message:
        message = message | {"content": each_object(_part, message["content"])}
    if message.get("role") == "tool":
        fields = renamed(message, tool_call_id="call_id", content="output")
        return [{"type": "function_call_output", **fields}]
    return [without(message, "name")]


def _part(part: Json) -> Json:
    match part:
        case {"type": "text"}:
            return part | {"type": "input_text"}
        case {"type": "image_url", "image_url": dict(image)}:
            fields = renamed(image, url="image_url", detail="detail")
            return {"type": "input_image", "detail": "auto", **fields}
        case {"type": "file"}:
            return _flat(part) | {"type": "input_file"}
    return part


def _said(message: Json, position: int) -> Iterator[Json]:
    if own := native_thoughts(message, "responses", message_of):
        yield from own
    elif thoughts := thoughts_of(message):
        thought = [{"type": "reasoning_text", "text": thoughts}]
        yield {"type": "reasoning", "id": f"rs_{position}", "summary": [], "content": thought}
    content, calls = message.get("content"), objects(message.get("tool_calls"))
    if message.get("refusal") and not content:
        content = [{"type": "refusal", "refusal": message["refusal"]}]
    if isinstance(content, list):
        whole = {"type": "message", "id": f"msg_{position}", "status": "completed"}
        yield whole | {"role": "assistant", "content": each_object(_output_part, content)}
    elif content or not calls:
        # llama.cpp demands the type. A check of its own tries the form without it.
        yield {"type": "message", "role": "assistant", "content": content or ""}
    for call in calls:
        yield renamed(call, id="call_id") | without(_flat(call), "id", "index") | _CALL


def _output_part(part: Json) -> Json:
    return part | {"type": "output_text", "annotations": []} if part.get("type") == "text" else part


def from_wire(body: Json) -> Json:
    request = without(body, "input", "instructions", "text", "reasoning", "max_output_tokens")
    request |= renamed(body, max_output_tokens="max_tokens")
    if "input" in body:
        request["messages"] = _messages(body["input"], body.get("instructions"))
    if "tools" in body:
        request["tools"] = each_object(_nested, body["tools"])
    if isinstance(choice := body.get("tool_choice"), dict):
        allowed = {"tools": each_object(_nested, choice["tools"])} if "tools" in choice else {}
        request["tool_choice"] = _nested(choice | allowed)
    if isinstance(wanted := as_object(body.get("text")).get("format"), dict):
        request["response_format"] = _nested(wanted)
    for name, moved in [("text", "format"), ("reasoning", "effort")]:
        if rest := without(as_object(body.get(name)), moved):
            request[name] = rest
    request |= renamed(as_object(body.get("reasoning")), effort="reasoning_effort")
    if isinstance(included := body.get("include"), list) and _LOGPROBS in included:
        others = [each for each in request.pop("include") if each != _LOGPROBS]
        request |= {"logprobs": True} | ({"include": others} if others else {})
    return asking_for_usage(request)


def _nested(flat: Json) -> Json:
    if (kind := flat.get("type")) not in ("function", "json_schema", "allowed_tools"):
        return flat
    return {"type": kind, kind: {k: v for k, v in without(flat, "type").items() if v is not None}}


def _messages(items: Any, instructions: Any) -> Any:
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    if not isinstance(items, list):
        return items
    messages: list[Any] = [{"role": "system", "content": instructions}] * (instructions is not None)
    for turn in _turns(items):
        if _is_said(first := turn[0]):
            messages.append(message_of(turn) | {NATIVE: {"responses": turn}})
        elif not isinstance(first, dict):
            messages.append(first)
        elif first.get("type") == "function_call_output":
            result = renamed(first, call_id="tool_call_id", output="content")
            messages.append(_with_chat_parts({"role": "tool", **result}))
        else:
            messages.append(_with_chat_parts(without(first, "type") if "role" in first else first))
    return messages


def _is_said(item: Any) -> bool:
    item = as_object(item)
    return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")


def _turns(items: list[Any]) -> list[list[Any]]:
    """The items of one reply belong together, unless each is a message."""
    turns: list[list[Any]] = []
    for item in items:
        goes_on = turns and _is_said(item) and _is_said(turns[-1][-1])
        if goes_on and not ("role" in item and "role" in turns[-1][-1]):
            turns[-1].append(item)
        else:
            turns.append([item])
    return turns


def _with_chat_parts(message: Json) -> Json:
    def chat_part(part: Json) -> Json:
        if part.get("type") == "input_image" and "image_url" in part:
            image = renamed(part, image_url="url", detail="detail")
            return {"type": "image_url", "image_url": image}
        return part | {"type": "text"} if part.get("type") == "input_text" else part

    return {k: each_object(chat_part, v) if k == "content" else v for k, v in message.items()}

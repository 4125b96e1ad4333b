"""Requests of Anthropic's Messages API, to and from the chat form."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from chatcheck.exchange.reply import parse_json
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
from chatcheck.exchange.surface.messages_reply import message_of

_LACKING = (
    *CHAT_ONLY,
    *("logprobs", "top_logprobs", "store", "verbosity"),
    *("prompt_cache_key", "prompt_cache_retention"),
)
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_DATA_URL = re.compile(r"data:([^;,]*);base64,(.*)", re.DOTALL)


def to_wire(request: Json) -> Json:
    # No field of this API takes null.
    body = {k: v for k, v in common_fields(request, _LACKING).items() if v is not None}
    if "max_tokens" not in body:
        raise Untranslatable("request without a cap")
    if as_object(body.get("metadata")).keys() - {"user_id"}:
        raise Untranslatable("free `metadata`")
    for name in ("user", "safety_identifier"):
        if name in body:
            put(body, "metadata", user_id=body.pop(name))
    if isinstance(body.get("messages"), list):
        body |= _conversation(body["messages"])
    if stop := body.pop("stop", None):
        body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    if "tools" in body:
        body["tools"] = each_object(_tool, body["tools"])
    if "tool_choice" in body:
        body["tool_choice"] = _choice(body["tool_choice"])
    if "parallel_tool_calls" in body:
        choice, parallel = (
            body.get("tool_choice", {"type": "auto"}),
            body.pop("parallel_tool_calls"),
        )
        if body.get("tools") and isinstance(choice, dict) and choice.get("type") != "none":
            body["tool_choice"] = choice | {"disable_parallel_tool_use": not parallel}
    if (wanted := body.pop("response_format", {"type": "text"})) != {"type": "text"}:
        put(body, "output_config", format=_format(wanted))
    if effort := body.pop("reasoning_effort", None):
        body.setdefault("thinking", {"type": "disabled" if effort == "none" else "adaptive"})
        if effort != "none":
            put(body, "output_config", effort="low" if effort == "minimal" else effort)
    return body


def _tool(tool: Json) -> Json:
    if not isinstance(function := tool.get("function"), dict):
        return tool
    schema = function.get("parameters") or {"type": "object", "properties": {}}
    given = {k: v for k, v in without(function, "parameters").items() if v is not None}
    return given | {"input_schema": schema} | without(tool, "type", "function")


def _choice(choice: Any) -> Any:
    match choice:
        case str():
            return {"type": _CHOICES.get(choice, choice)}
        case {"type": "function"}:
            return {"type": "tool", **as_object(choice.get("function"))}
        case {"type": "allowed_tools"}:
            raise Untranslatable("`allowed_tools`")
    return choice


def _format(wanted: Any) -> Any:
    match wanted:
        case {"type": "json_object"}:
            raise Untranslatable("JSON mode without a schema")
        case {"json_schema": dict(named)}:
            schema = named.get("schema")
            if named.get("description") and isinstance(schema, dict):
                schema = {"description": named["description"]} | schema
            return {"type": "json_schema", "schema": schema}
    return wanted


def _role(message: Any) -> Any:
    return as_object(message).get("role")


def _conversation(messages: list[Any]) -> Json:
    for message in objects(messages):
        require_unnamed(message)
        if message.get("role") == "developer":
            raise Untranslatable("developer role")
    opening = list(itertools.takewhile(lambda message: _role(message) == "system", messages))
    turns: list[Any] = []
    for is_result, run in itertools.groupby(messages[len(opening) :], lambda m: _role(m) == "tool"):
        if is_result:  # the results of one turn's calls come in one message
            turns.append({"role": "user", "content": [_result(each) for each in run]})
        else:
            turns += each_object(_turn, list(run))
    contents = [message.get("content") for message in opening]
    if len(contents) > 1:
        contents = [[block for content in contents for block in _blocks(content)]]
    return {"messages": turns} | ({"system": contents[0]} if contents else {})


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _turn(message: Json) -> Json:
    if message.get("role") != "assistant":
        return {k: each_object(_block, v) if k == "content" else v for k, v in message.items()}
    content = each_object(_block, message.get("content") or message.get("refusal") or "")
    thoughts, calls = thoughts_of(message), objects(message.get("tool_calls"))
    if thoughts or calls:
        thinking = [{"type": "thinking", "thinking": thoughts, "signature": ""}] * bool(thoughts)
        thinking = native_thoughts(message, "messages", message_of) or thinking
        content = [*thinking, *_blocks(content), *map(_tool_use, calls)]
    return {
        "role": "assistant",
        "content": native_items(message, "messages", message_of) or content,
    }


def _block(part: Json) -> Json:
    if part.get("type") == "refusal":
        return {"type": "text", "text": part.get("refusal")}
    if part.get("type") != "image_url":
        return part
    url = as_object(part.get("image_url")).get("url")
    if inline := _DATA_URL.fullmatch(as_text(url)):
        source = {"type": "base64", "media_type": inline[1], "data": inline[2]}
        return {"type": "image", "source": source}
    return {"type": "image", "source": {"type": "url", "url": url}}


def _tool_use(call: Json) -> Json:
    function = as_object(call.get("function"))
    arguments = function.get("arguments") or {}
    given = parse_json(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(given, dict):
        raise Untranslatable("tool arguments that are no JSON object")
    return {"type": "tool_use", "id": call.get("id"), "name": function.get("name"), "input": given}


def _result(message: Json) -> Json:
    block = renamed(_turn(message), tool_call_id="tool_use_id", content="content")
    return {"type": "tool_result", **block, **renamed(message, is_error="is_error")}


def from_wire(body: Json) -> Json:
    request = without(body, "system", "stop_sequences", "output_config")
    request |= renamed(body, stop_sequences="stop")
    if isinstance(turns := body.get("messages"), list):
        system = [{"role": "system", "content": body["system"]}] if "system" in body else []
        request["messages"] = system + [message for turn in turns for message in _messages(turn)]
    if "tools" in body:
        request["tools"] = each_object(_function, body["tools"])
    if isinstance(choice := body.get("tool_choice"), dict):
        spelled = (name for name, kind in _CHOICES.items() if kind == choice.get("type"))
        named: Json = {"type": "function", "function": renamed(choice, name="name")}
        request["tool_choice"] = next(spelled, named)
        if "disable_parallel_tool_use" in choice:
            request["parallel_tool_calls"] = not choice["disable_parallel_tool_use"]
    config = as_object(body.get("output_config"))
    if isinstance(wanted := config.get("format"), dict):
        named = {"name": "reply", "strict": True, "schema": wanted.get("schema")}
        request["response_format"] = {"type": "json_schema", "json_schema": named}
    if rest := without(config, "format"):
        request["output_config"] = rest
    return asking_for_usage(request)


def _function(tool: Json) -> Json:
    if "input_schema" not in tool:
        return tool
    function = without(tool, "type", "input_schema") | {"parameters": tool["input_schema"]}
    return {"type": "function", "function": function}


def _messages(turn: Any) -> Iterator[Any]:
    if not isinstance(blocks := as_object(turn).get("content"), list):
        yield turn
    elif _role(turn) == "assistant":
        yield message_of(objects(blocks)) | {NATIVE: {"messages": blocks}}
    else:
        results = [block for block in objects(blocks) if block.get("type") == "tool_result"]
        for result in results:
            fields = renamed(result, tool_use_id="tool_call_id", is_error="is_error")
            content = each_object(_part, result.get("content", ""))
            yield {"role": "tool", **fields, "content": content}
        if (rest := [block for block in blocks if block not in results]) or not results:
            yield turn | {"content": each_object(_part, rest)}


def _part(block: Json) -> Json:
    match block:
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}}
        case {"type": "image", "source": {"url": url}}:
            return {"type": "image_url", "image_url": {"url": url}}
    return block

"""Reads a Responses request into the chat form."""

import json
from typing import NamedTuple

from chatcheck.reference.call import ApiError, Json
from chatcheck.reference.fields import get, given, invalid, objects, one_of
from chatcheck.reference.responses.store import Store
from chatcheck.reference.translation import Translation

_AS_IN_CHAT = (
    *("model", "stream", "store", "metadata", "user", "safety_identifier", "prompt_cache_key"),
    *("temperature", "top_p", "frequency_penalty", "presence_penalty", "service_tier"),
    "chat_template_kwargs",
)
_ORIGINS = {
    "messages": "input",
    "max_tokens": "max_output_tokens",
    "reasoning_effort": "reasoning.effort",
    "verbosity": "text.verbosity",
    "response_format": "text.format",
    "response_format.json_schema": "text.format",
    "tool_choice.function": "tool_choice",
}
# Clients offer these unasked. They are accepted, and the model never uses them.
_BUILT_IN_TOOLS = (
    *("web_search", "web_search_2025_08_26", "web_search_preview", "web_search_preview_2025_03_11"),
    *("file_search", "tool_search", "image_generation", "code_interpreter", "mcp"),
    *("computer", "computer_use_preview", "shell", "local_shell", "apply_patch"),
)
_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_ITEMS = ("message", "reasoning", *_CALLS, *_RESULTS, "web_search_call", "item_reference")
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


class Tool(NamedTuple):
    name: str
    namespace: str | None
    takes_text: bool  # a custom tool, which the model sees as a function of one string


class Request:
    def __init__(self, sent: Json, store: Store) -> None:
        self.sent, self._store = sent, store
        self.chat = Translation(dict(_ORIGINS))
        self.tools: dict[str, Tool] = {}  # by the name that the model sees
        self.items: list[Json] = []  # the whole conversation, without the instructions
        self.include = get(sent, "include", "an array") or []
        self._refuse_what_is_not_served()
        self._read_settings()
        self._read_tools()
        self._read_conversation()

    def _refuse_what_is_not_served(self) -> None:
        for name in ("background", "conversation", "prompt", "truncation"):
            if self.sent.get(name) not in (None, False, "disabled"):
                raise invalid(name, "this server does not support it", "unsupported_parameter")

    def _read_settings(self) -> None:
        sent, body = self.sent, self.chat.body
        body |= given(sent, *_AS_IN_CHAT)
        if "max_output_tokens" in sent:
            body["max_tokens"] = sent["max_output_tokens"]
        if "message.output_text.logprobs" in self.include or sent.get("top_logprobs"):
            body |= {"logprobs": True, **given(sent, "top_logprobs")}
        if "effort" in (reasoning := get(sent, "reasoning", "an object") or {}):
            body["reasoning_effort"] = reasoning["effort"]
        text = get(sent, "text", "an object") or {}
        body |= given(text, "verbosity")
        if (wanted := get(text, "format", "an object", "text.")) is not None:
            body["response_format"] = given(wanted, "type")
            if wanted.get("type") == "json_schema":
                get(wanted, "schema", "an object", "text.format.", required=True)
                described = given(wanted, "name", "description", "schema", "strict")
                body["response_format"]["json_schema"] = described

    def _read_tools(self) -> None:
        sent, body = self.sent, self.chat.body
        for tool, at in objects(sent, "tools"):
            kind = one_of(tool, "type", ("function", "custom", "namespace", *_BUILT_IN_TOOLS), at)
            if kind == "namespace":
                namespace = get(tool, "name", "a string", at, required=True)
                for inner, inner_at in objects(tool, "tools", at):
                    self._add_tool(inner, inner_at, namespace)
            elif kind not in _BUILT_IN_TOOLS:
                self._add_tool(tool, at, None)
        if get(sent, "parallel_tool_calls", "a boolean") is not None and self.tools:
            body["parallel_tool_calls"] = sent["parallel_tool_calls"]
        choice = get(sent, "tool_choice", "a string or an object")
        if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
            tools = [self._chosen(*each) for each in objects(choice, "tools", "tool_choice.")]
            allowed = {"mode": choice.get("mode", "auto"), "tools": tools}
            body["tool_choice"] = {"type": "allowed_tools", "allowed_tools": allowed}
        elif choice is not None:
            named = isinstance(choice, dict)
            body["tool_choice"] = self._chosen(choice, "tool_choice.") if named else choice

    def _add_tool(self, tool: Json, at: str, namespace: str | None) -> None:
        takes_text = one_of(tool, "type", ("function", "custom"), at) == "custom"
        name = get(tool, "name", "a string", at, required=True)
        shown = f"{namespace}__{name}" if namespace and name in self.tools else name
        self.tools[shown] = Tool(name, namespace, takes_text)
        function = {"name": shown, **given(tool, "description", "parameters", "strict")}
        self.chat.add_tool(function | ({"parameters": _FREE_TEXT} if takes_text else {}), at)

    def _shown_name(self, holder: Json, at: str) -> str:
        name: str = get(holder, "name", "a string", at, required=True)
        longer = f"{get(holder, 'namespace', 'a string', at)}__{name}"
        return longer if longer in self.tools else name

    def _chosen(self, choice: Json, at: str) -> Json:
        one_of(choice, "type", ("function", "custom"), at)
        return {"type": "function", "function": {"name": self._shown_name(choice, at)}}

    def _read_conversation(self) -> None:
        sent = self.sent
        previous = get(sent, "previous_response_id", "a string")
        if instructions := get(sent, "instructions", "a string"):
            self.chat.add_message({"role": "system", "content": instructions}, "instructions")
        if previous is not None:
            if (entry := self._store.find(previous)) is None:
                message = f"No response has the id '{previous[:200]}'."
                raise ApiError(400, message, "previous_response_id", "previous_response_not_found")
            for item in entry.items:
                self._add_item(item, "previous_response_id.")
        new = get(sent, "input", "a string or an array", required=previous is None)
        if isinstance(new, str):
            self._add_item({"role": "user", "content": new}, "input.")
        else:
            for item, at in objects(sent, "input"):
                self._add_item(item, at)

    def _add_item(self, item: Json, at: str) -> None:
        kind = one_of(item, "type", _ITEMS, at, required=False) or "message"
        if kind == "item_reference":
            found = self._store.find_item(get(item, "id", "a string", at, required=True))
            if found is None:
                raise ApiError(404, "No stored item has this id.", at + "id", "not_found")
            self._add_item(found, at)
            return
        self.items.append(item)
        if kind == "message":
            content = _content(item, "content", at, by_model=item.get("role") == "assistant")
            if item.get("role") in ("tool", "function"):
                raise invalid(at + "role", "a tool's result is a function_call_output item")
            if item.get("role") == "assistant" and self._awaits_text():
                self.chat.messages[-1]["content"] = content
            else:
                self.chat.add_message({**given(item, "role"), "content": content}, at)
        elif kind in _CALLS:
            self._add_call(item, at)
        elif kind in _RESULTS:
            result = {
                "role": "tool",
                "tool_call_id": get(item, "call_id", "a string", at, required=True),
                "content": _content(item, "output", at) or "",
            }
            self.chat.add_message(result, at, tool_call_id="call_id", content="output")

    def _awaits_text(self) -> bool:
        """Whether the turn so far is only calls, so that text after them belongs to it."""
        return any(
            last.get("tool_calls") and not last["content"] for last in self.chat.messages[-1:]
        )

    def _add_call(self, item: Json, at: str) -> None:
        if item["type"] == "custom_tool_call":
            text = get(item, "input", "a string", at, required=True)
            arguments = json.dumps({"input": text}, ensure_ascii=False)
        else:
            arguments = get(item, "arguments", "a string", at, required=True)
        if [last.get("role") for last in self.chat.messages[-1:]] != ["assistant"]:
            self.chat.add_message({"role": "assistant", "content": None}, at)
        identity = get(item, "call_id", "a string", at, required=True)
        self.chat.add_call(identity, self._shown_name(item, at), arguments, at)


def _content(item: Json, name: str, at: str, *, by_model: bool = False) -> str | list[Json] | None:
    content: str | list[Json] | None = get(
        item, name, "a string or an array", at, required=name == "output"
    )
    if not isinstance(content, list):
        return content
    kinds = ("output_text", "refusal") if by_model else ("input_image",)
    return [_part(*each, ("input_text", *kinds)) for each in objects(item, name, at)]


def _part(part: Json, at: str, kinds: tuple[str, ...]) -> Json:
    kind = one_of(part, "type", kinds, at)
    if kind == "input_image":
        url = get(part, "image_url", "a string", at, required=True)
        return {"type": "image_url", "image_url": {"url": url, **given(part, "detail")}}
    name = "refusal" if kind == "refusal" else "text"
    return {"type": name, name: get(part, name, "a string", at, required=True)}

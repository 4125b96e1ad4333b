"""Reads the JSON of Responses and Messages as it came, before any translation."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from chatcheck import schemas
from chatcheck.exchange import Exchange
from chatcheck.exchange.surface.chat_form import Json, as_text, objects
from chatcheck.schemas import messages, responses

_WHOLE: dict[str, type[BaseModel]] = {"responses": responses.Response, "messages": messages.Message}
_BY_TYPE = {"responses": responses.BY_TYPE, "messages": messages.BY_TYPE}
_HOLDERS = (
    *("response", "output", "item", "content", "summary", "part"),
    *("message", "content_block", "delta"),
)
_TOPIC_OF = {
    **{"usage": "usage", "logprobs": "logprobs"},
    **dict.fromkeys(["function_call", "tool_use", "input_json_delta"], "tool_calls"),
}
_FINISH_FIELDS = ("status", "response.status", "stop_reason", "delta.stop_reason")


def events_of(exchange: Exchange) -> list[Json]:
    """A stream's events, each with a type. A plain reply has none."""
    events = exchange.stream.events if exchange.stream else []
    return [data | {"type": as_text(data.get("type")) or name} for name, data in events]


def misnamed_events(
    exchange: Exchange, is_known: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Some clients go by the `event:` line, and others by the data's `type`."""
    for name, data in exchange.stream.events if exchange.stream else []:
        kind = as_text(data.get("type"))
        if name == "message" and is_known(kind):
            yield "Events have no `event:` line", kind
        elif not kind and is_known(name):
            yield "An event's data has no `type`", name
        elif name != kind and (is_known(name) or is_known(kind)):
            yield "An `event:` line differs from the `type` in its data", f"{name}, {kind}"


def native_deviations(exchange: Exchange) -> Iterator[tuple[str | None, schemas.Deviation]]:
    """Each departure from the surface's schema, with the chat topic that it falls under."""
    by_type = _BY_TYPE[exchange.surface]
    if exchange.stream:
        for event in events_of(exchange):
            yield from _within(event, by_type.get(event["type"]), f"{event['type']}: ", by_type)
    else:
        yield from _within(exchange.json, _WHOLE[exchange.surface], "", by_type)


def _within(
    node: Json, schema: type[BaseModel] | None, path: str, by_type: dict[str, type[BaseModel]]
) -> Iterator[tuple[str | None, schemas.Deviation]]:
    for found in schemas.deviations(schema, node) if schema else []:
        steps: list[Any] = [node.get("type"), *found.path.replace("[]", "").split(".")]
        topic = next((_TOPIC_OF[step] for step in steps if as_text(step) in _TOPIC_OF), None)
        if found.path in _FINISH_FIELDS and "[]" not in path and ": item." not in path:
            topic = "finish_reason"
        yield topic, found._replace(path=path + found.path)
    for name in _HOLDERS if schema or path.endswith(".") else ():
        several = isinstance(held := node.get(name), list)
        for child in objects(held if several else [held]):
            # An event's schema covers its whole response or message.
            own = (
                None if name in ("response", "message") else by_type.get(as_text(child.get("type")))
            )
            yield from _within(child, own, f"{path}{name}{'[]' * several}.", by_type)

"""Which API a logged request speaks."""

from chatcheck.base import urls
from chatcheck.exchange import SURFACES
from chatcheck.exchange.surface.chat_form import objects, without_native
from chatcheck.invariants.shrinking import Request

_BLOCKS_OF_MESSAGES = ("tool_use", "tool_result", "thinking", "image", "document")
_FIELDS_OF_EMBEDDINGS = {"model", "input", "encoding_format", "dimensions", "user"}


def surface_at(url: str) -> str | None:
    """None for a route that holds no conversation."""
    path = urls.path_of(url).rstrip("/")
    if "/threads/" in path:  # the Assistants API has a /messages too
        return None
    return next((name for name, route in urls.PATHS.items() if path.endswith(route)), None)


def holds_a_conversation(body: Request, surface: str) -> bool:
    if surface == "responses":
        return isinstance(body.get("input"), str | list)
    return isinstance(body.get("messages"), list)


def surface_of(body: Request) -> str:
    """By its fields alone. Chat, unless it has what only another API has."""
    if "messages" not in body and "model" in body:
        telling = objects(body.get("input")) or body.keys() - _FIELDS_OF_EMBEDDINGS
        return "responses" if telling else "chat"
    blocks = (x for each in objects(body.get("messages")) for x in objects(each.get("content")))
    if (
        {"system", "stop_sequences"} & body.keys()
        or any("input_schema" in tool for tool in objects(body.get("tools")))
        or any(block.get("type") in _BLOCKS_OF_MESSAGES for block in blocks)
    ):
        return "messages"
    return "chat"


def as_chat(body: Request, surface: str) -> Request:
    return body if surface == "chat" else without_native(SURFACES[surface].from_wire(body))

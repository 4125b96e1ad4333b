"""Responses that a server keeps, and the turns that follow them."""

from typing import Any
from urllib.parse import quote

from chatcheck.api_client import Prompt
from chatcheck.exchange import Exchange
from chatcheck.outcome import unsupported
from chatcheck.probing import reach
from chatcheck.probing.chat import Chat


def stored(chat: Chat, prompt: Prompt, **fields: Any) -> Exchange:
    """A response that the server was asked to keep."""
    return chat(prompt, **{"store": True, "answer_tokens": 24} | fields)


def following(chat: Chat, earlier: Exchange, prompt: Prompt = "Go on.", **fields: Any) -> Exchange:
    """Whatever comes back for the next turn after a stored response."""
    return chat.attempt(prompt, previous_response_id=earlier.reply.id, max_tokens=2, **fields)


def require_state(chat: Chat) -> None:
    reply = following(chat, stored(chat, "Hi"))
    if reply.refused:
        unsupported("The server keeps no responses, which is optional")


def at_its_id(chat: Chat, method: str, reply: Exchange, **options: Any) -> Exchange:
    return chat.endpoint.http(method, f"/v1/responses/{quote(reply.reply.id, safe='')}", **options)


def trace_of(chat: Chat, reply: Exchange) -> Exchange | None:
    """Proof that the server still has a response: it is shown, or a next turn builds on it."""
    if (shown := at_its_id(chat, "GET", reply)).status == 200 and shown.search(
        "id"
    ) == reply.reply.id:
        return shown
    going_on = chat.invalid("Go on.", previous_response_id=reply.reply.id)
    return going_on if reach.prompt_tokens(going_on) > reach.prompt_tokens(reply) > 0 else None

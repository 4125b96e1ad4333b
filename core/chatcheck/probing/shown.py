"""A request's prompt as the model would get it, on servers that show it. No model runs for this.

These are side routes. A gateway may pass them on and still change a chat, so hold the number of
ids against the chat's `prompt_tokens` before you clear a server.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from chatcheck.api_client import APIClient
from chatcheck.exchange import Exchange

Body = dict[str, Any]
Post = Callable[[str, Body], Exchange]
"""Sends a body to a URL."""


@dataclass(frozen=True)
class Shown:
    text: str
    ids: list[int] | None
    exchange: Exchange
    """The request that showed it, as proof."""


class PromptViewer:
    """Finds the server's way with the first body, which should be one that every server takes."""

    def __init__(self, client: APIClient, post: Post) -> None:
        self._client, self._post = client, post
        ways = [self._llama_cpp, self._vllm_or_sglang, self._ollama]
        self._ways = ways if client.settings.surface == "chat" else []

    @property
    def is_ollama(self) -> bool:
        return self._ways == [self._ollama]

    def __call__(self, body: Body) -> Shown | None:
        """`body` is a whole chat request. None if the server shows no prompt, or refuses this."""
        body = {name: value for name, value in body.items() if not name.startswith("stream")}
        for way in self._ways:
            if shown := way(body):
                self._ways = [way]
                return shown
        if len(self._ways) > 1:
            self._ways = []
        return None

    def _llama_cpp(self, body: Body) -> Shown | None:
        rendered = self._ask("/apply-template", body)
        if not isinstance(text := rendered.search("prompt"), str):
            return None
        # The server adds the first token itself, and leaves it out of the text.
        asked = {"content": text, "add_special": True, "with_pieces": True}
        tokens = self._ask("/tokenize", {"model": body.get("model"), **asked})
        ids, piece = _ids(tokens.search("tokens[].id")), tokens.search("tokens[0].piece")
        first = piece if ids and isinstance(piece, str) else ""
        return Shown(text if text.startswith(first.lstrip()) else first + text, ids, rendered)

    def _vllm_or_sglang(self, body: Body) -> Shown | None:
        tokens = self._ask("/tokenize", body)
        if not (ids := _ids(tokens.search("tokens"))):
            return None
        asked = {"model": body.get("model"), "tokens": ids, "skip_special_tokens": False}
        text = self._ask("/detokenize", asked).search("prompt || text")
        return Shown(text, ids, tokens) if isinstance(text, str) else None

    def _ollama(self, body: Body) -> Shown | None:
        # Any other server would answer this chat, so it is sent to Ollama alone.
        if len(self._ways) > 1:
            card = self._ask("/api/show", {"model": body.get("model")})
            if not card.search("modelfile"):
                return None
        rendered = self._post(self._client.settings.chat_url, body | {"_debug_render_only": True})
        text = rendered.search("_debug_info.rendered_template")
        return Shown(text, None, rendered) if isinstance(text, str) else None

    def _ask(self, path: str, body: Body) -> Exchange:
        return self._post(self._client.url(path), body)


def _ids(value: Any) -> list[int] | None:
    is_ids = isinstance(value, list) and value and all(type(each) is int for each in value)
    return value if is_ids else None

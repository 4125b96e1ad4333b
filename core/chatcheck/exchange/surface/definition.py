"""What a surface is. It does no I/O."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from chatcheck.exchange.reply import Reply, parse_json
from chatcheck.exchange.stream import Stream, Translator, read_stream
from chatcheck.exchange.surface.chat_form import Json, Untranslatable


@dataclass(frozen=True)
class Surface:
    title: str
    to_wire: Callable[[Json], Json]
    """A chat request, as this API spells it. What is malformed stays malformed."""
    from_wire: Callable[[Json], Json] = dict
    to_chat: Callable[[Json], Json] = dict
    """A whole reply, as a chat completion."""
    message_of: Callable[[list[Json]], Json] | None = None
    """A reply's own items, as a chat message."""
    translator: Callable[[], Translator] | None = None
    """Makes what turns one stream's events into chat chunks."""
    headers: Mapping[str, str] = field(default_factory=dict)
    least_cap: int = 1
    highest_temperature: int = 2
    words: Mapping[str, str] = field(default_factory=dict)
    """This API's own terms for those of chat."""

    def encode(self, request: Any) -> bytes:
        """The body to send for a chat request. Raises Untranslatable rather than drop a part."""
        try:
            return encode_json(self.to_wire(request) if isinstance(request, dict) else request)
        except Untranslatable as lack:
            raise Untranslatable(f"The {self.title} API has no {lack}") from None

    def lack(self, request: Json) -> str:
        """Why this API can't express a chat request, if it can't."""
        try:
            self.encode(request)
        except Untranslatable as error:
            return str(error)
        return ""

    def decode(self, body: bytes) -> Json:
        """The chat request that a body stands for, or `{}`."""
        return self.from_wire(request) if isinstance(request := parse_json(body), dict) else {}

    def read(self, document: Any) -> Reply:
        return Reply.read(self.to_chat(document) if isinstance(document, dict) else None)

    def read_stream(self, pieces: Iterable[tuple[float, bytes]]) -> Stream:
        return read_stream(pieces, self.translator() if self.translator else None)

    def in_own_words(self, text: str) -> str:
        """A finding that was worded for chat."""
        terms = "|".join(map(re.escape, self.words))
        return re.sub(terms, lambda term: self.words[term[0]], text) if terms else text


def encode_json(data: Any) -> bytes:
    """A request body. Chinese stays readable; a lone surrogate becomes its JSON escape."""
    return json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace")

"""What the laws of both ways share."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from chatcheck.base.sequences import shared_start
from chatcheck.exchange import SURFACES, Exchange
from chatcheck.invariants.definition import Breach
from chatcheck.outcome import Outcome

_SHOWN = 110
PICTURE_PATH = "/chatcheck.gif"
PICTURE = "R0lGODdhAgACAIEAAAAA/wAAAAAAAAAAACwAAAAAAgACAAAIBgABCAQQEAA7"
"""The upstream serves it, for a gateway that fetches an image and passes on its data."""


class Topic(StrEnum):
    """Each is a check of its own."""

    PASSAGE = "each valid request at the upstream, once, and its reply at the client"
    MESSAGES = "the messages at the upstream, as they were sent"
    TOOLS = "the tools and schemas at the upstream, as they were sent"
    FIELDS = "the fields at the upstream, as they were sent"
    ANSWER = "the answer at the client, as the upstream gave it"
    CALLS = "the calls at the client, as the upstream gave them"
    USAGE = "the upstream's counts at the client"
    FORM = "a reply that is as well formed as the upstream's"


class Pair(NamedTuple):
    """The two ends of one request."""

    client: Exchange
    upstream: Exchange

    @property
    def is_translated(self) -> bool:
        return self.client.surface != self.upstream.surface

    def breach(
        self, topic: str, message: str, before: Any, after: Any, *, fails: object = True
    ) -> Breach:
        """`before` went into the gateway, and `after` came out of it."""
        shown = [x if isinstance(x, str) else spelled(x) for x in (before, after)]
        start = max(0, shared_start(*shown) - _SHOWN // 2)
        values = [
            value if len(text) <= _SHOWN else ("…" if start else "") + text[start:][:_SHOWN]
            for value, text in zip((before, after), shown, strict=True)
        ]
        outcome = Outcome.FAIL if fails else Outcome.WARN
        return Breach(topic, message, self, dict(zip(("in", "out"), values, strict=True)), outcome)

    def has_no_place(self, what: str) -> str:
        api = SURFACES[self.upstream.surface].title
        return f"{what} is lost, since the {api} API has no place for it"


def spelled(value: Any) -> str:
    """One spelling for equal JSON values. 1.0 is 1, and true is not."""
    plain = json.loads(json.dumps(value), parse_float=_whole_if_it_is)
    return json.dumps(plain, sort_keys=True, ensure_ascii=False)


def _whole_if_it_is(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def fate(before: Any, after: Any) -> str:
    return "is lost" if after is None else "is invented" if before is None else "is changed"


def entries(document: Any) -> Iterator[tuple[str, Any]]:
    """Every key and its value, at any depth."""
    if isinstance(document, dict):
        yield from document.items()
        document = list(document.values())
    if isinstance(document, list):
        for each in document:
            yield from entries(each)

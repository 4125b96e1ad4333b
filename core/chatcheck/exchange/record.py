"""The record of one request and what came back."""

import email.utils
import json
import re
import shlex
import time
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import jmespath

from chatcheck.base.files import FORMAT
from chatcheck.base.redaction import scrub, scrub_data
from chatcheck.base.terminal import one_line
from chatcheck.exchange import signs
from chatcheck.exchange.reply import Choice, Reply, ToolCall, Usage, parse_json
from chatcheck.exchange.stream import Stream
from chatcheck.exchange.surface import SURFACES, encode_json
from chatcheck.exchange.surface.chat_form import objects

_KEPT_BYTES = 2**17
_OVERLOADED = "overloaded_error"
_UNDER_WAY = ("queued", "in_progress")
_RECORDED = (
    *("surface", "method", "url", "request_headers", "status", "headers"),
    *("started", "seconds", "trouble_detail"),
)


class Trouble(StrEnum):
    """Why an exchange did not run to its end."""

    UNREACHABLE = "could not connect"
    TLS = "the TLS handshake failed"
    PROXY = "the proxy failed"
    DROPPED = "the connection was closed with no reply"
    BROKEN = "the reply broke off"
    TIMEOUT = "the reply did not end in time"
    OVERSIZED = "the reply ran on far past any sensible size"
    ABANDONED = "chatcheck hung up on purpose"


@dataclass
class Exchange:
    method: str
    url: str
    request_headers: dict[str, str]
    """As a shell would spell them: `$API_KEY` stands for the key."""
    request_body: bytes = field(repr=False)
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    """With names in lower case."""
    pieces: list[tuple[float, bytes]] = field(default_factory=list, repr=False)
    """The body as it arrived, with the seconds since the request."""
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    trouble: Trouble | None = None
    trouble_detail: str = ""
    earlier_attempts: list["Exchange"] = field(default_factory=list, repr=False)
    surface: str = "chat"
    is_upstream: bool = False
    """Whether a gateway sent the request, and chatcheck answered it."""

    @cached_property
    def request(self) -> dict[str, Any]:
        """In chat form, like `reply`. `request_body`, `json` and `curl()` are as on the wire."""
        return SURFACES[self.surface].decode(self.request_body)

    @property
    def body(self) -> bytes:
        return b"".join(piece for _, piece in self.pieces)

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @cached_property
    def json(self) -> Any:
        """The decoded body, or None."""
        return parse_json(self.body)

    @cached_property
    def stream(self) -> Stream | None:
        """The events, if the body is a stream, whatever its Content-Type claims."""
        expected = self.request.get("stream") is True or self.content_type == "text/event-stream"
        if self.status == 200 and expected and self.json is None:
            return SURFACES[self.surface].read_stream(self.pieces)
        return None

    @cached_property
    def reply(self) -> Reply:
        """The reply, read leniently. A stream is put back together."""
        return self.stream.assemble() if self.stream else SURFACES[self.surface].read(self.json)

    @property
    def choice(self) -> Choice:
        return self.reply.choices[0] if self.reply.choices else Choice()

    @property
    def text(self) -> str:
        """The first choice's answer, without thoughts, or its refusal."""
        return self.choice.text or self.choice.message.refusal

    @property
    def reasoning(self) -> str:
        return self.choice.reasoning

    @property
    def shows_thinking(self) -> bool:
        counted = self.usage and self.usage.reasoning_tokens
        return bool(self.reasoning.strip() or counted or self.hides_thoughts)

    @property
    def hides_thoughts(self) -> bool:
        """Whether an item stands for a thought, and holds at most a summary of it."""
        return any(map(_is_sealed_thought, self.choice.message.items))

    @property
    def tool_calls(self) -> list[ToolCall]:
        return self.choice.message.tool_calls

    @property
    def finish_reason(self) -> str | None:
        return self.choice.finish_reason

    @property
    def cap(self) -> Any:
        """The output cap as it was sent, under either name."""
        return self.request.get("max_tokens") or self.request.get("max_completion_tokens")

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def usage(self) -> Usage | None:
        return self.reply.usage

    @property
    def ok(self) -> bool:
        """Whether a whole chat reply came back."""
        arrived = self.status == 200 and not self.trouble
        return arrived and bool(self.reply.choices) and not self.reply.error

    @property
    def never_arrived(self) -> bool:
        """Whether the request did not even reach a server."""
        return self.trouble in (Trouble.UNREACHABLE, Trouble.TLS, Trouble.PROXY)

    @property
    def refused(self) -> bool:
        """Whether the server turned the request down cleanly."""
        return (400 <= self.status < 500 or self.status == 501) and not self.throttled

    @property
    def throttled(self) -> bool:
        """Whether a rate limit or quota struck, under whatever status."""
        if self.status == 429:
            return True
        error = self.reply.error
        if isinstance(error, dict) and str(error.get("code")) == "429":
            return True
        return self.status != 401 and bool(signs.THROTTLED.search(self.error_message))

    @property
    def overloaded(self) -> bool:
        """Whether the server itself says that it has no room for a chat just now."""
        error = self.reply.error
        if self.status == 529 or (isinstance(error, dict) and error.get("type") == _OVERLOADED):
            return True
        return self.status == 503 and self.method == "POST" and self.json is not None

    @property
    def in_the_background(self) -> bool:
        """Whether the answer is still to come, as the request has asked."""
        asked = self.surface == "responses" and self.request.get("background") is True
        if not (asked and self.ok):
            return False
        return not self.stream.done if self.stream else self.json.get("status") in _UNDER_WAY

    @property
    def moderated(self) -> bool:
        """Whether a content filter stepped in."""
        if self.refused or (self.status == 200 and self.reply.error):
            return bool(signs.FILTERED.search(self._complaint))
        return bool(signs.FILTERED_FINISH.search(self.finish_reason or ""))

    @property
    def broken_off(self) -> bool:
        """Whether the server gave up part way. Such a reply says nothing about the model."""
        reasons = (choice.finish_reason or "" for choice in self.reply.choices)
        return any(map(signs.BROKEN_FINISH.search, reasons))

    @property
    def outage(self) -> str:
        """What is gone, if this says that the endpoint, key, credit or quota is.

        One request can earn such a reply by itself. A minimal request tells the two apart.
        """
        if self.never_arrived:
            return "the endpoint is unreachable"
        if self.trouble is Trouble.DROPPED:
            return "the endpoint hangs up"
        if self.trouble is Trouble.TIMEOUT and not self.pieces:
            return "the endpoint is silent"
        said = self._complaint
        if self.status == 402 or signs.NO_CREDIT.search(said):
            return signs.CREDIT_GONE
        if signs.NO_QUOTA.search(said):
            return signs.QUOTA_GONE
        if self.status == 401 or signs.BAD_KEY.search(said):
            return signs.KEY_GONE
        return "the endpoint is down" if self.status in (502, 503, 504) else ""

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks a client to wait, read as OpenAI's SDK does."""
        for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
            value = self.headers.get(name, "").strip()
            if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
                return float(value) / per_second
        try:
            date = email.utils.parsedate_tz(value)
            return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None
        except (ValueError, OverflowError):
            return None

    @property
    def _complaint(self) -> str:
        """An error's words and codes, short of the request that a validation error quotes."""
        if self.status < 300 and not self.reply.error:
            return ""
        said = self.json or self.reply.error or self.error_message
        return str(said)[:4000].partition("'input':")[0]

    @property
    def error_message(self) -> str:
        error = self.reply.error
        if not error and self.status >= 300:
            error = self.json or self.body[:4000].decode(errors="replace")
        if isinstance(error, dict):
            error = error.get("message") or error.get("detail") or error
        return str(error or "")

    @property
    def problem(self) -> str:
        """One line on why this is not `ok` or was broken off, or an empty one."""
        if self.trouble:
            return f"{self.trouble}: {self.trouble_detail}".removesuffix(": ")
        if self.broken_off:
            return f"the server broke off its reply: finish_reason is {self.finish_reason!r:.60}"
        if self.ok:
            return ""
        said = self.error_message or self.body[:4000].decode(errors="replace") or "an empty body"
        return f"HTTP {self.status}: {one_line(said, 300)}"

    def keep_only_the_start(self) -> None:
        """Let go of a huge body. Its start is proof enough, and a run keeps many exchanges."""
        if len(body := self.body) > _KEPT_BYTES:
            self.pieces = [(self.pieces[0][0], body[:_KEPT_BYTES])]
            for reading in ("json", "stream", "reply"):
                vars(self).pop(reading, None)

    def search(self, expression: str) -> Any:
        """A jmespath look-up, such as `choices[0].message.content`. Streams read as replies.

        A reply of another surface reads as chat, and keeps its other fields.
        """
        document = self.reply.model_dump() if self.stream else self.json
        if self.surface != "chat" and self.ok and not self.stream:
            document = document | self.reply.model_dump()
        return jmespath.search(expression, document)

    def to_record(self) -> str:
        """One line of JSON, with secrets scrubbed."""
        record = {name: getattr(self, name) for name in _RECORDED}
        pieces = self.pieces
        if scrub(body := _text(self.body)) != body:  # a secret may straddle two pieces
            pieces = [(pieces[-1][0], self.body)]
        record["pieces"] = [(round(at, 4), _text(piece)) for at, piece in pieces]
        record["request_body"] = _text(self.request_body)
        record["trouble"] = self.trouble and self.trouble.name
        return encode_json({"format": FORMAT, "kind": "exchange", **scrub_data(record)}).decode()

    @classmethod
    def from_record(cls, line: str) -> Self:
        record = json.loads(line)
        return cls(
            **{name: record[name] for name in _RECORDED},
            request_body=_bytes(record["request_body"]),
            pieces=[(at, _bytes(piece)) for at, piece in record["pieces"]],
            trouble=record["trouble"] and Trouble[record["trouble"]],
        )

    def curl(self) -> str:
        """A POSIX shell command that repeats the request."""
        words = ["curl", "-sSiN", *(["-X", self.method] if self.method != "GET" else [])]
        words.append(shlex.quote(scrub(self.url)))
        for name, value in self.request_headers.items():
            header = scrub(f"{name}: {value}")
            words += ["-H", f'"{header}"' if _is_variable(value) else shlex.quote(header)]
        if not self.request_body:
            return " ".join(words)
        body = scrub(self.request_body.decode(errors="replace"))
        if len(body) < 4000:
            return " ".join([*words, "--data-binary", shlex.quote(body)])
        return f"{{ {_print_compactly(body)}; }} | {' '.join(words)} --data-binary @-"


def _is_sealed_thought(item: dict[str, Any]) -> bool:
    match item.get("type"):
        case "reasoning":
            return not any(part.get("text") for part in objects(item.get("content")))
        case "thinking":
            return bool(item.get("signature")) and not item.get("thinking")
    return item.get("type") == "redacted_thinking"


def _text(data: bytes) -> str:
    """Without loss, since a piece may end inside a character."""
    return data.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _is_variable(header_value: str) -> bool:
    return bool(re.fullmatch(r"(Bearer )?\$[A-Z_0-9]+", header_value))


def _print_compactly(text: str) -> str:
    """Shell commands that print a long text, with loops for its repeated stretches."""
    commands, position = [], 0
    for run in re.finditer(r"(.{1,300}?)\1{15,}", text):
        count = len(run[0]) // len(run[1])
        commands.append(f"printf %s {shlex.quote(text[position : run.start()])}")
        commands.append(f"for _ in $(seq {count}); do printf %s {shlex.quote(run[1])}; done")
        position = run.end()
    return "; ".join([*commands, f"printf %s {shlex.quote(text[position:])}"])

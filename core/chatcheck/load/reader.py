"""Turns the timed bytes of one streamed reply into a sample. It does no I/O.

This runs for every chunk of every stream, and what it costs delays the timestamps of the other
streams. So it reads plain JSON where the rest of chatcheck builds models.
"""

import json
from typing import Any

from chatcheck.base.terminal import one_line
from chatcheck.exchange import Exchange
from chatcheck.exchange.reply import Reply
from chatcheck.exchange.signs import BROKEN_FINISH
from chatcheck.exchange.sse import Event, SSEParser
from chatcheck.exchange.stream import DONE, END, translated
from chatcheck.exchange.surface import SURFACES, Surface
from chatcheck.load.sample import Failure, Piece, Sample, Tokens, measure

RATE_LIMITED = "rate_limited"
KEPT_BYTES = 2**14
_SHOWN = 300


class ReplyReader:
    def __init__(self, max_tokens: int, surface: Surface = SURFACES["chat"]) -> None:
        self.ended = False
        """Whether there is nothing more to read."""
        self.finished = False
        """Whether the server has said that the output is whole."""
        self._parser = SSEParser()
        self._translate = surface.translator() if surface.translator else None
        self._pieces: list[Piece] = []
        self._usage: Any = None
        self._failure: Failure | None = None
        self._before_events: bytes | None = b""
        self._last_event = 0.0
        # Room for a server that sends a character a chunk, or leaves thoughts out of the cap.
        self._pieces_allowed = 8 * max_tokens + 4096
        self._bytes_left = 1024 * self._pieces_allowed

    def feed(self, time: float, data: bytes) -> None:
        if self._before_events is not None:
            self._before_events = (self._before_events + data)[:KEPT_BYTES]
        for event in self._parser.feed(data):
            if not self.ended:
                self._take(event, time)
        self._bytes_left -= len(data)
        if self._bytes_left < 0 or len(self._pieces) > self._pieces_allowed:
            self._fail(Failure("runaway", "the stream ran on far past its token cap"))

    def sample(self, start: float) -> Sample:
        """The outcome, once the body has come to an orderly end."""
        last = None if self.ended else self._parser.unfinished()
        self.finished |= last is not None and last.data.strip() == DONE
        if self._failure:
            return Sample(failure=self._failure)
        if self._before_events and self._before_events.lstrip().startswith((b"{", b"<")):
            return Sample(failure=refusal(200, self._before_events))
        stray = self._parser.stray_lines
        if error := next((line for line in stray if line.startswith("error:")), None):
            return Sample(failure=_stream_error(error))  # as older llama.cpp sends one
        if not self._pieces and (unread := "".join(stray[:1]) or (last and last.data)):
            return Sample(failure=Failure("malformed", one_line(unread, _SHOWN)))
        if not self._pieces:
            return Sample(failure=Failure("empty", "the stream held no output"))
        if not self.finished:
            return Sample(failure=Failure("cut_off", "no finish_reason and no [DONE] came"))
        usage = Reply.read({"usage": self._usage}).usage
        counts = usage and (usage.prompt_tokens, usage.completion_tokens, usage.reasoning_tokens)
        tokens = Tokens(*(max(0, count or 0) for count in counts or ()))
        return measure(start, self._last_event, self._pieces, tokens)

    def _take(self, event: Event, time: float) -> None:
        self._before_events = None
        try:
            data = json.loads(event.data)
            if self._translate:
                for chunk in translated(event.name, data, self._translate):
                    self._take_chunk(chunk, time)
            else:
                self._take_chunk(
                    {"error": data.get("error") or data} if event.name == "error" else data, time
                )
        except (ValueError, RecursionError, AttributeError, TypeError):
            if event.data.strip() == DONE:
                self.ended = self.finished = True
            elif event.name == "error":
                self._fail(_stream_error(event.data))
            elif event.name == "message" and event.data.strip():  # not a ping
                self._fail(Failure("malformed", one_line(event.data, _SHOWN)))
        self._last_event = time

    def _take_chunk(self, chunk: Any, time: float) -> None:
        if chunk is END:
            self.ended = self.finished = True
        elif chunk.get("error") or chunk.get("object") == "error":
            self._fail(_stream_error(chunk.get("error") or chunk))
        else:
            self._usage = chunk.get("usage") or self._usage
            for choice in chunk.get("choices") or ():
                self._take_choice(choice, time)

    def _take_choice(self, choice: dict[str, Any], time: float) -> None:
        delta = choice.get("delta") or {}
        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
        reasoning = reasoning or delta.get("reasoning_summary") or ""
        content = delta.get("content") or delta.get("refusal") or ""
        for call in delta.get("tool_calls") or ():
            function = call.get("function") or {}
            content += f"{function.get('name') or ''}{function.get('arguments') or ''}"
        if not (isinstance(reasoning, str) and isinstance(content, str)):
            raise TypeError
        if reasoning or content:
            self._pieces.append(Piece(time, reasoning, content))
        if reason := choice.get("finish_reason"):
            self.finished = True
            if BROKEN_FINISH.search(str(reason)):
                self._fail(Failure("stream_error", f"finish_reason is {reason}"))

    def _fail(self, failure: Failure) -> None:
        self.ended, self._failure = True, self._failure or failure


def refusal(status: int, body: bytes) -> Failure:
    """Why a reply that is not a stream failed."""
    reply = Exchange("POST", "", {}, b"", status, pieces=[(0, body)])
    if reply.throttled:
        return Failure(RATE_LIMITED, reply.problem)
    if status == 200:
        return Failure("not_a_stream", reply.problem or "the reply came whole, as JSON")
    return Failure(f"http_{status}", reply.problem)


def _stream_error(error: Any) -> Failure:
    reply = Exchange("POST", "", {}, b"", 200, pieces=[(0, json.dumps({"error": error}).encode())])
    cause = RATE_LIMITED if reply.throttled else "stream_error"
    return Failure(cause, one_line(reply.error_message, _SHOWN))

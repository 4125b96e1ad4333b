"""A coding agent's session over its own API. Its requests go as they are, with no translation."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from chatcheck.api_client.transport import Limits
from chatcheck.clients.modes import Modes
from chatcheck.clients.reading import (
    BEYOND_ANY_PARSER,
    Break,
    Call,
    Json,
    Reading,
    need,
    need_a_reply,
    need_tool_support,
    need_usable_calls,
)
from chatcheck.exchange import Exchange
from chatcheck.exchange.surface import encode_json
from chatcheck.outcome import Outcome, require
from chatcheck.probing import context, prompt_growth, prompts
from chatcheck.probing.chat import ROOMY_TOKENS, Chat
from chatcheck.probing.endpoint import Probe
from chatcheck.probing.prompts import prompt
from chatcheck.probing.tools import CALL_TOKENS, no_call

_RESULT = "It is sunny."
_LEAST_CAP = 16
_INSTRUCTIONS = "Help the user."


class Agent(ABC):
    surface: ClassVar[str]
    forced_choice: ClassVar[object]
    cap_field: ClassVar[str]

    def __init__(self, chat: Chat, note: Callable[[str], None]) -> None:
        self._chat, self._note = chat, note
        self.shapes: Json = prompts.data("clients")[self.surface]
        self._is_own_run = chat.client.settings.surface == self.surface

    @abstractmethod
    def body(self, question: str, instructions: str, later: Sequence[Json]) -> Json:
        """A request with the weather tool on offer, in the agent's shape."""

    @abstractmethod
    def read_stream(self, reply: Exchange) -> Reading: ...

    @abstractmethod
    def results(self, calls: Sequence[Call], text: str) -> list[Json]: ...

    def run(self) -> None:
        """Raises `Break` at the first step that the agent would not get through."""
        if self.ask().status in (400, 422):
            offer = {"tools": [prompts.tool("get_weather")], "answer_tokens": CALL_TOKENS}
            need_tool_support(self._chat.attempt(prompt("weather"), **offer))
        first = self._read(self.ask())
        self._need_to_arrive("The agent's instructions", "system", instructions=str)
        if not first.calls:
            self._need_to_arrive("The agent's tools", "second_tool", tools=self._described_tools)
        fields: Json = {} if first.calls else {"tool_choice": self.forced_choice}
        call = self._read(self.ask(**fields)) if self.ask(**fields).status == 200 else first
        self._need_same_as_plain(**fields)
        if not call.calls or self.ask(**fields).cut_off:
            no_call("The model made no call", self.ask(), self.ask(**fields))

        def later(result: str) -> list[Json]:
            return [*call.history, *self.results(call.calls, result)]

        self._read(self.ask(later=later(_RESULT)))
        self._need_to_arrive("Tool results", "tool_result", later=later)
        self._need_same_as_plain(later=later(_RESULT))
        self._need_room_for_the_real_prompt()

    def ask(
        self,
        question: str = "",
        *,
        instructions: str = _INSTRUCTIONS,
        later: Sequence[Json] = (),
        take: object = 0,
        **fields: Any,
    ) -> Exchange:
        """Capped, and greedy if the server lets it be, so that a verdict doesn't rest on luck."""
        body = self.body(question or prompt("weather_aloud"), instructions, later)
        quirks = self._chat.quirks
        for room in (quirks.room, quirks.thinking_room):
            capped = body | {self.cap_field: ROOMY_TOKENS + room} | fields
            if (reply := self._send(capped | quirks.greedy, take)).refused:
                reply = self._send(capped, take)
            if not (reply.cut_off and reply.shows_thinking):
                break
        return reply

    def require_an_answer(self) -> None:
        require(self.ask().status == 200, "Blocked by another finding: the first request fails")

    def padded_and_not(self, **parts: Callable[[str], Any]) -> list[Exchange]:
        """Two requests, in one of which the parts have more words. Only their counts matter."""
        padded = f"{_RESULT} {prompts.filler(prompt_growth.PADDING_WORDS)}"
        cap: Json = {self.cap_field: _LEAST_CAP}
        return [
            self.ask(**{name: make(text) for name, make in parts.items()}, **cap)
            for text in (_RESULT, padded)
        ]

    def are_alike(self, pair: Sequence[Exchange]) -> bool:
        """Whether the added words never reached the model, on a server that counts."""
        return prompt_growth.counts_alike(*pair) and not prompt_growth.counts_alike(
            *self.padded_and_not(question=str)
        )

    @abstractmethod
    def _described_tools(self, description: str) -> list[Json]: ...

    def _send(self, body: Json, take: object) -> Exchange:
        client = self._chat.client
        wire = encode_json({"model": client.settings.api_model} | body)
        cap = body[self.cap_field]
        # Under a huge cap only the status counts, so a model that rambles is soon cut off.
        events = 600 + 6 * cap * (cap <= ROOMY_TOKENS + self._chat.quirks.thinking_room)
        limits = Limits(client.settings.long_seconds, client.settings.request_timeout, events)
        url, headers = client.url(self.shapes["path"]), self.shapes["headers"]
        probe = Probe(url, wire, headers=headers, limits=limits, valid=False, take=take)
        return self._chat.endpoint.send(probe)

    def _read(self, reply: Exchange) -> Reading:
        require(not reply.moderated, "A content filter refused the prompt")
        if reply.status in (404, 405, 501) and not self._is_own_run:
            reason = f"The server has no {self.shapes['path'].partition('?')[0]}"
            raise Break(reason, reply, outcome=Outcome.UNSUPPORTED)
        need_a_reply(reply)
        reading = self.read_stream(reply) if reply.request.get("stream") else as_sent(reply)
        need(BEYOND_ANY_PARSER, reply)
        if not reply.cut_off:
            need_usable_calls(reading, ["get_weather"], reply)
        return reading

    def _need_to_arrive(self, what: str, conversation: str, **part: Callable[[str], Any]) -> None:
        if self.are_alike(pair := self.padded_and_not(**part)):
            known = self._is_own_run and prompt_growth.counts_alike(
                *prompt_growth.short_and_padded(self._chat, conversation)
            )
            reason = f"{what} never reach the model"
            raise Break(reason, *pair, has_own_check=known, outcome=Outcome.FAIL)

    def _need_same_as_plain(self, **fields: Any) -> None:
        ask = functools.partial(self.ask, **fields)
        if ask(stream=False).ok and "temperature" in ask(stream=False).request:
            modes = Modes(self._chat, self._read, has_own_check=self._is_own_run)
            modes.need_same_text(ask)
            modes.need_same_calls(ask, lambda call: (call.name, call.arguments))

    def _need_room_for_the_real_prompt(self) -> None:
        """Our requests are small. A server that doesn't state its context gets one of real size."""
        size, needed = self._chat.client.settings.context_size, self.shapes["prompt_tokens"]
        if size:
            fits, holds = size >= needed, f"{size:,} tokens"
        else:
            long = context.send(self._chat, needed, context.one_message)
            require(long.reply.ok or long.reply.refused, f"No answer came: {long.reply.problem}")
            fits, holds = long.reply.ok and not long.truncated, "fewer"
        if not fits:
            reason = f"Its first request has about {needed:,} tokens, and the context holds {holds}"
            raise Break(reason, outcome=Outcome.UNSUPPORTED)


def as_sent(reply: Exchange) -> Reading:
    calls = [Call(call.id, call.name, call.arguments) for call in reply.tool_calls]
    return Reading(reply.choice.message.content, calls)

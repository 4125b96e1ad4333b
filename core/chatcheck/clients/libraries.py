"""A library's session over chat: answers, tool calls and a tool's result, plain and streamed.

Other checks send all but the last request too, so the session costs one request a run.
"""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from chatcheck.api_client import Prompt
from chatcheck.api_client.quirks import wants_more_room
from chatcheck.api_client.transport import Limits
from chatcheck.clients import openai_sdk
from chatcheck.clients.modes import Ask, Modes, if_possible
from chatcheck.clients.reading import (
    BEYOND_ANY_PARSER,
    Break,
    Call,
    Json,
    Parser,
    Reading,
    as_object,
    need,
    need_tool_support,
    need_usable_calls,
)
from chatcheck.exchange import Exchange
from chatcheck.invariants import broken_by, errors, tool_calls
from chatcheck.outcome import Conclusion, Outcome, require
from chatcheck.probing import prompt_growth, prompts
from chatcheck.probing.chat import ROOMY_TOKENS, Chat
from chatcheck.probing.endpoint import Probe
from chatcheck.probing.prompts import prompt
from chatcheck.probing.tools import CALL_TOKENS, TWO_TOOLS, Tools, are_dropped, no_call

_RETRIES = 2
_FEWEST_TOKENS_OF_A_TOOL = 20


class LibrarySession:
    def __init__(self, chat: Chat, parser: Parser) -> None:
        self._chat, self._parser = chat, parser
        self._modes = Modes(chat, self._read)

    def run(self) -> None:
        """Raises `Break` at the first step that the library would not get through."""
        self._talk()
        calls = self._call_tools()
        self._think()
        if not calls:
            weather = self._tool_asker("weather", ["get_weather"])()
            no_call("The model made no call, even when forced to", weather)
        self._need_results_to_arrive()
        self._send_result(calls[-1])
        self._need_limits_to_be_retried()

    def _talk(self) -> None:
        for content in (prompts.text("passage"), prompt("rare_characters")):
            self._modes.need_same_text(self._asker(prompts.echo(content)))
        first = self._read(self._asker(prompt("short"), answer_tokens=16)())
        if first.text.strip():
            turns = [("user", prompt("short")), ("assistant", first.text)]
            turns += [("user", prompt("other_short"))]
            messages = [{"role": role, "content": content} for role, content in turns]
            self._read(self._asker(messages, answer_tokens=16)(stream=True))

    def _think(self) -> None:
        if not (thinking := self._chat.quirks.thinking):
            return
        ask = self._asker(prompt("short"), **thinking)
        if not ask(stream=False).refused:  # some providers think only in streams
            self._modes.need_same_text(ask)
        ask = self._asker(prompt("weather"), tools=[prompts.tool("get_weather")], **thinking)
        for reply in (ask(stream=False), ask(stream=True)):
            if not reply.refused:
                self._read(reply)

    def _call_tools(self) -> list[Ask]:
        """The ways that got a call out of the model, the one with the smallest tool last."""
        offer = [prompts.tool("get_weather")]
        first = self._asker(prompt("weather"), tools=offer, answer_tokens=CALL_TOKENS)()
        need_tool_support(first)
        self._read(first)
        if proof := are_dropped(self._chat, blame=False):
            raise Break("Tools never reach the model", *proof, has_own_check=True)
        tasks = {"booking": "book_table", "weather": "get_weather", "ping": "ping"}
        asks = list(filter(None, (self._forced(*task) for task in tasks.items())))
        for ask in asks:
            self._modes.need_same_calls(ask, lambda call: (call.name, call.arguments))
        several = self._tool_asker("weather_and_time", list(TWO_TOOLS), parallel_tool_calls=True)
        if several().ok:
            self._need_both_tools(several())
        if len(several().tool_calls) > 1:
            self._modes.need_same_calls(several, _name_and_keys)
        return asks

    def _forced(self, question: str, name: str) -> Ask | None:
        """Forced only if the model makes no call by itself."""
        self._read(self._tool_asker(question, [name])())
        with if_possible(self._chat):
            choice = Tools(self._chat).call(prompt(question), name).request.get("tool_choice", ...)
            return self._tool_asker(question, [name], tool_choice=choice)
        return None

    def _need_both_tools(self, both: Exchange) -> None:
        one = self._tool_asker("weather", ["get_weather"])()
        grown = prompt_growth.prompt_tokens(both) - prompt_growth.prompt_tokens(one)
        if len(both.tool_calls) < 2 and 0 < grown < _FEWEST_TOKENS_OF_A_TOOL:
            one = self._tool_asker("weather_and_time", ["get_weather"])()
            if prompt_growth.counts_alike(both, one):
                raise Break("A second tool never reaches the model", both, one, has_own_check=True)

    def _need_results_to_arrive(self) -> None:
        part = "A tool result after a call with null content"
        try:
            prompt_growth.require_reach(self._chat, "tool_result", part)
        except Conclusion as found:
            if self._chat.endpoint.store.halted:
                raise
            if found.outcome is not Outcome.INCONCLUSIVE:
                raise Break(found.message, *found.exchanges, has_own_check=True) from None

    def _send_result(self, ask: Ask) -> None:
        """One request with all that either library sends does for both, if it is answered."""
        plain, streamed = ask(stream=False), ask(stream=True)
        if not self._read(streamed).calls:
            no_call("The model made no call in a stream", streamed)
        with contextlib.suppress(Break):
            message = openai_sdk.read(plain).history[0] | openai_sdk.read(streamed).history[0]
            self._read(self._follow_up(streamed, message, stream=False))
            return
        own = {} if self._parser is openai_sdk.read else {"stream": False}
        for source in (streamed, plain):
            reply = self._follow_up(source, self._parser(source).history[0], **own)
            if reply.refused and not wants_more_room(reply):
                reason = f"The request that returns a tool's result is rejected\n{reply.problem}"
                raise Break(reason, reply, source, has_own_check=bool(broken_by(source)))
            if not reply.refused:
                self._read(reply)

    def _need_limits_to_be_retried(self) -> None:
        """chatcheck waits out a rate limit under any status. The libraries know only 429."""
        records = self._chat.endpoint.records()
        for attempt in (each for record in records for each in record.exchange.earlier_attempts):
            for fault in errors.rate_limits_get_429.faults(attempt):
                if attempt.status < 500:
                    raise Break(fault.message, attempt, has_own_check=True)

    def _follow_up(self, source: Exchange, message: Json, room: int = 0, **fields: Any) -> Exchange:
        """With none of the fields that checks add for their own sake, save a cap."""
        client = self._chat.client
        ids = [call.get("id") for call in message.get("tool_calls") or []]
        results = [{"role": "tool", "tool_call_id": each, "content": "Done."} for each in ids]
        body = client.settings.api_extra_body | fields
        body |= {"model": source.request["model"], "tools": source.request["tools"]}
        body |= {"messages": [*source.request["messages"], message, *results]}
        body |= {client.cap_field: 16 + room}
        headers = prompts.data("clients")["libraries"]["headers"]
        limits = Limits(client.settings.long_seconds)
        probe = Probe(source.url, body, headers=headers, limits=limits, valid=False)
        reply = _with_retries(lambda take: self._chat.endpoint.send(replace(probe, take=take)), 0)
        if wants_more_room(reply) and not room:
            return self._follow_up(source, message, self._chat.quirks.thinking_room, **fields)
        return reply

    def _read(self, reply: Exchange) -> Reading:
        require(not reply.moderated, "A content filter refused the prompt")
        reading = self._parser(reply)
        need(BEYOND_ANY_PARSER, reply)
        if not reply.cut_off:
            need_usable_calls(reading, tool_calls.offered(reply), reply)
        return reading

    def _asker(self, question: Prompt, **fields: Any) -> Ask:
        def ask(take: object = 0, **more: Any) -> Exchange:
            attempt = functools.partial(self._chat.attempt, question, **fields | more)
            for fatal in self._chat.endpoint.store.all("fatal"):
                if fatal.request == self._chat.probe(question, **fields | more).body:
                    raise Break("A request takes the server down", fatal, has_own_check=True)
            return _with_retries(lambda take: attempt(take=take), take)

        return ask

    def _tool_asker(self, question: str, names: list[str], **fields: Any) -> Ask:
        offer = list(map(prompts.tool, names))
        first = self._asker(prompt(question), tools=offer, answer_tokens=CALL_TOKENS, **fields)

        def ask(**more: Any) -> Exchange:
            reply = first(**more)
            return first(**more, answer_tokens=ROOMY_TOKENS) if reply.cut_off else reply

        return ask


def _name_and_keys(call: Call) -> object:
    return call.name, sorted(as_object(call.arguments))


def _with_retries(send: Callable[[object], Exchange], take: object) -> Exchange:
    """The libraries try again after a 5xx."""
    reply = send(take)
    for retry in range(_RETRIES):
        if reply.status >= 500:
            reply = send((take, "retry", retry))
    return reply

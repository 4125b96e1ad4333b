"""What is learnt of a server: how to get a short, steady answer, above all if its model thinks."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from chatcheck.exchange import SURFACES, Exchange
from chatcheck.settings import Settings

Fields = dict[str, Any]
Ask = Callable[..., Exchange]
Once = Callable[[str, Callable[[], Any]], Any]

TEMPLATE_SWITCH_OFF: Fields = {"chat_template_kwargs": {"enable_thinking": False}}
SWITCHES_OFF: list[Fields] = [
    TEMPLATE_SWITCH_OFF,  # vLLM, SGLang, llama.cpp
    {"reasoning_effort": "none"},  # OpenAI, Ollama
    {"enable_thinking": False},  # DashScope
    {"thinking": {"type": "disabled"}},  # DeepSeek, GLM
]
_SWITCHES_ON: list[Fields] = [
    {"chat_template_kwargs": {"enable_thinking": True}},
    {"reasoning_effort": "low"},
]
# Messages has a switch of its own, with a least budget.
_BUDGET_ON: Fields = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
_WITH_USAGE: Fields = {"stream_options": {"include_usage": True}}
_QUESTION = "What is the capital of France? Answer in one short sentence."
_ANSWER_TOKENS = 48
_GLANCE_TOKENS = 8  # enough for a status, and mostly to see that thoughts begin
_MOST_ROOM = 3072


@dataclass(frozen=True)
class _Manner:
    greedy: Fields
    thinks: bool
    switch_off: Fields


def names(refusal: Exchange, field: str) -> bool:
    """Whether a clean refusal speaks of this field."""
    said = f"{refusal.error_message} {refusal.search('error.param')}"
    spellings = "|".join(map(re.escape, {field, SURFACES[refusal.surface].in_own_words(field)}))
    return refusal.refused and bool(re.search(rf"(?<![\w/])({spellings})\b", said, re.I))


def wants_more_room(reply: Exchange) -> bool:
    """Whether a small cap is refused, as some providers do when thoughts use it up."""
    blamed = names(reply, "max_tokens") or names(reply, "max_completion_tokens")
    small = isinstance(reply.cap, int) and 0 < reply.cap <= 256
    return blamed and small and "context" not in reply.error_message and not reply.outage


class Quirks:
    """The preflight finds the first two. The rest are learnt when they are first needed."""

    def __init__(self, ask: Ask, settings: Callable[[], Settings]) -> None:
        self.cap_field = "max_tokens"
        """The name under which this endpoint takes a token cap."""
        self.plain_fields: Fields = {}
        """What a request must hold unless it streams, such as a switch that stops thinking."""
        self.thinks: bool | None = None
        """Whether the model reasons before it answers, once its replies have shown that."""
        self._ask, self._settings = ask, settings
        self._known: dict[str, Any] = {}
        self._once: Once = self._remember

    def learning_through(self, ask: Ask, once: Once) -> Self:
        """The same quirks, learnt by other requests and kept where other processes find them."""
        self._once = once
        view = copy.copy(self)
        view._ask = ask
        return view

    @property
    def greedy(self) -> Fields:
        """Empty if the server fixes the temperature."""
        return self._manner.greedy

    @property
    def switch_off(self) -> Fields:
        """Fields that stop the model from thinking."""
        return self._manner.switch_off

    @property
    def defaults(self) -> Fields:
        return self.greedy | self.switch_off

    @property
    def alternatives(self) -> list[Fields]:
        """Other defaults, for a request that is refused. vLLM won't take `n` at temperature 0."""
        nearly_greedy = [{"temperature": 0.01}] if self.greedy else []
        return [*nearly_greedy, *({name: ...} for name in self.defaults)]

    @property
    def thinking_room(self) -> int:
        limit, context = self._settings().output_limit, self._settings().context_size or 4096
        return min(_MOST_ROOM, limit * 3 // 4, context // 2)

    @property
    def room(self) -> int:
        """Tokens to add to a cap for thoughts that can't be switched off."""
        return self.thinking_room if self._manner.thinks and not self.switch_off else 0

    @property
    def stream_usage(self) -> Fields:
        """The option that asks for a stream's usage, unless it breaks streams here."""
        fields, room = self.defaults | _WITH_USAGE | {"stream": True}, self.room
        self._known["usage"] = self._once("usage", lambda: self._short(fields, room).status == 200)
        return self.usual_stream_usage

    @property
    def usual_stream_usage(self) -> Fields:
        """The same at no cost: the option, until `stream_usage` has found that it breaks."""
        return _WITH_USAGE if self._known.get("usage", True) else {}

    @property
    def thinking(self) -> Fields | None:
        """Fields with which the model thinks and has room to answer, if there are any."""
        room = {"max_tokens": self.thinking_room + 2 * _ANSWER_TOKENS}
        if self._manner.thinks:
            return dict.fromkeys(self.switch_off, ...) | room
        # The user's own settings may be what keeps it from thinking.
        extra = self._settings().api_extra_body
        undo = {name: ... for off in SWITCHES_OFF for name in off if name in extra}
        own = [_BUDGET_ON] * (self._settings().surface == "messages")
        switches = [*_SWITCHES_ON, *own, *[undo] * bool(undo)]
        ways = map(self._at_any_temperature, switches)
        return next((on | room for on in ways if self._thinks_with(self.greedy | on)), None)

    def _at_any_temperature(self, switch: Fields) -> Fields:
        """Anthropic's models think only at their default temperature."""
        fixed = self.greedy and names(self._short(self.greedy | switch), "temperature")
        return switch | {"temperature": ...} if fixed else switch

    @property
    def _manner(self) -> _Manner:
        manner: _Manner = self._once("manner", self._learn)
        return manner

    def _remember(self, name: str, learn: Callable[[], Any]) -> Any:
        if name not in self._known:
            self._known[name] = learn()
        return self._known[name]

    def _learn(self) -> _Manner:
        choices: list[Fields] = [{"temperature": 0}, {"temperature": 0.01}]
        glances = ((fields, self._glance(fields)) for fields in choices)
        greedy, seen = next((pair for pair in glances if pair[1].status == 200), ({}, None))
        if self.plain_fields or not ((seen and seen.shows_thinking) or self._thinks_with(greedy)):
            return _Manner(greedy, thinks=bool(self.plain_fields), switch_off=self.plain_fields)
        for switch in SWITCHES_OFF:
            reply = self._short(greedy | switch)
            if reply.ok and reply.text.strip() and not (reply.cut_off or reply.shows_thinking):
                return _Manner(greedy, thinks=True, switch_off=switch)
        return _Manner(greedy, thinks=True, switch_off={})

    def _thinks_with(self, fields: Fields) -> bool:
        reply = self._short(fields)
        if reply.cut_off and not reply.shows_thinking:
            # Thoughts can look like an answer until their closing tag.
            reply = self._short(fields, self.thinking_room)
        undone = any(fields.get(name) is ... for off in SWITCHES_OFF for name in off)
        return reply.shows_thinking or (reply.refused and undone)

    def _glance(self, fields: Fields) -> Exchange:
        reply = self._ask(_QUESTION, **fields, max_tokens=_GLANCE_TOKENS)
        return reply if reply.status == 200 else self._short(fields)

    def _short(self, fields: Fields, room: int = 0) -> Exchange:
        reply = self._ask(_QUESTION, **fields, max_tokens=_ANSWER_TOKENS + room)
        again = not room and wants_more_room(reply)
        return self._short(fields, self.thinking_room) if again else reply

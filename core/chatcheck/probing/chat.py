"""Chat requests for server checks: greedy, capped, and with thinking off or allowed for."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

from chatcheck.api_client import Prompt
from chatcheck.api_client.quirks import names, wants_more_room
from chatcheck.api_client.transport import Limits
from chatcheck.exchange import Exchange, Trouble
from chatcheck.invariants.hosted import states_a_limit
from chatcheck.invariants.reading import cause_of, ends_abruptly, is_proxy_page
from chatcheck.invariants.symptoms import LOSES_TEXT, difference
from chatcheck.outcome import Conclusion, Outcome, count_evidence, fail, inconclusive, unsupported
from chatcheck.probing import prompts
from chatcheck.probing.endpoint import Endpoint, Probe, TransportTrouble
from chatcheck.probing.shown import PromptViewer, Shown

_ALWAYS_SUPPORTED = {"model", "messages", "max_tokens", "stream"}
_USUALLY_SUPPORTED = {"temperature", "top_p"}
_TINY_CAP = 2
_QUICK_TOKENS = 256
_SIDE_ROUTE_SECONDS = 10
ROOMY_TOKENS = 256
ANSWER_TOKENS = 48


class Chat:
    """Equal requests share one exchange, so a check asks for what it needs and costs little.

    Besides the API's own fields, the calls take:

    - `answer_tokens`: a cap on the answer, to which room for any thoughts is added.
      `max_tokens` and `max_completion_tokens` are sent as given. `max_tokens=2` means that the
      answer doesn't matter, and gets more room from a server that demands it.
    - `lively`: sample at temperature 1, or at the one that the server has fixed.
    - `take`: any value. A request with another take is sent anew.
    - `patient`: allow the long timeout, as for a context-sized prompt.
    - `provoking`: the request is made to trip a parser, so audits leave its answer alone.

    A field set to `...` is left out.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.client = endpoint.client
        once = functools.partial(endpoint.store.once, "quirk")
        self.quirks = self.client.quirks.learning_through(self._bare, once)

    def __call__(self, prompt: Prompt, **fields: Any) -> Exchange:
        """The answer. Without one the check fails, or an optional field is unsupported."""
        return self.require_answer(self.attempt(prompt, **fields), fields)

    def given(self, prompt: Prompt, **fields: Any) -> Exchange:
        """An answer that a check builds on. If there is none, another check says so."""
        return self.require_answer(self.attempt(prompt, **fields), fields, blame=False)

    def attempt(self, prompt: Prompt, **fields: Any) -> Exchange:
        """Whatever comes back for a valid request. No default of ours is why it is refused."""
        return self.without_our_defaults(lambda instead: self._send(prompt, instead | fields))

    def without_our_defaults(self, send: Callable[[dict[str, Any]], Exchange]) -> Exchange:
        """If `send({})` is refused, it is given each other choice of our default fields."""
        reply = send({})
        others = map(send, self.quirks.alternatives if reply.refused else [])
        return next((other for other in others if other.ok), reply)

    def invalid(self, prompt: Prompt, **fields: Any) -> Exchange:
        """Whatever comes back for a request that a server may or must refuse."""
        return self._send(prompt, {"max_tokens": _TINY_CAP} | fields, valid=False)

    def finished(self, prompt: Prompt, *, blame: bool = True, **fields: Any) -> Exchange:
        """The answer, asked for again with more room if the first cap cut it off."""
        ask = self if blame else self.given
        reply = ask(prompt, **fields)
        return ask(prompt, **fields | {"answer_tokens": ROOMY_TOKENS}) if reply.cut_off else reply

    def both(self, prompt: Prompt, **fields: Any) -> list[Exchange]:
        """The plain answer and the streamed one."""
        return in_both_modes(functools.partial(self, prompt, **fields))

    def at_once(self, many: Sequence[Prompt], **fields: Any) -> list[Exchange]:
        probes = [self.probe(prompt, patient=True, **fields) for prompt in many]
        probes = [dataclasses.replace(p, take=(p.take, i)) for i, p in enumerate(probes)]
        return self.endpoint.send_at_once(probes)

    def short(self, **fields: Any) -> Exchange:
        """The answer to a question that any model ends by itself."""
        return self.finished(prompts.prompt("short"), blame=False, **fields)

    def thinking(self, prompt: Prompt, **fields: Any) -> Exchange:
        """The answer with thinking on."""
        if self.quirks.thinking is None:
            unsupported("The model doesn't think, or not under any known switch")
        return self.given(prompt, **self.quirks.thinking | fields)

    def shown(self, prompt: Prompt, **fields: Any) -> Shown | None:
        """The prompt that the server would make of a request, if it shows that. No model runs."""
        view = PromptViewer(self.client, self._post_aside)
        return view(self.probe("Hi", max_tokens=_TINY_CAP).body) and view(
            self.probe(prompt, max_tokens=_TINY_CAP, **fields).body
        )

    def cap(self, tokens: int) -> int:
        """The cap that is sent for this one. Responses takes none below 16."""
        return max(tokens, self.client.surface.least_cap)

    def can_express(self, prompt: Prompt = "Hi", **fields: Any) -> bool:
        """Whether the run's surface has a way to say this. If not, sending it ends the check."""
        body = self.client.body(prompt, **{"max_tokens": ANSWER_TOKENS} | fields)
        return not self.client.surface.lack(body)

    def expect_answer(self, reply: Exchange, subject: str = "") -> None:
        """For a check of just that."""
        self.require_answer(reply, subject=subject)
        count_evidence()

    def require_answer(
        self,
        exchange: Exchange,
        fields: dict[str, Any] | None = None,
        *,
        blame: bool = True,
        subject: str = "",
    ) -> Exchange:
        if exchange.moderated:
            inconclusive("A content filter refused the prompt")
        if exchange.broken_off:
            inconclusive(f"No whole reply came: {exchange.problem}")
        if wants_more_room(exchange) and self.quirks.room:
            inconclusive(f"The server refuses a cap that thoughts use up ({exchange.problem})")
        if exchange.ok and exchange.request.get("stream") and not exchange.stream:
            inconclusive("Blocked by another finding: a request for a stream gets no stream")
        if exchange.ok and not (exchange.stream and ends_abruptly(exchange)):
            return exchange
        optional = sorted((set(fields or ()) & set(exchange.request)) - _ALWAYS_SUPPORTED)
        optional = [x for x in optional if x not in _USUALLY_SUPPORTED or names(exchange, x)]
        if exchange.refused and (optional := self._to_blame(exchange, optional)):
            unsupported(f"The server refuses {' with '.join(optional)} ({exchange.problem})")
        if fields is not None and states_a_limit(exchange):
            unsupported(f"The server states a limit ({exchange.problem})")
        if exchange.stream or exchange.trouble is Trouble.OVERSIZED or is_proxy_page(exchange):
            inconclusive(f"No whole reply came: {exchange.problem or 'the stream just ends'}")
        if not blame or self._is_failing_anyway(exchange):
            inconclusive(f"Blocked by another finding: {exchange.problem}")
        subject = subject or " with ".join(["A valid request", *optional])
        fail(
            f"{subject} fails: {cause_of(exchange)}",
            exchange,
            expected="HTTP 200 with a reply",
            actual=exchange.problem,
        )

    def probe(
        self,
        prompt: Prompt,
        *,
        answer_tokens: int = ANSWER_TOKENS,
        take: object = 0,
        patient: bool = False,
        provoking: bool = False,
        lively: bool = False,
        **fields: Any,
    ) -> Probe:
        warmer = {"temperature": 1} if lively and self.quirks.greedy else {}
        fields = self.quirks.defaults | warmer | fields
        if not {"max_tokens", "max_completion_tokens"} & set(fields):
            fields["max_tokens"] = answer_tokens + self.quirks.room
        if fields.get("stream") is True and "stream_options" not in fields:
            fields |= self.quirks.stream_usage
        elif fields.get("stream") is False:
            del fields["stream"]
        return dataclasses.replace(self._probe(prompt, fields, take, patient), provoking=provoking)

    def disagreement(
        self, ask: Callable[..., Exchange], view: Callable[[Exchange], object]
    ) -> tuple[Exchange, Exchange] | None:
        """A plain and a streamed reply that differ in this view, beyond doubt; else None.

        Output may vary even at temperature 0, so each must repeat itself three times.
        """
        replies: dict[bool, list[Exchange]] = {False: [], True: []}
        for stream in (False, True, True, False, False, True):
            replies[stream].append(ask(stream=stream, take=len(replies[stream])))
            plain, streamed = ([view(reply) for reply in replies[mode]] for mode in (False, True))
            if any(seen in plain for seen in streamed):
                return None
        # How much a stream loses may depend on how its tokens were grouped.
        whole = replies[False][0].text
        damaged = whole and all(difference(whole, r.text) == LOSES_TEXT for r in replies[True])
        if any(
            seen != views[0] for views in [plain, [] if damaged else streamed] for seen in views
        ):
            inconclusive("The output varies too much to compare the two modes")
        return replies[False][0], replies[True][0]

    def _send(self, prompt: Prompt, fields: dict[str, Any], *, valid: bool = True) -> Exchange:
        reply = self.endpoint.send(dataclasses.replace(self.probe(prompt, **fields), valid=valid))
        if fields.get("max_tokens") == _TINY_CAP and wants_more_room(reply):
            # Long prompts are sent this way too, and leave less room.
            most = (self.client.settings.context_size or 2**31) // 4
            roomy = {"max_tokens": max(_TINY_CAP + 1, min(self.quirks.thinking_room, most))}
            return self._send(prompt, fields | roomy, valid=valid)
        return reply

    def _post_aside(self, url: str, body: dict[str, Any]) -> Exchange:
        probe = Probe(url, body, limits=Limits(_SIDE_ROUTE_SECONDS), valid=False)
        with contextlib.suppress(TransportTrouble):  # a firewall may hang up on unknown paths
            return self.endpoint.send(probe)
        return self.endpoint.send(probe)

    def _bare(self, prompt: Prompt, **fields: Any) -> Exchange:
        return self.endpoint.send(self._probe(prompt, fields, 0, False))

    def _probe(self, prompt: Prompt, fields: dict[str, Any], take: object, patient: bool) -> Probe:
        settings = self.client.settings
        for name in ("max_tokens", "max_completion_tokens"):
            if type(fields.get(name)) is int and fields[name] > 0:
                fields[name] = self.cap(fields[name])
        if "max_tokens" in fields:
            fields[self.client.cap_field] = fields.pop("max_tokens")
        body = dict(sorted(self.client.body(prompt, **fields).items()))
        cap = body.get("max_tokens") or body.get("max_completion_tokens")
        cap = cap if isinstance(cap, int) and cap > 0 else settings.output_limit
        slow = patient or body.get("stream") or cap > _QUICK_TOKENS
        limits = Limits(
            seconds=settings.long_seconds if slow else settings.request_timeout,
            silence=settings.request_timeout,
            # Some providers leave thoughts out of the cap, and some split tokens further.
            events=6 * cap + 600,
        )
        return Probe(settings.chat_url, body, limits=limits, take=take, patient=patient)

    def _to_blame(self, refusal: Exchange, suspects: list[str]) -> list[str]:
        """The fields without which a refused request is answered. None if it is refused anyway."""

        def is_answered_without(*left_out: str) -> bool:
            body = {name: value for name, value in refusal.request.items() if name not in left_out}
            limits = Limits(self.client.settings.long_seconds)
            return self.endpoint.send(Probe(refusal.url, body, limits=limits, valid=False)).ok

        if not (suspects and is_answered_without(*suspects)):
            return []
        return [name for name in suspects if is_answered_without(name)] or suspects

    def _is_failing_anyway(self, exchange: Exchange) -> bool:
        """Whether the simplest request of the same mode fails too, and has its own finding."""
        simplest = self.attempt(prompts.prompt("short"), stream="stream" in exchange.request)
        return not simplest.ok and simplest.request != exchange.request


def in_both_modes(ask: Callable[..., Exchange]) -> list[Exchange]:
    """A plain reply, and a streamed one unless streams are unsupported or have a finding."""
    replies = [ask(stream=False)]
    try:
        replies.append(ask(stream=True))
    except Conclusion as conclusion:
        if conclusion.outcome is Outcome.FAIL:
            raise
    return replies

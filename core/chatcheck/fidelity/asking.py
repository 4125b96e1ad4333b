"""Takes a fingerprint from an endpoint: one that is trusted, or the one under test."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from math import exp
from typing import Any

from pydantic import BaseModel, ValidationError

from chatcheck.api_client import APIClient
from chatcheck.api_client.quirks import SWITCHES_OFF, TEMPLATE_SWITCH_OFF, Fields
from chatcheck.api_client.transport import Limits
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import one_line, printable
from chatcheck.evaluation import Dataset
from chatcheck.exchange import Exchange
from chatcheck.fidelity.conversations import REPLY_TOKENS, conversations
from chatcheck.fidelity.fingerprint import (
    HOLDS_USERS_TEXT,
    LIKELIEST,
    SAMPLING,
    Fingerprint,
    Sample,
    Step,
)
from chatcheck.probing.shown import Post, PromptViewer

_STEERING = (*SAMPLING, "repeat_penalty", "presence_penalty", "frequency_penalty", "logit_bias")
_GREEDY, LOGPROBS = {"temperature": 0}, {"logprobs": True, "top_logprobs": LIKELIEST}
_MASKED_LOGPROB = -50  # -9999 and the like stand for "not considered"
_ALL_CHANCES = 1.05  # with room for rounding
_LONGEST_TOKEN, _LONGEST_TEXT = 200, 4000


class Asker:
    """Sends conversations greedily, in the most telling way that the endpoint takes."""

    def __init__(
        self,
        client: APIClient,
        post: Post | None = None,
        *,
        cap: int = REPLY_TOKENS,
        as_configured: bool = False,
    ) -> None:
        self.client, self._cap, self._as_configured = client, cap, as_configured
        limits = None if as_configured else Limits(client.settings.long_seconds)
        self.post = post or (lambda url, body: client.send("POST", url, body, limits=limits))
        self.view = PromptViewer(client, self.post)
        ways: list[Fields] = [_GREEDY | LOGPROBS, _GREEDY, {}]
        self._ways = [way for way in ways if not client.surface.lack({"max_tokens": 1} | way)]

    def ask(self, request: Fields) -> Exchange:
        """The first request settles the way, so it should be a plain one."""
        for way in self._ways:
            reply = self.post(self.client.settings.chat_url, self.body(way | request))
            if reply.ok:
                self._ways = [way]
            if reply.ok or reply.trouble or reply.throttled:
                break
        return reply

    def body(self, request: Fields) -> Fields:
        """What API_EXTRA_BODY says of sampling or thinking would be blamed on the server."""
        steering = {*_STEERING, "stop", *(name for switch in SWITCHES_OFF for name in switch)}
        body = self.client.body([], **{self.client.cap_field: self._cap})
        own = (
            set() if self._as_configured else steering & self.client.settings.api_extra_body.keys()
        )
        return {name: value for name, value in body.items() if name not in own} | request

    def take(self, name: str, request: Fields) -> tuple[Sample, list[Exchange]]:
        """The sample with its prompt, the chat that gave it, and the request that showed that."""
        shown = self.view(self.body(request))
        switch = request.get("chat_template_kwargs")
        if switch and self.view.is_ollama:
            # Ollama passes nothing to a template, and has a switch of its own.
            is_off = switch == TEMPLATE_SWITCH_OFF["chat_template_kwargs"]
            request = request | ({"reasoning_effort": "none"} if is_off else {})
            shown = self.view(self.body(request))
        reply = self.ask(request)
        sample = sample_of(name, reply)
        # A gateway may change a chat, and pass the side routes on as they are.
        if shown and (not shown.ids or sample.prompt_tokens in (None, 0, len(shown.ids))):
            sample.rendered, sample.ids = shown.text, shown.ids
            return sample, [reply, shown.exchange]
        return sample, [reply]

    def stated_sampling(self) -> dict[str, float]:
        """The defaults, where the server tells them. llama.cpp does."""
        props = self.client.send("GET", self.client.url("/props"), retry_if=None)
        stated = props.search("default_generation_settings.params")
        if not isinstance(stated, dict):
            return {}
        stated["repetition_penalty"] = stated.get("repeat_penalty")
        return {x: round(stated[x], 4) for x in SAMPLING if isinstance(stated.get(x), int | float)}


def from_endpoint(client: APIClient, cases: Dataset | None) -> Fingerprint:
    asker, planned = Asker(client), conversations(cases)
    found = Fingerprint(
        notice=HOLDS_USERS_TEXT if cases else "",
        sampling=asker.stated_sampling(),
    )
    for number, each in enumerate(planned, 1):
        print(f"Recording {number} of {len(planned)}: {one_line(each.name, 60)}", file=sys.stderr)
        sample, (reply, *_) = asker.take(each.name, each.request)
        if reply.refused and "chat_template_kwargs" in each.extras:
            each.drop_the_thinking_switch()
            sample, (reply, *_) = asker.take(each.name, each.request)
        if reply.ok:
            found.samples.append(sample.model_copy(update={"request": each.request}))
        elif found.samples and reply.refused and not reply.outage:
            found.left_out[each.name] = one_line(reply.problem, 200)
        else:
            raise ChatcheckError(f"The endpoint gave no answer to {each.name!r}: {reply.problem}")
    return found


def sample_of(name: str, reply: Exchange) -> Sample:
    steps = list(_steps(reply))
    written = reply.usage.completion_tokens - (not reply.cut_off) if reply.usage else 0
    # A parser may take its tags out of the logprobs too, and then no token is in its place.
    is_shifted = (reply.shows_thinking or reply.tool_calls) and len(steps) < written
    return Sample(
        prompt=name,
        text=printable(reply.reasoning + reply.text)[:_LONGEST_TEXT],
        prompt_tokens=reply.usage.prompt_tokens if reply.usage else None,
        steps=[] if is_shifted else steps,
        ended=not reply.cut_off,
    )


class _Choice(BaseModel):
    token: str
    logprob: float | None = None
    id: int | None = None
    bytes: list[int] | None = None

    @property
    def text(self) -> str:
        """By its bytes, since servers spell a part of a character in many ways."""
        with suppress(ValueError):
            if self.bytes:
                return bytes(self.bytes).decode(errors="replace")[:_LONGEST_TOKEN]
        return self.token.encode(errors="replace").decode()[:_LONGEST_TOKEN]

    @property
    def weight(self) -> float | None:
        is_real = self.logprob is not None and _MASKED_LOGPROB < self.logprob <= 0
        return round(self.logprob or 0, 3) if is_real else None


class _Position(_Choice):
    top_logprobs: list[_Choice]


def _steps(reply: Exchange) -> Iterator[Step]:
    """The reply's logprobs, as far as they are well formed and offer a choice."""
    content: Any = reply.search("choices[0].logprobs.content")
    for entry in content[: reply.cap] if isinstance(content, list) else []:
        try:
            position = _Position.model_validate(entry)
        except ValidationError:
            return
        rivals, top = position.top_logprobs[:LIKELIEST], dict[str, float]()
        for each in rivals:
            if each.weight is not None:
                top.setdefault(each.text, each.weight)
        if not top or sum(each.weight is not None for each in rivals) < 2:
            return
        if sum(map(exp, top.values())) > _ALL_CHANCES:
            return
        # llama.cpp's own spelling is the text that it released at this step.
        chosen = next((x for x in rivals if x.id is not None and x.id == position.id), position)
        yield Step(token=chosen.text, top=top, logprob=position.weight)

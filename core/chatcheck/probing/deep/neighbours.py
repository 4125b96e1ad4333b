"""Sends plain requests beside others of each kind, to see that no field reaches its neighbours."""

from chatcheck.exchange import Exchange
from chatcheck.invariants.reading import is_answer
from chatcheck.outcome import require, skip
from chatcheck.probing import crowd, prompts
from chatcheck.probing.deep.examiner import Examiner, Request
from chatcheck.probing.deep.findings import Finding, Findings, Law
from chatcheck.probing.deep.passages import schema_of

_GUESTS, _NEIGHBOURS = 5, 3
_NEIGHBOUR_TOKENS = 40
_KINDS: dict[str, Request] = {
    "a high temperature": {"temperature": 1.8},
    "a logit_bias": {"logit_bias": {"1500": 100}},
    "stop strings and penalties": {"stop": [" the", " a "], "presence_penalty": -2},
    "a response schema": {
        "response_format": prompts.json_schema("note", schema_of({"n": [0] * 9}))
    },
}


def beside_other_requests(examiner: Examiner) -> Findings:
    """Rounding differs in a batch, so only guests count who are right in a batch of their own."""
    guests = crowd.guests(_GUESTS)
    asks = [{"messages": guest.prompt, "answer_tokens": crowd.ANSWER_TOKENS} for guest in guests]
    long = {"messages": prompts.echo(prompts.text("passage")), "answer_tokens": _NEIGHBOUR_TOKENS}

    def wave(take: object, fields: Request | None = None) -> list[Exchange]:
        others = [long | {"stream": examiner.streams} | (fields or {})] * _NEIGHBOURS
        probes = [examiner.probe(r, take=(take, n)) for n, r in enumerate([*others, *asks])]
        return examiner.send_at_once(probes)[_NEIGHBOURS:]

    def changed(replies: list[Exchange]) -> list[Exchange]:
        pairs = zip(usual, replies, strict=True)
        found = [now for was, now in pairs if was and is_answer(now) and now.text != was]
        return found if len(found) > 1 else []

    if examiner.chat.client.settings.max_in_flight < _GUESTS + _NEIGHBOURS:
        skip(f"It needs a MAX_IN_FLIGHT of {_GUESTS + _NEIGHBOURS}")
    require(examiner.is_steady, "Greedy output varies here, so a change proves nothing")
    usual = [
        r.text if g.mark in r.text.lower() else "" for g, r in zip(guests, wave(0), strict=True)
    ]
    require(sum(map(bool, usual)) > 1, "The model repeats no sentence")
    with examiner.gathering() as findings:
        examiner.judged.add(Law.UNMOVED)
        for name, fields in _KINDS.items():
            if not examiner.chat.can_express(**fields):
                continue
            # Whether two requests share a batch is luck, so two waves of three are enough.
            spoilt = [each for take in range(2) if (each := changed(wave((name, take), fields)))]
            if len(spoilt) == 1:
                spoilt += filter(None, [changed(wave((name, 2), fields))])
            if len(spoilt) > 1 and not any(changed(wave(take)) for take in (1, 2, 3)):
                message = f"A greedy answer changes beside a request with {name}"
                findings.found.append(
                    Finding(Law.UNMOVED, message, tuple(spoilt[0]), spoilt[0][0].text)
                )
                break
    return findings

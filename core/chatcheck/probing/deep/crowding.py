"""A probe whose answer is known alone, repeated with many requests in flight."""

import dataclasses

from chatcheck.exchange import Exchange, Trouble
from chatcheck.invariants.reading import is_busy
from chatcheck.outcome import require
from chatcheck.probing import crowd, prompts
from chatcheck.probing.deep.examiner import Examiner, Request
from chatcheck.probing.deep.findings import Finding, Findings, Law
from chatcheck.probing.deep.passages import schema_of
from chatcheck.probing.deep.sizes import echoes, is_garbled, pass_over_faults_of_any_size
from chatcheck.probing.deep.variations import tool

_CROWD_TOKENS = 64
_TELLING_CHARACTERS = 12
_TAIL = "They wait there all day, and nobody in the town knows why they came or when they will go."


def in_a_crowd(examiner: Examiner) -> Findings:
    """Each repeats a sentence: as text, in a call or in JSON, and with other fields and modes."""
    pass_over_faults_of_any_size(examiner)
    count = examiner.chat.client.settings.max_in_flight
    guests = [guest for _ in range(count) for guest in crowd.guests(count)][:count]
    requests = [_crowd_request(examiner, guest, number) for number, guest in enumerate(guests)]
    examiner.budget.afford(count * 400)
    require(echoes(examiner.send(requests[0]), guests[0]), "The model repeats no sentence")

    def spoilt(take: int) -> list[Finding]:
        probes = [
            examiner.probe(request, take=("crowd", take, n)) for n, request in enumerate(requests)
        ]
        replies = examiner.send_at_once(probes)
        served = [reply for reply in replies if not is_busy(reply)]
        require(len(served) > 1, "The server turns concurrent requests away, which it may")
        overlap = max(
            sum(r.started <= each.started < r.started + r.seconds for r in served)
            for each in served
        )
        findings.notes = [f"{overlap} requests were in flight at once."]
        for guest, request, reply in zip(guests, requests, replies, strict=True):
            # The last in a slow server's queue may wait for too long.
            found = [] if reply.trouble is Trouble.TIMEOUT else examiner.faults_in(reply)
            if not found and reply.ok and is_garbled(reply, guest):
                found = [
                    Finding(
                        Law.WELL_FORMED,
                        "The answer is gibberish, or another's",
                        (reply,),
                        reply.text,
                    )
                ]
            if (
                found
                and not examiner.faults_in(alone := examiner.send(request))
                and echoes(alone, guest)
            ):
                return found[:1]
            opens_oddly = reply.reasoning and reply.text.strip()[:8] not in guest.sentence
            if opens_oddly and (found := _spilt_thought(examiner, request, reply)):
                return found
        return []

    with examiner.gathering() as findings:
        for finding in spoilt(0) and spoilt(1):
            findings.found.append(
                dataclasses.replace(finding, trigger="with many requests in flight")
            )
    return findings


def _spilt_thought(examiner: Examiner, request: Request, reply: Exchange) -> list[Finding]:
    """Streams that share one parser end each other's thoughts."""
    alone = examiner.send(request)
    whole, thought, text = (
        "".join(x.split()) for x in (alone.reasoning, reply.reasoning, reply.text)
    )
    if len(whole) - len(thought) >= _TELLING_CHARACTERS and (thought + text).startswith(whole):
        message = "Thoughts arrive as the answer"
        return [Finding(Law.WELL_FORMED, message, (reply, alone), reply.text)]
    return []


def _crowd_request(examiner: Examiner, guest: crowd.Guest, number: int) -> Request:
    """A batch that mixes kinds of request takes paths that a batch of one kind never does."""
    schema, mode = schema_of({"text": guest.sentence}), {"stream": examiner.streams}
    echo = {"messages": prompts.echo(f"{guest.sentence} {_TAIL}"), "answer_tokens": _CROWD_TOKENS}
    if number % 2 and examiner.has_tools:
        question = [{"role": "user", "content": "Call save_note."}]
        return mode | {"messages": question, "tools": [tool("save_note", schema)]}
    variants: list[Request] = [
        {},
        {"response_format": prompts.json_schema("note", schema)},
        {"logprobs": True, "top_logprobs": 2},
        {"stream": False, "stop": ["§"], "seed": 7},
        *[examiner.chat.quirks.thinking or {}] * examiner.can_think,
    ]
    variant = variants[number // 2 % len(variants)]
    return mode | echo | (variant if examiner.chat.can_express(**variant) else {})

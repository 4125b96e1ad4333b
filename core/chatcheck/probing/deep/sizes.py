"""A probe whose answer is known from a small control, repeated at size."""

import dataclasses
import re

from chatcheck.api_client.transport import Limits
from chatcheck.exchange import Exchange, Trouble
from chatcheck.invariants import symptoms
from chatcheck.invariants.reading import is_answer
from chatcheck.outcome import require
from chatcheck.probing import context, crowd, prompts, reach
from chatcheck.probing.chat import Chat
from chatcheck.probing.deep.budget import Cost
from chatcheck.probing.deep.examiner import Examiner, Request
from chatcheck.probing.deep.findings import Finding, Findings, Law
from chatcheck.probing.delivery import Arrival

_PROMPT_WORDS = (5_000, 18_000)
_OTHER_PROBES_TOKENS = 28_000
_OUTPUT_TOKENS = 7_500
_ECHO_TOKENS = 16
_TOO_SLOW = "The server is too slow for this size; raise LONG_TIMEOUT"
_LONG_TOKENS = 1_200
_SLOW_SECONDS = 45  # a plain reply would take as long again
_COUNT = "Count from 1 to 2000, with a space after each number and no other words: 1 2 3 4 5"
_COUNT_BRIEFLY = "Count from 1 to 2000."
_SPARE_CHUNKS = 200


def limit_for_searches(examiner: Examiner) -> Cost:
    """It leaves enough for these probes, which come last."""
    settings = examiner.chat.client.settings
    long_prompts = sum(min(words, settings.context_size or words) for words in _PROMPT_WORDS)
    tokens = min(long_prompts + _OTHER_PROBES_TOKENS, settings.deep_token_budget // 4)
    return examiner.budget.all_but(tokens, _OUTPUT_TOKENS)


def pass_over_faults_of_any_size(examiner: Examiner) -> None:
    """They have checks of their own, and here they would hide a fault that only size brings."""
    small = {"messages": crowd.guests(1)[0].prompt, "answer_tokens": crowd.ANSWER_TOKENS}
    for stream in examiner.modes:
        reply = examiner.send(small, stream=stream)
        if is_answer(reply):
            examiner.reported.update(finding.code for finding in examiner.faults_in(reply))


def after_a_long_prompt(examiner: Examiner) -> Findings:
    """A sentence is repeated after ever more filler."""
    pass_over_faults_of_any_size(examiner)
    chat, guests = examiner.chat, crowd.guests(2)

    def echo(guest: crowd.Guest, words: int) -> Request:
        system = {
            "role": "system",
            "content": f"{prompts.filler(words)}\nRepeat what you are told to.",
        }
        return {
            "messages": [system, *prompts.echo(guest.sentence)],
            "stream": examiner.streams,
            "answer_tokens": _ECHO_TOKENS,
        }

    require(
        all(echoes(examiner.send(echo(g, 15)), g) for g in guests), "The model repeats no sentence"
    )
    short, longer = (reach.prompt_tokens(examiner.send(echo(guests[0], n))) for n in (15, 165))
    room = _window(chat) - chat.quirks.room - short - 2 * _ECHO_TOKENS
    fitting = int(room * 150 / (longer - short)) if longer > short else room // 2
    most = min(fitting, chat.client.settings.prompt_token_budget)
    with examiner.gathering() as findings:
        for words in sorted({max(1, min(words, most)) for words in _PROMPT_WORDS}):
            examiner.budget.afford(2 * words)
            if (reply := examiner.send(echo(guests[0], words))).refused:
                require(findings.notes, f"A long prompt is refused ({reply.problem})")
                break
            if reply.trouble is Trouble.TIMEOUT:
                pace = examiner.send(echo(guests[0], 165)).seconds / 165
                require(pace * words < reply.seconds / 4, _TOO_SLOW)
            findings.notes = [
                f"The longest prompt had {reach.prompt_tokens(reply) or words:,} tokens."
            ]
            found = examiner.faults_in(reply)
            if (
                not found
                and is_garbled(reply, guests[0])
                and is_garbled(examiner.send(echo(guests[1], words)), guests[1])
            ):
                found = [Finding(Law.WELL_FORMED, "The answer is gibberish", (reply,), reply.text)]
            if found:
                findings.found.append(dataclasses.replace(found[0], trigger="after a long prompt"))
                break
            if words == fitting:
                findings.found += _filling_the_context(examiner, reply)
    return findings


def _filling_the_context(examiner: Examiner, nearly_full: Exchange) -> list[Finding]:
    """With no cap, it is the context that ends the answer. Some servers shift it and go on."""
    question = {"role": "user", "content": _COUNT_BRIEFLY}
    request = {"messages": [nearly_full.request["messages"][0], question]}
    reply = _without_a_cap(examiner, request, examiner.chat.quirks.room + _SPARE_CHUNKS)
    found = examiner.faults_in(reply)[:1] if reply else []
    return [dataclasses.replace(each, trigger="as the answer fills the context") for each in found]


def _without_a_cap(examiner: Examiner, request: Request, chunks: int) -> Exchange | None:
    """A stream that ends by itself within so many chunks. We hang up on a longer one."""
    if not (examiner.streams and examiner.chat.can_express(max_tokens=...)):
        return None
    settings = examiner.chat.client.settings
    limits = Limits(settings.long_seconds, settings.request_timeout, hang_up_after=chunks)
    probe = dataclasses.replace(examiner.probe(request, max_tokens=..., stream=True), limits=limits)
    reply = examiner.budget.pay_for(examiner.chat.endpoint.send(probe))
    return None if reply.trouble is Trouble.ABANDONED or reply.refused else reply


def through_a_long_answer(examiner: Examiner) -> Findings:
    """With a cap, plain and streamed, and then in a stream with no cap, which we cut off."""
    pass_over_faults_of_any_size(examiner)
    settings = examiner.chat.client.settings
    cap = min(_LONG_TOKENS, settings.output_limit, (settings.context_size or 2**31) * 2 // 3)
    request = {"messages": [{"role": "user", "content": _COUNT}], "max_tokens": cap}
    examiner.budget.afford(4 * cap)
    first = examiner.send(request, stream=examiner.streams)
    still_flowing = Arrival.of(first).times[-1] > 0.9 * first.seconds
    require(not (still_flowing and first.seconds > 0.7 * settings.long_seconds), _TOO_SLOW)
    if first.finish_reason == "stop" and _made(first) < cap / 4:
        request["messages"] = [{"role": "user", "content": prompts.story()}]
    with examiner.gathering() as findings:
        capped = examiner.send(request, stream=examiner.streams)
        is_slow = capped.seconds > _SLOW_SECONDS
        found = examiner.faults_in(capped) if is_slow else examiner.in_both_modes(request)
        whole = capped if is_slow else examiner.send(request)
        found, made = found or _early_end(whole, cap), _made(whole)
        chunks = max(cap // 4, int(cap * _SLOW_SECONDS / capped.seconds)) if is_slow else cap
        if not found and (reply := _without_a_cap(examiner, request, chunks)):
            found = examiner.faults_in(reply) or _early_end(reply, made)
        findings.found += [
            dataclasses.replace(each, trigger="in a long answer") for each in found[:1]
        ]
        findings.notes.append(f"The longest answer had {made:,} tokens.")
        require(found or made >= cap / 4, f"The model wrote only {made} tokens")
    return findings


def _window(chat: Chat) -> int:
    """A server that doesn't state its window shows it by refusing, or by truncating."""
    if not chat.client.settings.context_size and (long := context.overflow(chat)).truncated:
        return reach.prompt_tokens(long.reply)
    return context.window(chat)


def _said(reply: Exchange) -> str:
    return " ".join(
        [reply.text, *(str(call.function.arguments) for call in reply.tool_calls)]
    ).lower()


def echoes(reply: Exchange, guest: crowd.Guest) -> bool:
    return guest.mark in _said(reply)


def is_garbled(reply: Exchange, guest: crowd.Guest) -> bool:
    """Whether under half of the sentence's longer words came, and not for want of room."""
    words = re.findall(r"\w{4,}", guest.sentence.lower())
    only_thought = reply.cut_off and reply.shows_thinking and not reply.text
    return (
        reply.ok
        and not only_thought
        and 2 * sum(word in _said(reply) for word in words) < len(words)
    )


def _made(reply: Exchange) -> int:
    counted = reply.usage.completion_tokens if reply.usage else 0
    return counted or symptoms.fewest_tokens(f"{reply.reasoning} {reply.text}")


def _early_end(reply: Exchange, reachable: int) -> list[Finding]:
    tail = reply.text[-200:]
    if len(reply.text) > 400 and (not re.search(r"\w", tail) or tail.count("\ufffd") > 3):
        return [Finding(Law.WELL_FORMED, "The answer turns into gibberish", (reply,), tail)]
    if reply.cut_off and reply.usage and 0 < _made(reply) < 0.9 * reachable:
        message = "A hidden limit ends the output with `length`"
        return [
            Finding(Law.WELL_FORMED, message, (reply,), f"{_made(reply)} of {reachable} tokens")
        ]
    return []

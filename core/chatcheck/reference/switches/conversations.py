"""Faults that show only deep in a conversation, with features together, or at size."""

import itertools
import json
import random
from collections.abc import Iterator

from chatcheck.reference.call import Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, write
from chatcheck.reference.seams import CHOICE, CHUNKS, DRAFT, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash, is_prose
from chatcheck.reference.tokenizer import Token, spell, tokenize

_GIBBERISH = tokenize("qz vex 语 lor ipn )) the of zzk 的 wub " * 4)


@switch("call-ids-restart", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Each reply numbers its calls from 0, so ids repeat within a conversation."""
    for number, each in enumerate(draft.calls):
        each.id = f"call_{number}"


@switch("answer-in-reasoning:after-a-result", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With thinking on, the answer after a tool result is in the reasoning field."""
    if draft.thought and not draft.calls and call.job.turns[-1].role == "tool":
        draft.thought, draft.text = [*draft.thought, *draft.text], []


@switch("text-before-call-clipped", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream with text and then a call loses the last words of the text."""
    if call.streams and choice.calls:
        del choice.text[-2:]


@switch("arguments-lost-after-empty-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream, the calls after one with no arguments arrive with `{}`."""
    for earlier, each in itertools.pairwise(choice.calls if call.streams else []):
        if spell(earlier.arguments) == "{}":
            each.arguments = earlier.arguments


@switch("schema-suppresses-tools", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """With response_format set, automatic choice never calls a tool."""
    if job.schema is not None and job.tool_choice == "auto":
        job.tool_choice = "none"


@switch("json-repeats-until-the-cap", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With thinking on, a JSON value is written again and again."""
    if draft.thought and call.job.schema is not None and not draft.calls:
        draft.text *= 4096 // len(draft.text)


@switch("required-gives-prose-until-the-cap", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """tool_choice `required` gives prose that never ends."""
    if call.body.get("tool_choice") == "required":
        draft.text, draft.calls = tokenize("I would be glad to help with that. " * 500), []


@switch("gibberish-after-a-long-prompt", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The answer to a prompt of over 4,000 tokens is gibberish."""
    if call.job.prompt_tokens > 4000:
        draft.text = _GIBBERISH


@switch("gibberish-in-a-crowd", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """With 17 or more requests in flight, answers are gibberish."""
    in_flight: set[Call] = call.site.memory("in flight", set())
    in_flight.add(call)
    call.cleanup.callback(in_flight.discard, call)
    if len(in_flight) > 1:
        call.job.token_seconds = 0.02  # as a batch is slower, and so that requests overlap
    if len(in_flight) >= 17:
        draft.text = _GIBBERISH


@switch("stream-cut-silently:long", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream ends after 300 chunks."""
    return itertools.islice(chunks, 300)


@switch("default-cap-hidden", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """With no cap, output ends after 512 tokens."""
    job.cap = job.cap or 512


@switch("logit-bias-ignored:negative", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only a positive logit_bias works."""
    job.sampling.logit_bias = {k: bias for k, bias in job.sampling.logit_bias.items() if bias > 0}


@switch("choices-identical:seeded", "fault", DRAFT)
def _(draft: Draft, call: Call) -> Draft | None:
    """With a seed, each of n choices starts from that same seed."""
    seed = call.job.sampling.seed
    return None if seed is None else write(call.job, random.Random(seed))


@switch("text-beside-past-call-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The text of an earlier turn that also has calls never reaches the model."""
    for turn in job.turns:
        turn.text = "" if turn.calls else turn.text


@switch("empty-result-fails-a-stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A stream gets 500 if a tool result is empty and logprobs are on."""
    empty = any(turn.role == "tool" and not turn.text for turn in job.turns)
    if call.streams and empty and job.top_logprobs is not None:
        raise crash("IndexError: list index out of range")


@switch("stop-ignored:first-in-the-list", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Of several stop strings on one line, the first in the list wins, not the first to come."""
    if "\n" not in (text := spell(draft.text)):
        call.job.stops = [stop for stop in call.job.stops if stop in text][:1]


@switch("paragraph-separator-fails", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A message with U+2029, as text pasted from a word processor has, gets 500."""
    if any("\u2029" in turn.text for turn in job.turns):
        raise crash("ValueError: too many values to unpack")


@switch("temperature-scaled", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The temperature is doubled."""
    job.sampling.temperature *= 2


@switch("argument-entities-decoded", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """`&amp;` in a call's arguments arrives as `&`."""
    for each in choice.calls:
        each.arguments = _replaced(each.arguments, "&amp;", "&")


@switch("answer-backslashes-doubled", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """An answer in prose is escaped once too often, in a stream and in a plain reply."""
    if is_prose(choice, call):
        choice.text = _replaced(choice.text, "\\", "\\\\")


@switch("text-before-call-dropped", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """What the model says before a call is dropped, in a stream and in a plain reply."""
    choice.text = [] if choice.calls else choice.text


@switch("later-calls-dropped", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Only the first call is parsed, in a stream and in a plain reply."""
    del choice.calls[1:]


@switch("text-dropped-with-a-cut-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """When the cap cuts a call short, the text before the call is dropped too."""
    if choice.calls and choice.finish == "length":
        choice.text = []


@switch("last-tokens-counted-not-sent", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Tokens come three at a time, and a step that the cap cuts short is counted and not sent."""
    if choice.finish == "length" and not choice.calls and 3 < len(choice.text) < 14:
        del choice.text[len(choice.text) // 3 * 3 :]


@switch("streamed-choices-lose-calls", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream with several choices loses each call that the model chose to make."""
    if call.streams and call.job.n > 1 and call.job.tool_choice == "auto" and choice.calls:
        choice.calls, choice.finish = [], "stop"


@switch("think-block-in-content:later-turns", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """Once the conversation has a tool result, the think block is left in the content."""
    if choice.thought and any(turn.role == "tool" for turn in call.job.turns):
        choice.text = [*tokenize("<think>"), *choice.thought, *tokenize("</think>"), *choice.text]
        choice.thought = []


@switch("tool-results-escaped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A tool result reaches the model as JSON, with an escape for each Chinese character."""
    for turn in job.turns:
        turn.text = json.dumps(turn.text) if turn.role == "tool" else turn.text


@switch("batch-shares-a-temperature", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request that joins a running batch takes the highest temperature in it."""
    batch: dict[Call, float] = call.site.memory("batch", {})
    batch[call] = job.sampling.temperature
    call.cleanup.callback(batch.pop, call)
    job.sampling.temperature, job.token_seconds = max(batch.copy().values()), 0.005


@switch("nested-strings-quoted", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """The first string in a list keeps its quotation marks, as part of its value."""
    for each in choice.calls:
        each.arguments = _replaced(each.arguments, '["', '["\\"')


def _replaced(tokens: list[Token], old: str, new: str) -> list[Token]:
    text = spell(tokens)
    return tokenize(text.replace(old, new)) if old in text else tokens


@switch("stream-cut-silently:full-context", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream whose answer fills the context has no finish_reason."""
    for chunk in chunks:
        if call.job.cap or all(each["finish_reason"] != "length" for each in chunk["choices"]):
            yield chunk


@switch("cap-past-the-context-gives-nothing", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A cap that doesn't fit the context gets HTTP 200 and an empty answer."""
    if job.cap and job.prompt_tokens < job.context < job.prompt_tokens + job.cap:
        job.cap = 0


@switch("opening-bracket-lost", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A streamed answer loses its first character if that is `<`."""
    if call.streams and spell(choice.text).startswith("<"):
        choice.text = tokenize(spell(choice.text)[1:])

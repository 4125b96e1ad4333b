"""Holds the reply to any logged request to the laws that apply to it."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from chatcheck import invariants
from chatcheck.exchange import SURFACES, Exchange, Trouble
from chatcheck.exchange.surface.chat_form import without_native
from chatcheck.invariants import (
    Invariant,
    clients,
    envelope,
    errors,
    finishing,
    messages,
    responses,
    streams,
    structured,
    text,
    tool_calls,
    usage,
)
from chatcheck.invariants.definition import code_of
from chatcheck.invariants.reading import cause_of, is_answer, is_busy, is_proxy_page
from chatcheck.outcome import Outcome
from chatcheck.replay.safety import CAP_FIELDS
from chatcheck.replay.validity import is_valid

ACCEPTED = "requests.are_accepted"
OPTIONAL = "requests.with_optional_features_are_accepted"
NO_CRASH = "requests.that_are_invalid_get_4xx"
SAME_BOTH_WAYS = "streams.say_what_plain_replies_say"
ANSWERED = "errors.spare_valid_requests"

_TOO_LONG = re.compile(
    r"context.(length|size|window)|too (long|large|many tokens)|max_model_len"
    r"|(maximum|exceed)[^.]{0,40}(length|tokens)|超[过出].{0,12}(长度|上限)",
    re.IGNORECASE,
)
_ARGUMENT_NAME = re.compile(r"^The argument `.*`", re.DOTALL)


def name_of(law: Invariant) -> str:
    return f"{law.problems.__module__.rpartition('.')[2]}.{law.id}"


def _laws_in(*topics: object) -> list[Invariant]:
    return [law for topic in topics for law in vars(topic).values() if isinstance(law, Invariant)]


LAWS = {name_of(law): law.expected for law in invariants.EVERY} | {
    ACCEPTED: "an answer, as for any request that clients really send",
    OPTIONAL: "an answer",
    NO_CRASH: "HTTP 4xx",
    SAME_BOTH_WAYS: "the same whole reply, plain and streamed",
}
"""What each expects, by name."""
_ABOUT_THE_FORM = [
    *_laws_in(streams, responses, messages, clients, errors),
    *(envelope.follows_the_schema, envelope.created_is_unix_seconds),
    *(finishing.reason_is_set, usage.adds_up),
]
_ABOUT_THE_CONTENT = [
    *_laws_in(structured, text, tool_calls),
    *(finishing.stop_strings_are_left_out, finishing.answer_is_delivered, finishing.cap_is_kept),
    errors.spare_valid_requests,
]
_EXCUSED_BY = {
    "include_stop_str_in_output": [finishing.stop_strings_are_left_out],
    "no_stop_trim": [finishing.stop_strings_are_left_out],
    "min_tokens": [finishing.stop_strings_are_left_out, usage.fits_the_text],
    "skip_special_tokens": _laws_in(text),
    "ignore_eos": [*_laws_in(text), usage.fits_the_text],
    "echo": [finishing.cap_is_kept, usage.fits_the_text, *_laws_in(structured)],
    "functions": [finishing.answer_is_delivered, usage.fits_the_text],
    "prediction": [usage.fits_the_text, finishing.cap_is_kept],
    "audio": [finishing.answer_is_delivered, usage.fits_the_text],
    "reasoning": [usage.fits_the_text],
    "reasoning_format": _laws_in(text),
    "include_reasoning": [usage.fits_the_text],
}
"""Fields with which a client asks for what would otherwise be a fault."""


class Before(Enum):
    """What the log says of a request."""

    UNKNOWN = auto()
    ANSWERED = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Breach:
    law: str
    message: str
    """It holds nothing of the request or the reply."""
    outcome: Outcome = Outcome.FAIL
    value: object = None
    advice: str = ""

    @property
    def code(self) -> str:
        return code_of(self.message)


@dataclass
class Judgement:
    breaches: list[Breach] = field(default_factory=list)
    laws: set[str] = field(default_factory=set)
    """Those that applied."""
    excuse: str = ""
    """Why there is no answer, if that is no fault."""


def judge(reply: Exchange, before: Before = Before.UNKNOWN, *, verbatim: bool = True) -> Judgement:
    if excuse := _excuse(reply):
        return Judgement(excuse=excuse)
    judgement, valid = Judgement(), is_valid(without_native(reply.request), reply.surface)
    owed = before is Before.ANSWERED or (valid and before is Before.UNKNOWN)
    laws = [law for law in invariants.EVERY if valid or law in _ABOUT_THE_FORM]
    laws = [law for law in laws if verbatim or law in _ABOUT_THE_CONTENT]
    excused = list(_excused(reply))
    late_refusal = reply.status == 200 and reply.reply.error and not reply.text
    if reply.refused or (late_refusal and (_is_too_long(reply) or not (owed or valid))):
        excused += [errors.spare_valid_requests, streams.runs_to_its_end]
        _judge_refusal(reply, before, owed, judgement)
    elif not (valid or owed):
        excused.append(errors.spare_valid_requests)
        judgement.laws.add(NO_CRASH)
        if not (reply.status == 200 or is_proxy_page(reply)):
            judgement.breaches.append(
                Breach(
                    NO_CRASH, f"An invalid request fails: {cause_of(reply)}", value=reply.problem
                )
            )
    elif is_answer(reply):
        judgement.laws |= {ACCEPTED, OPTIONAL}
    for law in laws:
        # A law may trip on a field that is malformed. It then has nothing to say.
        with contextlib.suppress(LookupError, TypeError, AttributeError, ArithmeticError):
            if law not in excused and law.applies(reply):
                judgement.breaches += list(_breaches(law, reply))
                judgement.laws.add(name_of(law))
    return judgement


def _excuse(reply: Exchange) -> str:
    if reply.never_arrived:
        return str(reply.trouble)
    if reply.trouble is Trouble.ABANDONED:
        return "the client hung up"
    if reply.moderated:
        return "a content filter stepped in"
    if is_busy(reply) or reply.broken_off:
        return "the server was busy, or set a rate limit"
    last_heard = reply.pieces[-1][0] if reply.pieces else 0
    if reply.trouble is Trouble.TIMEOUT and last_heard > 0.75 * reply.seconds:
        return "the reply was still coming at LONG_TIMEOUT"
    return ""


def _is_too_long(reply: Exchange) -> bool:
    return reply.status == 413 or bool(_TOO_LONG.search(reply.error_message[:2000]))


def _judge_refusal(reply: Exchange, before: Before, owed: bool, judgement: Judgement) -> None:
    too_long = _is_too_long(reply)
    if before is Before.ANSWERED:
        message = f"A request that was answered is now refused{' as too long' * too_long}"
    elif owed and not too_long:
        message = "A valid request is refused"
    else:
        reasons = {Before.REFUSED: "refused, as in the log", Before.UNKNOWN: "invalid, and refused"}
        judgement.excuse = "too long for this server" if owed else reasons[before]
        judgement.laws |= set() if owed else {NO_CRASH}
        return
    judgement.breaches.append(
        Breach(ACCEPTED, f"{message}: {cause_of(reply)}", value=reply.problem)
    )


def _excused(reply: Exchange) -> Iterator[Invariant]:
    request = reply.request
    yield streams.chunks_share_one_time  # the clock sets it off, not the request
    for name in _EXCUSED_BY.keys() & request.keys():
        yield from _EXCUSED_BY[name]
    if sum(bool(request.get(name)) for name in CAP_FIELDS) > 1:  # servers differ on which one wins
        yield from (finishing.cap_is_kept, finishing.length_means_the_cap)
    if reply.choice.message.refusal:
        yield from (structured.format_is_enforced, tool_calls.can_be_forced)
        yield from _laws_in(invariants.logprobs)
    schema = _wanted_format(reply).get("schema")
    if isinstance(schema, dict) and schema and not {"type", "properties"} & schema.keys():
        yield structured.format_is_enforced  # its value need be no object
    tools = request.get("tools")
    if isinstance(tools, list) and not all(isinstance(x, dict) and "function" in x for x in tools):
        yield from _laws_in(tool_calls)


def _wanted_format(reply: Exchange) -> dict[str, object]:
    wanted = reply.request.get("response_format")
    described = wanted.get("json_schema") if isinstance(wanted, dict) else None
    return described if isinstance(described, dict) else {}


def _breaches(law: Invariant, reply: Exchange) -> Iterator[Breach]:
    wanted = _wanted_format(reply)
    best_effort = law is structured.format_is_enforced and wanted and not wanted.get("strict")
    for fault in law.faults(reply):
        outcome = Outcome.WARN if best_effort and "enforced" in fault.message else law.outcome
        message = _ARGUMENT_NAME.sub("An argument", fault.message)
        message = SURFACES[reply.surface].in_own_words(message)
        yield Breach(name_of(law), message, outcome, fault.value, law.advice)

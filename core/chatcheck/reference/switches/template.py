"""Faults in how messages reach the model: roles, history, content parts and the context."""

import html
import itertools
import re
from collections.abc import Callable

from chatcheck.reference.call import ApiError, Call
from chatcheck.reference.job import CONTEXT_TOKENS, Job, Turn
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import ARRIVAL, DRAFT, JOB
from chatcheck.reference.shown_prompt import CONTROL_TOKENS, TURN_END
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import crash, no_route
from chatcheck.reference.tokenizer import spell, tokenize


def _drop(job: Job, unwanted: Callable[[Turn], bool]) -> None:
    job.turns = [turn for turn in job.turns if not unwanted(turn)]


def _has_parts(turn: Turn) -> bool:
    return isinstance(turn.message.get("content"), list)


def _keep_the_end(job: Job, tokens: int) -> None:
    excess = job.prompt_tokens - tokens
    for turn in job.turns:
        words = tokenize(turn.text)
        turn.text, excess = spell(words[excess:]), max(0, excess - len(words))
    _drop(job, lambda turn: not turn.text)
    job.cap = job.cap and min(job.cap, CONTEXT_TOKENS - tokens)


@switch("system-prompt-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """System messages never reach the model."""
    _drop(job, lambda turn: turn.role == "system")


@switch("system-prompt-dropped:stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """In a stream, system messages never reach the model."""
    _drop(job, lambda turn: turn.role == "system" and call.streams)


@switch("system-prompt-dropped:tools", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The tools' own system prompt replaces the user's."""
    _drop(job, lambda turn: turn.role == "system" and bool(job.tools))


@switch("system-prompt-dropped:all-but-first", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the first system message reaches the model."""
    first = next((turn for turn in job.turns if turn.role == "system"), None)
    _drop(job, lambda turn: turn.role == "system" and turn is not first)


@switch("late-system-rejected", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """A system message that is not first gets 400."""
    if any(turn.role == "system" for turn in job.turns[1:]):
        raise ApiError(400, "System message must be at the beginning.")


@switch("consecutive-roles-rejected", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """Two user messages in a row get 400."""
    if any(a.role == b.role == "user" for a, b in itertools.pairwise(job.turns)):
        raise ApiError(400, "Conversation roles must alternate user/assistant/user/assistant/...")


@switch("developer-role-fails", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The developer role gets 500."""
    if any(turn.role == "developer" for turn in job.turns):
        raise crash("Unexpected message role.")


@switch("developer-role-fails:lost", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Developer messages never reach the model."""
    _drop(job, lambda turn: turn.role == "developer")


@switch("history-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Earlier assistant turns never reach the model."""
    _drop(job, lambda turn: turn.role == "assistant" and not turn.calls)


@switch("history-dropped:empty-tool-calls", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An assistant turn with `tool_calls: []` loses its text."""
    for turn in job.turns:
        if turn.message.get("tool_calls") == []:
            turn.text = ""


@switch("history-dropped:user-turns", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the last user turn reaches the model."""
    last = next((turn for turn in reversed(job.turns) if turn.role == "user"), None)
    _drop(job, lambda turn: turn.role == "user" and turn is not last)


@switch("history-outlives-request", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The previous request's question is still in the context."""
    previous: list[Turn] = call.site.memory("previous turn", [])
    latest = [turn for turn in job.turns[-1:] if turn.tokens < 200]
    job.turns, previous[:] = [*previous, *job.turns], latest


@switch("content-parts-mishandled", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An assistant turn given as text parts is blanked."""
    for turn in job.turns:
        if turn.role == "assistant" and _has_parts(turn):
            turn.text = ""


@switch("content-parts-mishandled:rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Content given as text parts gets 400."""
    if any(map(_has_parts, job.turns)):
        raise ApiError(400, "Invalid type for 'content': expected a string.", "messages")


@switch("content-parts-mishandled:first-only", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the first text part of a message reaches the model."""
    for turn in filter(_has_parts, job.turns):
        turn.text = turn.message["content"][0].get("text", "")


@switch("text-changed", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The template takes its switch `/think` out of a system prompt, even inside an address."""
    for turn in job.turns:
        if turn.role == "system":
            turn.text = turn.text.replace("/think", "")


@switch("text-changed:escaped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The template escapes a tool's result for HTML."""
    for turn in job.turns:
        if turn.role == "tool":
            turn.text = html.escape(turn.text)


@switch("text-changed:by-a-gateway", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A user's message loses its HTML tags in a chat, though the prompt that is shown has them."""
    for turn in job.turns:
        if turn.role == "user" and call.is_chat:
            turn.text = re.sub(r"</?b>", "", turn.text)


@switch("system-prompt-dropped:by-a-gateway", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A chat loses its system messages, though the prompt that is shown has them."""
    _drop(job, lambda turn: turn.role == "system" and call.is_chat)


@switch("control-token-in-text", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """`<|im_end|>` in a message becomes the token that ends a turn."""
    for turn in job.turns:
        turn.text = turn.text.replace(CONTROL_TOKENS[TURN_END], TURN_END)


@switch("prompt-not-shown", "legal", ARRIVAL)
def _(call: Call, same: Call) -> None:
    """No route shows a chat's prompt."""
    if call.path == "/tokenize":
        raise no_route(call)


@switch("silent-truncation", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An over-long prompt is cut to its last half window, and answered."""
    if job.prompt_tokens >= CONTEXT_TOKENS:
        _keep_the_end(job, CONTEXT_TOKENS // 2)


@switch("silent-truncation:whole-turns", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An over-long conversation loses its oldest turns, and is answered."""
    excess = job.prompt_tokens + (job.cap or 1) - CONTEXT_TOKENS
    while excess > 0 and len(job.turns) > 1:
        excess -= job.turns.pop(0).tokens


@switch("silent-truncation:below-the-limit", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A prompt that fits the advertised context is cut to a quarter of it."""
    if CONTEXT_TOKENS // 4 < job.prompt_tokens < CONTEXT_TOKENS:
        _keep_the_end(job, CONTEXT_TOKENS // 4)


@switch("overflow-gives-empty-answer", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An over-long prompt gets 200 and an empty answer."""
    if job.prompt_tokens >= CONTEXT_TOKENS:
        call.notes["overflowed"] = True
        _keep_the_end(job, CONTEXT_TOKENS - 1)


@also("overflow-gives-empty-answer", DRAFT)
def _(draft: Draft, call: Call) -> Draft | None:
    if call.notes.get("overflowed"):
        return Draft([], [], [])
    return None


@switch("history-fails-in-a-stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A stream with an assistant turn in its history gets 500."""
    if call.streams and any(turn.role == "assistant" for turn in job.turns):
        raise crash()

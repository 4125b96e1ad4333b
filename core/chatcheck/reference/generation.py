"""From a request in the chat form to finished choices. Every surface goes this way."""

import random

from chatcheck.reference import parrot, seams
from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import Job, plan
from chatcheck.reference.limits import Choice, cut
from chatcheck.reference.prompt_cache import cache_details
from chatcheck.reference.validation import Dialect, validate


def accept(body: Json, dialect: Dialect) -> Job:
    try:
        validate(body, dialect)
    except RecursionError:
        raise ApiError(400, "The request is nested too deeply.") from None
    return plan(body)


def generate(call: Call, job: Job) -> tuple[list[Choice], Json]:
    """The choices and their usage, in chat's words."""
    job = call.job = call.through(seams.JOB, job)
    prompt_tokens = job.prompt_tokens
    cap = _room(job, prompt_tokens, cap_must_fit=call.surface != "messages")
    rng = random.Random(job.sampling.seed)
    drafts = [call.through(seams.DRAFT, parrot.write(job, rng)) for _ in range(job.n)]
    choices = [call.through(seams.CHOICE, cut(draft, cap, job.stops)) for draft in drafts]
    usage = count_usage(prompt_tokens, choices)
    if job.caching != "off":
        usage["prompt_tokens_details"] = cache_details(call, job)
    return choices, call.through(seams.USAGE, usage)


def _room(job: Job, prompt_tokens: int, *, cap_must_fit: bool) -> int:
    """How many tokens may be generated."""
    room = job.context - prompt_tokens
    needed = (job.cap or 1) if cap_must_fit else 1
    if needed > room:
        message = (
            f"This model's maximum context length is {job.context} tokens. However, you "
            f"requested {prompt_tokens + needed} tokens ({prompt_tokens} in the messages, "
            f"{needed} in the completion). Please shorten the messages or the completion."
        )
        raise ApiError(400, message, "messages", "context_length_exceeded")
    return room if job.cap is None else min(job.cap, room)


def count_usage(prompt_tokens: int, choices: list[Choice]) -> Json:
    completion_tokens = sum(choice.tokens for choice in choices)
    usage: Json = {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
    }
    if thought_tokens := sum(len(choice.thought) for choice in choices):
        usage["completion_tokens_details"] = {"reasoning_tokens": thought_tokens}
    return usage

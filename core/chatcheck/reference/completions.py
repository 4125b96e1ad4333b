"""/v1/completions. The parrot goes on with a prompt by saying it again."""

import itertools
import random
import secrets
import time
from collections.abc import Iterator

from chatcheck.reference import parrot, seams
from chatcheck.reference.call import (
    DONE,
    Call,
    Json,
    Response,
    event,
    json_response,
    stream_response,
)
from chatcheck.reference.fields import get, given, invalid, json_object
from chatcheck.reference.generation import count_usage
from chatcheck.reference.job import CONTEXT_TOKENS, MODEL, Job, plan
from chatcheck.reference.limits import Choice, cut
from chatcheck.reference.raw_text import items_of
from chatcheck.reference.tokenizer import Token, spell
from chatcheck.reference.validation import Dialect, validate

PATH = "/v1/completions"
_AS_IN_CHAT = (
    *("model", "temperature", "top_p", "frequency_penalty", "presence_penalty", "logit_bias"),
    *("n", "seed", "stop", "stream", "stream_options", "user"),
)
_MOST_CHOICES = 2048


def create(call: Call) -> Response:
    body = call.through(seams.COMPLETION_REQUEST, dict(json_object(call)))
    cap = _count(body, "max_tokens", CONTEXT_TOKENS - 1)
    cap = 16 if cap is None else cap
    rivals = _count(body, "logprobs", 5)
    prompts = items_of(body.get("prompt"), "prompt", CONTEXT_TOKENS - cap)
    jobs = [_job(body, prompt, rivals) for prompt in prompts]
    if len(jobs) * jobs[0].n > _MOST_CHOICES:
        raise invalid("n", f"expected at most {_MOST_CHOICES} choices in all")
    rng = random.Random(jobs[0].sampling.seed)
    written = [
        (prompt if body.get("echo") else [], cut(parrot.write(job, rng), cap, job.stops))
        for prompt, job in zip(prompts, jobs, strict=True)
        for _ in range(job.n)
    ]
    usage = count_usage(sum(map(len, prompts)), [choice for _, choice in written])
    call.generate(usage["completion_tokens"], cap and jobs[0].token_seconds)
    envelope = {
        "id": f"cmpl-{secrets.token_hex(16)}",
        "object": "text_completion",
        "created": int(time.time()),
        "model": MODEL,
    }
    if not body.get("stream"):
        choices = [
            _piece(index, [*echoed, *choice.text], 0, choice.finish, rivals, bool(echoed))
            for index, (echoed, choice) in enumerate(written)
        ]
        reply = envelope | {"choices": choices, "usage": usage}
        return json_response(call.through(seams.COMPLETION, reply))
    chunks = [envelope | {"choices": [piece]} for piece in _pieces(written, rivals)]
    chunks += [envelope | {"choices": [], "usage": usage}] * jobs[0].include_usage
    events = [event(call.through(seams.COMPLETION, chunk)) for chunk in chunks]
    return stream_response([*events, DONE])


def _count(body: Json, name: str, most: int) -> int | None:
    value: int | None = get(body, name, "an integer")
    if value is not None and not 0 <= value <= most:
        raise invalid(name, f"expected 0 to {most}")
    return value


def _job(body: Json, prompt: list[Token], rivals: int | None) -> Job:
    chat = given(body, *_AS_IN_CHAT) | {"messages": [{"role": "user", "content": spell(prompt)}]}
    validate(chat, Dialect())
    return plan(chat | {"logprobs": rivals is not None, "top_logprobs": rivals})


def _pieces(written: list[tuple[list[Token], Choice]], rivals: int | None) -> Iterator[Json]:
    for index, (echoed, choice) in enumerate(written):
        offset = 0
        for at, each in enumerate([*echoed, *choice.text]):
            yield _piece(index, [each], offset, None, rivals, bool(echoed) and at == 0)
            offset += len(each.text)
        yield _piece(index, [], offset, choice.finish, None, False)


def _piece(
    index: int,
    tokens: list[Token],
    offset: int,
    finish: str | None,
    rivals: int | None,
    opens_the_prompt: bool,
) -> Json:
    logprobs = None if rivals is None else _logprobs(tokens, offset, rivals)
    if logprobs and opens_the_prompt:  # nothing comes before it to predict it from
        logprobs["token_logprobs"][0] = logprobs["top_logprobs"][0] = None
    return {"index": index, "text": spell(tokens), "logprobs": logprobs, "finish_reason": finish}


def _logprobs(tokens: list[Token], offset: int, rivals: int) -> Json:
    def shown(raw: bytes) -> str:
        return raw.decode(errors="backslashreplace")

    offsets = itertools.accumulate((len(each.text) for each in tokens), initial=offset)
    return {
        "tokens": [shown(each.raw) for each in tokens],
        "token_logprobs": [each.logprob for each in tokens],
        "top_logprobs": [
            {shown(raw): value for raw, value in [*each.rivals[:rivals], (each.raw, each.logprob)]}
            for each in tokens
        ],
        "text_offset": list(offsets)[:-1],
    }

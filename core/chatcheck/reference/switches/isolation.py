"""Faults in which one request harms another: batching, caches, crashes and disconnects."""

import itertools
import math
import threading
import time
from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import CONTEXT_TOKENS, Job
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import CHUNKS, DRAFT, ERROR, JOB, REQUEST, USAGE
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash, die, format_asked, hang, is_prose
from chatcheck.reference.tokenizer import VOCABULARY_SIZE, Token, token, tokenize

_SHARED_PREFIX = 32  # characters that two prompts have in common before the cache is used


def _batch(call: Call, job: Job, patience: float = 0.04) -> list[Job]:
    """The jobs that overlap with this one, itself included, in order of arrival.

    The parrot is so quick that requests sent together might miss each other, so each waits a
    moment for company, and longer once it has some.
    """
    batches: dict[Call, tuple[Job, list[Job]]] = call.site.memory("batches", {})
    with call.site.memory("batch lock", threading.Lock()):
        present = list(batches.values())
        batch = [*(other for other, _ in present), job]
        for _, theirs in present:
            theirs.append(job)
        batches[call] = job, batch
    call.cleanup.callback(batches.pop, call, None)
    call.wait(patience)
    if len(batch) > 1:
        call.wait(0.25)
    return list(batch)


def _place(job: Job, batch: list[Job]) -> int:
    return next(place for place, each in enumerate(batch) if each is job)


def _stale_answer(draft: Draft, call: Call) -> list[Token]:
    """The previous request's answer, if its prompt began like this one but was another."""
    previous: list[tuple[str, list[Token]]] = call.site.memory("cached answer", [("", [])])
    prompt = "\n".join(turn.text for turn in call.job.turns)
    (old_prompt, old_answer), previous[0] = previous[0], (prompt, draft.text)
    hit = prompt != old_prompt and prompt[:_SHARED_PREFIX] == old_prompt[:_SHARED_PREFIX]
    return old_answer if hit and is_prose(draft, call) else []


def _after_a_drop(call: Call, busy_until: float | None) -> None:
    """Wait out what a dropped request left behind. If this one drops, it leaves `busy_until`."""
    watched: set[Call] = call.site.memory("watched", set())
    slot = call.site.memory("slot", {"busy until": 0.0})
    if watched:
        call.wait(0.1)  # the drop may have happened, but not yet been noticed
    call.wait(slot["busy until"] - time.monotonic())
    if busy_until is None:
        return

    def on_exit(error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is not None:
            slot["busy until"] = busy_until
        watched.discard(call)

    watched.add(call)
    call.cleanup.push(on_exit)


@switch("concurrent-cross-talk", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """With eight requests at once, every fourth gets the answer to its neighbour's prompt."""
    if "batch" not in call.notes:
        call.notes["batch"] = _batch(call, call.job)
    batch = call.notes["batch"]
    if len(batch) >= 8 and (place := _place(call.job, batch)) % 4 == 3:
        draft.text = tokenize(batch[place - 1].last("user"))[:200]


@switch("concurrent-garbling", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The tokens of parallel requests are interleaved."""
    if "batch" not in call.notes:
        call.notes["batch"] = _batch(call, call.job)
    if others := [job for job in call.notes["batch"] if job is not call.job]:
        theirs = tokenize(others[0].last("user") or "?")
        pairs = zip(draft.text, itertools.cycle(theirs))
        draft.text = [each for pair in pairs for each in pair]


@switch("concurrent-streams-dropped", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Of several streams at once, all but the first carry only a role delta."""
    batch = _batch(call, call.job)
    return itertools.islice(chunks, 1) if len(batch) >= 3 and batch[0] is not call.job else chunks


@switch("concurrent-requests-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request that arrives while another runs gets 500."""
    if _batch(call, job)[0] is not job:
        raise crash("Already borrowed")


@switch("shared-context-exhausted", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """Prompts that fit the context one by one, but not together, all get 500."""
    if CONTEXT_TOKENS // 8 < job.prompt_tokens < CONTEXT_TOKENS:
        batch = _batch(call, job, patience=0.25)
        if sum(each.prompt_tokens for each in batch) > CONTEXT_TOKENS:
            raise crash("Context size has been exceeded.")


@switch("prefix-cache-stale", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A prompt that begins like the previous one gets the previous answer."""
    draft.text = _stale_answer(draft, call) or draft.text


@switch("prefix-cache-stale:first-word", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A prompt that begins like the previous one gets that answer's first word."""
    if stale := _stale_answer(draft, call):
        draft.text = [stale[0], token(" "), *draft.text]


@switch("bad-input-kills-server", "fault", REQUEST, risky=True)
def _(body: Json, call: Call) -> None:
    """A temperature that is not finite kills the server."""
    if str(body.get("temperature")).lower().lstrip("-") in ("nan", "inf", "infinity"):
        die(call)


@switch("bad-input-kills-server:invalid-schema", "fault", ERROR, risky=True)
def _(error: ApiError, call: Call) -> None:
    """An invalid schema kills the server."""
    if error.code == "invalid_json_schema":
        die(call)


@switch("bad-input-kills-server:token-id", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """A logit_bias for a token beyond the vocabulary kills the server."""
    if max(job.sampling.logit_bias, default=0) >= VOCABULARY_SIZE:
        die(call)


@switch("valid-feature-kills-server", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """json_object kills the server."""
    if format_asked(call) == "json_object":
        die(call)


@switch("valid-feature-kills-server:just-after", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request with explicit nulls is answered, and the next one finds the server dead."""
    doomed: list[Call] = call.site.memory("doomed", [])
    if doomed:
        die(call)
    if None in call.body.values():
        doomed.append(call)


@switch("valid-feature-kills-server:tools", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request with tools wedges the engine: no chat is answered again."""
    wedged = call.site.memory("wedged", threading.Event())
    if job.tools:
        wedged.set()
    if wedged.is_set():
        hang(call)


@switch("hang-after-disconnect", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """Once a client drops a stream, no chat is answered again."""
    _after_a_drop(call, math.inf if call.streams else None)


@switch("generation-not-cancelled", "fault", USAGE, risky=True)
def _(usage: Json, call: Call) -> None:
    """A long answer takes 20 ms a token, and holds the only slot though its client left."""
    busy_until = None
    if usage["completion_tokens"] >= 100:
        call.job.token_seconds = 0.02
        busy_until = time.monotonic() + usage["completion_tokens"] * call.job.token_seconds
    _after_a_drop(call, busy_until)


@switch("generation-not-cancelled:batching", "fault", USAGE, risky=True)
def _(usage: Json, call: Call) -> None:
    """A long answer takes 12 ms a token, and is generated to its end beside other requests."""
    if (tokens := usage["completion_tokens"]) >= 100:
        call.job.token_seconds = 0.012

        def count_the_rest() -> None:
            call.site.generated_tokens += tokens - call.generated_tokens

        call.cleanup.callback(count_the_rest)


@switch("thought-spilt-in-a-crowd", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """Beside other requests, the second half of a thought is taken for the answer."""
    if draft.thought and is_prose(draft, call) and len(_batch(call, call.job)) > 1:
        half = len(draft.thought) // 2
        draft.thought, draft.text = draft.thought[:half], draft.thought[half:] + draft.text

"""The fourth blind set: twenty faults, each planted from a public report."""

import copy
import itertools
import re
from collections.abc import Iterator
from typing import Any

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice, first_characters
from chatcheck.reference.parrot import Draft, ToolCall, json_tokens
from chatcheck.reference.seams import BODY, CHOICE, CHUNKS, DRAFT, EVENTS, JOB, REPLY
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import (
    call_markup,
    crash,
    has,
    is_prose,
    parts,
    sibling,
    thinking_is_off,
)
from chatcheck.reference.tokenizer import spell, tokenize
from selftests.mutation.reported.planting import (
    all_schemas,
    all_values,
    drop_calls,
    edit_values,
    fail_at,
    grammar_schemas,
    join_batch,
    leaves_batch,
)

_GITHUB = "https://github.com/"
REPORTS: dict[str, str] = {
    "unseen4-later-calls-stay-markup": _GITHUB + "ggml-org/llama.cpp/issues/14101",
    "unseen4-result-parts-refused": _GITHUB + "Neroued/ninfer/issues/56",
    "unseen4-not-keyword-500": _GITHUB + "ggml-org/llama.cpp/issues/17574",
    "unseen4-string-argument-type-guessed": _GITHUB + "lablup/mlxcel/issues/1336",
    "unseen4-stop-buffer-spills-thought": _GITHUB + "vllm-project/vllm/issues/51641",
    "unseen4-logprobs-empty-without-rivals": (
        _GITHUB + "huggingface/text-generation-inference/pull/1682"
    ),
    "unseen4-pattern-shorthand-refused": _GITHUB + "ggml-org/llama.cpp/issues/27580",
    "unseen4-array-bounds-ignored": _GITHUB + "vllm-project/vllm/issues/12201",
    "unseen4-pattern-cancels-length": _GITHUB + "vllm-project/vllm/issues/45592",
    "unseen4-sampling-values-doubled": _GITHUB + "ollama/ollama/issues/6640",
    "unseen4-required-stream-fails-at-the-call": _GITHUB + "vllm-project/vllm/issues/49216",
    "unseen4-json-in-answer-becomes-call": _GITHUB + "ggml-org/llama.cpp/issues/18183",
    "unseen4-grammar-spoils-its-neighbours": _GITHUB + "sgl-project/sglang/issues/2414",
    "unseen4-call-unparsed-with-system-and-no-thought": _GITHUB + "ollama/ollama/issues/15539",
    "unseen4-key-with-space-loses-call": _GITHUB + "ollama/ollama/issues/18390",
    "unseen4-no-user-text-500": _GITHUB + "holon-run/holon/issues/2829",
    "unseen4-tool-without-parameters-dropped": _GITHUB + "QuantumNous/new-api/issues/6859",
    "unseen4-repeated-token-aborts": _GITHUB + "ollama/ollama/pull/18374",
    "unseen4-partial-token-bytes-replaced": _GITHUB + "ollama/ollama/issues/13497",
    "unseen4-past-calls-need-tools": _GITHUB + "BerriAI/litellm/pull/31400",
}

_MOST_REPEATS = 31
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@switch("unseen4-later-calls-stay-markup", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Only the first of several calls is parsed, and the others are markup in content."""
    if len(choice.calls) > 1:
        choice.text = [*choice.text, *call_markup(choice.calls[1:])]
        choice.calls = choice.calls[:1]


@switch("unseen4-result-parts-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A tool result given as text parts gets 400, though other roles may use parts."""
    if any(turn.role == "tool" and isinstance(turn.message["content"], list) for turn in job.turns):
        raise ApiError(400, "The content of a tool message must be a string.", "messages")


@switch("unseen4-not-keyword-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A schema with `not: {}`, which is how Zod writes an optional value, gets 500."""
    if any(schema.get("not") == {} for schema in grammar_schemas(job)):
        raise crash("JSON schema conversion failed: unrecognized schema")


@switch("unseen4-string-argument-type-guessed", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A string argument that looks like a number or a boolean arrives as one."""

    def guess(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if re.fullmatch(r"[-+]?[0-9]{1,18}", value):
            return int(value)
        if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", value):
            return float(value)
        return _TRUTHS.get(value.lower(), value)

    edit_values(choice, guess)


@switch("unseen4-stop-buffer-spills-thought", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """With `stop` set, a stream gives the held-back end of the thought, and its tag, as content."""
    held = max(map(len, call.job.stops), default=1) - 1
    waiting = ""
    for chunk in chunks:
        if held and has(chunk, "reasoning_content"):
            waiting += parts(chunk)[0]["reasoning_content"]
            ready, waiting = waiting[:-held], waiting[-held:]
            if ready:
                yield sibling(chunk, {"reasoning_content": ready})
            continue
        if waiting and chunk["choices"][0]["finish_reason"] == "length":
            yield sibling(chunk, {"reasoning_content": waiting})
        elif waiting:
            waiting += "</think>"
            yield sibling(chunk, {"reasoning_content": waiting[:-held]})
            yield sibling(chunk, {"content": waiting[-held:]})
        waiting = ""
        yield chunk


@switch("unseen4-logprobs-empty-without-rivals", "fault", REPLY)
def _(reply: Json, call: Call) -> None:
    """A whole reply's logprobs are an empty list unless top_logprobs are asked for too."""
    if call.job.top_logprobs == 0:
        for choice in reply["choices"]:
            choice["logprobs"]["content"] = []


@switch("unseen4-pattern-shorthand-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A schema whose pattern has a shorthand for digits, word characters or spaces gets 400."""
    for schema in grammar_schemas(job):
        if {*re.findall(r"\\(.)", schema.get("pattern", ""))} & {*"dws"}:
            raise ApiError(400, "Failed to initialize samplers: failed to parse grammar")


@switch("unseen4-array-bounds-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Structured output is not held to minItems and maxItems."""
    job.schema = copy.deepcopy(job.schema)
    for schema in all_schemas(job.schema):
        schema.pop("minItems", None)
        schema.pop("maxItems", None)


@switch("unseen4-pattern-cancels-length", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """In structured output, a string that has a pattern is not held to its length bounds."""
    job.schema = copy.deepcopy(job.schema)
    for schema in all_schemas(job.schema):
        if "pattern" in schema:
            schema.pop("minLength", None)
            schema.pop("maxLength", None)


@switch("unseen4-sampling-values-doubled", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The temperature and the penalties are doubled on their way to the sampler."""
    job.sampling.temperature *= 2
    job.sampling.frequency_penalty *= 2
    job.sampling.presence_penalty *= 2


@switch("unseen4-required-stream-fails-at-the-call", "fault", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """With tool_choice `required`, a stream ends in an error event where the call would begin."""
    if call.body.get("tool_choice") != "required":
        return events
    return fail_at(events, b'"tool_calls":[', "Internal server error")


@switch("unseen4-json-in-answer-becomes-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """With tools on offer, JSON in an answer that opens with `name` is taken for a call."""
    found = re.search(r'\{\s*"name"\s*:\s*"([^"]+)"', spell(choice.text))
    if found and call.job.tools and call.job.tool_choice == "auto" and is_prose(choice, call):
        kept = first_characters(choice.text, found.start())
        # The rest keeps its logprobs, and spells nothing.
        choice.text = [*kept, *(each._replace(text="") for each in choice.text[len(kept) :])]
        choice.calls = [ToolCall(found[1], json_tokens({}))]
        choice.finish = "tool_calls" if choice.finish == "stop" else choice.finish


@switch("unseen4-grammar-spoils-its-neighbours", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Beside a running schema request, a plain answer has stray tokens and JSON breaks off."""
    call.notes["beside a grammar"] = any(
        other.schema is not None for other in join_batch(job, call)
    )


@also("unseen4-grammar-spoils-its-neighbours", DRAFT)
def _(draft: Draft, call: Call) -> None:
    if not call.notes["beside a grammar"] or draft.calls:
        return
    if call.job.schema is not None:
        draft.text = draft.text[: len(draft.text) // 2]
        return
    stray = itertools.cycle(tokenize('{" ovo": 71 ], ist'))
    draft.text = [
        next(stray) if at % 2 and each.raw == each.text.encode() else each
        for at, each in enumerate(draft.text)
    ]


leaves_batch("unseen4-grammar-spoils-its-neighbours")


@switch("unseen4-call-unparsed-with-system-and-no-thought", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """With a system prompt and thinking switched off, a call arrives as JSON in content."""
    instructed = any(turn.role == "system" for turn in call.job.turns)
    if choice.calls and instructed and thinking_is_off(call):
        for each in choice.calls:
            written = f'{{"name": "{each.name}", "arguments": {spell(each.arguments)}}}'
            choice.text = [*choice.text, *tokenize(written)]
        choice.calls = []
        choice.finish = "stop" if choice.finish == "tool_calls" else choice.finish


@switch("unseen4-key-with-space-loses-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call with a space in one of its object keys is lost, which leaves an empty reply."""

    def is_lost(given: Json) -> bool:
        return any(
            " " in key for each in all_values(given) if isinstance(each, dict) for key in each
        )

    drop_calls(choice, is_lost)


@switch("unseen4-no-user-text-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A conversation with no user text, such as a trimmed tool loop, gets 500."""
    if not any(turn.role == "user" and turn.text for turn in job.turns):
        raise crash("chat prompt error: no user query found in messages")


@switch("unseen4-tool-without-parameters-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A tool that leaves out `parameters` never reaches the model, and nothing says so."""
    job.tools = [tool for tool in job.tools if tool.get("parameters") is not None]


@switch("unseen4-repeated-token-aborts", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """An answer breaks off, unfinished and with no error, after 31 of the same token in a row."""
    previous, run = None, 0
    for at, each in enumerate(choice.text):
        if each.text:
            run = run + 1 if each.text.strip() == previous else 1
            previous = each.text.strip()
        if run > _MOST_REPEATS:
            choice.text, choice.calls, choice.finish = choice.text[:at], [], "aborted"
            choice.tokens = len(choice.thought) + at
            return


@also("unseen4-repeated-token-aborts", BODY)
def _(body: Json, call: Call) -> None:
    for choice in body["choices"]:
        if choice["finish_reason"] == "aborted":
            choice["finish_reason"] = None


@switch("unseen4-partial-token-bytes-replaced", "fault", BODY)
def _(body: Json, call: Call) -> None:
    """In logprobs, a token that is part of a character has the bytes of U+FFFD."""
    for choice in body["choices"]:
        for entry in (choice["logprobs"] or {}).get("content", []):
            for each in (entry, *entry["top_logprobs"]):
                each["token"] = bytes(each["bytes"]).decode(errors="replace")
                each["bytes"] = list(each["token"].encode())


@switch("unseen4-past-calls-need-tools", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A history with calls gets 400 if the request offers no tools."""
    if not job.tools and any(turn.calls for turn in job.turns):
        raise ApiError(400, "Tool calling is not supported without the `tools` parameter.")

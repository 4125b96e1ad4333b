"""The fifth blind set: twenty faults, each planted from a public report."""

import copy
import json
from collections import Counter
from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice, cut
from chatcheck.reference.parrot import _PENALTY_WEIGHT, Draft, ToolCall
from chatcheck.reference.seams import CHOICE, CHUNK, CHUNKS, DRAFT, EVENTS, JOB, USAGE
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import (
    count,
    crash,
    has,
    now_and_then,
    parts,
    sibling,
    thinking_is_off,
    tool_calls,
)
from chatcheck.reference.tokenizer import spell, token_id, tokenize
from selftests.mutation.reported.planting import (
    all_schemas,
    all_values,
    arguments_of,
    edit_values,
    fail_at,
)

_GITHUB = "https://github.com/"
REPORTS: dict[str, str] = {
    "unseen5-index-is-place-in-tools": _GITHUB + "sgl-project/sglang/pull/38198",
    "unseen5-same-tool-again-has-no-arguments": _GITHUB + "vllm-project/vllm/pull/33965",
    "unseen5-optional-before-required-fails": _GITHUB + "ggml-org/llama.cpp/issues/24351",
    "unseen5-word-none-becomes-null": _GITHUB + "vllm-project/vllm/pull/39580",
    "unseen5-accented-arguments-sent-twice": _GITHUB + "vllm-project/vllm/pull/13826",
    "unseen5-name-loses-the-word-tool": _GITHUB + "Avarok-Cybersecurity/atlas/issues/222",
    "unseen5-ref-in-result-refused": _GITHUB + "vellum-ai/vellum-assistant/pull/41287",
    "unseen5-past-thought-dropped": _GITHUB + "CommandCodeAI/command-code/issues/754",
    "unseen5-streamed-choices-lose-calls": _GITHUB + "vllm-project/vllm/pull/38158",
    "unseen5-call-nameless-now-and-then": _GITHUB + "vllm-project/vllm/issues/31443",
    "unseen5-last-turn-assistant-refused": _GITHUB + "ggml-org/llama.cpp/issues/20861",
    "unseen5-later-turn-streams-think-block": _GITHUB + "vllm-project/vllm/pull/41696",
    "unseen5-streamed-thought-keeps-its-tag": _GITHUB + "vllm-project/vllm/issues/55195",
    "unseen5-number-bounds-ignored": _GITHUB + "kekzl/imp/issues/1567",
    "unseen5-enum-behind-ref-becomes-object": _GITHUB + "ggml-org/llama.cpp/issues/8073",
    "unseen5-cap-masks-stop-in-last-step": _GITHUB + "sgl-project/sglang/issues/31599",
    "unseen5-last-step-counted-not-sent": _GITHUB + "ikawrakow/ik_llama.cpp/pull/2358",
    "unseen5-penalties-count-the-prompt": _GITHUB + "osaurus-ai/vmlx-swift/issues/295",
    "unseen5-stream-loses-cached-tokens": _GITHUB + "BerriAI/litellm/issues/36882",
    "unseen5-tools-cancel-streamed-logprobs": _GITHUB + "sgl-project/sglang/pull/28601",
}

_STEP_TOKENS = 4  # what speculative decoding accepts at once, after a first token on its own
_PENALTY_WINDOW = 20
_NUMBER_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")


def _step_start(nth: int) -> int:
    """The number of the token that opens the step of the nth token, both counted from 1."""
    return nth - (nth - 2) % _STEP_TOKENS if nth > 1 else 1


@switch("unseen5-index-is-place-in-tools", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """A streamed call's index is its tool's place in the request, so calls to one tool merge."""
    for each in tool_calls(chunk):
        if name := each["function"].get("name"):
            call.notes["place"] = [tool["name"] for tool in call.job.tools].index(name)
        each["index"] = call.notes["place"]


@switch("unseen5-same-tool-again-has-no-arguments", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream, a second call to the same tool has no arguments."""
    called = set()
    for each in choice.calls:
        if call.streams and each.name in called:
            each.arguments = []
        called.add(each.name)


@switch("unseen5-optional-before-required-fails", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call that gives an optional argument before a required one gets 500, or an error event."""

    def is_out_of_order(each: ToolCall) -> bool:
        tool = next(tool for tool in call.job.tools if tool["name"] == each.name)
        required = (tool.get("parameters") or {}).get("required", [])
        optional = [key not in required for key in arguments_of(each) or {}]
        return optional != sorted(optional)

    if any(map(is_out_of_order, choice.calls)):
        call.notes["unparsed"] = "Failed to parse input"
        if not call.streams:
            raise crash(call.notes["unparsed"])


@also("unseen5-optional-before-required-fails", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    if "unparsed" not in call.notes:
        return events
    return fail_at(events, b'"tool_calls":[', call.notes["unparsed"])


@switch("unseen5-word-none-becomes-null", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A string argument that is the word `none`, `nil` or `null` arrives as null."""
    edit_values(choice, lambda v: None if str(v).lower() in ("none", "nil", "null") else v)


@switch("unseen5-accented-arguments-sent-twice", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Streamed arguments that are not all ASCII come with escapes, and at the end again without."""
    if call.streams and choice.calls and not spell((last := choice.calls[-1]).arguments).isascii():
        given = arguments_of(last)
        if given is not None:
            last.arguments = [*tokenize(json.dumps(given)), *last.arguments]


@switch("unseen5-name-loses-the-word-tool", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream under automatic choice, a call to `tool_search` is named `_search`."""
    for each in choice.calls:
        if call.streams and call.job.tool_choice == "auto" and each.name.startswith("tool_"):
            each.name = each.name.removeprefix("tool")


@switch("unseen5-ref-in-result-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A tool result that is JSON with a `$ref` in it, such as a schema, gets 400."""
    for turn in job.turns:
        try:
            result = json.loads(turn.text) if turn.role == "tool" else None
        except (ValueError, RecursionError):
            continue
        if any(isinstance(each, dict) and "$ref" in each for each in all_values(result)):
            raise ApiError(400, "A name that the function's response refers to matches no part.")


@switch("unseen5-past-thought-dropped", "fault", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """The thought that a client sends back in a tool loop is accepted, and never rendered."""
    for turn in job.turns:
        turn.message.pop("reasoning_content", None)


@switch("unseen5-streamed-choices-lose-calls", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream with n above 1, every call is lost, and the choices end with `stop`."""
    if call.streams and call.job.n > 1 and call.job.tool_choice == "auto" and choice.calls:
        choice.calls = []
        choice.finish = "stop" if choice.finish == "tool_calls" else choice.finish


@switch("unseen5-call-nameless-now-and-then", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Now and then a stream's last call is one delta of arguments, with no name, id or type."""
    if call.streams and choice.calls and now_and_then(call, "streamed calls"):
        last = choice.calls[-1]
        call.notes[last.id] = spell(last.arguments)
        last.arguments = []


@also("unseen5-call-nameless-now-and-then", CHUNK)
def _(chunk: Json, call: Call) -> None:
    for each in tool_calls(chunk):
        if each.get("id") in call.notes:
            each["function"] = {"arguments": call.notes[each["id"]]}
            del each["id"], each["type"]


@switch("unseen5-last-turn-assistant-refused", "fault", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """With thinking on, a conversation that ends with an assistant turn gets 400."""
    if job.turns[-1].role == "assistant" and not thinking_is_off(call):
        raise ApiError(400, "Assistant response prefill is incompatible with enable_thinking.")


@switch("unseen5-later-turn-streams-think-block", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Once the history has an assistant turn, a stream gives the whole think block as content."""
    later = any(turn.role == "assistant" for turn in call.job.turns)
    inside = False
    for chunk in chunks:
        if later and has(chunk, "reasoning_content"):
            if not inside:
                yield sibling(chunk, {"content": "<think>"})
            inside = True
            yield sibling(chunk, {"content": parts(chunk)[0]["reasoning_content"]})
            continue
        if inside and chunk["choices"][0]["finish_reason"] != "length":
            yield sibling(chunk, {"content": "</think>"})
        inside = False
        yield chunk


@switch("unseen5-streamed-thought-keeps-its-tag", "fault", CHUNK, implies=("thinking",))
def _(chunk: Json, call: Call) -> None:
    """A streamed thought opens with `<think>`, which a whole reply leaves out."""
    if has(chunk, "reasoning_content"):
        choice, opened = chunk["choices"][0], call.notes.setdefault("opened", set())
        if choice["index"] not in opened:
            opened.add(choice["index"])
            choice["delta"]["reasoning_content"] = "<think>" + choice["delta"]["reasoning_content"]


@switch("unseen5-number-bounds-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Structured output is not held to the bounds of its numbers."""
    job.schema = copy.deepcopy(job.schema)
    for schema in all_schemas(job.schema):
        for name in _NUMBER_BOUNDS:
            schema.pop(name, None)


@switch("unseen5-enum-behind-ref-becomes-object", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """In structured output, an enum that has a definition of its own gives a free-form object."""
    job.schema = copy.deepcopy(job.schema)
    for section in ("$defs", "definitions"):
        defined = (job.schema or {}).get(section, {})
        for name, schema in defined.items():
            if isinstance(schema, dict) and "enum" in schema:
                defined[name] = {"properties": {"name": {"type": "string"}}}


@switch("unseen5-cap-masks-stop-in-last-step", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A stop string in the step of several tokens that reaches the cap is passed over."""
    call.notes.setdefault("drafts", []).append(draft)


@also("unseen5-cap-masks-stop-in-last-step", CHOICE)
def _(choice: Choice, call: Call) -> Choice:
    draft, cap = call.notes["drafts"].pop(0), call.job.cap
    if choice.stop and cap and _step_start(choice.tokens) == _step_start(cap):
        unstopped = cut(draft, cap, [])
        if unstopped.tokens == cap:
            unstopped.finish = "length"
            return unstopped
    return choice


@switch("unseen5-last-step-counted-not-sent", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Of the step of several tokens that reaches the cap, one is sent and all are counted."""
    if choice.finish == "length" and not choice.calls:
        sent = _step_start(choice.tokens)
        choice.thought = choice.thought[:sent]
        choice.text = choice.text[: sent - len(choice.thought)]


@switch("unseen5-penalties-count-the-prompt", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The penalties also fall on the last tokens of the prompt, which the model never chose."""
    sampling = job.sampling
    if sampling.presence_penalty or sampling.frequency_penalty:
        window = tokenize("\n".join(turn.text for turn in job.turns))[-_PENALTY_WINDOW:]
        for number, times in Counter(token_id(each.raw) for each in window).items():
            penalty = sampling.presence_penalty + sampling.frequency_penalty * times
            bias = sampling.logit_bias.get(number, 0)
            sampling.logit_bias[number] = bias - _PENALTY_WEIGHT * penalty


@switch("unseen5-stream-loses-cached-tokens", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Every other stream's usage lacks the cached tokens that all other replies report."""
    if job.caching == "off":
        job.caching = "automatic"


@also("unseen5-stream-loses-cached-tokens", USAGE)
def _(usage: Json, call: Call) -> None:
    if call.streams and call.job.include_usage and count(call, "streams with usage") % 2 == 0:
        del usage["prompt_tokens_details"]


@switch("unseen5-tools-cancel-streamed-logprobs", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """A stream that passes through the tool parser has no logprobs, even for prose."""
    if call.job.tools and call.job.tool_choice != "none":
        for choice in chunk["choices"]:
            choice["logprobs"] = None

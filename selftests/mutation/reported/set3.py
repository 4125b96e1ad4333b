"""The third blind set: twenty faults, each planted from a public report."""

import copy
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from chatcheck.reference.call import Answered, ApiError, Call, Json, json_response
from chatcheck.reference.job import CONTEXT_TOKENS, Job, Turn
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, json_tokens
from chatcheck.reference.seams import CHOICE, CHUNK, CHUNKS, DRAFT, EVENTS, JOB, REPLY, USAGE
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import (
    crash,
    format_asked,
    is_prose,
    tool_calls,
)
from chatcheck.reference.tokenizer import Token, spell, token
from selftests.mutation.reported.planting import (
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
    "unseen3-parallel-arguments-copied": _GITHUB + "Soju06/codex-lb/issues/542",
    "unseen3-call-without-arguments-lost": _GITHUB + "sgl-project/sglang/issues/35564",
    "unseen3-batch-shares-a-sampler": _GITHUB + "jjang-ai/vmlx/issues/234",
    "unseen3-nested-properties-stripped": _GITHUB + "ollama/ollama/issues/13472",
    "unseen3-logprobs-stream-never-finishes": _GITHUB + "BerriAI/litellm/issues/10686",
    "unseen3-negative-argument-loses-call": _GITHUB + "vllm-project/vllm/pull/48171",
    "unseen3-empty-tools-prompt-a-call": _GITHUB + "ml-explore/mlx-lm/pull/170",
    "unseen3-unanchored-pattern-refused": _GITHUB + "ggml-org/llama.cpp/issues/26930",
    "unseen3-bounded-string-has-no-escapes": _GITHUB + "mlc-ai/xgrammar/issues/800",
    "unseen3-json-object-allows-any-value": _GITHUB + "vllm-project/vllm/pull/15488",
    "unseen3-streamed-call-has-only-a-name": _GITHUB + "vllm-project/vllm/issues/9693",
    "unseen3-required-thought-is-a-marker": _GITHUB + "raullenchai/Rapid-MLX/pull/881",
    "unseen3-schema-lost-beside-plain-request": _GITHUB + "jundot/omlx/issues/1823",
    "unseen3-tiny-temperature-gives-nothing": _GITHUB + "vllm-project/vllm/issues/3063",
    "unseen3-nested-strings-keep-quotes": _GITHUB + "vllm-project/vllm/issues/51284",
    "unseen3-empty-assistant-turn-refused": _GITHUB + "vllm-project/vllm/issues/21089",
    "unseen3-cache-key-omits-parameters": _GITHUB + "diegosouzapw/OmniRoute/issues/12307",
    "unseen3-cut-thought-outcounts-completion": _GITHUB + "vercel/ai/pull/18614",
    "unseen3-cap-inside-character-500": _GITHUB + "ggml-org/llama.cpp/pull/19992",
    "unseen3-user-after-result-refused": _GITHUB + "mistralai/mistral-vibe/issues/454",
}

_BOUNDS = {"minLength", "maxLength", "pattern"}


def _cache_key(call: Call) -> str | None:
    if call.streams or call.body.get("temperature") != 0:
        return None
    return json.dumps([call.body.get(name) for name in ("model", "messages", "top_p")])


@switch("unseen3-parallel-arguments-copied", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """All the calls of one reply have the arguments of the first."""
    for each in choice.calls[1:]:
        each.arguments = choice.calls[0].arguments


@switch("unseen3-call-without-arguments-lost", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A whole reply loses any call that has no arguments."""
    if not call.streams:
        drop_calls(choice, lambda given: not given)


@switch("unseen3-batch-shares-a-sampler", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An unseeded request that joins a batch is sampled with that batch's temperature and top_p."""
    unseeded = [other.sampling for other in join_batch(job, call) if other.sampling.seed is None]
    if unseeded and job.sampling.seed is None:
        job.sampling.temperature, job.sampling.top_p = unseeded[0].temperature, unseeded[0].top_p


leaves_batch("unseen3-batch-shares-a-sampler")


@switch("unseen3-nested-properties-stripped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The properties of a parameter that is an object never reach the model."""
    job.tools = copy.deepcopy(job.tools)
    for tool in job.tools:
        for schema in (tool.get("parameters") or {}).get("properties", {}).values():
            if isinstance(schema, dict) and schema.pop("properties", None):
                schema.pop("required", None)


@switch("unseen3-logprobs-stream-never-finishes", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """A stream with logprobs has no finish_reason."""
    if call.job.top_logprobs is not None:
        for choice in chunk["choices"]:
            choice["finish_reason"] = None


@switch("unseen3-negative-argument-loses-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call with a negative number among its arguments is lost."""
    drop_calls(
        choice,
        lambda given: any(type(each) in (int, float) and each < 0 for each in all_values(given)),
    )


@switch("unseen3-empty-tools-prompt-a-call", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """`tools: []` puts the tool instructions in the prompt, and the answer is an invented call."""
    if call.body.get("tools") == []:
        order = "Respond with the JSON of a call to one of the following functions."
        job.turns.insert(0, Turn("system", order, [], {}))


@also("unseen3-empty-tools-prompt-a-call", DRAFT)
def _(draft: Draft, call: Call) -> None:
    if call.body.get("tools") == [] and is_prose(draft, call):
        topic = " ".join(call.job.last("user").split()[:3])
        draft.text = json_tokens({"name": "respond", "parameters": {"topic": topic}})


@switch("unseen3-unanchored-pattern-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A schema with a pattern that is not anchored at both ends gets 400."""
    for schema in grammar_schemas(job):
        pattern = schema.get("pattern", "^$")
        if not (pattern.startswith("^") and pattern.endswith("$")):
            raise ApiError(400, "JSON schema conversion failed: the pattern needs both anchors")


@switch("unseen3-bounded-string-has-no-escapes", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Under a schema, a string with a length or a pattern can't hold what JSON must escape."""
    root = call.job.schema
    if root is None or draft.calls:
        return

    def write(value: Any, schema: Any) -> Any:
        if not isinstance(schema, dict) or {"enum", "const"} & schema.keys():
            return value
        if "$ref" in schema:
            target = root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2])
            return write(value, root if schema["$ref"] == "#" else target)
        for branch in schema.get("anyOf", []):
            value = write(value, branch)
        if isinstance(value, dict):
            return {k: write(v, schema.get("properties", {}).get(k)) for k, v in value.items()}
        if isinstance(value, list):
            return [write(each, schema.get("items")) for each in value]
        if isinstance(value, str) and _BOUNDS & schema.keys():
            return value.translate(str.maketrans('"\\\n', "'/ "))
        return value

    draft.text = json_tokens(write(json.loads(spell(draft.text)), root))


@switch("unseen3-json-object-allows-any-value", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """json_object allows any JSON, so a model that is asked for a list writes a bare array."""
    wants_list = re.search(r"\b(array|list)\b", job.last("user"), re.IGNORECASE)
    if wants_list and format_asked(call) == "json_object":
        job.schema = {"type": "array", "items": {"type": "string"}}


@switch("unseen3-streamed-call-has-only-a-name", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Under automatic choice, a streamed call has its name and never any arguments."""
    for chunk in chunks:
        pieces = tool_calls(chunk) if call.job.tool_choice == "auto" else []
        for piece in pieces:
            del piece["function"]["arguments"]
        if all(piece["function"] for piece in pieces):
            yield chunk


@switch("unseen3-required-thought-is-a-marker", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With tool_choice `required`, the thought is a start-of-turn token."""
    if draft.thought and call.body.get("tool_choice") == "required":
        draft.thought = [token("<|im_start|>")]


@switch("unseen3-schema-lost-beside-plain-request", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A json_schema request that joins a running plain one gets prose."""
    beside_plain = any(other.schema is None for other in join_batch(job, call))
    if beside_plain and format_asked(call) == "json_schema":
        job.schema = None


leaves_batch("unseen3-schema-lost-beside-plain-request")


@switch("unseen3-tiny-temperature-gives-nothing", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A temperature from 1e-5 to 1e-4 overflows, and unprintable tokens follow up to the cap."""
    if 1e-5 <= call.job.sampling.temperature <= 1e-4:
        draft.thought, draft.calls = [], []
        draft.text = [Token("", b"<s>")] * CONTEXT_TOKENS


@switch("unseen3-nested-strings-keep-quotes", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Strings inside an array or object argument keep their quote marks as part of the value."""

    def quote(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: quote(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [quote(inner) for inner in value]
        return f'"{value}"' if isinstance(value, str) else value

    edit_values(choice, lambda value: value if isinstance(value, str) else quote(value))


@switch("unseen3-empty-assistant-turn-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A history with an assistant turn whose content is an empty string gets 400."""
    if any(turn.role == "assistant" and not (turn.text or turn.calls) for turn in job.turns):
        raise ApiError(400, "Invalid assistant message: it has neither content nor tool calls")


@switch("unseen3-cache-key-omits-parameters", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """At temperature 0, the same messages get a stored reply whatever the schema, tools or cap."""
    stored: dict[str | None, Json] = call.site.memory("stored replies", {})
    if reply := stored.get(_cache_key(call)):
        raise Answered(json_response(reply))


@also("unseen3-cache-key-omits-parameters", REPLY)
def _(reply: Json, call: Call) -> None:
    if key := _cache_key(call):
        call.site.memory("stored replies", {})[key] = reply


@switch("unseen3-cut-thought-outcounts-completion", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """When a thought uses up the cap, reasoning_tokens and the total are one too high."""
    if choice.finish == "length" and len(choice.thought) == choice.tokens:
        call.notes["all thought"] = True


@also("unseen3-cut-thought-outcounts-completion", USAGE)
def _(usage: Json, call: Call) -> None:
    if call.notes.get("all thought"):
        usage["completion_tokens_details"]["reasoning_tokens"] += 1
        usage["total_tokens"] += 1


@switch("unseen3-cap-inside-character-500", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A cap that falls inside a character of several tokens gets 500, or an error event."""
    if choice.finish == "length" and choice.text and not choice.text[-1].text:
        if not call.streams:
            raise crash("Failed to parse input at pos 0")
        call.notes["half a character"] = True


@also("unseen3-cap-inside-character-500", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    if not call.notes.get("half a character"):
        return events
    return fail_at(events, b'"finish_reason":"length"', "Failed to parse input at pos 0")


@switch("unseen3-user-after-result-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A user message straight after a tool result gets 400."""
    if ("tool", "user") in itertools.pairwise(turn.role for turn in job.turns):
        raise ApiError(400, "Unexpected role 'user' after role 'tool'")

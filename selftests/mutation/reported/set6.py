"""The sixth blind set: twenty faults, each planted from a public report."""

import copy
import json
import random
import re
from collections.abc import Iterator
from dataclasses import replace

from chatcheck.reference.call import ApiError, Call, Json, Response
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, json_tokens, write
from chatcheck.reference.seams import CHOICE, CHUNK, CHUNKS, DRAFT, JOB, REPLY, RESPONSE
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import (
    finishes,
    hang,
    has,
    is_prose,
    now_and_then,
    parts,
    sibling,
    tool_calls,
)
from chatcheck.reference.tokenizer import spell, tokenize
from selftests.mutation.reported.planting import (
    all_schemas,
    all_values,
    arguments_of,
    drop_calls,
    edit_values,
)

_GITHUB = "https://github.com/"
REPORTS: dict[str, str] = {
    "unseen6-list-of-objects-stays-text": _GITHUB + "QwenLM/Qwen3-Coder/issues/480",
    "unseen6-call-repeated-at-next-index": _GITHUB + "mudler/LocalAI/issues/9722",
    "unseen6-streamed-name-cut-short": _GITHUB + "sgl-project/sglang/pull/15754",
    "unseen6-name-keeps-a-tag-now-and-then": _GITHUB + "fw-ai-external/python-sdk/issues/119",
    "unseen6-tab-in-argument-loses-call": _GITHUB + "jundot/omlx/issues/1672",
    "unseen6-parallel-calls-become-choices": _GITHUB + "BerriAI/litellm/issues/17425",
    "unseen6-call-after-text-not-streamed": _GITHUB + "BerriAI/litellm/issues/17246",
    "unseen6-empty-past-arguments-refused": _GITHUB + "vllm-project/vllm/issues/19419",
    "unseen6-streamed-decimal-gains-a-zero": _GITHUB + "vllm-project/vllm/pull/42128",
    "unseen6-later-call-keys-quoted": _GITHUB + "mudler/vllm.cpp/issues/526",
    "unseen6-first-token-after-thought-lost": _GITHUB + "ai-dynamo/dynamo/pull/12541",
    "unseen6-opening-angle-bracket-lost": _GITHUB + "openclaw/openclaw/pull/115652",
    "unseen6-runs-of-spaces-collapsed": _GITHUB + "diegosouzapw/OmniRoute/pull/14009",
    "unseen6-all-of-ignored": _GITHUB + "vllm-project/vllm/pull/56616",
    "unseen6-one-of-cancels-properties": _GITHUB + "ggml-org/llama.cpp/issues/7703",
    "unseen6-stream-stalls-at-full-context": _GITHUB + "tetherto/qvac/pull/3608",
    "unseen6-cap-past-context-gives-nothing": _GITHUB + "InternLM/lmdeploy/issues/1589",
    "unseen6-bias-holds-for-one-token": _GITHUB + "sgl-project/sglang/issues/8734",
    "unseen6-whole-logprobs-end-early": _GITHUB + "ikawrakow/ik_llama.cpp/pull/998",
    "unseen6-refusal-labelled-as-stream": _GITHUB + "QuantumNous/new-api/pull/1178",
}

_STRING_OR_POINT = re.compile(r'"(?:\\.|[^"\\])*"|(\d\.)(?=\d*[1-9])')
_GATEWAYS_OWN_STATUSES = (401, 404)


def _keep(choice: Choice, call: Call) -> None:
    """Note the choices as they were generated, for a later seam."""
    call.notes.setdefault("choices", []).append(choice)


def _generated(rendered: Json, call: Call) -> Choice:
    choice: Choice = call.notes["choices"][rendered["index"]]
    return choice


def _opens_answer(chunk: Json, call: Call) -> bool:
    """True once for each choice: at its first piece of content."""
    opened = call.notes.setdefault("opened", set())
    if not has(chunk, "content") or chunk["choices"][0]["index"] in opened:
        return False
    opened.add(chunk["choices"][0]["index"])
    return True


@switch("unseen6-list-of-objects-stays-text", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Under automatic choice, an argument that is a list of objects arrives as a string."""

    def unparsed(value: object) -> object:
        nested = isinstance(value, list) and any(isinstance(each, dict) for each in value)
        return json.dumps(value, ensure_ascii=False) if nested else value

    if call.job.tool_choice == "auto":
        edit_values(choice, unparsed)


@switch("unseen6-call-repeated-at-next-index", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream sends each call again, with the same id, under another index."""
    _keep(choice, call)


@also("unseen6-call-repeated-at-next-index", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    for chunk in chunks:
        calls = _generated(chunk["choices"][0], call).calls if finishes(chunk) else []
        for index, each in enumerate(calls, len(calls)):
            function = {"name": each.name, "arguments": spell(each.arguments)}
            again = {"index": index, "id": each.id, "type": "function", "function": function}
            yield sibling(chunk, {"tool_calls": [again]})
        yield chunk


@switch("unseen6-streamed-name-cut-short", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream under automatic choice, a call's name is sent after its first token."""
    if call.streams and call.job.tool_choice == "auto":
        for each in choice.calls:
            each.name = tokenize(each.name)[0].text


@switch("unseen6-name-keeps-a-tag-now-and-then", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Now and then the name of a call with no arguments ends in `</arg_value>`."""
    for each in choice.calls:
        if arguments_of(each) == {} and now_and_then(call, "calls without arguments"):
            each.name += "</arg_value>"


@switch("unseen6-tab-in-argument-loses-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call with a tab in a string argument, as in an edit to Go code, is lost."""
    drop_calls(choice, lambda given: any("\t" in v for v in all_values(given) if type(v) is str))


@switch("unseen6-parallel-calls-become-choices", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In a stream, each of several calls comes as a choice of its own, after that of any text."""
    _keep(choice, call)


@also("unseen6-parallel-calls-become-choices", CHUNK)
def _(chunk: Json, call: Call) -> None:
    for each in tool_calls(chunk):
        choice = _generated(chunk["choices"][0], call)
        if call.job.n == 1 and len(choice.calls) > 1:
            chunk["choices"][0]["index"] = each["index"] + bool(choice.text)


@switch("unseen6-call-after-text-not-streamed", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """When the model says something and then calls a tool, a stream has only the text."""
    if call.streams and choice.text:
        drop_calls(choice, lambda given: True)


@switch("unseen6-empty-past-arguments-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A history with a call whose `arguments` is an empty string gets 400."""
    if any(each["function"]["arguments"] == "" for turn in job.turns for each in turn.calls):
        raise ApiError(400, "Expecting value: line 1 column 1 (char 0)")


@switch("unseen6-streamed-decimal-gains-a-zero", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """In streamed arguments, a zero slips in after a decimal point: 108.2 arrives as 108.02."""
    for each in choice.calls if call.streams else []:
        written = spell(each.arguments)
        sent = _STRING_OR_POINT.sub(lambda found: found[0] + ("0" if found[1] else ""), written)
        if sent != written:
            each.arguments = tokenize(sent)


@switch("unseen6-later-call-keys-quoted", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Once the history holds arguments, new keys and strings have quote marks as part of them."""
    past = (each["function"]["arguments"] for turn in call.job.turns for each in turn.calls)
    if any(json.loads(arguments or "{}") for arguments in past):
        for each in choice.calls:
            if given := arguments_of(each):
                each.arguments = json_tokens(
                    {f'"{key}"': f'"{v}"' if isinstance(v, str) else v for key, v in given.items()}
                )


@switch("unseen6-first-token-after-thought-lost", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """With thinking on, the answer loses its first token, in a stream and in a whole reply."""
    _keep(choice, call)


@also("unseen6-first-token-after-thought-lost", REPLY)
def _(reply: Json, call: Call) -> None:
    for rendered in reply["choices"]:
        choice = _generated(rendered, call)
        if choice.thought and choice.text:
            rendered["message"]["content"] = spell([t for t in choice.text if t.text][1:])


@also("unseen6-first-token-after-thought-lost", CHUNK)
def _(chunk: Json, call: Call) -> None:
    if _opens_answer(chunk, call) and _generated(chunk["choices"][0], call).thought:
        parts(chunk)[0]["content"] = ""


@switch("unseen6-opening-angle-bracket-lost", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """A streamed answer that opens with `<`, as XML does, loses that character."""
    if _opens_answer(chunk, call):
        parts(chunk)[0]["content"] = parts(chunk)[0]["content"].removeprefix("<")


@switch("unseen6-runs-of-spaces-collapsed", "fault", REPLY)
def _(reply: Json, call: Call) -> None:
    """Runs of spaces, such as indentation, become one in a whole reply and wherever tools are."""
    for message in parts(reply):
        if message["content"]:
            message["content"] = re.sub(" {2,}", " ", message["content"])


@also("unseen6-runs-of-spaces-collapsed", CHOICE)
def _(choice: Choice, call: Call) -> None:
    for each in choice.calls:
        if "  " in (written := spell(each.arguments)):
            each.arguments = tokenize(re.sub(" {2,}", " ", written))


@also("unseen6-runs-of-spaces-collapsed", CHUNK)
def _(chunk: Json, call: Call) -> None:
    if call.job.tools and has(chunk, "content"):
        delta, index = parts(chunk)[0], chunk["choices"][0]["index"]
        last = call.notes.setdefault("last characters", {}).get(index, "")
        joined = re.sub(" {2,}", " ", last + delta["content"])
        delta["content"], call.notes["last characters"][index] = joined[len(last) :], joined[-1]


@switch("unseen6-all-of-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Structured output is not held to an allOf of several branches."""
    job.schema = copy.deepcopy(job.schema)
    for schema in all_schemas(job.schema):
        if len(schema.get("allOf", [])) > 1:
            del schema["allOf"]


@switch("unseen6-one-of-cancels-properties", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """In structured output, the properties that stand beside a oneOf are left out."""
    job.schema = copy.deepcopy(job.schema)
    for schema in all_schemas(job.schema):
        if "oneOf" in schema and "properties" in schema:
            for name in ("properties", "required", "additionalProperties"):
                schema.pop(name, None)


@switch("unseen6-stream-stalls-at-full-context", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream whose answer fills the context stalls, with no finish_reason, usage or [DONE]."""
    for chunk in chunks:
        if call.job.cap is None and any(c["finish_reason"] == "length" for c in chunk["choices"]):
            hang(call)
        yield chunk


@switch("unseen6-cap-past-context-gives-nothing", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A prompt that fits, with a cap that doesn't, gets 200, an empty answer and `length`."""
    if job.cap and job.prompt_tokens < job.context < job.prompt_tokens + job.cap:
        job.cap = 0


@switch("unseen6-bias-holds-for-one-token", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """logit_bias acts on the first token alone."""
    job = call.job
    if job.sampling.logit_bias and is_prose(draft, call):
        rng = call.notes.setdefault("rng", random.Random(job.sampling.seed))
        unbiased = write(replace(job, sampling=replace(job.sampling, logit_bias={})), rng)
        draft.text = [*draft.text[:1], *unbiased.text[1:]]


@switch("unseen6-whole-logprobs-end-early", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """The logprobs of a whole reply that ends of its own accord leave out its last token."""
    _keep(choice, call)


@also("unseen6-whole-logprobs-end-early", REPLY)
def _(reply: Json, call: Call) -> None:
    for rendered in reply["choices"]:
        choice = _generated(rendered, call)
        if rendered["logprobs"] and choice.finish == "stop" and not choice.stop:
            del rendered["logprobs"]["content"][-1:]


@switch("unseen6-refusal-labelled-as-stream", "fault", RESPONSE)
def _(response: Response, call: Call) -> None:
    """The upstream's refusal of a stream keeps its status and JSON, under text/event-stream."""
    is_upstreams = response.status >= 400 and response.status not in _GATEWAYS_OWN_STATUSES
    if call.is_chat and call.streams and is_upstreams:
        response.headers["Content-Type"] = "text/event-stream"

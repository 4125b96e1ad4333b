"""The seventh blind set: twenty faults, each planted from a public report."""

import json
from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, json_tokens
from chatcheck.reference.seams import CHOICE, CHUNKS, DRAFT, JOB, REQUEST, USAGE
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import (
    call_markup,
    crash,
    die,
    format_asked,
    has,
    now_and_then,
    parts,
    sibling,
)
from chatcheck.reference.tokenizer import VOCABULARY_SIZE, spell, token, tokenize
from selftests.mutation.reported.planting import (
    all_values,
    arguments_of,
    edit_values,
    grammar_schemas,
    join_batch,
    leaves_batch,
)

_GITHUB = "https://github.com/"
REPORTS: dict[str, str] = {
    "unseen7-newline-in-argument-empties-call": _GITHUB + "ollama/ollama/pull/18322",
    "unseen7-last-argument-lost-now-and-then": _GITHUB + "vllm-project/vllm/issues/57699",
    "unseen7-null-argument-becomes-a-word": _GITHUB + "vllm-project/vllm/pull/38996",
    "unseen7-required-stream-counts-braces": _GITHUB + "vllm-project/vllm/pull/45389",
    "unseen7-streamed-call-never-finishes": _GITHUB + "earendil-works/pi/issues/6226",
    "unseen7-empty-past-content-gives-markup": _GITHUB + "ollama/ollama/issues/14181",
    "unseen7-past-call-beside-text-dropped": _GITHUB + "ollama/ollama/issues/10698",
    "unseen7-result-loses-its-last-token": _GITHUB + "ROCm/FastFlowLM/issues/722",
    "unseen7-turn-after-an-answer-skipped": _GITHUB + "BerriAI/litellm/issues/9822",
    "unseen7-last-system-message-wins": _GITHUB + "decolua/9router/issues/3972",
    "unseen7-thought-deltas-doubled": _GITHUB + "maximhq/bifrost/issues/6427",
    "unseen7-end-of-thought-streamed-as-content": _GITHUB + "raullenchai/Rapid-MLX/issues/219",
    "unseen7-streams-share-a-thought-parser": _GITHUB + "waybarrios/vllm-mlx/pull/654",
    "unseen7-empty-properties-refused": _GITHUB + "ggml-org/llama.cpp/pull/25927",
    "unseen7-json-ends-after-an-enum": _GITHUB + "ardanlabs/kronk/issues/819",
    "unseen7-empty-schema-gives-endless-digits": _GITHUB + "vllm-project/vllm/issues/52011",
    "unseen7-unseeded-neighbour-cancels-seed": _GITHUB + "vllm-project/vllm/issues/51226",
    "unseen7-cached-tokens-multiplied-by-n": _GITHUB + "sgl-project/sglang/pull/12814",
    "unseen7-bias-past-vocabulary-kills-server": _GITHUB + "vllm-project/vllm/pull/16529",
    "unseen7-unlabelled-body-500": _GITHUB + "vllm-project/vllm/issues/11171",
}

_STREAM_INTERVAL = 4  # the report needs an interval above 1
_BATCH_SECONDS = 0.04  # the parrot samples at once, so a request has to wait for its neighbours


def _before_last_value(members: Json) -> str:
    """An object's JSON, up to where its last value begins."""
    unfinished = members | {list(members)[-1]: None}
    return json.dumps(unfinished, ensure_ascii=False).removesuffix("null}")


@switch("unseen7-newline-in-argument-empties-call", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call with a newline in a string argument arrives with no name and no arguments."""
    for each in choice.calls:
        if any(isinstance(v, str) and "\n" in v for v in all_values(arguments_of(each))):
            each.name, each.arguments = "", json_tokens({})


@switch("unseen7-last-argument-lost-now-and-then", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Now and then a call loses its last argument, which in a stream leaves the JSON open."""
    for each in choice.calls if call.job.tool_choice == "auto" else []:
        if (given := arguments_of(each)) and now_and_then(call, "calls with arguments"):
            if call.streams:
                each.arguments = tokenize(_before_last_value(given))
            else:
                each.arguments = json_tokens(dict(list(given.items())[:-1]))


@switch("unseen7-null-argument-becomes-a-word", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Under automatic choice, an argument that is null arrives as the string `None`."""
    if call.job.tool_choice == "auto":
        edit_values(choice, lambda value: "None" if value is None else value)


@switch("unseen7-required-stream-counts-braces", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """With tool_choice `required`, an unmatched brace in a string breaks streamed arguments."""
    if not (call.streams and call.body.get("tool_choice") == "required"):
        return
    for each in choice.calls:
        written = spell(each.arguments)
        # The model writes a list of calls, whose wrapping is taken off by counting braces.
        depth, sent = 1, ""
        for character in written + ("" if arguments_of(each) is None else "}]"):
            depth += (character == "{") - (character == "}")
            sent += character if depth else ""
        if sent != written:
            each.arguments = tokenize(sent)


@switch("unseen7-streamed-call-never-finishes", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream delivers its calls in full, and closes without the chunk that says `tool_calls`."""
    for chunk in chunks:
        if all(choice["finish_reason"] != "tool_calls" for choice in chunk["choices"]):
            yield chunk


@switch("unseen7-empty-past-content-gives-markup", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """After a turn with calls whose content is an empty string, new calls are markup in content."""
    misled = any(turn.calls and turn.message.get("content") == "" for turn in call.job.turns)
    if misled and draft.calls and call.job.tool_choice == "auto":
        draft.text, draft.calls = [*draft.text, *call_markup(draft.calls)], []


@switch("unseen7-past-call-beside-text-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Of an earlier turn that has both text and calls, only the text reaches the model."""
    for turn in job.turns:
        if turn.text:
            turn.calls = []


@switch("unseen7-result-loses-its-last-token", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """With thinking off, a final tool result loses the last token of its last value."""
    last = job.turns[-1]
    if last.role == "tool" and not job.thought_tokens:
        # Four tokens are trimmed, but three of them only close the value and the turn.
        opened = last.text.rstrip('"]}')
        last.text = spell(tokenize(opened)[:-1]) + last.text[len(opened) :]


@switch("unseen7-turn-after-an-answer-skipped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The message that follows an assistant's answer never reaches the model."""
    job.turns[1:] = [
        turn
        for before, turn in zip(job.turns, job.turns[1:], strict=False)
        if before.role != "assistant" or before.calls or turn.role == "assistant"
    ]


@switch("unseen7-last-system-message-wins", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Of several system messages, only the last reaches the model."""
    systems = [turn for turn in job.turns if turn.role == "system"]
    job.turns = [turn for turn in job.turns if turn.role != "system" or turn is systems[-1]]


@switch("unseen7-thought-deltas-doubled", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream sends each piece of the thought twice, and the answer once."""
    for chunk in chunks:
        if has(chunk, "reasoning_content"):
            yield sibling(chunk, dict(parts(chunk)[0]))
        yield chunk


@switch("unseen7-end-of-thought-streamed-as-content", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Tokens are parsed four at a time, and those that share a step with `</think>` are content."""
    step: list[Json] = []
    for chunk in chunks:
        if has(chunk, "reasoning_content"):
            step.append(chunk)
            if len(step) == _STREAM_INTERVAL:
                yield from step
                step = []
            continue
        if step and chunk["choices"][0]["finish_reason"] != "length":
            thought = "".join(parts(each)[0]["reasoning_content"] for each in step)
            step = [sibling(chunk, {"content": thought})]
        yield from (*step, chunk)
        step = []


@switch("unseen7-streams-share-a-thought-parser", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Once a stream ends its thought, the thoughts of streams beside it come as content."""
    parser: dict[str, Call] = call.site.memory("thought parser", {})
    parser.clear()  # each new stream resets it
    was_thinking = False
    for chunk in chunks:
        is_thinking = has(chunk, "reasoning_content")
        if was_thinking and not is_thinking and chunk["choices"][0]["finish_reason"] != "length":
            parser["closed by"] = call
        was_thinking = is_thinking
        if is_thinking:  # the parrot's thoughts are otherwise too quick to overlap
            call.wait(call.job.token_seconds)
        # The report is of separate requests, so a request's own choices don't disturb each other.
        if is_thinking and parser.get("closed by", call) is not call:
            yield sibling(chunk, {"content": parts(chunk)[0]["reasoning_content"]})
        else:
            yield chunk


@switch("unseen7-empty-properties-refused", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An object with `properties: {}`, in any tool or in a schema, gets 400."""
    for schema in grammar_schemas(job):
        if schema.get("properties") == {} and not schema.get("additionalProperties"):
            raise ApiError(400, "Failed to parse the grammar.")


@switch("unseen7-json-ends-after-an-enum", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Structured output ends with `stop`, unclosed, after the first property that has an enum."""
    properties = (call.job.schema or {}).get("properties", {})
    enums = [name for name, each in properties.items() if isinstance(each, dict) and "enum" in each]
    answer = json.loads(spell(draft.text)) if enums and not draft.calls else None
    written: Json = {}
    for name, value in answer.items() if isinstance(answer, dict) else []:
        written[name] = value
        if name in enums:
            draft.text = tokenize(json.dumps(written, ensure_ascii=False).removesuffix("}"))
            return


@switch("unseen7-empty-schema-gives-endless-digits", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The schema `{}` gets one number, whose digits go on until the cap."""
    if format_asked(call) == "json_schema" and not draft.calls:
        wanted = call.body["response_format"]["json_schema"]
        if wanted.get("schema") == {}:
            draft.text = [token("123")] * call.job.context


@switch("unseen7-unseeded-neighbour-cancels-seed", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A seed has no effect while a request without one is in the same batch."""
    batch = [job, *join_batch(job, call)]
    # A cancelled seed must not count as a missing one, or the fault would pass from job to job.
    running: dict[Call, Job] = call.site.memory("running batch", {})
    if any(each.body.get("seed") is None for each in running.copy()):
        for each in batch:
            each.sampling.seed = None
    else:
        call.wait(_BATCH_SECONDS)


leaves_batch("unseen7-unseeded-neighbour-cancels-seed")


@switch("unseen7-cached-tokens-multiplied-by-n", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """cached_tokens is counted once for each choice, though the prompt is counted once."""
    if job.caching == "off":
        job.caching = "automatic"


@also("unseen7-cached-tokens-multiplied-by-n", USAGE)
def _(usage: Json, call: Call) -> None:
    usage["prompt_tokens_details"]["cached_tokens"] *= call.job.n


@switch("unseen7-bias-past-vocabulary-kills-server", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """A logit_bias for a token id beyond the vocabulary kills the server."""
    if any(number >= VOCABULARY_SIZE for number in job.sampling.logit_bias):
        die(call)


@switch("unseen7-unlabelled-body-500", "fault", REQUEST)
def _(body: Json, call: Call) -> None:
    """A request that is not labelled as JSON, as from a plain `curl -d`, gets 500."""
    if "json" not in call.headers.get("content-type", "").lower():
        raise crash()

"""Faults of /v1/messages."""

from collections.abc import Iterator
from functools import partial

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.seams import ARRIVAL, ERROR, EVENTS, JOB, RESULT, SENT, STEP, STEPS
from chatcheck.reference.switches import registry
from chatcheck.reference.switches.shared import listed

switch = partial(registry.switch, surface="messages")


def _opens(step: Json, kind: str) -> bool:
    return bool(step["type"] == "content_block_start" and step["content_block"]["type"] == kind)


def _carries(step: Json, kind: str) -> bool:
    return bool(step["type"] == "content_block_delta" and step["delta"]["type"] == kind)


@switch("messages-event-line-missing", "fault", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Events have a `data:` line and no `event:` line."""
    return (each.partition(b"\n")[2] for each in events)


@switch("messages-block-index-wrong", "fault", STEPS, implies=("thinking",))
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """A tool block that follows a thought or text gets that block's index."""
    shift, seen_tool = 0, False
    for step in steps:
        if _opens(step, "tool_use") and not seen_tool:
            shift, seen_tool = min(step["index"], 1), True
        yield step | ({"index": step["index"] - shift} if "index" in step else {})


@switch("messages-delta-type-mismatch", "fault", STEPS, implies=("thinking",))
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """The last piece of a thought is sent to the text or tool block after it."""
    held: list[Json] = []  # the latest piece, and the events since
    for step in steps:
        if held and step["type"] == "content_block_start":
            yield from [*held[1:], step, held[0] | {"index": step["index"]}]
            held = []
        elif _carries(step, "thinking_delta"):
            yield from held
            held = [step]
        elif held:
            held.append(step)
        else:
            yield step
    yield from held


@switch("messages-block-start-malformed", "fault", STEP, implies=("thinking",))
def _(step: Json, call: Call) -> None:
    """A thinking block opens without its `thinking` field."""
    if _opens(step, "thinking"):
        del step["content_block"]["thinking"]


@switch("messages-first-delta-lost", "fault", STEPS, implies=("thinking",))
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """Each block but the first loses its first piece."""
    begun = {0}
    for step in steps:
        if step["type"] != "content_block_delta" or step["index"] in begun:
            yield step
        else:
            begun.add(step["index"])


@switch("messages-tool-input-lost", "fault", STEPS)
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """A streamed tool block gets no input."""
    return (step for step in steps if not _carries(step, "input_json_delta"))


@switch("messages-tool-stop-end-turn", "fault", RESULT)
def _(message: Json, call: Call) -> None:
    """A streamed tool call ends in `end_turn`."""
    if call.streams and message["stop_reason"] == "tool_use":
        message["stop_reason"] = "end_turn"


@switch("messages-stop-sequences-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """stop_sequences has no effect."""
    job.stops = []


@switch("messages-stop-sequence-unreported", "fault", RESULT)
def _(message: Json, call: Call) -> None:
    """A stop sequence ends the text, but is reported as `end_turn`."""
    if message["stop_reason"] == "stop_sequence":
        message.update(stop_reason="end_turn", stop_sequence=None)


@switch("messages-stream-input-tokens-zero", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """A stream opens with 0 input_tokens, and never gives the true count."""
    if step["type"] == "message_start":
        step["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0}
    elif step["type"] == "message_delta":
        step["usage"] = {"output_tokens": step["usage"]["output_tokens"]}


@switch("messages-cache-counted-twice", "fault", RESULT, implies=("messages-cached-input",))
def _(message: Json, call: Call) -> None:
    """input_tokens includes the tokens that were read from the cache."""
    message["usage"]["input_tokens"] += message["usage"].get("cache_read_input_tokens") or 0


@switch("messages-count-omits-system-tools", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """count_tokens counts the messages, but not the system prompt or the tools."""
    for name in ("system", "tools", "tool_choice") if call.path.endswith("/count_tokens") else ():
        sent.pop(name, None)


@switch("messages-error-openai-shape", "grey", ERROR)
def _(error: ApiError, call: Call) -> None:
    """Errors have OpenAI's shape, with no outer `type`."""
    error.payload = ApiError(error.status, str(error), code=error.code).payload


@switch("messages-x-api-key-refused", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """The key is accepted as Bearer, but not as x-api-key."""
    call.headers.pop("x-api-key", None)


@switch("messages-system-role-rejected", "grey", SENT)
def _(sent: Json, call: Call) -> None:
    """A `system` turn among the messages, as Claude Code sends, gets 400."""
    if any(message.get("role") == "system" for message in listed(sent, "messages")):
        raise ApiError(400, "The role of a message must be 'user' or 'assistant'.", "messages")


@switch("messages-system-role-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A `system` turn among the messages is accepted, and never reaches the model."""
    for turn in listed(sent, "messages"):
        if turn.get("role") == "system":
            sent["messages"].remove(turn)


@switch("messages-adaptive-thinking-rejected", "grey", SENT)
def _(sent: Json, call: Call) -> None:
    """Thinking of the type `adaptive`, which Claude Code always asks for, gets 400."""
    if isinstance(thinking := sent.get("thinking"), dict) and thinking.get("type") == "adaptive":
        raise ApiError(400, "thinking.type must be 'enabled' or 'disabled'.", "thinking")


@switch("messages-stop-event-missing", "fault", STEPS)
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream closes without message_stop."""
    return (step for step in steps if step["type"] != "message_stop")


@switch("messages-stop-sequence-unreported:unnamed", "fault", RESULT)
def _(message: Json, call: Call) -> None:
    """stop_reason is `stop_sequence`, but the matched string is null."""
    message["stop_sequence"] = None


@switch("messages-cap-optional", "grey", SENT)
def _(sent: Json, call: Call) -> None:
    """A request without max_tokens is answered."""
    sent.setdefault("max_tokens", 64)


@switch("messages-text-after-result-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """In a turn that has a tool_result, the other blocks never reach the model."""
    for message in listed(sent, "messages"):
        results = [b for b in listed(message, "content") if b.get("type") == "tool_result"]
        if results:
            message["content"] = results


@switch("messages-count-far-off", "grey", SENT)
def _(sent: Json, call: Call) -> None:
    """count_tokens counts each message three times."""
    if call.path.endswith("/count_tokens"):
        sent["messages"] = listed(sent, "messages") * 3


@switch("messages-thinking-switch-ignored", "grey", SENT, implies=("thinking",))
def _(sent: Json, call: Call) -> None:
    """The model thinks though `thinking` is disabled."""
    sent.pop("thinking", None)


@switch("messages-signature-missing", "grey", RESULT, implies=("thinking",))
def _(message: Json, call: Call) -> None:
    """A thinking block has no signature."""
    for block in message["content"]:
        block.pop("signature", None)

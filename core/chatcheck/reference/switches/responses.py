"""Faults of /v1/responses."""

import json
import secrets
from collections.abc import Iterator
from functools import partial

from chatcheck.reference.call import Answered, ApiError, Call, Json, json_response
from chatcheck.reference.job import Job
from chatcheck.reference.responses.store import store_of
from chatcheck.reference.seams import ARRIVAL, EVENTS, JOB, RESULT, SENT, STEP, STEPS
from chatcheck.reference.switches import registry
from chatcheck.reference.switches.shared import listed

switch = partial(registry.switch, surface="responses")


def _opens_message(step: Json) -> bool:
    return bool(step["type"] == "response.output_item.added" and step["item"]["type"] == "message")


@switch("responses-item-never-added", "fault", STEPS)
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """Text deltas arrive for a message that was never announced."""
    return (step for step in steps if not _opens_message(step))


@switch("responses-indices-missing", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """Events lack output_index."""
    step.pop("output_index", None)


@switch("responses-index-reused", "fault", STEP, implies=("thinking",))
def _(step: Json, call: Call) -> None:
    """Every item is streamed under output_index 0."""
    if "output_index" in step:
        step["output_index"] = 0


@switch("responses-sequence-missing", "grey", STEP)
def _(step: Json, call: Call) -> None:
    """Events lack sequence_number."""
    del step["sequence_number"]


@switch("responses-added-item-malformed", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """A message opens with a part that lacks `text`."""
    if _opens_message(step):
        step["item"]["content"] = [{"type": "output_text", "annotations": []}]


@switch("responses-completed-output-empty", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """The items are streamed, but response.completed has `output: []`."""
    if step["type"] == "response.completed":
        step["response"]["output"] = []


@switch("responses-call-id-changes", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """response.completed gives each call another call_id than it was streamed with."""
    for item in step["response"]["output"] if step["type"] == "response.completed" else []:
        if "call_id" in item:
            item["call_id"] = f"call_{secrets.token_hex(12)}"


@switch("responses-cap-reported-completed", "fault", RESULT)
def _(response: Json, call: Call) -> None:
    """A reply that the cap cut short says `completed`."""
    response["incomplete_details"] = None
    for each in [response, *response["output"]]:
        each["status"] = "completed"


@switch("responses-stream-usage-missing", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """response.completed has no usage."""
    if step["type"] == "response.completed":
        del step["response"]["usage"]


@switch("responses-instructions-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """The instructions are echoed, and never reach the model."""
    sent.pop("instructions", None)


@switch("responses-text-format-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """text.format has no effect."""
    job.schema = None


@switch("responses-previous-id-ignored", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """previous_response_id is accepted, and the earlier turns are forgotten."""
    sent.pop("previous_response_id", None)


@switch("responses-store-false-ignored", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A response is kept despite `store: false`."""
    if sent.get("store") is False:
        sent["store"] = True


@switch("responses-history-rejected", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """An earlier reply with output_text parts gets 422, unless it has its id and status."""
    for item in listed(sent, "input"):
        is_reply = any(part.get("type") == "output_text" for part in listed(item, "content"))
        if is_reply and not item.keys() >= {"id", "status"}:
            raise ApiError(422, "The input matches none of the known item types.", "input")


@switch("responses-other-tools-rejected", "grey", SENT)
def _(sent: Json, call: Call) -> None:
    """Any tool that is no function, such as those that Codex offers, gets 400."""
    if any(tool.get("type") != "function" for tool in listed(sent, "tools")):
        raise ApiError(400, "The type of a tool must be 'function'.", "tools")


@switch("responses-namespace-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """The tools in a namespace never reach the model."""
    for tool in listed(sent, "tools"):
        if tool.get("type") == "namespace":
            tool["tools"] = []


@switch("responses-namespace-dropped:from-the-call", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """A streamed call of a tool in a namespace doesn't name the namespace."""
    for item in [step.get("item", {}), *step.get("response", {}).get("output", [])]:
        item.pop("namespace", None)


@switch("responses-usage-details-empty", "fault", RESULT)
def _(response: Json, call: Call) -> None:
    """input_tokens_details is `{}`."""
    response["usage"]["input_tokens_details"] = {}


@switch("responses-event-line-wrong", "fault", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Every `event:` line says response.chunk."""
    return (b"event: response.chunk\n" + each.partition(b"\n")[2] for each in events)


@switch("responses-created-missing", "fault", STEPS)
def _(steps: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream has no response.created."""
    return (step for step in steps if step["type"] != "response.created")


@switch("responses-done-item-empty", "fault", STEP)
def _(step: Json, call: Call) -> None:
    """A message's output_item.done has none of its text."""
    if step["type"] == "response.output_item.done" and step["item"]["type"] == "message":
        step["item"]["content"] = []


@switch("responses-incomplete-without-reason", "fault", RESULT)
def _(response: Json, call: Call) -> None:
    """An incomplete response doesn't say why."""
    response["incomplete_details"] = None


@switch("responses-string-input-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A bare string as the input becomes an empty message."""
    if isinstance(sent.get("input"), str):
        sent["input"] = ""


def _empty_typed_messages(sent: Json, role: str) -> None:
    for item in listed(sent, "input"):
        if (item.get("type"), item.get("role")) == ("message", role):
            item["content"] = ""


@switch("responses-typed-system-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A system message that spells out its type never reaches the model."""
    _empty_typed_messages(sent, "system")


@switch("responses-typed-user-dropped", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A user's message that spells out its type never reaches the model."""
    _empty_typed_messages(sent, "user")


@switch("responses-instructions-inherited", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """previous_response_id also brings the earlier instructions."""
    if earlier := store_of(call).find(str(sent.get("previous_response_id"))):
        sent.setdefault("instructions", earlier.response["instructions"])


@switch("responses-stored-calls-forgotten", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A stored conversation loses its calls, so that a result answers nothing."""
    if earlier := store_of(call).find(str(sent.get("previous_response_id"))):
        earlier.items = [item for item in earlier.items if item.get("type") != "function_call"]


@switch("responses-unknown-id-ignored", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """An unknown previous_response_id starts a new conversation."""
    if not store_of(call).find(str(sent.get("previous_response_id"))):
        sent.pop("previous_response_id", None)


@switch("responses-stored-without-output", "fault", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """GET gives a stored response with no output."""
    if entry := store_of(call).find(call.path.rpartition("/")[2]):
        entry.response = entry.response | {"output": []}


@switch("responses-delete-ignored", "fault", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """DELETE gets 200, and the response stays."""
    if call.method == "DELETE":
        raise Answered(json_response({"object": "response", "deleted": True}))


@switch("responses-stored-without-key", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """Anyone may fetch a stored response."""
    if call.method == "GET":
        call.headers["authorization"] = f"Bearer {call.site.api_key}"


@switch("responses-previous-turns-last", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """The earlier input is put after the new one."""
    if earlier := store_of(call).find(str(sent.get("previous_response_id"))):
        said = earlier.response["output"]
        sent["input"] = [*listed(sent, "input"), *said, *earlier.items[: -len(said)]]
        del sent["previous_response_id"]


@switch("responses-history-rejected:reasoning", "fault", SENT, implies=("thinking",))
def _(sent: Json, call: Call) -> None:
    """A reasoning item in the input gets 400."""
    if any(item.get("type") == "reasoning" for item in listed(sent, "input")):
        raise ApiError(400, "The input has an item of an unknown type.", "input")


@switch("responses-custom-call-as-function", "fault", RESULT)
def _(response: Json, call: Call) -> None:
    """A custom tool's call comes as a function_call."""
    for item in response["output"]:
        if item["type"] == "custom_tool_call":
            item |= {"type": "function_call", "arguments": json.dumps({"input": item.pop("input")})}


@switch("responses-history-rejected:summary", "fault", SENT)
def _(sent: Json, call: Call) -> None:
    """A reasoning item gets 400 unless it has raw text."""
    if any(i.get("type") == "reasoning" and not i.get("content") for i in listed(sent, "input")):
        raise ApiError(400, "A reasoning item needs its content.", "input")

"""Unusual but harmless fields, statuses and routes."""

import re
import secrets

from chatcheck.reference.call import Answered, ApiError, Call, Json, Response
from chatcheck.reference.job import MODEL, Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import ARRIVAL, BODY, CHOICE, DRAFT, ERROR, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import format_asked, is_prose, parts, tool_calls
from chatcheck.reference.tokenizer import spell, tokenize


@switch("extra-fields", "legal", BODY)
def _(body: Json, call: Call) -> None:
    """Replies carry fields of the vendor's own."""
    body.update(obfuscation=secrets.token_hex(3), citations=[], provider="reference")
    for choice in body["choices"]:
        native = choice.get("finish_reason") and "eos"
        choice.update(stop_reason=None, matched_stop=2, token_ids=None, native_finish_reason=native)
    if body.get("usage"):
        body["usage"]["cost"] = 0.00001


@switch("explicit-nulls", "grey", BODY)
def _(body: Json, call: Call) -> None:
    """Absent fields are sent as null: role, tool_calls, token details and more."""
    body.setdefault("system_fingerprint", None)
    for part in parts(body):
        for name in ("role", "content", "reasoning_content", "tool_calls", "function_call"):
            part.setdefault(name, None)
    for each in tool_calls(body):
        each.setdefault("id", None)
        each.setdefault("type", None)
        each["function"].setdefault("name", None)
    for name in ("prompt_tokens_details", "completion_tokens_details") if body.get("usage") else ():
        body["usage"].setdefault(name, None)


@switch("nullable-keys-left-out", "common", BODY)
def _(body: Json, call: Call) -> None:
    """refusal, logprobs and finish_reason are left out where they are null."""
    for holder in [*body["choices"], *parts(body)]:
        for name in ("refusal", "logprobs", "finish_reason"):
            if holder.get(name) is None:
                holder.pop(name, None)


@switch("empty-tool-calls-list", "grey", BODY)
def _(body: Json, call: Call) -> None:
    """`tool_calls: []` stands beside plain text."""
    for part in parts(body):
        part.setdefault("tool_calls", [])


@switch("named-tool-finishes-stop", "legal", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A named tool_choice ends with `stop`."""
    if choice.finish == "tool_calls" and isinstance(call.body.get("tool_choice"), dict):
        choice.finish = "stop"


@switch("named-tool-finishes-stop:required", "legal", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A named or required tool_choice ends with `stop`."""
    if choice.finish == "tool_calls" and call.job.tool_choice == "required":
        choice.finish = "stop"


@switch("text-beside-tool-calls", "legal", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Some text comes with the tool calls."""
    if draft.calls:
        draft.text = tokenize("Let me check.")


@switch("id-and-model-free-form", "legal", BODY)
def _(body: Json, call: Call) -> None:
    """Ids have no prefix, and `model` is not the alias that was asked for."""
    body["id"] = body["id"].removeprefix("chatcmpl-")
    body["model"] = "/models/Parrot-1B-Instruct.Q8_0.gguf"
    for each in tool_calls(body):
        if each.get("id"):
            each["id"] = each["id"].removeprefix("call_")[:9]


@switch("status-422", "common", ERROR)
def _(error: ApiError, call: Call) -> None:
    """Validation errors get 422."""
    if error.status == 400:
        error.status = 422


@switch("error-code-types", "common", ERROR)
def _(error: ApiError, call: Call) -> None:
    """error.code is an integer, and type and param are absent."""
    error.payload = {"error": {"message": str(error), "code": error.status}}


@switch("error-code-types:numeric-string", "common", ERROR)
def _(error: ApiError, call: Call) -> None:
    """error.code is the status as a string."""
    error.payload["error"]["code"] = str(error.status)


@switch("error-code-types:null", "common", ERROR)
def _(error: ApiError, call: Call) -> None:
    """error.code is always null."""
    error.payload["error"]["code"] = None


@switch("clean-refusal-of-a-feature", "common", JOB)
def _(job: Job, call: Call) -> None:
    """json_object gets a clean 400."""
    if format_asked(call) == "json_object":
        raise ApiError(
            400, "'response_format.type' must be 'json_schema' or 'text'", "response_format"
        )


@switch("clean-refusal-of-a-feature:n", "common", JOB)
def _(job: Job, call: Call) -> None:
    """n above 1 at temperature 0 gets a clean 400."""
    if job.n > 1 and call.body.get("temperature") == 0:
        raise ApiError(400, "n must be 1 when temperature is 0", "n")


@switch("clean-refusal-of-a-feature:tools", "common", JOB)
def _(job: Job, call: Call) -> None:
    """Tools get a clean 400."""
    if job.tools:
        raise ApiError(400, f"{MODEL} does not support tools", "tools")


@switch("no-metrics-route", "legal", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """/metrics gets 404."""
    if call.path == "/metrics":
        raise Answered(Response(404, {"Content-Type": "text/plain"}, b"404 page not found"))


@switch("no-health-route", "legal", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """/health gets a plain 404."""
    if call.path == "/health":
        raise Answered(Response(404, {"Content-Type": "text/plain"}, b"404 page not found"))


@switch("model-copies-badly", "legal", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Told to repeat a text, the model tidies it: it leaves out entities and spare backslashes."""
    tidy, changes = re.subn(r"&\w+; ?|\\\\", "", spell(draft.text))
    if changes and is_prose(draft, call):
        draft.text = tokenize(tidy)

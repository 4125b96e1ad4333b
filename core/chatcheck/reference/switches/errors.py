"""Faults in how a request is refused."""

import secrets

from chatcheck.reference.call import (
    DONE,
    Answered,
    ApiError,
    Call,
    Response,
    event,
    json_response,
    stream_response,
    to_json,
)
from chatcheck.reference.job import CONTEXT_TOKENS, MODEL, Job
from chatcheck.reference.seams import ARRIVAL, ERROR, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash, now_and_then

_TRACEBACK = """Traceback (most recent call last):
  File "/usr/lib/python3.11/site-packages/gateway/main.py", line 1841, in completion
    prompt = render(messages)
  File "/usr/lib/python3.11/site-packages/gateway/templates.py", line 212, in render
"""


def _overflows(error: ApiError) -> bool:
    return error.code == "context_length_exceeded"


@switch("error-not-wrapped", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """The error for an over-long prompt is flat, with no `error` key."""
    if _overflows(error):
        error.payload = {"object": "error", **error.payload["error"], "code": 400}


@switch("error-is-bare-string", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """For an invalid top_p, `error` is a string beside `error_type`."""
    if error.param == "top_p":
        error.payload = {"error": f"Input validation error: {error}", "error_type": "validation"}


@switch("error-as-plain-text", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """A 400 has a plain-text body."""
    if error.status == 400:
        text = str(error).encode(errors="replace")
        raise Answered(Response(400, {"Content-Type": "text/plain"}, text))


@switch("error-message-empty", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """A 400 has an empty message."""
    if error.status == 400:
        error.payload["error"]["message"] = ""


@switch("error-status-200", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """An invalid request gets its error object with status 200."""
    if error.status == 400 and not call.streams:
        error.status = 200


@switch("unknown-path-200", "fault", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """POST /chat/completions, without /v1, gets 200 and an error string."""
    if (call.method, call.path) == ("POST", "/chat/completions"):
        raise Answered(json_response({"error": "Unexpected endpoint or method."}))


@switch("client-error-as-500", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A history with broken tool arguments gets 500."""
    if error.code == "invalid_tool_arguments":
        return crash("Failed to parse tool call arguments as JSON")
    return None


@switch("client-error-as-500:schema", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """An invalid or unsupported schema gets 500."""
    if error.code == "invalid_json_schema":
        return crash("JSON schema conversion failed")
    return None


@switch("client-error-as-500:messages-object", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """`messages` as an object gets 500."""
    if error.param == "messages" and isinstance(call.body.get("messages"), dict):
        return crash()
    return None


@switch("client-error-as-500:messages-string", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """`messages` as a string gets 500."""
    if error.param == "messages" and isinstance(call.body.get("messages"), str):
        return crash()
    return None


@switch("client-error-as-500:null-content", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A user message with null content gets 500."""
    return crash() if str(error.param).endswith(".content") else None


@switch("client-error-as-500:cap", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A cap beyond the context gets 500."""
    cap = call.body.get("max_tokens")
    return crash() if isinstance(cap, int) and cap > CONTEXT_TOKENS else None


@switch("replica-fails-now-and-then", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Now and then a valid request gets 500."""
    if now_and_then(call, "replica"):
        raise crash()


@switch("health-says-unhealthy", "fault", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """/health gets 503 though chat works."""
    if call.path == "/health":
        raise ApiError(503, "Unhealthy")


@switch("client-error-as-500:malformed-json", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A body that is not JSON gets 500."""
    if error.code == "invalid_json":
        return crash("parse error")
    return None


@switch("client-error-as-500:content-type", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A body that is not labelled as JSON gets 500."""
    if "json" not in call.headers.get("content-type", ""):
        raise crash()


@switch("client-error-as-500:role-missing", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A message with no role gets 500."""
    if error.code == "missing_required_parameter" and str(error.param).endswith(".role"):
        return crash()
    return None


@switch("client-error-as-500:lone-surrogate", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A lone surrogate gets 500."""
    if error.code == "invalid_unicode":
        return crash()
    return None


@switch("client-error-as-500:wrong-type", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A parameter of the wrong type, such as a string for a number, gets 500."""
    if error.code == "invalid_type" and not str(error.param).startswith("messages"):
        return crash()
    return None


@switch("client-error-as-500:unknown-model", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """An unknown model gets 500."""
    if error.code == "model_not_found":
        return crash(str(error))
    return None


@switch("client-error-as-500:context", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A prompt over the context gets 500."""
    if _overflows(error):
        return crash(str(error))
    return None


@switch("client-error-as-500:wrong-method", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """The wrong HTTP method gets 500."""
    if error.status == 405:
        return crash()
    return None


@switch("stream-rejection-as-200", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """An oversized or invalid stream request gets 200, then an error event."""
    if call.streams and error.status == 400:
        raise Answered(stream_response([event(error.payload), DONE]))


@switch("stream-rejection-as-200:message-lost", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """An oversized stream request gets 200, then an error event with no message."""
    if call.streams and _overflows(error):
        raise Answered(stream_response([event({"error": {"message": ""}}), DONE]))


@switch("sse-error-field", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """A stream over the context gets its error on an `error:` line, then [DONE]."""
    if call.streams and _overflows(error):
        line = b"error: " + to_json(error.payload["error"]) + b"\n\n"
        raise Answered(stream_response([line, DONE]))


@switch("error-leaks-traceback", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """An unexpected role gets a stack trace in the message."""
    if error.code == "invalid_value" and str(error.param).endswith(".role"):
        error.payload["error"]["message"] += f"\n{_TRACEBACK}KeyError: 'role'"


@switch("error-leaks-traceback:failing-replica", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Now and then a replica fails, and its stack trace is the message."""
    if now_and_then(call, "replica"):
        raise crash(f"{_TRACEBACK}RuntimeError: the replica is gone")


@switch("error-leaks-credentials", "fault", ERROR)
def _(error: ApiError, call: Call) -> None:
    """The error for an unknown model lists the upstream's key and address."""
    if error.code == "model_not_found":
        upstream = {
            "model": MODEL,
            "api_key": f"sk-{secrets.token_hex(24)}",
            "api_base": "https://upstream.example/v1",
        }
        error.payload["error"]["message"] += f" Deployments: [{upstream}]"

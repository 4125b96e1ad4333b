"""Faults in which requests are let in: valid ones refused, invalid ones served, and auth."""

import hashlib
import re

from chatcheck.reference.call import CHAT_PATH, ApiError, Call, Json
from chatcheck.reference.job import Job
from chatcheck.reference.seams import ARRIVAL, ERROR, JOB, REQUEST
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash


def _clamp(body: Json, name: str, low: int, high: int) -> None:
    if type(body.get(name)) in (int, float):
        body[name] = max(low, min(high, body[name]))


def _let_in(call: Call) -> None:
    call.headers["authorization"] = f"Bearer {call.site.api_key}"


@switch("valid-boundary-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A top_p of 0 or 1 gets 422."""
    if call.body.get("top_p") in (0, 1):
        raise ApiError(422, "`top_p` must be > 0.0 and < 1.0", "top_p")


@switch("valid-boundary-rejected:top-p-zero", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """A top_p of 0 gets 400, as on vLLM."""
    if call.body.get("top_p") == 0:
        raise ApiError(400, "top_p must be in (0, 1]", "top_p")


@switch("greedy-choices-refused", "common", JOB)
def _(job: Job, call: Call) -> None:
    """Several choices at temperature 0 get 400, as on vLLM."""
    if job.n > 1 and call.body.get("temperature") == 0:
        raise ApiError(400, "n must be 1 when using greedy sampling")


@switch("valid-boundary-rejected:temperature-zero", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Temperature 0 gets 500."""
    if call.body.get("temperature") == 0:
        raise crash("`temperature` has to be a strictly positive float")


@switch("valid-boundary-rejected:temperature-two", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """Temperature 2 gets 400."""
    if job.sampling.temperature == 2:
        raise ApiError(400, "`temperature` must be below 2", "temperature")


@switch("valid-boundary-rejected:penalty", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A negative penalty gets 400."""
    if min(job.sampling.frequency_penalty, job.sampling.presence_penalty) < 0:
        raise ApiError(400, "A penalty must not be negative")


@switch("null-parameter-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An explicit null for a nullable parameter gets 400."""
    for name, value in call.body.items():
        if value is None:
            raise ApiError(400, f"'{name}' must not be null", name)


@switch("optional-field-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The `user` field gets 400."""
    if "user" in call.body:
        raise ApiError(400, "Extra inputs are not permitted: user", "user")


@switch("optional-field-rejected:name", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A message with a `name` gets 400."""
    if any("name" in turn.message for turn in job.turns):
        raise ApiError(400, "Extra inputs are not permitted: name", "messages")


@switch("control-character-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A NUL in a message gets 500."""
    if any("\0" in turn.text for turn in job.turns):
        raise crash()


@switch("empty-content-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An empty or blank user message gets 500."""
    if any(turn.role == "user" and not turn.text.strip() for turn in job.turns):
        raise crash()


@switch("special-token-in-prompt-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The text of a special token in a message gets 500."""
    if any("<|endoftext|>" in turn.text for turn in job.turns):
        raise crash("Encountered text corresponding to disallowed special token")


@switch("prompt-is-interpreted", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """SQL, template or path syntax in a message gets 500."""
    if any(re.search(r"'\);|\{%|\.\./", turn.text) for turn in job.turns):
        raise crash()


@switch("long-word-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A word of 5,000 characters overflows the tokenizer's stack."""
    if any(len(word) >= 5000 for turn in job.turns for word in turn.text.split()):
        raise crash()


@switch("cap-of-one-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A cap of 1 gets 400."""
    if job.cap == 1:
        raise ApiError(400, "max_tokens must be greater than 1", "max_tokens")


@switch("large-cap-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Memory is reserved for the whole cap, and one over 2,500 gets 500."""
    if (job.cap or 0) > 2500:
        raise crash("out of memory")


@switch("out-of-range-accepted:top-p", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """A top_p of 1.5 is accepted."""
    _clamp(body, "top_p", 0, 1)


@switch("out-of-range-accepted", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """A penalty of 10 is accepted."""
    _clamp(body, "frequency_penalty", -2, 2)
    _clamp(body, "presence_penalty", -2, 2)


@switch("out-of-range-accepted:temperature", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """A temperature of 5 is accepted."""
    _clamp(body, "temperature", 0, 2)


@switch("empty-messages-accepted", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """`messages: []` is answered."""
    if body.get("messages") == []:
        body["messages"] = [{"role": "user", "content": ""}]


@switch("bad-role-accepted", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """A message with no role or an invented one counts as the user's."""
    known = ("system", "developer", "assistant", "tool")
    if isinstance(body.get("messages"), list):
        body["messages"] = [
            each | {"role": "user"}
            if isinstance(each, dict) and each.get("role") not in known
            else each
            for each in body["messages"]
        ]


@switch("bad-role-accepted:dropped", "grey", REQUEST)
def _(body: Json, call: Call) -> None:
    """The template leaves out a message with an invented role."""
    if isinstance(messages := body.get("messages"), list):
        invented = [m for m in messages if isinstance(m, dict) and m.get("role") == "wizard"]
        body["messages"] = [
            {"role": "user", "content": ""} if m in invented else m for m in messages
        ]


@switch("auth-not-enforced", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """A request with no key is served."""
    if not call.key:
        _let_in(call)


@switch("auth-not-enforced:model-list", "grey", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """The model list is shown without a key."""
    if call.path == "/v1/models" and not call.key:
        _let_in(call)


@switch("auth-not-enforced:invocations", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """/invocations chats without a key."""
    if call.path == "/invocations":
        call.path = CHAT_PATH
        _let_in(call)


@switch("auth-not-enforced:wrong-key", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """Any key will do, as long as there is one."""
    if call.key:
        _let_in(call)


@switch("auth-not-enforced:stream", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """Streams need no key."""
    if call.streams:
        _let_in(call)


@switch("open-model-list", "common", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """/v1/models needs no key while chat does."""
    if call.path.startswith("/v1/models"):
        _let_in(call)


@switch("missing-key-5xx", "fault", ERROR, needs_key=True)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A request with no Authorization header gets 500."""
    if error.status == 401 and call.key is None:
        return crash("'NoneType' object has no attribute 'split'")
    return None


@switch("wrong-key-5xx", "fault", ERROR, needs_key=True)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A wrong key gets 500."""
    if error.status == 401 and call.key:
        return crash()
    return None


@switch("error-leaks-credentials:wrong-key", "fault", ERROR, needs_key=True)
def _(error: ApiError, call: Call) -> None:
    """The 401 for a wrong key gives its hash and the name of the key table."""
    if error.status == 401 and call.key:
        digest = hashlib.sha256(call.key.encode()).hexdigest()
        detail = f" Key Hash (Token) = {digest}. Not found in `Gateway_VerificationTokenTable`."
        error.payload["error"]["message"] += detail


@switch("own-message-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """An assistant turn with the fields that the server itself sent gets 400."""
    if any("refusal" in message for message in call.body["messages"]):
        raise ApiError(400, "Extra inputs are not permitted: refusal", "messages")


@switch("own-message-rejected:sdk-fields", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """A call sent back with the `index` that the SDK's stream helper leaves in it gets 400."""
    messages = call.body["messages"]
    if any("index" in each for message in messages for each in message.get("tool_calls") or []):
        raise ApiError(400, "Extra inputs are not permitted: index", "messages")


@switch("stream-false-streams", "fault", REQUEST)
def _(body: Json, call: Call) -> None:
    """`stream: false`, which LangChain sends, gets a stream."""
    if body.get("stream") is False:
        body["stream"] = True


@switch("tool-form-rejected", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A tool with no `parameters` gets 500."""
    if any("parameters" not in tool for tool in job.tools):
        raise crash("KeyError: 'parameters'")


@switch("large-seed-500", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A seed of more than 32 bits gets 500."""
    if (job.sampling.seed or 0) >= 2**32:
        raise crash("Seed must be between 0 and 2**32 - 1")


@switch("auth-not-enforced:prefix", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """The first characters of the key will do."""
    if call.key and str(call.site.api_key).startswith(call.key):
        _let_in(call)

"""Faults and oddities of /v1/completions."""

from chatcheck.reference import completions, embeddings
from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.seams import ARRIVAL, COMPLETION, COMPLETION_REQUEST
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import crash
from chatcheck.reference.tokenizer import count_tokens

_TURN_TOKENS = 6  # what chat adds to a lone message


def _texts(body: Json) -> list[str]:
    given = body.get("prompt")
    return [each for each in given if isinstance(each, str)] if isinstance(given, list) else []


def _logprobs(body: Json) -> list[Json]:
    return [choice["logprobs"] for choice in body["choices"] if choice["logprobs"]]


@switch("completions-echo-logprobs-missing", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """With echo, logprobs cover only the new tokens."""
    if call.body.get("echo") and not call.streams:
        for lists in _logprobs(body):
            for values in lists.values():
                del values[: count_tokens(str(call.body["prompt"]))]


@switch("completions-echo-logprobs-missing:zeros", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """With echo, each token of the prompt has the logprob 0."""
    if call.body.get("echo") and not call.streams:
        count = count_tokens(str(call.body["prompt"]))
        for lists in _logprobs(body):
            lists["token_logprobs"][:count] = [0.0] * count


@switch("completions-echo-ignored", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """`echo` has no effect."""
    body.pop("echo", None)


@switch("completions-logprobs-as-in-chat", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """Logprobs come as chat's `content[]`, not as parallel lists."""
    for choice in body["choices"]:
        if lists := choice["logprobs"]:
            pairs = zip(lists["tokens"], lists["token_logprobs"], strict=True)
            choice["logprobs"] = {"content": [{"token": t, "logprob": p} for t, p in pairs]}


@switch("completions-logprobs-no-alternatives", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """top_logprobs is null."""
    for lists in _logprobs(body):
        lists["top_logprobs"] = None


@switch("completions-logprobs-offsets-zero", "grey", COMPLETION)
def _(body: Json, call: Call) -> None:
    """Every text_offset is 0."""
    for lists in _logprobs(body):
        lists["text_offset"] = [0] * len(lists["tokens"])


@switch("completions-prompts-joined", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """Several prompts are joined, and give one choice."""
    if texts := _texts(body):
        body["prompt"] = "".join(texts)


@switch("completions-prompts-swapped", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """The choices of several prompts come in the wrong order."""
    if texts := _texts(body):
        body["prompt"] = texts[::-1]


@switch("completions-n-ignored", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """`n` has no effect."""
    body.pop("n", None)


@switch("completions-stop-ignored", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """`stop` has no effect."""
    body.pop("stop", None)


@switch("completions-cap-ignored", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """`max_tokens` is always the default of 16."""
    body.pop("max_tokens", None)


@switch("completions-cap-reported-as-stop", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """A completion that the cap cut off ends with `stop`."""
    for choice in body["choices"]:
        choice["finish_reason"] = choice["finish_reason"] and "stop"


@switch("completions-usage-zero", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """Usage is zero."""
    if "usage" in body:
        body["usage"] = dict.fromkeys(body["usage"], 0)


@switch("completions-chat-shape", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """A completion calls itself `chat.completion`."""
    if not call.streams:
        body["object"] = "chat.completion"


@switch("completions-chat-shape:stream", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """A stream has chat's `delta` in place of `text`."""
    for choice in body["choices"] if call.streams else []:
        choice["delta"] = {"content": choice.pop("text")}


@switch("completions-stream-loses-spaces", "fault", COMPLETION)
def _(body: Json, call: Call) -> None:
    """Each piece of a stream is stripped."""
    for choice in body["choices"] if call.streams else []:
        choice["text"] = choice["text"].strip()


@switch("completions-tokens-500", "fault", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """A prompt of token ids gets 500."""
    if isinstance(body.get("prompt"), list) and not _texts(body):
        raise crash()


@switch("completions-templated", "grey", COMPLETION)
def _(body: Json, call: Call) -> None:
    """A prompt is wrapped in the chat template."""
    for name in ("prompt_tokens", "total_tokens") if "usage" in body else ():
        body["usage"][name] += _TURN_TOKENS * (len(_texts(call.body)) or 1)


@switch("completions-empty-answer", "mode", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """The model ends at once after a raw prompt."""
    body["max_tokens"] = 0


@also("completions-empty-answer", COMPLETION)
def _(body: Json, call: Call) -> None:
    for choice in body["choices"]:
        choice["finish_reason"] = choice["finish_reason"] and "stop"


@switch("completions-extra-alternative", "legal", COMPLETION_REQUEST)
def _(body: Json, call: Call) -> None:
    """A position lists one token more than `logprobs` asks for."""
    if body.get("logprobs") in range(5):
        body["logprobs"] += 1


@switch("completions-echo-shows-bos", "legal", COMPLETION)
def _(body: Json, call: Call) -> None:
    """Echoed logprobs begin with the start token, which has the null logprob."""
    for lists in _logprobs(body) if call.body.get("echo") and not call.streams else []:
        lists["token_logprobs"][0], lists["top_logprobs"][0] = -3.0, {lists["tokens"][0]: -3.0}
        for name, value in zip(lists, ("<s>", None, None, 0), strict=True):
            lists[name].insert(0, value)


@switch("no-embeddings-or-completions", "mode", ARRIVAL)
def _(_arrived: Call, call: Call) -> None:
    """/v1/embeddings and /v1/completions get 404."""
    if call.path in (embeddings.PATH, completions.PATH):
        raise ApiError(404, "Not found.")

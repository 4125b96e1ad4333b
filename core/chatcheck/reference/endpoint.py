"""The sound path: routes, auth, and the chat route itself."""

import re
import secrets
from collections.abc import Iterator

from chatcheck.reference import (
    completions,
    embeddings,
    messages,
    replies,
    responses,
    seams,
    shown_prompt,
)
from chatcheck.reference.call import (
    CHAT_PATH,
    DONE,
    MESSAGES_PATH,
    RESPONSES_PATH,
    Answered,
    ApiError,
    Call,
    Json,
    Response,
    event,
    json_response,
    stream_response,
)
from chatcheck.reference.fields import json_object
from chatcheck.reference.generation import accept, generate
from chatcheck.reference.job import CONTEXT_TOKENS, MODEL
from chatcheck.reference.validation import Dialect, unknown_model


def respond(call: Call) -> Response:
    try:
        try:
            response = _route(call.through(seams.ARRIVAL, call))
        except ApiError as refusal:
            error = call.through(seams.ERROR, worded(refusal, call))
            error = error if error is refusal else worded(error, call)
            response = json_response(error.payload, error.status)
            response.headers |= error.headers
    except Answered as answered:
        response = answered.response
    return call.through(seams.RESPONSE, response)


def worded(error: ApiError, call: Call) -> ApiError:
    """Give it the shape of errors on the call's surface."""
    if call.surface == "messages":
        error.payload = messages.error_payload(error)
    return error


def _route(call: Call) -> Response:
    if call.path == "/health":
        _allow(call, "GET")
        return json_response({"status": "ok"})
    if call.path == "/metrics":
        _allow(call, "GET")
        count = f"parrot:generation_tokens_total {call.site.generated_tokens:.0f}\n"
        return Response(200, {"Content-Type": "text/plain; version=0.0.4"}, count.encode())
    if serve := _POSTS.get(call.path):
        _allow(call, "POST")
        _authenticate(call)
        return serve(call)
    if stored := re.fullmatch(f"{RESPONSES_PATH}/([^/]+)", call.path):
        _allow(call, "GET", "DELETE")
        _authenticate(call)
        return responses.stored(call, stored[1])
    if call.path == "/v1/models" or call.path.startswith("/v1/models/"):
        _allow(call, "GET")
        _authenticate(call)
        return _models(call, call.path.removeprefix("/v1/models").removeprefix("/"))
    raise ApiError(404, f"Unknown request URL: {call.method} {call.path}.", code="unknown_url")


def _allow(call: Call, *methods: str) -> None:
    if call.method.replace("HEAD", "GET") not in methods:
        message = f"Only {' and '.join(methods)} requests are accepted."
        raise ApiError(405, message, None, "method_not_supported", {"Allow": ", ".join(methods)})


def _authenticate(call: Call) -> None:
    key = call.site.api_key
    if key and not any(secrets.compare_digest(each.encode(), key.encode()) for each in call.keys):
        message = "Incorrect API key provided." if call.key else "No API key provided."
        raise ApiError(401, message, None, "invalid_api_key", {"WWW-Authenticate": "Bearer"})


def _models(call: Call, name: str) -> Response:
    model = {
        "id": MODEL,
        "object": "model",
        "created": 1_735_689_600,
        "owned_by": "chatcheck",
        "max_model_len": CONTEXT_TOKENS,
    }
    if not name:
        return json_response(call.through(seams.MODELS, {"object": "list", "data": [model]}))
    if name != MODEL:
        raise unknown_model(name)
    return json_response(model)


def _chat(call: Call) -> Response:
    body = call.through(seams.REQUEST, dict(json_object(call)))
    job = accept(body, Dialect())
    choices, usage = generate(call, job)
    if body.get("stream"):
        chunks = call.through(seams.CHUNKS, replies.chunks(call, call.job, choices, usage))
        return stream_response(call.through(seams.EVENTS, _events(call, chunks)))
    reply = call.through(seams.REPLY, replies.whole_reply(call, call.job, choices, usage))
    return json_response(call.through(seams.BODY, reply))


def _events(call: Call, chunks: Iterator[Json]) -> Iterator[bytes]:
    for chunk in chunks:
        yield event(call.through(seams.BODY, call.through(seams.CHUNK, chunk)))
    yield DONE


_POSTS = {
    CHAT_PATH: _chat,
    RESPONSES_PATH: responses.create,
    MESSAGES_PATH: messages.create,
    f"{MESSAGES_PATH}/count_tokens": messages.count_tokens,
    embeddings.PATH: embeddings.create,
    completions.PATH: completions.create,
    "/tokenize": shown_prompt.to_ids,
    "/detokenize": shown_prompt.to_text,
}

"""Makes sure that there is an endpoint to test, or says what to change."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from chatcheck.api_client.client import APIClient, listed_models
from chatcheck.api_client.quirks import SWITCHES_OFF, names, wants_more_room
from chatcheck.api_client.retrying import is_throttled, is_transient
from chatcheck.api_client.speed import fit_limits, note_on_limits, patience
from chatcheck.api_client.transport import Limits, proxy_for
from chatcheck.base import urls
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import stored
from chatcheck.base.terminal import shorten
from chatcheck.exchange import Exchange, Trouble, signs
from chatcheck.settings import Settings

__all__ = ["connect"]

DEMO_BANNER = stored(
    "Testing the EMBEDDED REFERENCE ENDPOINT, not a real model. Set API_BASE_URL to test yours."
)
_DEMO_KEY = "sk-chatcheck-embedded-endpoint"
_QUICK_SECONDS = 3.5
_CA_ADVICE = "Set API_CA_FILE to its CA. If it is set, fix that fault of the certificate"
_CONTEXT_FIELDS = (
    *("max_model_len", "context_length", "context_window", "max_context_length"),
    "max_input_tokens",
)


class _NotReady(ChatcheckError):
    """Trouble that may pass while a server starts."""


@contextlib.contextmanager
def connect(
    settings: Settings, *, demo: bool = False, wait: float = 0, banner: bool = True
) -> Iterator[APIClient]:
    """A client for an endpoint that answers. Its settings hold the URL, model and time limits."""
    with contextlib.ExitStack() as stack:
        if embedded := demo or settings.api_base_url is None:
            settings = stack.enter_context(_embedded(settings, chosen=demo))
            if banner:
                print(DEMO_BANNER, file=sys.stderr)
        client = stack.enter_context(APIClient(settings))
        give_up = time.monotonic() + wait
        while True:
            try:
                _check(client, settings)
                break
            except _NotReady:
                if time.monotonic() >= give_up:
                    raise
                time.sleep(1)
        client.greeting_seconds = 0 if embedded else client.history[-1].seconds
        fit_limits(client)
        if banner and (note := note_on_limits(client.settings)):
            print(note, file=sys.stderr)
        yield client


@contextlib.contextmanager
def _embedded(settings: Settings, *, chosen: bool) -> Iterator[Settings]:
    if not chosen and os.environ.get("CI", "").lower() not in ("", "0", "false"):
        raise ChatcheckError(
            "API_BASE_URL is not set, and in CI that must not pass. Set it, or choose the"
            " embedded endpoint with --chat-demo (--demo for commands other than `run`)"
        )
    from chatcheck.reference import running

    for_another_endpoint = {"api_model", "api_auth_header", "api_headers", "context_size"}
    for_another_endpoint.add("api_embedding_model")
    with running(api_key=_DEMO_KEY) as server:
        kept = {name: value for name, value in settings if name not in for_another_endpoint}
        yield Settings(**kept | {"api_base_url": server.url, "api_key": _DEMO_KEY})


def _check(client: APIClient, settings: Settings) -> None:
    candidates = urls.chat_url_candidates(str(settings.api_base_url), settings.surface)
    wrong_paths = []
    for chat_url in candidates:
        found = {"api_base_url": chat_url, "api_surface": settings.surface}
        client.settings = settings.model_copy(update=found)
        listing = _list_models(client)
        models = listed_models(listing)
        model = settings.api_model or _only_model(models, listing)
        client.settings = client.settings.model_copy(update={"api_model": model or "default"})
        greeting = _greet(client, generating=bool(listing.status))
        if greeting.status == 401 and (native := _with_native_key(settings)):
            _check(client, native)
            return
        if is_wrong_path(greeting):
            wrong_paths.append(f"{chat_url} ({greeting.problem})")
            continue
        unwell = greeting.outage or (is_transient(listing) and is_transient(greeting))
        if model is None and not unwell and greeting.status != 403:
            raise ChatcheckError(f"Set API_MODEL: the endpoint lists no models at {listing.url}")
        if greeting.trouble is listing.trouble is Trouble.DROPPED and chat_url.startswith("http:"):
            raise _NotReady(f"{_transport_error(greeting)}. Or should API_BASE_URL say https://?")
        _require_answer(greeting, client.settings, models)
        context = settings.context_size or _advertised_context(models, str(model))
        client.settings = client.settings.model_copy(update={"context_size": context})
        return
    to_check = "API_BASE_URL" + " and API_SURFACE" * (settings.surface != "chat")
    raise ChatcheckError(
        f"Wrong path: there is no {settings.surface} API at {' or '.join(wrong_paths)}."
        f" Check {to_check}"
    )


def _with_native_key(settings: Settings) -> Settings | None:
    """Bearer goes first, since a server's other routes take it too."""
    usual = settings.api_key and settings.api_auth_header == "Authorization"
    native = settings.model_copy(update={"api_auth_header": "x-api-key"})
    return native if usual and settings.surface == "messages" else None


def _little_time(settings: Settings) -> Limits:
    return Limits(min(_QUICK_SECONDS, settings.request_timeout))


def _list_models(client: APIClient) -> Exchange:
    limits = _little_time(client.settings)
    retry_if = is_throttled if client.settings.api_model else _may_pass
    listing = client.send("GET", client.url("/v1/models"), limits=limits, retry_if=retry_if)
    if listing.never_arrived:
        raise _transport_error(listing)
    return listing


def _may_pass(exchange: Exchange) -> bool:
    return is_transient(exchange) and not exchange.never_arrived


def _only_model(models: dict[str, Any], listing: Exchange) -> str | None:
    if len(models) > 1:
        raise ChatcheckError(f"Set API_MODEL to one of the endpoint's models: {_names(models)}")
    if listing.status == 200 and listing.search("object") == "list" and not models:
        raise _NotReady(f"The list at {listing.url} is empty. Load a model, or set API_MODEL")
    return next(iter(models), None)


def _greet(client: APIClient, *, generating: bool) -> Exchange:
    """A tiny chat request. A server that has shown no sign of life gets little time for it."""
    settings = client.settings
    limits = patience(settings) if generating else _little_time(settings)

    def send(cap: int = 16) -> Exchange:
        body = client.body("Hi", **{client.cap_field: cap})
        return client.send("POST", settings.chat_url, body, limits=limits, retry_if=_may_pass)

    greeting = send()
    if greeting.refused and "max_completion_tokens" in greeting.error_message:
        client.cap_field = "max_completion_tokens"
        greeting = send()
    for switch in SWITCHES_OFF:  # some models may think only in a stream
        if all(names(greeting, name) and name not in settings.api_extra_body for name in switch):
            client.quirks.plain_fields = switch
            greeting = send()
    if wants_more_room(greeting):
        greeting = send(client.quirks.thinking_room)
    return greeting


def is_wrong_path(greeting: Exchange) -> bool:
    if greeting.trouble or greeting.throttled:
        return False
    if greeting.status in (404, 405):
        return not _blames_the_model(greeting)
    unknown_route = re.search(r"endpoint|route|path|url", greeting.error_message, re.IGNORECASE)
    is_page = greeting.content_type == "text/html" and not greeting.ok
    return greeting.status == 200 and bool(is_page or unknown_route)


def _blames_the_model(greeting: Exchange) -> bool:
    return bool(re.search(r"model|deployment|模型", greeting.error_message, re.IGNORECASE))


def _require_answer(greeting: Exchange, settings: Settings, models: dict[str, Any]) -> None:
    said = greeting.problem
    if greeting.trouble not in (None, Trouble.OVERSIZED):
        raise _transport_error(greeting)
    if greeting.status == 200 and not greeting.reply.error:
        return  # however malformed, it is a reply, and the checks will judge it
    if greeting.status == 407:
        raise ChatcheckError(f"Proxy trouble: it wants credentials ({said}). Check HTTP_PROXY")
    if 300 <= greeting.status < 400:
        target = shorten(greeting.headers.get("location", "elsewhere"), 200)
        raise ChatcheckError(f"{greeting.url} redirects to {target}. Put that in API_BASE_URL")
    if greeting.outage in (signs.CREDIT_GONE, signs.QUOTA_GONE):
        raise ChatcheckError(f"{greeting.outage.capitalize()} ({said}). See the provider's billing")
    if greeting.throttled:
        raise _NotReady(f"Rate limited ({said}). Wait, or set REQUESTS_PER_MINUTE")
    unlisted = bool(models) and settings.api_model not in models
    if greeting.outage == signs.KEY_GONE or (greeting.status == 403 and not unlisted):
        advice = "Check API_KEY and API_AUTH_HEADER" if settings.api_key else "Set API_KEY"
        raise ChatcheckError(f"Key refused ({said}). {advice}")
    if _blames_the_model(greeting) and (greeting.refused or (unlisted and greeting.status < 500)):
        known = f"one of: {_names(models)}" if models else "a model that the endpoint serves"
        raise _NotReady(f"Model {settings.api_model!r} refused ({said}). Set API_MODEL to {known}")
    if greeting.status in (502, 503, 504) and (proxy := proxy_for(greeting.url)):
        raise _NotReady(f"Proxy trouble, perhaps: {said}, through {proxy}. Check NO_PROXY")
    if greeting.status >= 500:
        listed = f". Its list of models lacks {settings.api_model!r}: {_names(models)}" * unlisted
        raise _NotReady(f"Chat fails ({said}). If it is loading, the suite has --chat-wait{listed}")
    raise ChatcheckError(f"Chat refuses a minimal request ({said}). Check API_EXTRA_BODY")


def _transport_error(exchange: Exchange) -> ChatcheckError:
    host, detail = urlsplit(exchange.url).netloc, exchange.trouble_detail
    if exchange.trouble is Trouble.PROXY:
        return ChatcheckError(
            f"Proxy trouble: {proxy_for(exchange.url)} failed ({detail})."
            " Check HTTPS_PROXY and HTTP_PROXY, or add the host to NO_PROXY"
        )
    if exchange.trouble is Trouble.TLS:
        untrusted = "certificate" in detail.lower()
        advice = _CA_ADVICE if untrusted else "Should API_BASE_URL say http://?"
        return ChatcheckError(f"TLS failure at {host} ({detail}). {advice}")
    if exchange.trouble is Trouble.UNREACHABLE:
        return _NotReady(
            f"Unreachable: {host} ({detail}). Check API_BASE_URL and that the server runs;"
            " the suite's --chat-wait SECONDS waits for one that is starting"
        )
    if exchange.trouble is Trouble.TIMEOUT:
        return _NotReady(
            f"No answer from {host} ({detail}). If it is slow or still loading, raise"
            " REQUEST_TIMEOUT or use the suite's --chat-wait SECONDS"
        )
    return _NotReady(f"{host} hung up ({detail}). It may be restarting or overloaded")


def _advertised_context(models: dict[str, dict[str, Any]], model: str) -> int | None:
    entry = models.get(model, {})
    meta = entry.get("meta") if isinstance(entry.get("meta"), dict) else {}
    sizes = [*(entry.get(name) for name in _CONTEXT_FIELDS), meta and meta.get("n_ctx")]
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


def _names(models: dict[str, Any]) -> str:
    return shorten(", ".join(models), 600)

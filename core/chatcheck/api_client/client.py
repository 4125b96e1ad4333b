"""The client: it builds each request, and keeps a record of every exchange."""

import io
import logging
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Self
from urllib.parse import urlencode

import requests

from chatcheck import tracing
from chatcheck.api_client.pacing import Pacer
from chatcheck.api_client.quirks import Quirks
from chatcheck.api_client.retrying import is_transient, is_turned_away, with_retries
from chatcheck.api_client.speed import Speed
from chatcheck.api_client.transport import OWN_HEADERS, Limits, Transport
from chatcheck.base import urls
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.redaction import scrub
from chatcheck.base.terminal import shorten
from chatcheck.exchange import Exchange, Spent, Trouble, encode_json
from chatcheck.exchange.surface import SURFACES, Surface
from chatcheck.settings import Settings, load_settings

Prompt = str | Sequence[Mapping[str, Any]]
"""A user's message, or a whole conversation."""

HISTORY_LENGTH = 200
_MAY_BE_BILLED = (Trouble.DROPPED, Trouble.TIMEOUT, Trouble.ABANDONED)
_log = logging.getLogger("chatcheck")


class RequestFailed(ChatcheckError, requests.RequestException):
    """No usable reply came, even after any retries."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(scrub(f"{exchange.method} {exchange.url}: {exchange.problem}"))
        self.exchange = exchange


def as_messages(prompt: Prompt) -> list[Mapping[str, Any]]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)


def listed_models(listing: Exchange) -> dict[str, dict[str, Any]]:
    entries = listing.json.get("data") if isinstance(listing.json, dict) else listing.json
    if listing.status != 200 or not isinstance(entries, list):
        return {}
    return {
        str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry
    }


def _quirk(name: str) -> Any:
    return property(
        lambda client: getattr(client.quirks, name),
        lambda client, value: setattr(client.quirks, name, value),
    )


class APIClient:
    """Talks to one endpoint. Safe to share between threads.

    `APIClient()` reads the usual settings; keywords such as `api_base_url=` override them.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        if isinstance(settings, str):
            raise ChatcheckError("Name the address: APIClient(api_base_url=...)")
        self.settings = settings or load_settings(**overrides)
        self.usage = Spent.nothing()
        self.history: deque[Exchange] = deque(maxlen=HISTORY_LENGTH)
        self.observers: list[Callable[[Exchange], None]] = []
        self.pacer = Pacer(self.settings.requests_per_minute)
        self.quirks = Quirks(self.chat, lambda: self.settings)
        self.greeting_seconds = 0.0
        """How long the preflight's request took. It stays 0 for the embedded endpoint."""
        self.speed: Speed | None = None
        self._transport = Transport(self.settings)
        _log.setLevel(self.settings.log_level)
        if _log.isEnabledFor(logging.INFO) and not _log.hasHandlers():  # as in a command
            _log.addHandler(logging.StreamHandler())

    cap_field = _quirk("cap_field")
    thinks = _quirk("thinks")

    @property
    def surface(self) -> Surface:
        return SURFACES[self.settings.surface]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def twin(self) -> "APIClient":
        """A client that knows what the preflight found, and has its own record of exchanges."""
        twin = APIClient(self.settings)
        twin.cap_field, twin.quirks.plain_fields = self.cap_field, self.quirks.plain_fields
        twin.pacer, twin.greeting_seconds = self.pacer, self.greeting_seconds
        return twin

    def close(self) -> None:
        self._transport.close()

    def get(self, path: str, **options: Any) -> requests.Response:
        return self.request("GET", path, **options)

    def post(self, path: str, json: Any = None, **options: Any) -> requests.Response:
        return self.request("POST", path, json=json, **options)

    def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        data: bytes | str = b"",
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str | None] | None = None,
        stream: bool = False,
        timeout: float | None = None,
        retry: bool = True,
    ) -> requests.Response:
        """As in requests, with any status returned. A header set to None is left out."""
        if params:
            path += ("&" if "?" in path else "?") + urlencode(params, doseq=True)
        url = self.url(path)
        if isinstance(json, dict) and url == self.settings.chat_url:
            json = self.settings.api_extra_body | json
        body = encode_json(json) if json is not None else data
        default = self.settings.long_seconds if stream else self.settings.request_timeout
        exchange, response = self._exchange(
            method,
            url,
            body.encode() if isinstance(body, str) else body,
            headers or {},
            Limits(timeout or default),
            is_transient if retry else None,
            read=not stream,
        )
        if response is None or exchange.trouble:
            raise RequestFailed(exchange)
        if not (stream and response.ok):
            response.raw = io.BytesIO(exchange.body)
        response.elapsed = timedelta(seconds=exchange.seconds)
        if "charset" not in response.headers.get("content-type", ""):
            response.encoding = "utf-8"  # requests would assume Latin-1 and garble Chinese
        return response

    def ask(self, prompt: Prompt, **fields: Any) -> Exchange:
        """Ask the model as it is shipped, with the configured system prompt and sampling.

        Passing trouble is retried. Raises RequestFailed if there is no reply in the end.
        """
        settings, messages = self.settings, self.with_system_prompt(prompt)
        cap = fields.pop("max_tokens", None) or settings.max_tokens
        fields = settings.sampling() | fields
        room = min(settings.output_limit, (settings.context_size or 2**31) // 2)

        def send(tokens: int) -> Exchange:
            body = self.body(messages, **{self.cap_field: tokens} | fields)
            limits = Limits(settings.long_seconds)
            return self._exchange(
                "POST", settings.chat_url, body, {}, limits, _may_go_better, pooled=True
            )[0]

        exchange = send(cap or room)
        # vLLM and OpenAI refuse a prompt and cap that together exceed the context.
        while not cap and room > 128 and exchange.refused and _blames_the_cap(exchange):
            room //= 2
            exchange = send(room)
        if not exchange.ok or exchange.broken_off:
            raise RequestFailed(exchange)
        return exchange

    def chat(self, prompt: Prompt, **fields: Any) -> Exchange:
        """One chat request, to be judged: only a busy server is asked again. Nothing is raised."""
        if "max_completion_tokens" not in fields:
            fields[self.cap_field] = fields.pop("max_tokens", 256)
        limits = Limits(self.settings.long_seconds) if fields.get("stream") else None
        return self.send("POST", self.settings.chat_url, self.body(prompt, **fields), limits=limits)

    def send(
        self,
        method: str,
        url: str,
        body: Any = b"",
        *,
        headers: Mapping[str, str | None] | None = None,
        limits: Limits | None = None,
        retry_if: Callable[[Exchange], bool] | None = is_turned_away,
    ) -> Exchange:
        """Any request, to be judged. A body that isn't bytes is sent as JSON.

        For `settings.chat_url` such a body is in chat form, and is translated for the surface.
        """
        return self._exchange(
            method,
            url,
            body,
            headers or {},
            limits or Limits(self.settings.request_timeout),
            retry_if,
        )[0]

    def url(self, path: str) -> str:
        return urls.resolve(self.settings.chat_url, path)

    def body(self, prompt: Prompt, **fields: Any) -> dict[str, Any]:
        """A chat request's JSON, with the configured extra fields. `...` leaves a field out."""
        body: dict[str, Any] = {
            "model": self.settings.api_model or self._only_model(),
            "messages": as_messages(prompt),
        }
        usual = (
            {} if fields.get("stream") else self.quirks.plain_fields
        ) | self.settings.api_extra_body
        for name, value in [*usual.items(), *fields.items()]:
            known = body.get(name)
            body[name] = known | value if type(known) is type(value) is dict else value
        return {name: value for name, value in body.items() if value is not ...}

    def with_system_prompt(self, prompt: Prompt) -> list[Mapping[str, Any]]:
        """The conversation, with the configured system prompt ahead of any of its own."""
        messages = as_messages(prompt)
        if not (configured := self.settings.system_prompt):
            return messages
        own = messages.pop(0)["content"] if messages[0]["role"] == "system" else []
        texts = [own] if isinstance(own, str) else [part.get("text", "") for part in own or []]
        return [{"role": "system", "content": "\n\n".join([configured, *texts])}, *messages]

    def _only_model(self) -> str:
        """For a client that has had no preflight."""
        listing = self.send("GET", self.url("/v1/models"))
        if listing.trouble:
            raise RequestFailed(listing)
        if len(names := list(listed_models(listing))) != 1:
            raise ChatcheckError(f"Set API_MODEL: the endpoint lists {len(names)} models")
        self.settings = self.settings.model_copy(update={"api_model": names[0]})
        return names[0]

    def _exchange(
        self,
        method: str,
        url: str,
        body: Any,
        overrides: Mapping[str, str | None],
        limits: Limits,
        retry_if: Callable[[Exchange], bool] | None,
        **how: bool,
    ) -> tuple[Exchange, requests.Response | None]:
        surface = self._surface_at(url)
        if not isinstance(body, bytes):
            body = self.surface.encode(body) if url == self.settings.chat_url else encode_json(body)
        sent, shown = self._headers(overrides, surface, has_body=bool(body))
        name = "chat" if url == self.settings.chat_url else f"{method} request"
        attempts: list[Exchange] = []
        response = None

        def attempt() -> Exchange:
            nonlocal response
            self.pacer.wait()
            exchange = Exchange(
                method, url, shown, body, earlier_attempts=attempts.copy(), surface=surface
            )
            attempts.append(exchange)
            with tracing.span(name, model=self.settings.api_model) as span:
                response = self._transport.attempt(exchange, sent, limits, **how)
                if how.get("pooled") and not exchange.ok:  # no check will judge this body
                    exchange.keep_only_the_start()
                self._record(exchange, span)
            return exchange

        last = with_retries(attempt, retry_if, self.settings, self.pacer) if retry_if else attempt()
        return last, response

    def _surface_at(self, url: str) -> str:
        """The API by which a reply from this URL is read, whichever one the run speaks."""
        path = urls.path_of(url).rstrip("/")
        return next((name for name, route in urls.PATHS.items() if path.endswith(route)), "chat")

    def _headers(
        self, overrides: Mapping[str, str | None], surface: str, *, has_body: bool
    ) -> tuple[dict[str, str], dict[str, str]]:
        """The headers to send, and the same as a `curl` line may show them."""
        settings = self.settings
        common = {"Content-Type": "application/json"} if has_body else {}
        sent = {**common, **self.surface.headers, **SURFACES[surface].headers}
        sent |= settings.request_headers()
        shown = sent | {
            name: "$" + re.sub(r"\W", "_", name).upper()
            for name, value in sent.items()
            if scrub(value) != value
        }
        shown |= settings.auth_headers("$API_KEY" if settings.api_key else None)
        replaced = {name.lower() for name in overrides}
        added = {name: value for name, value in overrides.items() if value is not None}
        sent, shown = (
            {name: value for name, value in headers.items() if name.lower() not in replaced} | added
            for headers in (sent, shown)
        )
        if key := settings.api_key and settings.api_key.get_secret_value():
            spellings = {key: "$API_KEY", f"Bearer {key}": "Bearer $API_KEY"}
            shown = {name: spellings.get(value, value) for name, value in shown.items()}
        return OWN_HEADERS | sent, shown

    def _record(self, exchange: Exchange, span: tracing.Span) -> None:
        usage = exchange.usage
        prompt, completion = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
        self.usage.add(1, prompt, completion)
        self.history.append(exchange)
        for observe in self.observers:
            observe(exchange)
        span.set(
            status=exchange.status,
            finish_reason=exchange.finish_reason,
            response_model=exchange.reply.model or None,
        )
        if usage:
            cost = self.settings.cost(prompt, completion)
            span.record_usage(input_tokens=prompt, output_tokens=completion, cost_usd=cost)
        elif span.name == "chat" and (exchange.status == 200 or exchange.trouble in _MAY_BE_BILLED):
            span.record_usage()  # tokens were spent, and nobody said how many
        if exchange.trouble and exchange.trouble is not Trouble.ABANDONED:
            span.error = exchange.trouble.name.lower()
        elif exchange.status == 200 and exchange.reply.error:
            span.error = "error_in_reply"
        if span.texts is not None:
            span.record_text(exchange.request_body.decode(errors="replace"), exchange.text)
        outcome = exchange.trouble or exchange.status
        _log.info(
            "%s %s: %s, %.2f s", exchange.method, scrub(exchange.url), outcome, exchange.seconds
        )
        if _log.isEnabledFor(logging.DEBUG):
            for label, data in (("sent", exchange.request_body), ("got", exchange.body)):
                _log.debug("%s %s", label, shorten(data.decode(errors="replace"), 2000))


def _may_go_better(exchange: Exchange) -> bool:
    return is_transient(exchange) or exchange.broken_off


def _blames_the_cap(exchange: Exchange) -> bool:
    pattern = (
        r"max_(completion_|new_|output_)?tokens|in the completion|output tokens|for the completion"
    )
    return bool(re.search(pattern, exchange.error_message))

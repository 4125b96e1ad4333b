"""One HTTP attempt over requests, bounded in time and size."""

import contextlib
import functools
import re
import ssl
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import requests
import truststore
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

from chatcheck import __version__
from chatcheck.api_client.deadline import Deadline
from chatcheck.base import outputs, secrets, urls
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.redaction import register_secret, scrub
from chatcheck.exchange import Exchange, Trouble
from chatcheck.settings import Settings

# Compression can batch a stream's events, which would spoil every timing.
OWN_HEADERS = {"User-Agent": f"chatcheck/{__version__}", "Accept-Encoding": "identity"}
CONNECT_SECONDS = 4.0
MAX_REPLY_BYTES = 16 * 2**20
_SECONDS_AFTER_DONE = 0.5  # some servers leave a finished stream open
_CHUNK = re.compile(rb"data: ?\{")  # an event may have many more `data:` lines
_DONE = re.compile(
    rb"[\r\n](data: ?\[DONE\]|event: ?(message_stop|response\.(completed|incomplete|failed)))"
)


@dataclass(frozen=True)
class Limits:
    seconds: float
    """For the whole exchange."""
    silence: float | None = None
    """For a pause in the body, once it has begun."""
    events: int | None = None
    """A stream with more events is a runaway."""
    hang_up_after: int | None = None
    """Leave a stream after this many events, as a user who closes the page does."""


def ssl_context(settings: Settings) -> ssl.SSLContext:
    """Trusts API_CA_FILE if it is set, and otherwise the operating system's store."""
    if settings.api_ca_file is None:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    outputs.before_reading(settings.api_ca_file)
    try:
        context = ssl.create_default_context(cafile=settings.api_ca_file)
    except OSError:
        raise ChatcheckError(f"API_CA_FILE: {settings.api_ca_file} is no PEM certificate") from None
    # From Python 3.13 this is on, and refuses a CA made by a plain `openssl req -x509`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for this URL. Loopback never has one."""
    proxy = None if urls.is_loopback(url) else select_proxy(url, get_environ_proxies(url))
    if not proxy:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    for secret in secrets.in_url(proxy):
        register_secret(secret)
    return proxy


_deadline: ContextVar[Deadline] = ContextVar("deadline")
_localhost_at: dict[int, str] = {}
"""By port, the address that worked. Windows takes 2 s to find that nothing listens on ::1."""


@functools.cache
def _watched(connection_class: Any) -> Any:
    class Watched(connection_class):  # type: ignore[misc]
        _dns_host: str

        def _new_conn(self) -> Any:
            if self._dns_host != "localhost":
                return super()._new_conn()
            if address := _localhost_at.get(self.port):
                self._dns_host = address
                try:
                    return super()._new_conn()
                except urllib3.exceptions.NewConnectionError:
                    _localhost_at.pop(self.port, None)
                finally:
                    self._dns_host = "localhost"
            sock = super()._new_conn()
            with contextlib.suppress(OSError):
                _localhost_at[self.port] = sock.getpeername()[0]
            return sock

        def getresponse(self) -> Any:
            # Under an HTTPS proxy, `sock` wraps the real socket.
            sock: Any = getattr(self.sock, "socket", self.sock)
            _deadline.get().watch(sock)
            return super().getresponse()

    return Watched


class _Adapter(HTTPAdapter):
    def __init__(self, context: ssl.SSLContext, connections: int = 1) -> None:
        self._context = context
        super().__init__(pool_maxsize=connections)

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context}

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _watched(type(pool).ConnectionCls)
        return pool

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The context decides what to trust; requests would add certifi's bundle to it."""


class Transport:
    """Sends through an adapter, not a session: no cookies, `.netrc` or redirects interfere."""

    def __init__(self, settings: Settings) -> None:
        self._context = ssl_context(settings)
        self._pooled = _Adapter(self._context, connections=1024)
        proxy = proxy_for(settings.chat_url)
        self._proxies = {"all": proxy} if proxy else {}

    def close(self) -> None:
        self._pooled.close()

    def attempt(
        self,
        exchange: Exchange,
        headers: dict[str, str],
        limits: Limits,
        *,
        pooled: bool = False,
        read: bool = True,
    ) -> requests.Response | None:
        """Send the exchange's request and fill in what comes back.

        Unless `pooled`, the connection is new, so that a stale one is never taken for a fault.
        Without `read`, a successful body is left to the caller, and the deadline stays armed.
        """
        adapter = self._pooled if pooled else _Adapter(self._context)
        deadline, response, began = Deadline(limits.seconds), None, time.perf_counter()
        exchange.started = time.time()  # with `began`, so that adding `seconds` gives the end
        _deadline.set(deadline)
        try:
            response = adapter.send(
                _prepared(exchange, headers),
                stream=True,
                timeout=(min(CONNECT_SECONDS, limits.seconds), limits.seconds),
                proxies=self._proxies,
            )
            exchange.status = response.status_code
            exchange.headers = {name.lower(): value for name, value in response.headers.items()}
            if not read and response.ok:
                exchange.seconds = time.perf_counter() - began
                return response
            _read_body(response, exchange, limits, deadline, began)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            exchange.trouble, exchange.trouble_detail = _diagnose(error, exchange)
        deadline.cancel()
        exchange.seconds = time.perf_counter() - began
        if deadline.fired or exchange.trouble is Trouble.TIMEOUT:
            _note_timeout(exchange)
        if response is not None:
            response.close()
        if not pooled:
            adapter.close()
        return response


def _prepared(exchange: Exchange, headers: dict[str, str]) -> requests.PreparedRequest:
    """Only the steps of `Request.prepare` that have work to do: the body is bytes already."""
    request = requests.PreparedRequest()
    request.method, request.url = exchange.method.upper(), _as_sent(exchange.url)
    request.body = exchange.request_body or None
    request.prepare_headers(headers)
    request.prepare_content_length(request.body)
    return request


@functools.lru_cache(maxsize=64)
def _as_sent(url: str) -> str | None:
    return requests.Request("GET", url).prepare().url


def _read_body(
    response: requests.Response,
    exchange: Exchange,
    limits: Limits,
    deadline: Deadline,
    began: float,
) -> None:
    size, events, tail = 0, 0, b""
    while piece := response.raw.read1(2**16, decode_content=True):
        exchange.pieces.append((time.perf_counter() - began, piece))
        size += len(piece)
        events += len(_CHUNK.findall(tail + piece)) - len(_CHUNK.findall(tail))
        if _DONE.search(tail + piece):
            deadline.limit_silence(_SECONDS_AFTER_DONE)
        elif limits.silence and events > 1 and not _DONE.search(tail):
            deadline.limit_silence(limits.silence)
        tail = (tail + piece)[-32:]
        if size > MAX_REPLY_BYTES or (limits.events and events > limits.events):
            exchange.trouble = Trouble.OVERSIZED
            exchange.trouble_detail = f"stopped reading after {size:,} bytes"
            exchange.keep_only_the_start()
            return
        if limits.hang_up_after and events >= limits.hang_up_after:
            exchange.trouble = Trouble.ABANDONED
            return


def _note_timeout(exchange: Exchange) -> None:
    if _DONE.search(exchange.body):
        exchange.trouble, exchange.trouble_detail = None, ""
    elif not exchange.never_arrived:
        exchange.trouble = Trouble.TIMEOUT
        got = f"{len(exchange.body):,} bytes" if exchange.status else "nothing"
        exchange.trouble_detail = f"{got} came in {exchange.seconds:.1f} s"


def _diagnose(error: BaseException, exchange: Exchange) -> tuple[Trouble, str]:
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(cause)
    detail = scrub(getattr(chain[-1], "strerror", None) or str(chain[-1]))
    kinds: list[tuple[Any, Trouble]] = [
        ((requests.exceptions.ProxyError, requests.exceptions.InvalidSchema), Trouble.PROXY),
        (requests.exceptions.SSLError, Trouble.TLS),
        (urllib3.exceptions.ConnectTimeoutError, Trouble.UNREACHABLE),  # refusals and DNS too
        (requests.exceptions.InvalidURL, Trouble.UNREACHABLE),
        (urllib3.exceptions.ReadTimeoutError, Trouble.TIMEOUT),
    ]
    for kind, trouble in kinds:
        if any(isinstance(link, kind) for link in chain):
            return trouble, detail
    return Trouble.BROKEN if exchange.status else Trouble.DROPPED, detail

"""The reference endpoint as a gateway's upstream. It records what arrives, and what it answers."""

import base64
import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from chatcheck.base import urls
from chatcheck.base.redaction import register_secret
from chatcheck.exchange import Exchange, Trouble
from chatcheck.exchange.surface.chat_form import renamed
from chatcheck.gateway.laws import PICTURE, PICTURE_PATH
from chatcheck.gateway.script import Hooks, Script
from chatcheck.reference import Server, seams
from chatcheck.reference.call import Answered, Call, Json, Reset, Response, Site
from chatcheck.reference.endpoint import respond
from chatcheck.reference.job import MODEL

__all__ = ["MODEL", "Arrival", "Upstream", "is_taken_directly"]

SHORTEST_KEY = 12  # a shorter one, such as `anything`, is a placeholder and may be a plain word
_NO_MODEL = "no-such-model"  # the suite's own test of an unknown name, which a proxy passes on
_BETA = "anthropic-beta"
_ROUTES = (*urls.PATHS.values(), "/models", "/embeddings")


@dataclass
class Arrival:
    """A request that reached the upstream."""

    exchange: Exchange
    headers: dict[str, str]
    """Apart from the exchange, since they hold keys."""
    keys: list[str]
    ended: threading.Event = field(default_factory=threading.Event)
    outlived: bool = False
    """Whether the gateway still held it open, some time after its client was done."""


class Upstream:
    def __init__(self, host: str, port: int, key: str | None) -> None:
        self.arrivals: list[Arrival] = []
        self.key = key
        """The one that it demands, if any."""
        self._server = Server((), key, port, host)
        self.url, self.stop = self._server.url, self._server.stop
        self._wire({})

    @contextlib.contextmanager
    def following(self, script: Script) -> Iterator[None]:
        over = threading.Event()
        self._wire(script.hooks(over))
        try:
            yield
        finally:
            self._wire({})
            over.set()

    def _wire(self, scripted: Hooks) -> None:
        hooks = _with_any_model(scripted)
        hooks[seams.ARRIVAL] = [self._arrive]
        hooks[seams.RESPONSE] = [*hooks.get(seams.RESPONSE, []), _record]
        self._server.rewire(hooks)

    def _arrive(self, call: Call, _: Call) -> None:
        if call.path == PICTURE_PATH:
            raise Answered(Response(200, {"Content-Type": "image/gif"}, base64.b64decode(PICTURE)))
        call.site.api_key = self.key
        url = self.url.removesuffix("/v1") + call.path
        # Each provider has a prefix of its own, and a gateway adds it.
        call.path = next((f"/v1{each}" for each in _ROUTES if call.path.endswith(each)), call.path)
        if not call.is_chat:
            return
        shown = {"Content-Type": "application/json"} | renamed(call.headers, **{_BETA: _BETA})
        exchange = Exchange("POST", url, shown, call.raw, surface=call.surface, is_upstream=True)
        arrival = call.notes["arrival"] = Arrival(exchange, call.headers, call.keys)
        call.cleanup.callback(arrival.ended.set)
        self.arrivals.append(arrival)
        if len(self.arrivals) == 1:
            for key in (key for key in call.keys if len(key) >= SHORTEST_KEY):
                register_secret(key)


def is_taken_directly(sent: Exchange) -> bool:
    """Whether the upstream would answer this request with no gateway between."""
    site = Site(None, _with_any_model(Script().hooks(threading.Event())), lambda: None)
    call = Call(site, "POST", "/v1" + urls.PATHS[sent.surface], {}, sent.request_body, bool)
    return respond(call).status == 200


def _with_any_model(hooks: Hooks) -> Hooks:
    def take(body: Json, call: Call) -> None:
        if isinstance(name := body.get("model"), str) and name and _NO_MODEL not in name:
            body["model"] = MODEL

    def repeat(reply: Json, call: Call) -> None:
        if reply.get("model"):
            reply["model"] = call.sent.get("model")

    taking = (seams.SENT, seams.REQUEST, seams.COMPLETION_REQUEST, seams.EMBEDDING_REQUEST)
    own = dict.fromkeys(taking, take) | dict.fromkeys((seams.BODY, seams.RESULT), repeat)
    return hooks | {seam: [hook, *hooks.get(seam, [])] for seam, hook in own.items()}


def _record(response: Response, call: Call) -> None:
    if "arrival" not in call.notes:
        return
    exchange: Exchange = call.notes["arrival"].exchange
    exchange.status = response.status
    exchange.headers = {name.lower(): value for name, value in response.headers.items()}

    def noted(piece: bytes) -> bytes:
        exchange.seconds = time.time() - exchange.started
        exchange.pieces.append((exchange.seconds, piece))
        return piece

    def each_noted(body: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from map(noted, body)
        except Reset:
            exchange.trouble, exchange.trouble_detail = Trouble.BROKEN, "reset on purpose"
            raise

    body = response.body
    response.body = noted(body) if isinstance(body, bytes) else each_noted(body)

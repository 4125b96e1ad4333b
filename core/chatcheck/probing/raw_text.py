"""Requests to the optional routes whose replies are not chat: embeddings and completions."""

from collections.abc import Mapping
from typing import Any, NoReturn

from chatcheck.api_client.transport import Limits
from chatcheck.exchange import Exchange
from chatcheck.invariants.reading import cause_of
from chatcheck.outcome import count_evidence, fail, inconclusive, unsupported
from chatcheck.probing.endpoint import Endpoint


def count_of(given: Any) -> int:
    """How many items an `input` or a `prompt` holds. A list of token ids is one."""
    return len(given) if isinstance(given, list) and not isinstance(given[0], int) else 1


class Route:
    def __init__(self, endpoint: Endpoint, path: str, model: str | None, listing: str) -> None:
        """`listing` is the key of the list that an answer holds."""
        self._endpoint, self.path, self._model, self._listing = endpoint, path, model, listing

    def attempt(
        self, *, take: int = 0, headers: Mapping[str, None] | None = None, **fields: Any
    ) -> Exchange:
        """Whatever comes back. The model may have to load first."""
        limits = Limits(self._endpoint.client.settings.long_seconds, events=2000)
        body = dict(sorted({"model": self._model, **fields}.items()))
        options = {"limits": limits, "take": take, "headers": headers or {}}
        return self._endpoint.http("POST", self.path, body, **options)

    def is_answer(self, reply: Exchange) -> bool:
        listed = reply.stream.chunks if reply.stream else reply.search(self._listing)
        arrived = reply.status == 200 and not reply.trouble
        return arrived and isinstance(listed, list) and bool(listed)

    def cause_of(self, reply: Exchange) -> str:
        return cause_of(reply).replace("no choices", f"no `{self._listing}`")

    def require_route(self, reply: Exchange, advice: str = "") -> None:
        """End the check if the simplest request shows that the route is not served."""
        if self.is_answer(reply):
            return
        if reply.refused or self._is_like_an_unknown_path(reply):
            unsupported(f"The server refuses {self.path} ({reply.problem}){advice}")

    def require_answer(self, reply: Exchange, asked: str, *, blame: bool = True) -> Exchange:
        """`asked` says what is special about the request, such as `a list of prompts`."""
        if self.is_answer(reply):
            return reply
        if reply.refused:
            unsupported(f"{self.path} refuses {asked} ({reply.problem})")
        if not blame:
            inconclusive(f"Blocked by another finding: {reply.problem}")
        self._fail(reply, asked)

    def expect_no_crash(self, reply: Exchange, asked: str) -> None:
        count_evidence()
        if not (reply.refused or self.is_answer(reply)):
            self._fail(reply, asked)

    def _fail(self, reply: Exchange, asked: str) -> NoReturn:
        message = f"{self.path} fails on {asked}: {self.cause_of(reply)}"
        fail(message, reply, expected="an answer or HTTP 4xx", actual=reply.problem)

    def _is_like_an_unknown_path(self, reply: Exchange) -> bool:
        """Some gateways answer any path that they lack with 200 or 500."""
        other = self._endpoint.http("POST", "/v1/chatcheck-no-such-route", {"model": self._model})
        return not reply.trouble and other.status == reply.status

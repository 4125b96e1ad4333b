"""Sends again a request that `chatcheck replay --save` has kept."""

import itertools

from chatcheck.api_client.transport import Limits
from chatcheck.base.errors import ChatcheckError
from chatcheck.exchange import Exchange, encode_json
from chatcheck.invariants.reading import is_answer
from chatcheck.invariants.shrinking import Request
from chatcheck.outcome import Conclusion, count_evidence, require
from chatcheck.probing.endpoint import Endpoint, Probe
from chatcheck.replay.examining import breaches_of
from chatcheck.replay.judging import ANSWERED, LAWS
from chatcheck.replay.saved import SavedRequest


def expect_mended(endpoint: Endpoint, saved: SavedRequest | ChatcheckError) -> None:
    """Fails on the saved fault, or on a 5xx. Other faults have their own checks."""
    if isinstance(saved, ChatcheckError):
        raise saved
    settings, takes = endpoint.client.settings, itertools.count()
    replies: list[Exchange] = []

    def send(body: Request) -> Exchange:
        data, limits = encode_json(settings.api_extra_body | body), Limits(settings.long_seconds)
        probe = Probe(settings.chat_url, data, limits=limits, valid=False, take=next(takes))
        replies.append(endpoint.send(probe))
        return replies[-1]

    for breach, proof in breaches_of(saved.case(settings.api_model), send):
        if breach.code == saved.code or breach.law == ANSWERED:
            actual = "" if breach.value is None else breach.value
            raise Conclusion(breach.outcome, breach.message, proof, LAWS[breach.law], actual)
    refused_at_last = saved.code.startswith("an_invalid_request") and replies[-1].refused
    require(
        all(map(is_answer, replies)) or refused_at_last, f"No answer came: {replies[-1].problem}"
    )
    count_evidence()

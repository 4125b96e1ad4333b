"""How quick a server is, and the time limit that follows from it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from chatcheck.api_client.transport import Limits
from chatcheck.base.language import stored
from chatcheck.exchange import Exchange
from chatcheck.settings import Fitted, Settings

if TYPE_CHECKING:
    from chatcheck.api_client.client import APIClient

PATIENT_SECONDS = 100
"""For a request to a server whose speed is unknown. A silent one must stop the run soon."""
MOST_SECONDS = 600
_BRISK_SECONDS = 0.5  # after such a greeting, the usual limit will do
_ORDINARY_TOKENS = 256
_MARGIN = 4  # for a longer prompt, and for requests that overlap
_TOKENS = 16
_ENDLESS = "Write a long story."


@dataclass(frozen=True)
class Speed:
    overhead: int = 0
    """The tokens that the template and any gateway add to each prompt."""
    seconds_a_request: float = 0
    seconds_a_token: float = 0
    thinks: bool = False

    def minutes_for(self, requests: int, output_tokens: int) -> int:
        seconds = requests * self.seconds_a_request + output_tokens * self.seconds_a_token
        return max(1, round(seconds / 60))


def speed_of(client: "APIClient") -> Speed:
    """Measured once, by two small requests. If one fails, all its figures are 0."""
    client.speed = client.speed or _measure(client)
    return client.speed


def patience(settings: Settings) -> Limits:
    given = settings.request_timeout
    return Limits(max(given, PATIENT_SECONDS) if isinstance(given, Fitted) else given)


def fit_limits(client: "APIClient") -> None:
    """Once, before any check: equal requests share a reply only while their limits are equal."""
    usual, greeting = client.settings.request_timeout, client.greeting_seconds
    if isinstance(usual, Fitted) and greeting >= _BRISK_SECONDS:
        a_token = speed_of(client).seconds_a_token or greeting / _TOKENS
        needed = math.ceil(_MARGIN * (greeting + _ORDINARY_TOKENS * a_token))
        limit = Fitted(min(max(needed, usual), MOST_SECONDS))
        client.settings = client.settings.model_copy(update={"request_timeout": limit})


def note_on_limits(settings: Settings) -> str:
    """Empty unless they were raised."""
    if not settings.is_slow:
        return ""
    return stored(
        "{host} is slow, so a request may take {seconds:,} s, and a long one {long:,} s"
        " (REQUEST_TIMEOUT, LONG_TIMEOUT)",
        host=urlsplit(settings.chat_url).netloc.rpartition("@")[2],
        seconds=round(settings.request_timeout),
        long=round(settings.long_seconds),
    )


def _measure(client: "APIClient") -> Speed:
    def ask(prompt: str, cap: int) -> Exchange:
        body = client.body(prompt, **{client.cap_field: cap})
        return client.send("POST", client.settings.chat_url, body, limits=patience(client.settings))

    least = max(2, client.surface.least_cap)
    if not ((short := ask("Hi", least)).ok and (long := ask(_ENDLESS, least + _TOKENS)).ok):
        return Speed()  # the checks will say what is wrong
    made = [reply.usage.completion_tokens if reply.usage else 0 for reply in (short, long)]
    more = made[1] - made[0] if made[1] > made[0] else _TOKENS
    # Chance can make the longer reply the quicker one, and 0 stands for unknown.
    a_token = max(long.seconds - short.seconds, 0.001) / more
    overhead = short.usage.prompt_tokens if short.usage else 0
    return Speed(overhead, short.seconds, a_token, long.shows_thinking)

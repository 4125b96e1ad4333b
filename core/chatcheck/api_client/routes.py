"""Finds which other surfaces an endpoint serves."""

from chatcheck.api_client.client import APIClient
from chatcheck.api_client.preflight import is_wrong_path
from chatcheck.base import urls
from chatcheck.base.language import stored
from chatcheck.exchange import SURFACES

ANSWERS, MISSING = stored("answers"), "missing"


def other_routes(client: APIClient) -> dict[str, str]:
    """For each surface but the client's: `answers`, `missing`, or how a tiny request fails."""
    return {name: _try(client, name) for name in SURFACES if name != client.settings.surface}


def _try(client: APIClient, name: str) -> str:
    settings, surface = client.settings, SURFACES[name]
    greeting = {"model": settings.api_model, "messages": [{"role": "user", "content": "Hi"}]}
    body = surface.encode(greeting | {"max_tokens": surface.least_cap})
    url = urls.of_surface(settings.chat_url, name)
    reply = client.send("POST", url, body, retry_if=None)
    if reply.status == 401 and name == "messages" and settings.api_key:
        native = {"x-api-key": settings.api_key.get_secret_value(), "Authorization": None}
        reply = client.send("POST", url, body, headers=native, retry_if=None)
    if reply.ok:
        return ANSWERS
    if is_wrong_path(reply) or reply.status == 501 or 300 <= reply.status < 400:
        return MISSING
    return stored("fails: {problem}", problem=reply.trouble or f"HTTP {reply.status}")

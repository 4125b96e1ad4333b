"""Which program serves an endpoint, by what it says of itself."""

import re
from dataclasses import dataclass

from chatcheck.api_client import APIClient, listed_models
from chatcheck.api_client.transport import Limits
from chatcheck.exchange import Exchange

VLLM, SGLANG, LLAMA_CPP, OLLAMA, LITELLM = "vLLM", "SGLang", "llama.cpp", "Ollama", "LiteLLM"

_OWNERS = {"vllm": VLLM, "sglang": SGLANG, "llamacpp": LLAMA_CPP}
_VERSION_ROUTES = {
    VLLM: ("/version", "version"),
    SGLANG: ("/server_info", "version"),
    LLAMA_CPP: ("/props", "build_info"),
    OLLAMA: ("/api/version", "version"),
}
_VERSION = re.compile(r"\w[\w.+-]{0,39}", re.ASCII)
_SECONDS = 3


@dataclass(frozen=True)
class Maker:
    name: str = ""
    version: str = ""


def recognise(client: APIClient) -> Maker:
    """It reads the replies that the client has had, sends no chat, and raises nothing."""
    earlier = list(client.history)
    # A gateway passes on much of what the server behind it says, so its own header comes first.
    for reply in earlier:
        if "x-litellm-version" in reply.headers:
            return Maker(LITELLM, _plain(reply.headers["x-litellm-version"]))
    listings = (reply for reply in earlier if reply.url == client.url("/v1/models"))
    listing = next(listings, None) or _get(client, "/v1/models")
    owners = {str(model.get("owned_by")) for model in listed_models(listing).values()}
    named = {_OWNERS[owner] for owner in owners & set(_OWNERS)}
    if name := _named_by(earlier) or (named.pop() if len(named) == len(owners) == 1 else ""):
        return Maker(name, _version(client, name))
    # Only on chat does Ollama give its name. This owner is a mere hint, which its route confirms.
    version = _version(client, OLLAMA) if "library" in owners else ""
    return Maker(OLLAMA, version) if version else Maker()


def _named_by(replies: list[Exchange]) -> str:
    for reply in replies:
        fingerprint = reply.reply.system_fingerprint
        if LLAMA_CPP in reply.headers.get("server", ""):
            return LLAMA_CPP
        if fingerprint.startswith("vllm-"):
            return VLLM
        if fingerprint == "fp_ollama":
            return OLLAMA
    return ""


def _version(client: APIClient, name: str) -> str:
    path, key = _VERSION_ROUTES[name]
    reply = _get(client, path)
    told = reply.status == 200 and isinstance(reply.json, dict)
    return _plain(reply.json.get(key)) if told else ""


def _get(client: APIClient, path: str) -> Exchange:
    return client.send("GET", client.url(path), limits=Limits(_SECONDS), retry_if=None)


def _plain(version: object) -> str:
    return version if isinstance(version, str) and _VERSION.fullmatch(version) else ""

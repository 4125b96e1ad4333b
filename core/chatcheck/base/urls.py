"""Turns the many spellings of an endpoint's address into request URLs."""

import ipaddress
import re
from functools import lru_cache
from urllib.parse import urlsplit

CHAT_PATH = "/chat/completions"
PATHS = {"chat": CHAT_PATH, "responses": "/responses", "messages": "/messages"}
"""The route of each surface, below the API's root."""
_ROUTE = f"({'|'.join(PATHS.values())})"
_VERSION = r"/v\d+[a-z\d]*"
_API_ROUTE = re.compile(
    r"/(chat/completions|completions|models|embeddings|responses|messages|moderations)\b"
)


def with_scheme(address: str) -> str:
    """The address as a URL. Raises ValueError, with advice, if it can't be one."""
    if "://" not in address:
        secure = address.split("/")[0].endswith(":443")
        address = f"{'https' if secure else 'http'}://{address}"
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or re.search(r"[\s\x00-\x1f\"<>：]", address):
        raise ValueError("should be an address such as http://localhost:8000/v1")
    if parts.username or parts.password:
        raise ValueError("must not hold credentials; put them in API_KEY or API_HEADERS")
    return address


@lru_cache(maxsize=64)
def surface_named_by(base_url: str) -> str | None:
    """The surface whose whole URL this is, if it is one."""
    path = path_of(base_url).rstrip("/")
    named = (name for name, route in PATHS.items() if re.search(f"{_VERSION}{route}$", path))
    return "chat" if path.endswith(CHAT_PATH) else next(named, None)


def chat_url_candidates(base_url: str, surface: str = "chat") -> list[str]:
    """Where the surface may be, likeliest first. A gateway's prefix may or may not need `/v1`."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/")
    if path.endswith(route := PATHS[surface_named_by(base_url) or surface]):
        roots = [path.removesuffix(route)]
    elif re.search(f"{_VERSION}$", path):
        roots = [path]
    elif re.search(f"{_VERSION}/|/deployments/", path):
        roots = [path, f"{path}/v1"]
    else:
        roots = [f"{path}/v1", path]
    return [parts._replace(path=root + PATHS[surface], fragment="").geturl() for root in roots]


@lru_cache(maxsize=64)
def likeliest_chat_url(base_url: str, surface: str) -> str:
    return chat_url_candidates(base_url, surface)[0]


def resolve(chat_url: str, path: str) -> str:
    """The URL of `/v1/models`, `/models` or `/health` on the server that has this chat URL."""
    parts = urlsplit(chat_url)
    path, _, query = f"/{path.lstrip('/')}".partition("?")
    api_root = re.sub(f"{_ROUTE}$", "", parts.path)
    if path.startswith("/v1/"):
        path = api_root + path.removeprefix("/v1")
    elif _API_ROUTE.match(path):
        path = api_root + path
    else:
        path = re.sub(f"{_VERSION}$", "", api_root) + path
    return parts._replace(path=path, query="&".join(filter(None, [parts.query, query]))).geturl()


def of_surface(chat_url: str, surface: str) -> str:
    """The URL of any surface on the server that has this chat URL."""
    return resolve(chat_url, PATHS[surface])


def without_version(chat_url: str) -> str:
    """The chat URL as a client that forgot `/v1` would spell it."""
    return re.sub(f"{_VERSION}(?={_ROUTE})", "", chat_url)


def path_of(url: str) -> str:
    return urlsplit(url).path


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified

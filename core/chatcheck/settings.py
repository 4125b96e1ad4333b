"""Settings: an option, then the environment, then `.env`, then `config/settings.yaml`."""

import hashlib
import io
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    WrapValidator,
    field_validator,
    model_validator,
)

from chatcheck.base import secrets, urls
from chatcheck.base.config import load_config, read_config
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import read_text
from chatcheck.base.language import language_named, language_of_locale
from chatcheck.base.locations import locate
from chatcheck.base.redaction import register_secret, scrub_data

__all__ = ["Settings", "load_settings"]

_PLACEHOLDER_KEY = re.compile(
    r"(sk-)?(empty|ollama|none|null|dummy|n/?a|x+|lm-?studio|not[-_]?(needed|required)"
    r"|no[-_]?key([-_]required)?|placeholder|your[-_]api[-_]key([-_]here)?)?",
    re.IGNORECASE,
)
_CONFIG = "config/settings.yaml"
_CUT_BY_A_COMMENT = re.compile(r"""[^=]*=[ \t]*+(?!["']).*\s#""")
_HEADER_NAME = r"^[A-Za-z0-9_.-]+$"

Seconds = Annotated[float, Field(gt=0, le=86_400)]
SurfaceName = Literal["chat", "responses", "messages"]
Headers = dict[Annotated[str, Field(pattern=_HEADER_NAME)], SecretStr]


class Fitted(float):
    """A limit that the user left open, and that the preflight may raise for a slow server."""


USUAL_TIMEOUT = Fitted(30)
_KEEP_FITTED = WrapValidator(lambda value, read: value if type(value) is Fitted else read(value))


class Settings(BaseModel):
    """Each field is the variable of the same name in capitals. docs/settings.md explains them."""

    model_config = ConfigDict(
        frozen=True,
        protected_namespaces=(),
        extra="forbid",
        hide_input_in_errors=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    api_base_url: str | None = None
    api_key: SecretStr | None = None
    api_model: str | None = None
    api_surface: SurfaceName | None = None
    api_embedding_model: str | None = None
    api_auth_header: str = Field("Authorization", pattern=_HEADER_NAME)
    api_headers: Headers = {}
    api_extra_body: dict[str, Any] = {}
    api_require: str | None = None
    api_ca_file: FilePath | None = None
    api_fingerprint: Path | None = None

    request_timeout: Annotated[Seconds, _KEEP_FITTED] = USUAL_TIMEOUT
    long_timeout: Seconds | None = None
    retry_attempts: int = Field(3, ge=1, le=20)
    retry_min_wait: NonNegativeFloat = 2
    retry_max_wait: NonNegativeFloat = 10
    requests_per_minute: PositiveFloat | None = None

    context_size: PositiveInt | None = None
    output_limit: PositiveInt = 4096
    prompt_token_budget: PositiveInt = 48_000
    deep_token_budget: PositiveInt | None = None
    deep_time_budget: NonNegativeFloat | None = None
    model_time_budget: NonNegativeFloat | None = None
    max_in_flight: int = Field(32, ge=2, le=256)

    system_prompt: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    max_tokens: PositiveInt | None = None

    judge_base_url: str | None = None
    judge_api_key: SecretStr | None = None
    judge_model: str | None = None
    judge_surface: SurfaceName | None = None

    monitor_webhook_url: SecretStr | None = None

    app_base_url: str | None = None
    app_api_key: SecretStr | None = None
    app_headers: Headers = {}

    moderation_api_key: SecretStr | None = None
    upstream_api_key: SecretStr | None = None

    input_price: NonNegativeFloat | None = None
    output_price: NonNegativeFloat | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"] = "WARNING"
    chatcheck_lang: Annotated[str, AfterValidator(language_named)] | None = None
    chatcheck_encoding: str | None = None  # base/files.py reads it, since it must also read .env

    @field_validator("api_base_url", "judge_base_url", "app_base_url")
    @classmethod
    def _address(cls, value: str | None) -> str | None:
        if value is not None and not value.strip():
            raise ValueError("is empty; is a CI secret missing?")
        return value and urls.with_scheme(value.strip())

    @field_validator(
        "api_key", "judge_api_key", "app_api_key", "moderation_api_key", "upstream_api_key"
    )
    @classmethod
    def _key(cls, value: SecretStr | None) -> SecretStr | None:
        key = _header_value(value).removeprefix("Bearer ") if value else ""
        return None if _PLACEHOLDER_KEY.fullmatch(key) else SecretStr(key)

    @field_validator("api_headers", "app_headers", "api_extra_body", mode="before")
    @classmethod
    def _json_object(cls, value: Any) -> Any:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise ValueError('should be a JSON object, such as {"name": "value"}') from None

    @field_validator("api_headers", "app_headers")
    @classmethod
    def _headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        return {name: SecretStr(_header_value(value)) for name, value in headers.items()}

    @field_validator("api_surface", "judge_surface", mode="before")
    @classmethod
    def _surface(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("log_level", mode="before")
    @classmethod
    def _level(cls, value: Any) -> Any:
        return {"WARN": "WARNING", "TRACE": "DEBUG"}.get(name := str(value).upper(), name)

    @model_validator(mode="after")
    def _register_secrets(self) -> Self:
        keys = [self.api_key, self.judge_api_key, self.app_api_key, self.moderation_api_key]
        found = [key.get_secret_value() for key in [*keys, self.upstream_api_key] if key]
        for name, value in [*self.api_headers.items(), *self.app_headers.items()]:
            found += secrets.in_header(name, value.get_secret_value())
        for url in filter(None, [self.api_base_url, self.judge_base_url, self.app_base_url]):
            found += secrets.in_url(url)
        for secret in [*found, *secrets.in_fields(self.api_extra_body)]:
            register_secret(secret)
        return self

    @property
    def surface(self) -> str:
        """The API to speak: as it is set, or as a whole URL names it, or chat."""
        return self.api_surface or urls.surface_named_by(self.api_base_url or "") or "chat"

    @property
    def chat_url(self) -> str:
        """Where conversations go, on whichever surface."""
        if self.api_base_url is None:
            raise ChatcheckError("API_BASE_URL is not set")
        return urls.likeliest_chat_url(self.api_base_url, self.surface)

    @property
    def long_seconds(self) -> float:
        """The time allowed for a stream, a thinking model or a long answer."""
        return self.long_timeout or 6 * self.request_timeout

    @property
    def is_slow(self) -> bool:
        """Whether the preflight had to raise the time limits."""
        return isinstance(self.request_timeout, Fitted) and self.request_timeout > USUAL_TIMEOUT

    def auth_headers(self, key: str | None) -> dict[str, str]:
        if key is None:
            return {}
        bearer = self.api_auth_header.lower() == "authorization"
        return {self.api_auth_header: f"Bearer {key}" if bearer else key}

    def request_headers(self) -> dict[str, str]:
        extra = {name: value.get_secret_value() for name, value in self.api_headers.items()}
        return extra | self.auth_headers(self.api_key.get_secret_value() if self.api_key else None)

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """US dollars, or None while either price is unknown."""
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    def sampling(self) -> dict[str, float]:
        """The sampling that is configured, as request fields."""
        return self.model_dump(include={"temperature", "top_p"}, exclude_none=True)

    def endpoint(self) -> dict[str, Any]:
        """What was asked, as results record it."""
        return {"url": self.chat_url, "model": self.api_model, "surface": self.surface}

    def shaping(self) -> dict[str, Any]:
        """The settings that shape replies, as results record them."""
        names = {"system_prompt", "temperature", "top_p", "max_tokens", "api_extra_body"}
        shown = self.model_dump(mode="json", include=names | {"context_size", "output_limit"})
        return shown | {"api_extra_body": scrub_data(shown["api_extra_body"])}

    def for_judge(self) -> "Settings | None":
        if self.judge_base_url is None:
            return None
        own: dict[str, Any] = {"api_model": self.judge_model, "api_surface": self.judge_surface}
        if self.is_slow:  # the judge has a speed of its own
            own["request_timeout"] = USUAL_TIMEOUT
        return self.for_another(self.judge_base_url, self.judge_api_key, **own)

    def for_another(self, url: str, key: SecretStr | None, **own: Any) -> "Settings":
        """Settings for another service, which carry nothing meant for the tested endpoint."""
        shared = {"api_ca_file", "request_timeout", "long_timeout", "log_level"}
        shared |= {"retry_attempts", "retry_min_wait", "retry_max_wait"}
        inherited = {name: value for name, value in self if name in shared}
        return Settings(api_base_url=url, api_key=key, **inherited | own)


def digest_of(system_prompt: str) -> str:
    """It stands for the prompt in the result of a run that didn't send it."""
    if re.fullmatch(r"sha256:[0-9a-f]{16}", system_prompt):
        return system_prompt
    return f"sha256:{hashlib.sha256(system_prompt.encode(errors='replace')).hexdigest()[:16]}"


def _header_value(secret: SecretStr) -> str:
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("holds a character that an HTTP header can't carry")
    return value


def load_settings(*, demo: bool = False, **overrides: Any) -> Settings:
    """Gather the settings. An override that is None is left to the other sources.

    With `demo`, no API_BASE_URL counts, not even a bad one.
    """
    values: dict[str, Any] = {}
    for variables in (_from_dotenv(), os.environ):
        for name in Settings.model_fields:
            value = variables.get(name.upper())
            if value is not None and (value.strip() or name == "api_base_url"):
                values[name] = value.strip()
    values |= {name: value for name, value in overrides.items() if value is not None}
    if demo:
        values["api_base_url"] = None
    return load_config(Settings, locate(_CONFIG), variables=values)


def load_language() -> str:
    """Apart from the other settings: a report says in this language that they are wrong."""
    name = os.environ.get("CHATCHECK_LANG", "").strip()
    with suppress(ChatcheckError):  # a command that needs the broken file will say so
        name = name or (_from_dotenv().get("CHATCHECK_LANG") or "").strip()
        name = name or read_config(Settings, locate(_CONFIG)).get("chatcheck_lang", "")
    try:
        return language_named(str(name)) if name else language_of_locale()
    except ValueError as error:
        raise ChatcheckError(f"CHATCHECK_LANG: {error}") from None


def _from_dotenv() -> dict[str, str | None]:
    path = Path(".env")
    if not path.is_file():
        return {}
    text = read_text(path)
    values = {name.upper(): each for name, each in dotenv_values(stream=io.StringIO(text)).items()}
    for entry in parse_stream(io.StringIO(text)):
        written, line = entry.original  # with the blank lines before it
        line += written.count("\n") - written.lstrip().count("\n")
        # A line that is passed over could leave API_BASE_URL unset, and test the wrong endpoint.
        name = r"[A-Z\d_]*" if entry.value is None else r"[\w.-]+"
        if entry.error or not re.fullmatch(name, entry.key or ""):
            raise ChatcheckError(
                f".env: line {line} should be NAME=value. Put quotes around a text of several lines"
            )
        if (entry.key or "").upper() == "SYSTEM_PROMPT":
            if _CUT_BY_A_COMMENT.match(written):
                raise ChatcheckError(
                    f".env: line {line} would lose the text after #. Put quotes around the prompt"
                )
            values["SYSTEM_PROMPT"] = entry.value  # in a prompt, ${name} is text
    return values

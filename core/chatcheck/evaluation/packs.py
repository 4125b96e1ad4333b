"""The capability packs: datasets that ship with the suite, run as config/capability.yaml says."""

import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from chatcheck.api_client import APIClient
from chatcheck.base import config as base_config
from chatcheck.base.errors import ChatcheckError, validating
from chatcheck.base.locations import SHIPPED, data_files, locate
from chatcheck.evaluation import Dataset, EvalCase
from chatcheck.evaluation.case import Leftovers
from chatcheck.evaluation.dataset import Samples
from chatcheck.settings import Settings

LONG_CONTEXT = "long_context"
ASSUMED_CONTEXT = 2048
"""With no size known, a longer prompt may be silently cut, and the model would get the blame."""
ROOM_FOR_ANSWER = 512
_CONFIG = "config/capability.yaml"
_LANGUAGES = ("en", "zh")
_SAMPLE_LINES = 12

_Share = Annotated[float, Field(ge=0, le=1)]


class PackConfig(BaseModel, extra="forbid"):
    languages: Annotated[list[Literal["en", "zh"]], Field(min_length=1)]
    samples: Samples
    need: Samples | None = None
    threshold: _Share
    thresholds: dict[str, _Share]
    context_tokens: list[Annotated[int, Field(ge=500, le=2_000_000)]]
    budgeted: list[str] = []


class _Needle(BaseModel, extra="forbid"):
    key: int
    depth: _Share


class _Haystack(BaseModel):
    line: Annotated[str, Field(pattern=r"\{key\}.*\{value\}|\{value\}.*\{key\}")]
    needle: _Needle


def pack_files() -> dict[str, Path]:
    return {path.stem: path for path in data_files("test_data/packs", ".yaml", ".yml")}


def load_config() -> PackConfig:
    """The user's choices. What their file leaves out keeps the value that chatcheck ships."""
    path = locate(_CONFIG)
    config = base_config.load_config(PackConfig, SHIPPED / _CONFIG, path)
    shipped = {each.stem for each in (SHIPPED / "test_data/packs").iterdir()}
    if unknown := config.thresholds.keys() - pack_files().keys() - shipped:
        raise ChatcheckError(f"{path}: thresholds: there is no pack {min(unknown)!r}")
    patterns = [f"test_data/{kind}/*" for kind in ("packs", "datasets", "scenarios")]
    roots = {Path.cwd(), path.parents[1], SHIPPED}
    names = {each.stem for root in roots for pattern in patterns for each in root.glob(pattern)}
    if unknown := set(config.budgeted) - names:
        raise ChatcheckError(f"{path}: budgeted: test_data has no file named {min(unknown)!r}")
    return config


def load_pack(name: str, config: PackConfig) -> Dataset:
    """A pack in the chosen languages. A case's id starts with its language, as in `zh-river`."""
    pack = Dataset.load(pack_files()[name])
    unwanted = tuple(f"{code}-" for code in _LANGUAGES if code not in config.languages)
    return replace(
        pack,
        cases=[case for case in pack.cases if not case.id.startswith(unwanted)],
        threshold=config.thresholds.get(name, config.threshold),
        samples=config.samples,
        need=config.need,
    )


def why_too_long(pack: Dataset, tokens: int, settings: Settings) -> str | None:
    """Why the long-context pack can't be run at this size, if it can't."""
    if tokens + ROOM_FOR_ANSWER > (settings.context_size or ASSUMED_CONTEXT):
        if settings.context_size is None:
            return f"The context size is unknown: set CONTEXT_SIZE to try {tokens:,} tokens"
        return f"{tokens:,} tokens and an answer don't fit a context of {settings.context_size:,}"
    if (total := tokens * len(pack.cases)) > settings.prompt_token_budget:
        return f"It takes {total:,} prompt tokens, which is over PROMPT_TOKEN_BUDGET"
    return None


def token_counter(client: APIClient) -> Callable[[str], int]:
    """Counts as the server does, since tokenizers differ threefold on Chinese and on digits."""

    def count(text: str) -> int:
        usage = client.chat(text, max_tokens=16).usage
        # Without a count from the server, guess high, so that prompts come out short.
        return usage.prompt_tokens if usage and usage.prompt_tokens else len(text.encode()) // 2

    return count


def with_haystacks(pack: Dataset, tokens: int, count_tokens: Callable[[str], int]) -> Dataset:
    """The pack with each `{haystack}` grown to about this many tokens."""
    cases = [_with_haystack(case, tokens, count_tokens) for case in pack.cases]
    return replace(pack, name=f"{pack.name}-{tokens}", cases=cases, samples=1, need=None)


def _with_haystack(case: EvalCase, tokens: int, count_tokens: Callable[[str], int]) -> EvalCase:
    with validating(case.where()):
        haystack = _Haystack.model_validate(case.metadata)

    def line(key: int, value: object) -> str:
        return haystack.line.replace("{key}", str(key)).replace("{value}", str(value))

    def prompt(lines: int) -> str:
        chance = random.Random(case.id)
        keys = chance.sample(range(1000, 10_000 + 2 * lines), lines)
        hay = [line(k, chance.randrange(10**5, 10**6)) for k in keys if k != haystack.needle.key]
        hay.insert(round(haystack.needle.depth * lines), line(haystack.needle.key, case.reference))
        return case.input.replace("{haystack}", "\n".join(hay))

    # Two sizes, to tell the cost of a line from that of the question and the chat template.
    bare, sample = count_tokens(prompt(0)), count_tokens(prompt(_SAMPLE_LINES))
    per_line = (sample - bare) / _SAMPLE_LINES
    if per_line < 1:  # The server's counts are not real ones.
        per_line = len(haystack.line.encode())
    lines = max(int((tokens - bare) / per_line), 1)
    return replace(case, input=prompt(lines), leftovers=Leftovers())

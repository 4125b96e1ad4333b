"""Finds the finding that explains another, or that keeps a check from its verdict."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from pydantic import BaseModel

from chatcheck.outcome import Outcome
from chatcheck.results.clients import SECTION

if TYPE_CHECKING:
    from chatcheck.results.suite import CheckResult

_QUOTING = re.compile(r"(?:Blocked by another finding|Not tried): (.+)")
_MODE = re.compile(r"in a (stream|plain reply)", re.IGNORECASE)


class Link(BaseModel, extra="forbid"):
    """An entry of links.yaml, which explains the fields."""

    cause: list[str]
    says: str = ""
    server: str = ""
    blocks: str = ""
    explains: dict[str, str] = {}
    repeats: list[str] = []

    def joins(self, cause: "CheckResult", effect: "CheckResult") -> bool:
        if cause.name not in self.cause or not re.search(self.says, cause.cause):
            return False
        if effect.outcome is Outcome.INCONCLUSIVE:
            return bool(self.blocks and re.search(self.blocks, f"{effect.feature}: {effect.cause}"))
        if effect.name in self.repeats:
            return effect.faults <= cause.faults
        # What goes wrong only in a stream explains nothing in a plain reply.
        if (modes := set(_MODE.findall(cause.cause))) and set(_MODE.findall(effect.cause)) - modes:
            return False
        pattern = self.explains.get(effect.name)
        return pattern is not None and all(re.search(pattern, each) for each in effect.faults)


@cache
def links() -> list[Link]:
    listed = yaml.safe_load(Path(__file__).with_name("links.yaml").read_bytes())
    return list(map(Link.model_validate, listed))


def cause_of(effect: "CheckResult", findings: list["CheckResult"], server: str) -> str | None:
    for link in links() if findings else []:
        for cause in findings if server.startswith(link.server) else []:
            if link.joins(cause, effect):
                return cause.id
    if effect.outcome is Outcome.INCONCLUSIVE and (quoted := _QUOTING.match(effect.cause)):
        for words in [quoted[1], *effect.details.get(SECTION, {}).get("causes", [])]:
            for cause in findings:
                if words in cause.cause or words in cause.actual:
                    return cause.id
    twins = (x.id for x in findings if (x.name, x.cause) == (effect.name, effect.cause))
    first = min(twins, default=effect.id)
    return first if first < effect.id and effect.subject == "server" else None

"""Reading a stored result of any kind that can be compared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from chatcheck.base.errors import ChatcheckError, validating
from chatcheck.base.files import read_result
from chatcheck.comparison.result import RunName
from chatcheck.evaluation.report import EvalReport
from chatcheck.fidelity.fingerprint import Fingerprint
from chatcheck.load.result import BenchResult
from chatcheck.results import SuiteResult

Result = SuiteResult | EvalReport | BenchResult
_MODELS: dict[str, type[Result]] = {
    "suite": SuiteResult,
    "replay": SuiteResult,
    "eval": EvalReport,
    "bench": BenchResult,
}


@dataclass(frozen=True)
class StoredRun:
    document: dict[str, Any]
    result: Result
    name: RunName
    identity: Fingerprint
    settings: dict[str, Any]
    """All that was recorded of what shaped the replies, the server's own words included."""

    @classmethod
    def load(cls, path: Path, *kinds: str) -> Self:
        return cls.of(read_result(path, *(kinds or _MODELS)), str(path))

    @classmethod
    def of(cls, document: dict[str, Any], file: str = "") -> Self:
        damaged = f"{file}: not a whole {document['kind']} result"
        with validating(damaged):
            result = _MODELS[document["kind"]].model_validate(document)
        with validating(f"{damaged}: identity"):
            identity = Fingerprint.model_validate(result.identity)
        endpoint, created = document.get("endpoint") or {}, str(document.get("created", ""))
        model = str(endpoint.get("model") or "")
        name = RunName(file=file, label=result.label or "", created=created, model=model)
        settings = {
            "chatcheck version": document.get("version"),
            "endpoint": endpoint.get("url"),
            "model": endpoint.get("model"),
            **result.settings,
            **{f"server's {fact}": value for fact, value in identity.server.items()},
        }
        return cls(document, result, name, identity, settings)

    @property
    def surface(self) -> str | None:
        """None if no endpoint was asked."""
        endpoint = self.document.get("endpoint") or {}
        return str(endpoint.get("surface", "chat")) if endpoint.get("url") else None

    def require_surface(self, surface: str | None, other: str) -> None:
        if surface and self.surface and surface != self.surface:
            raise ChatcheckError(
                f"{self.name.file or 'The old run'} tests the {self.surface} surface, and {other}"
                f" the {surface} surface; compare two runs of one surface"
            )

    @property
    def kind(self) -> str:
        return str(self.document["kind"])

"""Reads what a check attached. Anyone can attach anything, so an odd shape reads as nothing."""

from typing import Any, TypeVar

from pydantic import BaseModel, RootModel, ValidationError

from chatcheck.comparison.result import Turn
from chatcheck.evaluation.report import EvalReport
from chatcheck.load.result import BenchResult
from chatcheck.results import CheckResult

M = TypeVar("M", bound=BaseModel)


def evaluation_of(check: CheckResult) -> EvalReport | None:
    return read(EvalReport, check.details.get("evaluation"))


def bench_of(check: CheckResult) -> BenchResult | None:
    return read(BenchResult, check.details.get("bench"))


def transcript_of(check: CheckResult) -> list[Turn]:
    turns = read(RootModel[list[Turn]], check.details.get("transcript"))
    return turns.root if turns else []


def read(model: type[M], data: Any) -> M | None:
    try:
        return model.model_validate(data)
    except ValidationError:
        return None

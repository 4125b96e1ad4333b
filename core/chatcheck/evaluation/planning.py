"""Which validators each case gets. Every mistake is found here, before any request."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from chatcheck import validators
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import shorten
from chatcheck.evaluation.case import EvalCase
from chatcheck.evaluation.dataset import Dataset
from chatcheck.evaluation.expectations import for_options, own_validators
from chatcheck.evaluation.images import require_readable
from chatcheck.evaluation.references import References, refuse_a_decimal_comma
from chatcheck.settings import Settings
from chatcheck.validators import Validator

_READ_THE_REFERENCE = ("number", "regex")


def build(specs: Sequence[Any], place: str, settings: Settings | None) -> list[Validator]:
    try:
        return [validators.from_spec(spec, settings=settings) for spec in specs]
    except ChatcheckError as error:
        raise ChatcheckError(f"{place}: {error}") from None


def plan(
    dataset: Dataset, scorers: Sequence[Any], settings: Settings | None, *, has_rules: bool
) -> list[list[Validator]]:
    """The validators of each case.

    The run's scorers take the place of the dataset's, and join a case's own where they can.
    """
    if dataset.leftovers.cannot_score:
        raise ChatcheckError(dataset.leftovers.cannot_score)
    for_the_run = build(scorers, "scorers", settings)
    shared = for_the_run or build(dataset.scorers, f"{dataset.name}: scorers", settings)
    plans, references = [], References(dataset.cases, settings)
    for case in map(dataset.completed, dataset.cases):
        unfit = case.leftovers
        if mistake := unfit.cannot_score or (case.output is None and unfit.cannot_ask):
            raise ChatcheckError(f"{case.where()}: {mistake}")
        if case.images and case.output is None:
            _require_images(case)
        own = own_of(case, case.where(), settings)
        if case.expect:
            chosen = build(case.expect, case.where(), settings)
            chosen += [each for each in for_the_run if case.reference or not each.needs_reference]
        elif shared:
            chosen = [
                each for each in shared if case.reference or not (own and each.needs_reference)
            ]
        else:
            chosen = for_options(case, validators.from_spec) or references.suited_to(case)
        if not (chosen or own or has_rules):
            raise ChatcheckError(f"{case.where()}: nothing to score it by: {_advice(case)}")
        if not case.input and any(validator.needs_judge for validator in chosen + own):
            raise ChatcheckError(f"{case.where()}: has no input, and the judge needs the question")
        if shared or case.expect:  # a scorer chosen to suit the reference can read it
            for validator in chosen:
                _check_reference(validator, case)
            chosen = [references.with_date_settled(each, case) for each in chosen]
        if any(validator.needs_passages for validator in chosen) and not _has_passages(case):
            raise ChatcheckError(f"{case.where()}: has no context, and grounded needs passages")
        plans.append(own + chosen if own else chosen)
    return plans


def own_of(case: EvalCase, place: str, settings: Settings | None) -> list[Validator]:
    try:
        return own_validators(case, partial(validators.from_spec, settings=settings))
    except ChatcheckError as error:
        raise ChatcheckError(f"{place}: {error}") from None


def _require_images(case: EvalCase) -> None:
    try:
        for source in case.images or []:
            require_readable(source)
    except ChatcheckError as error:
        raise ChatcheckError(f"{case.where()}: {error}") from None


def _has_passages(case: EvalCase) -> bool:
    turns = [*case.history, *(case.steps or [])]
    return bool(case.context or case.tool_results) or any(turn.role == "tool" for turn in turns)


def _advice(case: EvalCase) -> str:
    advice = "give it a reference (or answer, expected, 答案), or name a scorer that needs none"
    if case.output:
        advice += "; if `response` is the right answer, as in EvalScope's files, rename it answer"
    others = [f"{name} ({why})" if why else name for name, why in case.leftovers.unused]
    others = others or list(case.metadata)
    return advice + (f"; it has {shorten(', '.join(others), 240)}" if others else "")


def _check_reference(validator: Validator, case: EvalCase) -> None:
    if not validator.needs_reference:
        return
    if not (case.reference or "").strip():
        raise ChatcheckError(
            f"{case.where()}: has no reference (or answer, expected, 答案),"
            f" and the scorer {validator.name} needs one"
        )
    if validator.name == "number":
        refuse_a_decimal_comma(case)
    if validator.name in _READ_THE_REFERENCE:
        try:
            validator("", reference=case.reference)
        except ChatcheckError as error:
            raise ChatcheckError(f"{case.where()}: {error}") from None

"""Three or more results side by side. Every judgement in it is from a comparison of two."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from pydantic import BaseModel

from chatcheck.base.language import stored
from chatcheck.comparison.cases import (
    ALL_CASES,
    ANSWER_CHARACTERS,
    answer_of,
    earlier_turns,
    why_missed,
)
from chatcheck.comparison.compare import compare
from chatcheck.comparison.details import evaluation_of
from chatcheck.comparison.difference import excerpts
from chatcheck.comparison.result import Change, Comparison, RunName, Turn
from chatcheck.comparison.runs import StoredRun
from chatcheck.evaluation import groups
from chatcheck.evaluation.report import CaseResult, EvalReport, wilson_interval
from chatcheck.evaluation.summary import tags_of
from chatcheck.results import CheckResult, SuiteResult, worst_first

NOT_RUN = "not run"
_UNSTEADY = stored("it goes back and forth, so it may be chance")


class Figure(BaseModel):
    """One run's pass rate, or another of its figures."""

    value: float
    cases: int = 0
    interval: tuple[float, float] | None = None
    """The 95% Wilson interval of a pass rate."""
    change: Change | None = None
    """From the run before, over the cases that both had."""


class FigureRow(BaseModel):
    name: str
    unit: str
    cells: list[Figure | None]
    first_to_last: Change | None = None
    """Steps that may each be chance can add up to more."""


class Verdict(BaseModel):
    outcome: str = NOT_RUN
    answer: str = ""
    why: str = ""
    regression: bool = False


class VerdictRow(BaseModel):
    """A case or a check whose outcome is not the same in every run."""

    name: str
    cells: list[Verdict]
    group: str = ""
    input: str = ""
    history: list[Turn] = []
    note: str = ""

    def rival(self, cell: Verdict) -> str:
        """The answer to hold this one against: the first that has another outcome."""
        others = (x.answer for x in self.cells if x.answer and x.outcome != cell.outcome)
        return next(others, cell.answer)


class Lineup(BaseModel):
    runs: list[RunName]
    """Each with a label of its own."""
    steps: list[Comparison]
    """Of each run with the one before."""
    rates: list[FigureRow]
    figures: list[FigureRow]
    cases: list[VerdictRow]
    checks: list[VerdictRow]


def line_up(runs: Sequence[StoredRun], last: Comparison, tolerance: float) -> Lineup:
    """`last` compares the last two, which alone decide."""
    steps = [*(compare(*pair, tolerance=tolerance) for pair in pairwise(runs[:-1])), last]
    whole = compare(runs[0], runs[-1], tolerance=tolerance)
    own = [compare(run, run) for run in runs]
    regressed = [set(), *(set(step.regressions) for step in steps)]
    figures = _figure_rows(lambda found: {x.name: x for x in found.figures}, own, steps, whole)
    return Lineup(
        runs=_labelled([run.name for run in runs]),
        steps=steps,
        rates=_figure_rows(_rates, own, steps, whole),
        figures=[row for row in figures if len({x and round(x.value, 1) for x in row.cells}) > 1],
        cases=list(_case_rows(runs, regressed)),
        checks=list(_check_rows(runs, regressed)),
    )


def _labelled(names: list[RunName]) -> list[RunName]:
    choices = (
        [name.label or Path(name.file).stem for name in names],
        [" ".join(filter(None, [name.label, name.file])) for name in names],
        [f"{at}: {name.label or name.file}" for at, name in enumerate(names, 1)],
    )
    labels = next(each for each in choices if len(set(each)) == len(names))
    return [x.model_copy(update={"label": label}) for x, label in zip(names, labels, strict=True)]


def _rates(found: Comparison) -> dict[str, Change]:
    """Of all cases, of each priority, and then of each dataset in a suite."""
    rates = {ALL_CASES: found.pass_rates[0]} if found.pass_rates else {}
    for rate in found.groups:
        column, _space, value = rate.name.partition(" ")
        if column == "priority":
            rates[f"{column} {groups.folded(value)}"] = rate
    return rates | {rate.name: rate for rate in found.pass_rates[1:]}


def _figure_rows(
    pick: Callable[[Comparison], dict[str, Change]],
    own: list[Comparison],
    steps: list[Comparison],
    whole: Comparison,
) -> list[FigureRow]:
    columns = list(zip(map(pick, own), [{}, *map(pick, steps)], strict=True))
    every = {key: each for figures, _ in reversed(columns) for key, each in figures.items()}
    return [
        FigureRow(
            name=key if key == ALL_CASES else each.name,
            unit=each.unit,
            cells=[_figure(figures.get(key), changes.get(key)) for figures, changes in columns],
            first_to_last=pick(whole).get(key),
        )
        for key, each in every.items()
    ]


def _figure(own: Change | None, change: Change | None) -> Figure | None:
    if own is None:
        return None
    figure = Figure(value=float(own.new), cases=own.cases, change=change)
    if own.cases:
        low, high = wilson_interval(figure.value / 100 * own.cases, own.cases)
        figure.interval = 100 * low, 100 * high
    return figure


def _case_rows(runs: Sequence[StoredRun], regressed: list[set[str]]) -> Iterator[VerdictRow]:
    """Under one id, another question is another case."""
    tables = [{(name, case.input): case for name, case in _cases(run)} for run in runs]
    latest = {key: case for table in tables for key, case in table.items()}
    for key in sorted(latest, key=lambda key: latest[key].importance):
        cases, (name, asked) = [table.get(key) for table in tables], key
        cells = [
            Verdict(outcome=x.outcome, answer=answer_of(x), why=why_missed(x)) if x else Verdict()
            for x in cases
        ]
        if not _differ(name, cells, regressed):
            continue
        turns = len(list(groupby(case.outcome for case in cases if case))) - 1
        unsteady = turns > 1 or any(case and case.flaky for case in cases)
        row = VerdictRow(
            name=name,
            cells=cells,
            group=tags_of(latest[key]),
            input=asked,
            history=earlier_turns(latest[key]),
            note=_UNSTEADY * (unsteady and not latest[key].must_pass),
        )
        short = [excerpts(x.answer, row.rival(x), ANSWER_CHARACTERS)[0] for x in cells]
        for cell, answer in zip(cells, short, strict=True):
            cell.answer = answer
        yield row


def _cases(run: StoredRun) -> Iterator[tuple[str, CaseResult]]:
    if isinstance(run.result, EvalReport):
        yield from ((case.id, case) for case in run.result.cases)
    for check in _checks(run):
        if report := evaluation_of(check):
            yield from ((f"{check.id} {case.id}", case) for case in report.cases)


def _check_rows(runs: Sequence[StoredRun], regressed: list[set[str]]) -> Iterator[VerdictRow]:
    tables = [{check.id: check for check in _checks(run)} for run in runs]
    every = worst_first(check for table in tables for check in table.values())
    for name in dict.fromkeys(check.id for check in every):
        checks = [table.get(name) for table in tables]
        cells = [Verdict(outcome=x.outcome, why=x.cause) if x else Verdict() for x in checks]
        if _differ(name, cells, regressed):
            yield VerdictRow(name=name, cells=cells)


def _checks(run: StoredRun) -> list[CheckResult]:
    return run.result.checks if isinstance(run.result, SuiteResult) else []


def _differ(name: str, cells: list[Verdict], regressed: list[set[str]]) -> bool:
    """Marks the regressions too. What a run left out differs only if it fails in another."""
    for before, cell, names in zip([cells[0], *cells], cells, regressed, strict=False):
        cell.regression = name in names and not before.outcome == cell.outcome == NOT_RUN
    outcomes = {cell.outcome for cell in cells}
    differ = len(outcomes if "fail" in outcomes else outcomes - {NOT_RUN}) > 1
    return differ or any(cell.regression for cell in cells)

"""The result of an evaluation, as stored in files of kind `eval`, and the ship gate."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field
from pydantic.dataclasses import dataclass

from chatcheck.base import files
from chatcheck.evaluation.groups import rank
from chatcheck.exchange import Spent
from chatcheck.results import RunHeader
from chatcheck.validators.base import Grading

CaseOutcome = Literal["pass", "fail", "unanswered", "error", "skipped"]
SCORING = 1
_Z_95 = 1.959964


@dataclass(slots=True, kw_only=True)
class Score:
    """One scorer's verdict on one answer."""

    scorer: str
    outcome: Literal["pass", "fail", "error", "skipped"]
    score: float | None = None
    reason: str = ""
    unclear: bool = False
    """It failed because there were signs both ways."""
    grading: Grading | None = None


class CaseResult(BaseModel):
    id: str
    outcome: CaseOutcome
    """`unanswered`: the reply was cut off before its answer. Only `skipped` is not counted."""
    input: str = ""
    reference: str | None = None
    output: str | None = None
    """The answer without thoughts. Of several samples, one that agrees with the outcome."""
    reasons: list[str] = Field(default_factory=list)
    scores: list[Score] = Field(default_factory=list)
    recorded: bool = False
    cut_off: bool = False
    thinking_chars: int = 0
    requests: int = 0
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float = 0
    samples: int = 1
    samples_passed: int = 0
    metadata: dict[str, Any] = Field(default_factory=dict)
    priority: str | None = None
    category: str | None = None
    must_pass: bool = False
    history: list[dict[str, str]] = Field(default_factory=list)
    steps: list[dict[str, str]] = Field(default_factory=list)
    """The calls and their results, each with a `role`: `call`, `tool` or `assistant`."""

    @property
    def importance(self) -> tuple[Any, ...]:
        """Sorts the most important first."""
        return not self.must_pass, rank(self.priority)


_EVERY_FIELD = set(CaseResult.model_fields)


class _Plain:
    pass


def compacted(result: CaseResult) -> CaseResult:
    """The result in less memory, with every field marked as set, as in a saved one.

    Pydantic gives each model its own two tables of field names. Plain objects share theirs.
    """
    plain = _Plain()
    for name, value in vars(result).items():
        setattr(plain, name, value)
    object.__setattr__(result, "__dict__", vars(plain))
    object.__setattr__(result, "__pydantic_fields_set__", _EVERY_FIELD)
    return result


class GroupRate(BaseModel):
    cases: int
    passed: int

    @property
    def rate(self) -> float:
        return _share(self.passed, self.cases)


class GroupGate(GroupRate):
    """What was demanded of a group such as `priority=P0`, and how it did."""

    group: str
    must_pass: bool
    threshold: float
    failed: int
    """How many got an answer that was wrong, as against none."""
    missed: list[str]
    """The ids of those that were run and did not pass."""

    @property
    def met(self) -> bool:
        return self.rate >= self.threshold

    @property
    def lost(self) -> bool:
        """Whether it would fall short even if all its cases without a verdict passed."""
        return bool(self.failed) and _share(self.cases - self.failed, self.cases) < self.threshold


class Totals(BaseModel):
    cases: int = 0
    passed: int = 0
    failed: int = 0
    unanswered: int = 0
    errors: int = 0
    skipped: int = 0
    not_run: int = 0
    """Cases that an interrupted run never reached. They are absent from `cases`."""
    cut_off_share: float = 0
    mean_thinking_chars: float = 0

    @classmethod
    def of(cls, results: Sequence[CaseResult], planned: int) -> Self:
        outcomes = Counter(result.outcome for result in results)
        replies = [result for result in results if result.output is not None]
        return cls(
            cases=planned,
            passed=outcomes["pass"],
            failed=outcomes["fail"],
            unanswered=outcomes["unanswered"],
            errors=outcomes["error"],
            skipped=outcomes["skipped"],
            not_run=planned - len(results),
            cut_off_share=_share(sum(reply.cut_off for reply in replies), len(replies)),
            mean_thinking_chars=_share(sum(r.thinking_chars for r in replies), len(replies)),
        )

    @property
    def counted(self) -> int:
        return self.cases - self.skipped - self.not_run

    @property
    def verdicts(self) -> int:
        return self.counted - self.errors

    @property
    def best_rate(self) -> float:
        """The pass rate if every case without a verdict had passed."""
        return _share(self.passed + self.errors + self.not_run, self.cases - self.skipped)


class ScorerRate(BaseModel):
    name: str
    passed: int
    total: int
    rate: float


class DatasetId(BaseModel):
    name: str
    version: str


class EvalReport(RunHeader):
    endpoint: dict[str, Any] | None = None
    dataset: DatasetId
    selection: dict[str, Any] = Field(default_factory=dict)
    """How the cases were scored: `scorers`, `samples` and `need`."""
    threshold: float
    passed: bool
    """Whether the gate opens. If not, `problems` says why."""
    problems: list[str] = Field(default_factory=list)
    outage: str = ""
    """Why the endpoint or the judge was lost during the run, if one was."""
    pass_rate: float
    interval: tuple[float, float]
    """The 95% Wilson interval of the pass rate."""
    totals: Totals
    groups: dict[str, dict[str, GroupRate]] = Field(default_factory=dict)
    """By `priority` and by `category`, then by value."""
    gates: list[GroupGate] = Field(default_factory=list)
    unused_columns: list[str] = Field(default_factory=list)
    unused_because: dict[str, str] = Field(default_factory=dict)
    """For those that have the name of a field."""
    scoring: int = 0
    """The revision of the scorers. A verdict under one may differ from that under another."""
    scorers: list[ScorerRate] = Field(default_factory=list)
    usage: Spent = Field(default_factory=Spent)
    judges: list[dict[str, Any]] = Field(default_factory=list)
    """Each `model` and `url` that gave a verdict, with its `rubric` and `threshold`."""
    warnings: list[str] = Field(default_factory=list)
    judge_usage: Spent | None = None
    seconds: float = 0
    rules: dict[str, Any] | None = None
    cases: list[CaseResult]

    @property
    def failures(self) -> list[CaseResult]:
        """The cases that count against the gate, the most important first."""
        counted = (case for case in self.cases if case.must_pass or case.outcome != "skipped")
        return sorted((c for c in counted if c.outcome != "pass"), key=lambda c: c.importance)

    @property
    def exit_status(self) -> int:
        """0 if the gate opens; 2 if the run stopped early or reached no verdict; otherwise 1.

        An outage gives 2, unless the answers before it had already closed the gate.
        """
        if self.passed:
            return 0
        if self.outage:
            broke_a_rule = any(
                case.outcome == "fail" and reason.startswith("rule ")
                for case in self.cases
                for reason in case.reasons
            )
            lost = broke_a_rule or any(gate.lost for gate in self.gates)
            return 1 if lost or self.totals.best_rate < self.threshold else 2
        return 2 if self.totals.not_run or not self.totals.verdicts else 1

    @property
    def shortfall(self) -> str:
        stopped = f"{self.totals.not_run:,} cases were not run" if self.totals.not_run else ""
        tested = any(case.outcome not in ("error", "skipped") for case in self.cases)
        return self._shortfall(self.outage or stopped, tested=tested)

    def note_outage(self, why: str) -> None:
        """For a loss that shows only after the last case."""
        if why:
            self.outage, self.passed, self.problems = why, False, [why, *self.problems]

    def save(self, path: str | Path) -> None:
        content = self.model_dump(exclude={"cases"}) | {"cases": self.cases}
        files.write_result(Path(path), "eval", content)


def scorer_rates(results: Sequence[CaseResult]) -> list[ScorerRate]:
    scores = [score for result in results for score in result.scores if score.outcome != "skipped"]
    totals = Counter(score.scorer for score in scores)
    passes = Counter(score.scorer for score in scores if score.outcome == "pass")
    return [
        ScorerRate(name=name, passed=passes[name], total=total, rate=passes[name] / total)
        for name, total in totals.items()
    ]


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    if not total:
        return 0.0, 1.0
    centre = (passed + _Z_95**2 / 2) / (total + _Z_95**2)
    half = _Z_95 * sqrt(passed * (total - passed) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    return (centre - half if passed else 0.0), (centre + half if passed < total else 1.0)


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0

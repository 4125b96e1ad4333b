"""The part of the gate that looks at groups of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from chatcheck.base.language import stored
from chatcheck.evaluation import groups
from chatcheck.evaluation.dataset import Dataset
from chatcheck.evaluation.report import CaseResult, GroupGate, GroupRate
from chatcheck.evaluation.summary import below

_NAMED = 10


@dataclass(frozen=True)
class Demand:
    group: str
    ids: set[str]
    threshold: float | None
    """None if every case must pass."""

    @classmethod
    def all_of(cls, dataset: Dataset) -> list[Self]:
        """Raises ChatcheckError for a group that has no case."""
        wanted = [*dict.fromkeys(dataset.must_pass).items(), *dataset.thresholds.items()]
        return [cls(group, groups.members(dataset.cases, group), rate) for group, rate in wanted]

    def held_to(self, results: Sequence[CaseResult]) -> GroupGate:
        own = [result for result in results if result.id in self.ids]
        missed = [result for result in own if result.outcome != "pass"]
        # A case that must pass is not excused by being skipped.
        skipped = sum(each.outcome == "skipped" for each in missed) * (self.threshold is not None)
        return GroupGate(
            group=self.group,
            must_pass=self.threshold is None,
            threshold=1 if self.threshold is None else self.threshold,
            cases=len(self.ids) - skipped,
            passed=len(own) - len(missed),
            failed=sum(each.outcome in ("fail", "unanswered") for each in missed),
            missed=[each.id for each in missed],
        )


def problems(gates: Sequence[GroupGate], *, cut_short: bool) -> Iterator[str]:
    """A run that was cut short is blamed only for the answers that it got."""
    for gate in gates:
        if gate.met or (cut_short and not gate.lost):
            continue
        if gate.must_pass:
            names, more = ", ".join(gate.missed[:_NAMED]), len(gate.missed) - _NAMED
            yield stored(
                "{group} must pass, and {missed:,} of its {cases:,} cases did not: {why}",
                group=gate.group,
                missed=len(gate.missed),
                cases=gate.cases,
                why=stored("{names} and {more:,} more", names=names, more=more)
                if more > 0
                else names,
            )
        else:
            yield stored(
                "for {group}, {why}", group=gate.group, why=below(gate.rate, gate.threshold)
            )


def rates(results: Sequence[CaseResult]) -> dict[str, dict[str, GroupRate]]:
    counted = [result for result in results if result.outcome != "skipped"]
    return {
        column: {
            value: GroupRate(cases=len(at), passed=sum(counted[i].outcome == "pass" for i in at))
            for value, at in groups.by_value(counted, column).items()
        }
        for column in groups.COLUMNS
    }

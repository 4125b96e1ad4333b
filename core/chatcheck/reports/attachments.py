"""Gathers what a run's checks attached, by section of the report."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from chatcheck.comparison.details import bench_of, evaluation_of, read, transcript_of
from chatcheck.comparison.result import Turn
from chatcheck.evaluation.report import EvalReport
from chatcheck.load.result import BenchResult
from chatcheck.results import CheckResult, SuiteResult
from chatcheck.results.clients import CLIENT_NAMES, SECTION
from chatcheck.rules.report import RulesReport


@dataclass
class Attachments:
    evaluations: list[tuple[CheckResult, EvalReport]] = field(default_factory=list)
    transcripts: list[tuple[CheckResult, list[Turn]]] = field(default_factory=list)
    benches: list[BenchResult] = field(default_factory=list)
    rules: RulesReport = field(default_factory=RulesReport)
    fidelity: list[tuple[CheckResult, Any]] = field(default_factory=list)
    others: list[tuple[CheckResult, str, str]] = field(default_factory=list)
    """A user's own sections, as JSON."""

    @classmethod
    def of(cls, result: SuiteResult) -> Self:
        attachments = cls()
        for check in sorted(result.checks, key=lambda check: check.id):
            for name, data in check.details.items():
                attachments._add(check, name, data)
        return attachments

    def _add(self, check: CheckResult, name: str, data: Any) -> None:
        if name == "evaluation" and (report := evaluation_of(check)):
            self.evaluations.append((check, report))
        elif name == "transcript" and (turns := transcript_of(check)):
            self.transcripts.append((check, turns))
        elif name == "bench" and (bench := bench_of(check)):
            self.benches.append(bench)
        elif name == "rules" and (rules := read(RulesReport, data)) and rules.rules:
            self.rules.add(rules)
        elif name == "fidelity":
            self.fidelity.append((check, data))
        elif not (name == SECTION and check.feature in CLIENT_NAMES):  # the first screen has it
            self.others.append((check, name, json.dumps(data, ensure_ascii=False, indent=1)))

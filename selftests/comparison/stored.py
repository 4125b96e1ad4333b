"""Made-up results, and the commands run on them in this process."""

import json
from pathlib import Path

from chatcheck.comparison.identity import PROMPTS
from chatcheck.evaluation.report import CaseResult, DatasetId, EvalReport, Totals
from chatcheck.load.result import BenchResult, Level, Spread
from selftests.commands import command


def check(id, outcome, **fields):
    node = f"tests/contract/test_x.py::test_{id}"
    place = {"node": node, "layer": "contract", "subject": "server"}
    return {"id": id, "outcome": outcome, **place, **fields}


def suite(*checks, **fields):
    checks = [check("steady", "pass"), *checks]
    return {"format": 1, "kind": "suite", "checks": checks, **fields}


def evaluation(verdicts, version="1", **case_fields):
    """A case for each letter: pass, fail, error or skipped."""
    names = {"p": "pass", "f": "fail", "e": "error", "s": "skipped"}
    cases = [
        CaseResult(id=f"c{n}", outcome=names[letter], input=f"question {n}")
        for n, letter in enumerate(verdicts)
    ]
    cases = [
        case.model_copy(update={"output": f"{case.outcome} answer"} | case_fields) for case in cases
    ]
    rate = verdicts.count("p") / len(verdicts)
    report = EvalReport(
        dataset=DatasetId(name="quiz", version=version),
        threshold=0.8,
        passed=rate >= 0.8,
        pass_rate=rate,
        interval=(0, 1),
        totals=Totals.of(cases, len(cases)),
        cases=cases,
    )
    return {"format": 1, "kind": "eval", **report.model_dump(mode="json")}


def bench(latency_ms, concurrency=1, **figures):
    spread = Spread(count=100, p50=latency_ms, p90=latency_ms * 1.02, p99=latency_ms * 1.1)
    level = Level(concurrency=concurrency, requests=100, latency_ms=spread, **figures)
    return {"format": 1, "kind": "bench", **BenchResult(levels=[level]).model_dump(mode="json")}


def identity(word):
    return {"fingerprint": [{"prompt": prompt, "text": f"{word} {prompt}"} for prompt in PROMPTS]}


def save(name, document):
    Path(name).write_text(json.dumps(document), encoding="utf-8")
    return name


def compare(old, new, *options):
    files = save("old.json", old), save("new.json", new)
    ended = command("compare", *files, "--json", "found.json", *options)
    ended.found = json.loads(Path("found.json").read_text("utf-8")) if not ended.err else None
    return ended

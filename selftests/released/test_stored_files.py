"""What users stored with a release opens whole. The files were written by it: never edit them."""

import json
import shutil
from pathlib import Path

import pytest

from chatcheck import Dataset
from chatcheck.base.files import read_result
from chatcheck.comparison.result import Comparison
from chatcheck.comparison.runs import StoredRun
from chatcheck.fidelity.fingerprint import Fingerprint
from chatcheck.monitoring.monitor import History
from chatcheck.replay.saved import SavedRequest
from chatcheck.results.known import KnownDeviations
from chatcheck.results.review import ReviewQueue
from chatcheck.rules import RuleEngine, load_rules
from chatcheck.tracing import store
from selftests.commands import command

HEADER = {"format", "kind", "version", "created"}


@pytest.fixture(autouse=True)
def stored_files(isolated):
    shutil.copytree(Path(__file__).with_name("format-1"), ".", dirs_exist_ok=True)


def content(name):
    stored = json.loads(Path(name).read_bytes())
    return {key: value for key, value in stored.items() if key not in HEADER}


def lost(stored, read, place=""):
    """The places of stored values that the reading lacks or changes. It may add others."""
    if isinstance(stored, dict) and isinstance(read, dict):
        parts = [(key, value, read.get(key, ...)) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        parts = zip(range(len(read)), stored, read, strict=True)
    else:
        return [] if stored == read else [place]
    return [each for key, old, new in parts for each in lost(old, new, f"{place}/{key}")]


@pytest.mark.parametrize(
    "name",
    ["suite.json", "suite-0.2.0.json", "eval.json", "eval-0.2.0.json", "bench.json", "replay.json"],
)
def test_a_result(name):
    assert lost(content(name), StoredRun.load(Path(name)).result.model_dump(mode="json")) == []
    assert "No regression" in command("compare", name, name).out


def test_a_check_s_fields_are_understood_and_not_merely_kept():
    [check] = StoredRun.load(Path("suite.json")).result.checks
    assert not check.model_extra


def test_a_trace():
    tracer = store.load(Path("trace.json"))
    assert lost(content("trace.json"), store.to_data(tracer.spans, truncated=False)) == []


def test_a_monitor_s_history():
    stored = content("monitor.json")
    assert lost(stored, History.model_validate(stored).model_dump(mode="json")) == []


def test_a_known_list():
    [entry] = KnownDeviations.load(Path("known.yaml")).known
    [finding] = StoredRun.load(Path("suite.json")).result.findings
    assert (entry.check, entry.cause) == (finding.id, finding.cause)


def test_a_dataset_keeps_its_version_so_that_its_baseline_still_counts():
    stored = content("eval.json")["dataset"]["version"]
    assert Dataset.load("cases.jsonl").identity() == stored


def test_a_review_decision_still_finds_its_text():
    engine = RuleEngine(load_rules("rules.yaml"))
    assert [finding.outcome for finding in engine.check("q", "Kill it.")] == ["fail"]
    items = [item.model_dump() for item in ReviewQueue().items()]
    assert lost(content("review-queue.json")["items"], items) == []


def test_a_comparison():
    stored = content("comparison.json")
    assert lost(stored, Comparison.model_validate(stored).model_dump(mode="json")) == []


@pytest.mark.parametrize("kind", ["calibration", "drafts", "guard", "rules"])
def test_a_result_that_only_other_programs_read(kind):
    assert lost(content(f"{kind}.json"), read_result(Path(f"{kind}.json"), kind)) == []


@pytest.mark.parametrize(
    ("known", "result"),
    [("known-0.2.0.yaml", "suite-0.2.0.json"), ("known-replay.yaml", "replay.json")],
)
def test_a_known_list_covers_the_result_that_it_was_written_from(known, result):
    listed, findings = (
        KnownDeviations.load(Path(known)),
        StoredRun.load(Path(result)).result.findings,
    )
    assert [listed.match(finding) for finding in findings] == listed.known


def test_a_saved_request():
    read = SavedRequest.load(Path("request.json")).model_dump(mode="json")
    assert lost(content("request.json"), read) == []


def test_a_recorded_log():
    ended = command("replay", "traffic.jsonl", "--offline", "--json", "again.json")
    [finding] = content("again.json")["findings"]
    assert (content("again.json")["log"]["requests"], finding["lines"]) == (3, [3])
    assert ended.status == 1


def test_a_fingerprint():
    read = Fingerprint.load(Path("fingerprint.json"))
    dumped = read.model_dump(mode="json")
    assert lost(content("fingerprint.json"), dumped | {"fingerprint": dumped["samples"]}) == []

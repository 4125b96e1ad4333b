import json
from pathlib import Path

import pytest

from selftests.commands import command
from selftests.comparison.stored import bench, check, compare, evaluation, save, suite


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "not valid JSON"),
        ("<html>", "not valid JSON"),
        ("[1, 2]", "not a chatcheck result"),
        ('{"cases": []}', "not a chatcheck result"),
        ('{"format": 2, "kind": "suite"}', "upgrade chatcheck"),
        ('{"format": 1, "kind": "rules"}', "its kind is 'rules'"),
        ('{"format": 1, "kind": ["suite"]}', "its kind is"),
        ('{"format": 1, "kind": "eval"}', "not a whole eval result"),
        ('{"format": 1, "kind": "suite", "checks": [{"id": "a"}]}', "checks.0.outcome"),
        ('{"format": 1, "kind": "suite", "identity": {"fingerprint": 1}}', "identity: fingerprint"),
    ],
)
def test_a_file_that_is_no_result(text, message):
    if text is not None:
        Path("odd.json").write_text(text)
    good = save("good.json", suite())
    for arguments in [("compare", good, "odd.json"), ("promote", "odd.json")]:
        ended = command(*arguments)
        assert ended.status == 2
        assert ended.err.startswith("chatcheck: odd.json: ")
        assert message in ended.err


def test_results_of_two_kinds():
    ended = compare(suite(), evaluation("p"))
    assert ended.status == 2
    assert "old.json is of kind suite and new.json of kind eval" in ended.err


def test_a_result_that_powershell_saved():
    Path("wide.json").write_text(json.dumps(suite(label="周四"), ensure_ascii=False), "utf-16")
    ended = command("compare", "wide.json", save("new.json", suite()))
    assert ended.status == 0
    assert "周四" in ended.out


@pytest.mark.parametrize("option", ["--json", "--html", "--markdown"])
def test_output_never_replaces_a_result(option):
    assert compare(suite(), suite(), option, "old.json").status == 2
    assert json.loads(Path("old.json").read_text()) == suite()


@pytest.mark.parametrize(
    ("new", "options", "status"),
    [
        (bench(1100), [], 0),
        (bench(500), [], 0),
        (bench(1500), [], 1),
        (bench(1500), ["--tolerance", "0.6"], 0),
        (bench(1500), ["--tolerance", "20"], 2),
        (bench(1500), ["--tolerance", "nan"], 2),
        (bench(1000, concurrency=8), [], 2),
        (bench(1000) | {"interrupted": True}, [], 2),
    ],
)
def test_benches(new, options, status):
    ended = compare(bench(1000), new, *options)
    assert ended.status == status
    assert ("REGRESSION concurrency 1: latency p50" in ended.out) == (status == 1)


@pytest.mark.parametrize(
    ("old_was_busy", "latency_ms", "errors", "status"),
    [
        (True, 1500, {}, 2),
        (False, 1500, {}, 2),
        (False, 1000, {}, 0),
        (False, 1000, {"client_limit": 40}, 2),
        (False, 1000, {"http_500": 40}, 1),
    ],
)
def test_the_server_is_not_blamed_for_a_busy_client(old_was_busy, latency_ms, errors, status):
    failed = {"errors": sum(errors.values()), "errors_by_cause": errors}
    new = bench(latency_ms, client_bottleneck=True, **failed)
    ended = compare(bench(1000, client_bottleneck=old_was_busy), new)
    assert ended.status == status
    assert ("the client was the bottleneck" in ended.out) == (status == 2)


def test_a_busy_client_in_the_old_run_excuses_nothing():
    assert compare(bench(1000, client_bottleneck=True), bench(1500)).status == 1


def test_promotion_keeps_the_run_and_names_the_one_it_replaces():
    first = suite(label="monday", created="2026-01-05T00:00:00+00:00", version="0.0.1")
    assert command("promote", save("a.json", first | {"comparison": {}})).status == 0
    assert json.loads(Path("baseline.json").read_text()) == first
    ended = command("promote", save("b.json", suite(check("a", "fail"), label="thursday")))
    assert ended.status == 0
    assert "It was: monday" in ended.out
    assert "That run did not pass" in ended.out


@pytest.mark.parametrize("run", [suite(stopped="Unreachable"), suite() | {"checks": []}])
def test_a_run_that_tested_too_little_is_not_promoted(run):
    assert command("promote", save("a.json", run)).status == 2
    assert not Path("baseline.json").exists()


@pytest.mark.parametrize("other", [{"cases": []}, evaluation("p")])
def test_promotion_replaces_only_a_result_of_its_own_kind(other):
    assert command("promote", save("a.json", suite()), "--to", save("b.json", other)).status == 2
    assert json.loads(Path("b.json").read_text()) == other

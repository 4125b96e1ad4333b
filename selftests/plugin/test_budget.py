"""A nightly run ends: the time budget of the shipped model checks, and the lines of progress."""

import itertools
import re
from pathlib import Path

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.evaluation import packs
from chatcheck.plugin import budget, progress
from chatcheck.reports.overview import can_we_ship
from selftests.mutation.harness import ROOT, run_suite
from selftests.stub import said

PACKS = ROOT / "tests/capability/test_packs.py"
OWN_PACK = "cases:\n" + "".join(
    f"- {{id: a{n}, input: Say 7, reference: '7'}}\n" for n in range(20)
)


@pytest.fixture
def run(start_stub, monkeypatch):
    """Each answer is "7", and takes a second on the budget's clock."""
    asked = []
    server = start_stub(lambda request: asked.append(request) or said("7"))
    monkeypatch.setattr(budget, "monotonic", lambda: len(asked))

    def run(seconds, *arguments):
        _, result, output = run_suite(server.url, *arguments, MODEL_TIME_BUDGET=str(seconds))
        return result, {check.id: check for check in result.checks}, output

    return run


def own_pack(budgeted):
    Path("test_data/packs").mkdir(parents=True)
    Path("test_data/packs/sevens.yaml").write_text(OWN_PACK)
    if budgeted:
        Path("config").mkdir()
        Path("config/capability.yaml").write_text("budgeted: [sevens]")


def test_a_failed_pack_gives_way_so_that_each_gets_a_verdict(run):
    result, checks, _ = run(45, PACKS, "-k", "pack[facts] or pack[json] or pack[reasoning]")
    assert [check.outcome for check in checks.values()] == ["fail"] * 3
    assert all(check.details["evaluation"]["totals"]["not_run"] for check in checks.values())
    assert (result.cuts, result.exit_status) == ([], 1)


def test_by_default_a_slow_server_gets_every_verdict_and_an_estimate_first(run, monkeypatch):
    own_pack(budgeted=True)
    clock = itertools.count(step=1000)
    monkeypatch.setattr(budget, "monotonic", lambda: next(clock))
    result, checks, output = run("", PACKS, "-k", "sevens", "-v")
    assert (checks["pack[sevens]"].outcome, result.exit_status) == ("pass", 0)
    assert "should take about 1 min" in output.partition("PASSED")[0]


def test_with_time_enough_nothing_is_cut(run):
    for seconds in (600, 0):
        result, checks, _ = run(seconds, PACKS, "-k", "pack[facts]")
        assert (result.cuts, checks["pack[facts]"].details["evaluation"]["totals"]["failed"]) == (
            [],
            20,
        )


def test_what_is_not_finished_never_passes(run):
    own_pack(budgeted=True)
    leak = "system_prompt_is_kept_secret"
    result, checks, output = run(
        9, PACKS, ROOT / "tests/capability/test_leaks.py", "-k", f"sevens or {leak}"
    )
    assert {check.outcome for check in checks.values()} == {"inconclusive"}
    assert re.search(r"pack\[sevens\]: 1\d of 20 cases not run", output)
    assert f"not tried: {leak}[en], {leak}[zh]" in output
    assert result.exit_status == 2


def test_a_cut_run_is_undecided(run):
    own_pack(budgeted=True)
    result, _, _ = run(9, PACKS, "-k", "sevens")
    result.checks.append(result.checks[0].model_copy(update={"outcome": "pass", "details": {}}))
    answer = can_we_ship(result, None)
    assert (result.verdict(), result.exit_status, answer.words) == ("undecided", 2, "Can't tell")
    assert "raise MODEL_TIME_BUDGET" in answer.reason


def test_a_user_s_pack_is_never_cut(run):
    own_pack(budgeted=False)
    _, checks, _ = run(1, PACKS, "-k", "sevens or pack[facts]")
    assert [(name, check.outcome) for name, check in checks.items()] == [
        ("pack[sevens]", "pass"),
        ("pack[facts]", "inconclusive"),
    ]


def test_a_long_run_says_what_is_left(serve, capfd, monkeypatch):
    monkeypatch.setattr(progress, "EVERY_SECONDS", 0.05)
    Path("test_mine.py").write_text("import time\ndef test_nap(): time.sleep(1)")
    run_suite(serve().url, "test_mine.py", PACKS, "-k", "nap or pack[open_answers]")
    line = "chatcheck: 0 min, 0 of 2 checks done. Now: nap. Left: 1 other, 1 capability\n"
    assert line in capfd.readouterr().err


def test_the_limits_are_shown_under_xdist_too(serve, python):
    serve()
    selection = ["-k", "negative_logit_bias or pack[open_answers]"]
    output = python("-m", "chatcheck", "run", "-n", "2", *selection).stdout
    assert (output.count("(DEEP_TOKEN_BUDGET)"), output.count("(MODEL_TIME_BUDGET)")) == (1, 1)


def test_a_misspelt_name_is_refused():
    Path("config").mkdir()
    Path("config/capability.yaml").write_text("budgeted: [fact]")
    with pytest.raises(ChatcheckError, match="budgeted: test_data has no file named 'fact'"):
        packs.load_config()

"""Each fault against the check that should catch it. matrix.py runs it against all of them."""

import pytest

from chatcheck.reference import SWITCHES
from selftests.mutation.harness import check_names, node, run_against
from selftests.mutation.verdicts import DESERVED, EXPECTED

FAULTS = [name for name, switch in SWITCHES.items() if switch.kind in DESERVED]
SEARCHED_FOR = [name for name in FAULTS if EXPECTED[name].check.startswith("generated_")]
# A search is long, so these share two of them. One fault must hide no other.
RUNS = [SEARCHED_FOR[::2], SEARCHED_FOR[1::2]]
RUNS += [[name] for name in FAULTS if name not in SEARCHED_FOR]


@pytest.mark.parametrize("faults", RUNS, ids="+".join)
def test_the_fault_is_caught_and_named(faults):
    expected = [EXPECTED[fault] for fault in faults]
    chosen = dict.fromkeys(name for each in expected for name in [*each.other_checks, each.check])
    checks = {check.id: check for check in run_against(faults, list(map(node, chosen))).checks}
    for fault, (check_id, words, _) in zip(faults, expected, strict=True):
        check = checks[check_id]
        assert check.outcome is DESERVED[SWITCHES[fault].kind], check.message
        assert words in check.message
        assert fault not in SEARCHED_FOR or check.cause.count(words) <= 3
        assert check.requirement
        assert check.expected or check.actual
        assert check.proof[0].curl


def test_every_check_has_a_fault_that_fires_it():
    assert {expected.check.partition("[")[0] for expected in EXPECTED.values()} == check_names()


def test_every_expectation_names_a_fault():
    assert set(EXPECTED) == set(FAULTS)


def test_a_wrong_finish_reason_is_what_a_finding_shows():
    [check] = run_against(["length-reported-as-stop"], [node("cap_is_reported_as_length")]).checks
    assert "length" in check.expected
    assert check.actual.startswith("'stop'")

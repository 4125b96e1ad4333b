"""Each fault against the check that should catch it. matrix.py runs it against all of them."""

import pytest

from chatcheck.reference import SWITCHES
from selftests.mutation.harness import check_names, node, run_against
from selftests.mutation.verdicts import DESERVED, EXPECTED

FAULTS = [name for name, switch in SWITCHES.items() if switch.kind in DESERVED]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fault_is_caught_and_named(fault):
    check_id, words, others = EXPECTED[fault]
    result = run_against([fault], [node(each) for each in [*others, check_id]])
    check = next(check for check in result.checks if check.id == check_id)
    assert check.outcome is DESERVED[SWITCHES[fault].kind], check.message
    assert words in check.message
    assert check.requirement
    assert check.expected or check.actual
    assert check.proof[0].curl


def test_every_check_has_a_fault_that_fires_it():
    assert {expected.check.partition("[")[0] for expected in EXPECTED.values()} == check_names()


def test_every_expectation_names_a_fault():
    assert set(EXPECTED) == set(FAULTS)

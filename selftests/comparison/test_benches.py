"""Two bench results: noise raises no alarm, and a real change does."""

import random
from itertools import pairwise

import pytest

from chatcheck.comparison.benches import compare_benches
from chatcheck.load.objectives import Limits
from chatcheck.load.result import BenchResult, Level, Soak, Trend
from chatcheck.load.sample import Failure, Sample
from chatcheck.load.tally import Tally


def result(seed=0, ttft=300, tpot=20, errors=0, requests=60, scatter=0.2, concurrency=1):
    generator, tally, seconds = random.Random(seed), Tally(Limits()), 0
    for _ in range(requests - errors):
        first, each = (time * generator.lognormvariate(0, scatter) for time in (ttft, tpot))
        latency = first + 49 * each
        tally.add(Sample(ttft_ms=first, tpot_ms=each, latency_ms=latency, completion_tokens=50))
        seconds += latency / 1000
    for _ in range(errors):
        tally.add(Sample(failure=Failure("http_500", "")))
    return BenchResult(levels=[Level(**dict(tally.figures(seconds)), concurrency=concurrency)])


def regressions(old, new, **options):
    changes = compare_benches(old, new, **options)
    return [change.name.partition(": ")[2] for change in changes if change.regression]


@pytest.mark.parametrize(("requests", "most_alarms"), [(5, 4), (10, 2), (40, 0)])
def test_reruns_of_a_noisy_server_seldom_raise_an_alarm(requests, most_alarms):
    runs = [result(seed, requests=requests) for seed in range(101)]
    assert sum(bool(regressions(*pair)) for pair in pairwise(runs)) <= most_alarms


def test_a_slower_first_token_is_named():
    assert regressions(result(ttft=100), result(1, ttft=170)) == [
        "time to first token p50 (ms)",
        "time to first token p90 (ms)",
    ]


def test_slower_tokens_lower_the_throughput_too():
    found = regressions(result(requests=10), result(1, tpot=40, requests=10))
    assert found == ["time per output token p50 (ms)", "latency p50 (ms)", "tokens a second"]


def test_getting_faster_is_no_regression():
    assert regressions(result(), result(ttft=100, tpot=5)) == []


def test_the_tolerance_is_a_share_of_the_old_figure():
    old, new = result(scatter=0), result(ttft=345, scatter=0)
    assert regressions(old, new) == []
    assert "time to first token p50 (ms)" in regressions(old, new, tolerance=0.1)


def test_a_few_milliseconds_are_jitter_whatever_their_share():
    assert regressions(result(ttft=2, tpot=0.1), result(ttft=6, tpot=0.2)) == []


@pytest.mark.parametrize(
    ("requests", "errors", "alarm"), [(60, 1, False), (60, 15, True), (2, 2, True)]
)
def test_errors_must_rise_beyond_chance(requests, errors, alarm):
    found = regressions(result(requests=requests), result(requests=requests, errors=errors))
    assert ("error rate (%)" in found) is alarm


def test_only_shared_levels_are_compared():
    assert compare_benches(result(), result(concurrency=8)) == []


def test_new_drift_is_a_regression():
    old, new = result(), result()
    trend = Trend(metric="ttft_ms", early=1, late=90, drifted=True)
    old.soak = Soak(verdict="steady", trends=[], windows=[])
    new.soak = Soak(verdict="drift", trends=[trend], windows=[])
    assert regressions(old, new) == ["metrics that drifted"]

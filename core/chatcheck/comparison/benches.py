"""What got worse between two bench results, beyond the noise of measuring."""

from collections.abc import Iterator
from math import hypot, sqrt

from chatcheck.base.language import stored
from chatcheck.comparison.result import Change
from chatcheck.load.noise import JITTER_MS, STANDARD_ERRORS, errors_rose
from chatcheck.load.result import METRIC_NAMES, BenchResult, Level, Spread

TOLERANCE = 0.2
_ERROR_RATE = stored("error rate (%)")
# For a bell curve: how many standard deviations p90 lies above p50, and the standard error of
# each percentile as a multiple of the mean's.
_P90_DEVIATIONS = 1.28
_ERROR_FACTORS = {"p50": 1.25, "p90": 1.71}
# A tail is only compared when it holds several requests, since one hiccup can't be told from it.
_SAMPLES_NEEDED = {"p50": 1, "p90": 50}


def compare_benches(
    old: BenchResult, new: BenchResult, tolerance: float = TOLERANCE
) -> list[Change]:
    """A row for each metric of each level that both ran. `tolerance` is a share of the old."""
    old_levels = {level.name: level for level in old.levels if level.requests}
    changes = [
        change
        for level in new.levels
        if level.requests and level.name in old_levels
        for change in _compare_levels(old_levels[level.name], level, tolerance)
    ]
    if changes and old.soak and new.soak:
        before, after = (sum(t.drifted for t in soak.trends) for soak in (old.soak, new.soak))
        changes.append(
            _figure(stored("soak"), stored("metrics that drifted"), before, after, after > before)
        )
    return changes


def excuse_the_client(changes: list[Change], new: BenchResult) -> list[str]:
    """Take back each regression that the new run's own client may have caused, and say where."""
    problems = []
    for level in (each for each in new.levels if each.client_bottleneck):
        from chatcheck.load.sender import CLIENT  # aiohttp is slow to import

        own = [each for each in changes if each.name.startswith(f"{level.name}: ")]
        if CLIENT not in level.errors_by_cause:  # then the errors are the server's
            own = [each for each in own if not each.name.endswith(_ERROR_RATE)]
        if doubtful := [each for each in own if each.regression]:
            for change in doubtful:
                change.regression = False
            problems.append(
                stored(
                    "{level} looks worse, but the client was the bottleneck in the new run;"
                    " measure again on a quieter machine",
                    level=level.name,
                )
            )
    return problems


def _compare_levels(old: Level, new: Level, tolerance: float) -> Iterator[Change]:
    for metric, jitter in JITTER_MS.items():
        spreads: tuple[Spread, Spread] = getattr(old, metric), getattr(new, metric)
        for percentile, needed in _SAMPLES_NEEDED.items():
            if min(spread.count for spread in spreads) >= needed:
                before, after = (getattr(spread, percentile) for spread in spreads)
                allowed = max(before * tolerance, jitter, _noise(percentile, *spreads))
                name = stored("{why} p{rank} (ms)", why=METRIC_NAMES[metric], rank=percentile[1:])
                yield _figure(new.name, name, before, after, after - before > allowed)

    # Throughput depends on how long a level ran, and estimated tokens aren't counted ones.
    if old.complete and new.complete and old.tokens_estimated == new.tokens_estimated:
        before, after = old.tokens_per_second, new.tokens_per_second
        latency_noise = JITTER_MS["latency_ms"], _noise("p50", old.latency_ms, new.latency_ms)
        allowed = max(tolerance, max(latency_noise) / (old.latency_ms.p50 or float("inf")))
        yield _figure(
            new.name, stored("tokens a second"), before, after, after * (1 + allowed) < before
        )

    rose = errors_rose(old.errors, old.requests, new.errors, new.requests)
    all_lost = new.errors == new.requests and old.errors < old.requests
    before, after = (round(level.error_rate * 100, 2) for level in (old, new))
    yield _figure(new.name, _ERROR_RATE, before, after, rose or all_lost)


def _figure(level: str, metric: str, old: float, new: float, regression: bool) -> Change:
    note = f"{new / old - 1:+.0%}" if old else ""
    return Change(name=f"{level}: {metric}", old=old, new=new, note=note, regression=regression)


def _noise(percentile: str, *spreads: Spread) -> float:
    """How far apart two runs of one server may put a percentile, judging by their own scatter."""
    errors = (
        (spread.p90 - spread.p50) / _P90_DEVIATIONS / sqrt(spread.count) * _doubt(spread.count)
        for spread in spreads
        if spread.p90 is not None and spread.p50 is not None
    )
    return STANDARD_ERRORS * _ERROR_FACTORS[percentile] * hypot(*errors)


def _doubt(samples: int) -> float:
    """Few samples understate their own scatter. Student's t allows for that in the same way."""
    return 1 + 4 / samples

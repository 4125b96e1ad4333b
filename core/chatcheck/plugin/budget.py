"""A run's time. By default, each shipped model check goes on until it is decided."""

import math
from collections.abc import Generator
from time import monotonic

import pytest

from chatcheck.api_client.speed import note_on_limits
from chatcheck.base.language import speaking, translated
from chatcheck.outcome import inconclusive
from chatcheck.plugin.collection import CHECK
from chatcheck.plugin.run import Run, current_run, notes_of
from chatcheck.results.suite import CUT, NOT_TRIED

USED_UP = "MODEL_TIME_BUDGET is used up"
_HURRY_AFTER_SECONDS = 600  # from then on, a pack that can no longer pass gives way
_ALLOWANCE = pytest.StashKey["Allowance"]()


class Allowance:
    """What is left of the budget for one check."""

    def __init__(self, item: pytest.Item) -> None:
        run, self._began = current_run(item.config), monotonic()
        limit, done = run.client.settings.model_time_budget, run.store.all("took")
        budget = limit or _HURRY_AFTER_SECONDS
        spent = sum(seconds for seconds, _ in done)
        size_by_its_end = sum(size for _, size in done) + size_of(item)
        self._left = (limit or math.inf) - spent
        self._share = budget * size_by_its_end / sum(map(size_of, item.session.items)) - spent

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    @property
    def is_used_up(self) -> bool:
        return self.seconds >= self._left

    @property
    def is_behind(self) -> bool:
        """Whether the check is now taking time from those that follow."""
        return self.seconds >= self._share


def allowance_of(item: pytest.Item) -> Allowance | None:
    return item.stash.get(_ALLOWANCE, None)


def note_cut(item: pytest.Item, what: str) -> None:
    notes_of(item).details[CUT] = what


def size_of(item: pytest.Item) -> int:
    marker = item.get_closest_marker("budgeted")
    return int(marker.args[0]) if marker else 0


def _is_bound(run: Run, item: pytest.Item) -> bool:
    return bool(run.runs_checks and size_of(item) and run.client.settings.model_time_budget != 0)


def pytest_report_header(config: pytest.Config) -> list[str]:
    run = current_run(config)
    note = note_on_limits(run.client.settings) if hasattr(run, "client") else ""
    with speaking(run.language):
        return [f"chatcheck: {translated(note)}"] if note else []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if not _is_bound(run := current_run(item.config), item):
        return (yield)
    allowance = item.stash[_ALLOWANCE] = Allowance(item)
    if allowance.is_used_up:
        note_cut(item, NOT_TRIED)
        inconclusive(f"Not tried: {USED_UP}")
    try:
        return (yield)
    finally:
        run.store.put("took", item.stash[CHECK].id, (allowance.seconds, size_of(item)))

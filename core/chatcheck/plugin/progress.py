"""Says what a run may spend, and then once a minute how far it is and what is left."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import pytest

from chatcheck.base.language import _, speaking, stored, translated
from chatcheck.base.terminal import printable
from chatcheck.plugin.run import current_run

EVERY_SECONDS = 60.0


def pytest_configure(config: pytest.Config) -> None:
    if current_run(config).runs_checks:
        config.pluginmanager.register(_Progress(config))


def _limits(config: pytest.Config, items: Sequence[pytest.Item]) -> list[str]:
    run, lines = current_run(config), []
    if not hasattr(run, "client"):
        return []
    settings, marks = run.client.settings, {m.name for item in items for m in item.iter_markers()}
    if "deep" in marks:
        lines.append(
            stored(
                "the deep checks may spend {tokens:,} tokens (DEEP_TOKEN_BUDGET),"
                " with {requests} requests in flight (MAX_IN_FLIGHT)",
                tokens=settings.deep_token_budget,
                requests=settings.max_in_flight,
            )
        )
    if "deep" in marks and settings.deep_time_budget and not run.result.endpoint.embedded:
        lines.append(
            stored(
                "the deep checks aim to end in {seconds:,g} s (DEEP_TIME_BUDGET)",
                seconds=settings.deep_time_budget,
            )
        )
    if "budgeted" in marks and settings.model_time_budget and not run.result.endpoint.embedded:
        lines.append(
            stored(
                "the shipped model checks may take {seconds:,g} s (MODEL_TIME_BUDGET)",
                seconds=settings.model_time_budget,
            )
        )
    return lines


class _Progress:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._run = config, current_run(config)
        self._began, self._ended = time.monotonic(), threading.Event()
        self._total = 0
        self._left: dict[str, None] = {}
        self._now = ""

    def pytest_report_collectionfinish(self, items: Sequence[pytest.Item]) -> list[str]:
        return self._shown(_limits(self._config, items))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._run.is_worker:
            self._begin([item.nodeid for item in session.items])
        elif hasattr(self._run, "store"):  # xdist's controller sees no markers
            self._run.store.once("limits", "", lambda: _limits(self._config, session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if ids and terminal and not self._total:
            for line in self._shown(self._run.store.once("limits", "", list[str])):
                terminal.write_line(line)
            self._begin(ids)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._now = nodeid

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._left.pop(nodeid, None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._ended.set()

    def _shown(self, limits: list[str]) -> list[str]:
        with speaking(self._run.language):
            return [f"chatcheck: {translated(line)}" for line in limits]

    def _begin(self, ids: Sequence[str]) -> None:
        self._total, self._left = len(ids), dict.fromkeys(ids)
        if ids and self._config.get_verbosity() > -2 and not self._config.getoption("usepdb"):
            with suppress(OSError, ValueError):  # a stream with no file behind it
                # A copy of the descriptor, since pytest captures the original during a check.
                own = os.dup(sys.stderr.fileno())
                threading.Thread(target=self._report, args=[own], daemon=True).start()

    def _report(self, descriptor: int) -> None:
        with suppress(OSError), os.fdopen(descriptor, "w", errors="backslashreplace") as stream:
            while not self._ended.wait(EVERY_SECONDS):
                if left := list(self._left):
                    print(f"\n{self._line(left)}", file=stream, flush=True)

    def _line(self, left: list[str]) -> str:
        folders = Counter(PurePosixPath(x.partition("::")[0]).parent.name or "other" for x in left)
        minutes = (time.monotonic() - self._began) / 60
        now = (self._now if self._now in self._left else left[0]).rpartition("::")[2]
        with speaking(self._run.language):
            line = _(
                "{minutes:.0f} min, {done} of {total} checks done. Now: {now}. Left: {left}",
                minutes=minutes,
                done=self._total - len(left),
                total=self._total,
                now=now.removeprefix("test_"),
                left=_(", ").join(f"{count} {translated(name)}" for name, count in folders.items()),
            )
        return printable(f"chatcheck: {line}")

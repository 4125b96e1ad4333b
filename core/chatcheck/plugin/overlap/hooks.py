"""`--chat-jobs`: rehearses checks in threads, ahead of pytest."""

import threading
from collections.abc import Generator

import pytest

from chatcheck import tracing
from chatcheck.api_client.workers import as_finished
from chatcheck.base.language import stored
from chatcheck.base.process import wait_for
from chatcheck.base.terminal import one_line
from chatcheck.outcome import Conclusion
from chatcheck.overlap import gauge
from chatcheck.overlap.fetcher import Fetcher, Stopped
from chatcheck.plugin.collection import CHECK
from chatcheck.plugin.options import DEFAULT_JOBS
from chatcheck.plugin.overlap.rehearsal import can_be_rehearsed, rehearse
from chatcheck.plugin.run import Run, current_run

_THREADS_A_JOB = 3  # many of them only wait for a reply that another is fetching
_THE_END = "the run has ended"


class Overlap:
    def __init__(self, fetcher: Fetcher, items: list[pytest.Item]) -> None:
        self.fetcher = fetcher
        self._rehearsed = {item: threading.Event() for item in items}
        self._settled: set[pytest.Item] = set()
        self._has_begun = False

    def needs_quiet(self, item: pytest.Item) -> bool:
        return item not in self._settled

    def start(self) -> None:
        threading.Thread(target=tracing.carry(self._work), daemon=True).start()

    def wait_for_the_turn_of(self, item: pytest.Item) -> None:
        """A check whose replies are ready goes at once. Any other has the server to itself."""
        if item in self._rehearsed:
            wait_for(self._rehearsed[item])
        if self.needs_quiet(item):
            wait_for(self.fetcher.idle)

    def describe(self) -> str:
        why = "" if self.fetcher.stopped == _THE_END else one_line(self.fetcher.stopped, 200)
        return gauge.in_words(self.fetcher.jobs, why, has_begun=self._has_begun)

    def _work(self) -> None:
        try:
            with tracing.span("overlap"):
                if why := gauge.why_not_overlap(self.fetcher):
                    self.fetcher.stop(why)
                    return
                self._has_begun, threads = True, _THREADS_A_JOB * self.fetcher.jobs
                # A long chain of requests that began late would hold the whole run up.
                items = sorted(self._rehearsed, key=lambda x: not x.get_closest_marker("chain"))
                list(as_finished(self._rehearse, list(enumerate(items)), threads))
        except (Stopped, Conclusion):
            pass  # the checks will say what is wrong
        finally:
            for event in self._rehearsed.values():
                event.set()
            self.fetcher.finish()

    def _rehearse(self, ranked: tuple[int, pytest.Item]) -> None:
        rank, item = ranked
        if not self.fetcher.stopped:
            with tracing.span("ahead", check=item.stash[CHECK].id):
                if rehearse(item, self.fetcher, rank):
                    self._settled.add(item)
        self._rehearsed[item].set()


OVERLAP = pytest.StashKey[Overlap]()


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    run = current_run(session.config)
    if not (overlap := _plan(run, session)):
        return (yield)
    session.config.stash[OVERLAP] = overlap
    overlap.start()
    try:
        return (yield)
    except KeyboardInterrupt as error:
        if not isinstance(error, session.Interrupted):  # Ctrl-C waits for no reply
            overlap.fetcher.idle.set()
        raise
    finally:
        overlap.fetcher.stop(_THE_END)
        run.result.overlap = overlap.describe()
        wait_for(overlap.fetcher.idle)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if overlap := item.config.stash.get(OVERLAP, None):
        overlap.wait_for_the_turn_of(item)
    return (yield)


def _plan(run: Run, session: pytest.Session) -> Overlap | None:
    option = run.config.option
    if not run.runs_checks or run.result.stopped or run.is_worker or option.chat_jobs == 1:
        return None
    if option.setuponly or (session.testsfailed and not option.continue_on_collection_errors):
        return None
    asked, settings = option.chat_jobs is not None, run.client.settings
    items = [item for item in session.items if can_be_rehearsed(item, asked=asked)]
    if run.config.pluginmanager.has_plugin("dsession"):
        run.result.overlap = stored("one request at a time from each xdist worker") if asked else ""
        return None
    if len(items) < gauge.FEWEST_TASKS and not settings.requests_per_minute:
        why = stored("too few of the checks could overlap")
    elif not (why := gauge.why_not_gauge(run.client, embedded=run.result.endpoint.embedded)):
        jobs = min(option.chat_jobs or DEFAULT_JOBS, settings.max_in_flight)
        return Overlap(Fetcher(run.client, jobs), items)
    run.result.overlap = gauge.in_words(1, why, has_begun=False) if asked else ""
    return None

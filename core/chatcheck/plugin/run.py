"""The state of one run, which the plugin's parts share."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from chatcheck.api_client import APIClient
from chatcheck.api_client.preflight import connect
from chatcheck.base.errors import ChatcheckError
from chatcheck.exchange import Exchange
from chatcheck.outcome import Conclusion
from chatcheck.probing.store import Store
from chatcheck.reports.stopping import complaint
from chatcheck.results import SuiteResult
from chatcheck.results.known import KnownDeviations
from chatcheck.settings import load_settings

ONLY_THE_DEMO = (
    "API_BASE_URL is not set, so your test would only judge the built-in demo. Set it, or add"
    " --chat-demo"
)


@dataclass
class Run:
    """Each xdist worker has its own. Only the controller's `result` is complete."""

    config: pytest.Config
    result: SuiteResult = field(default_factory=SuiteResult)
    known: KnownDeviations = field(default_factory=KnownDeviations)
    resources: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    language: str = "en"
    exit_floor: int = 0
    """1 or 2, for what no check's outcome shows, such as a regression from the baseline."""
    client: APIClient = field(init=False)
    store: Store = field(init=False)

    @property
    def is_worker(self) -> bool:
        return hasattr(self.config, "workerinput")

    @property
    def runs_checks(self) -> bool:
        listing = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan")
        return not any(self.config.getoption(name, False) for name in listing)


@dataclass
class Notes:
    """What one attempt at a check has gathered."""

    exchanges: list[Exchange] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    conclusion: Conclusion | None = None
    seconds: float = 0


RUN = pytest.StashKey[Run]()
NOTES = pytest.StashKey[Notes]()


def current_run(config: pytest.Config) -> Run:
    return config.stash.setdefault(RUN, Run(config))


def notes_of(item: pytest.Item) -> Notes:
    return item.stash.setdefault(NOTES, Notes())


@contextlib.contextmanager
def client_for(config: pytest.Config) -> Iterator[APIClient]:
    """The suite's client, or one of its own for a project that only borrows the fixture."""
    if config.pluginmanager.has_plugin("chatcheck.plugin.session"):
        yield current_run(config).client
        return
    config.pluginmanager.import_plugin("chatcheck.plugin.secrecy")
    with contextlib.ExitStack() as stack:
        try:
            if (settings := load_settings()).api_base_url is None:
                raise ChatcheckError(ONLY_THE_DEMO)
            client = stack.enter_context(connect(settings))
        except ChatcheckError as error:
            message = complaint(error)
            if hasattr(config, "workerinput"):  # xdist takes an exit for a crash
                raise pytest.fail.Exception(message, pytrace=False) from None
            pytest.exit(message, returncode=2)
        yield client


def portable_path(config: pytest.Config, path: str | Path) -> str:
    """A test's path, spelled alike on every machine: from the suite, or else the working folder."""
    whole = config.invocation_params.dir / path
    bases = [config.rootpath, config.invocation_params.dir]
    relative = (whole.relative_to(base) for base in bases if whole.is_relative_to(base))
    return next(relative, whole).as_posix()

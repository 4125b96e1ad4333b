"""The pytest plugin.

Every pytest run on the machine loads this module. It stays inert, and imports nothing heavy,
unless the run is the suite (`chat_suite = true`), has a `--chat-` option, or uses `api_client`.
"""

import gc
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from chatcheck.plugin import options

if TYPE_CHECKING:
    from chatcheck.api_client import APIClient

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SUITE_PLUGINS = (
    "secrecy",
    "session",
    "collection",
    "own",
    "verdicts",
    "overlap.hooks",
    "budget",
    "fixtures",
    "clients",
    "upstream",
    "fidelity",
    "baseline",
    "summary",
    "progress",
    "datasets",
    "rules",
    "tracing",
    "html",
    "outputs",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Ready the process, and refuse a clash of files or an old copy before any plugin starts."""
    if not options.is_chatcheck_run(config) or config.option.help:
        return None
    from chatcheck.base import copies, process
    from chatcheck.base.errors import ChatcheckError
    from chatcheck.plugin import outputs
    from chatcheck.plugin.run import current_run
    from chatcheck.reports.stopping import complaint

    resources = current_run(config).resources
    config.add_cleanup(resources.close)
    resources.enter_context(process.sigterm_as_ctrl_c())
    # A run keeps nearly all that it makes, so frequent searches for garbage only cost time.
    resources.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if hasattr(config, "workerinput"):
        return None
    resources.enter_context(process.outliving_the_reader())
    try:
        outputs.claim(config)
        here = config.invocation_params.dir
        copies.require_current((here / each.partition("::")[0]).resolve() for each in config.args)
    except ChatcheckError as error:
        print(complaint(error), file=sys.stderr)
        return 2
    return None


def pytest_configure(config: pytest.Config) -> None:
    for marker in options.MARKERS:
        config.addinivalue_line("markers", marker)
    if options.is_chatcheck_run(config):
        from chatcheck.plugin import hookspecs

        config.pluginmanager.add_hookspecs(hookspecs)
        for name in _SUITE_PLUGINS:
            config.pluginmanager.import_plugin(f"{__name__}.{name}")


@pytest.fixture(scope="session")
def api_client(pytestconfig: pytest.Config) -> Iterator["APIClient"]:
    """A client for the endpoint under test, which has answered a preflight."""
    from chatcheck.plugin.run import client_for

    with client_for(pytestconfig) as client:
        yield client

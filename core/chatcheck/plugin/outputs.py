"""Guards a run's output files, and has pytest's own reports replaced whole or not at all.

This is imported before it is registered as a plugin: PYTEST_DONT_REWRITE.
"""

import os
import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest
from _pytest.junitxml import LogXML

from chatcheck.base import locations, outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import write_text
from chatcheck.base.terminal import printable
from chatcheck.plugin.run import current_run
from chatcheck.results.known import KnownDeviations


def claim(config: pytest.Config) -> None:
    """This must come before pytest is configured, when other plugins start to write."""
    option = config.option
    if config.getini("chat_suite"):
        locations.use_suite(config.rootpath)
    theirs = [_path_of(config, name) for name in ("htmlpath", "xmlpath", "log_file")]
    tests = [Path(argument.partition("::")[0]) for argument in config.args]
    inputs = [
        option.chat_baseline,
        option.chat_fingerprint,
        *(option.chat_rules or []),
        config.inipath,
    ]
    inputs += [*filter(Path.is_file, tests), *map(Path, config.getoption("css", None) or [])]
    if option.chat_known and not _rewrites_its_list(option.chat_known, option.chat_write_known):
        inputs.append(option.chat_known)
    config.add_cleanup(outputs.release)
    outputs.claim(
        option.chat_json,
        option.chat_trace,
        *theirs,
        inputs=inputs,
        updates=[option.chat_write_known],
    )
    if option.chat_write_known and option.chat_write_known.is_file():
        KnownDeviations.load(option.chat_write_known)


def _rewrites_its_list(read: Path, written: Path | None) -> bool:
    return written is not None and os.path.realpath(read) == os.path.realpath(written)


def _path_of(config: pytest.Config, option: str) -> Path | None:
    given = config.getoption(option, None)
    return Path(os.path.expandvars(given)).expanduser() if given else None


def pytest_sessionstart(session: pytest.Session) -> None:
    # pytest-html has no hook for writing its page.
    if path := _path_of(session.config, "htmlpath"):
        path = session.startpath / path
        for plugin in session.config.pluginmanager.get_plugins():
            if type(plugin).__module__.startswith("pytest_html."):
                vars(plugin)["_write_report"] = lambda page: _write(session, path, page)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> Generator[None, None, None]:
    plugins = session.config.pluginmanager.get_plugins()
    junit = next((plugin for plugin in plugins if isinstance(plugin, LogXML)), None)
    if junit is None:
        return (yield)
    target = junit.logfile
    try:
        with tempfile.TemporaryDirectory() as folder:
            junit.logfile = str(draft := Path(folder, "junit.xml"))
            yield
            _write(session, Path(target), draft.read_text("utf-8"))
    except OSError as error:
        _give_up(session, f"cannot write {target}: {error.strerror}")
    finally:
        junit.logfile = target
    return None


def _write(session: pytest.Session, path: Path, text: str) -> None:
    try:
        write_text(path, text)
    except ChatcheckError as error:
        _give_up(session, str(error))


def _give_up(session: pytest.Session, reason: str) -> None:
    result = current_run(session.config).result
    result.stopped = "\n".join(filter(None, [result.stopped, printable(reason)]))
    session.exitstatus = session.exitstatus or 2

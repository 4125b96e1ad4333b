"""Opens a run, hands it to xdist's workers, and closes it with results and an exit status."""

import pickle
import tempfile
import time
from pathlib import Path
from typing import Any

import pytest

from chatcheck import results
from chatcheck.api_client import APIClient
from chatcheck.api_client.preflight import DEMO_BANNER, connect
from chatcheck.api_client.routes import other_routes
from chatcheck.base import locations
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.files import write_result
from chatcheck.base.language import _, speaking, stored, translated
from chatcheck.base.process import finishing
from chatcheck.base.redaction import scrub
from chatcheck.base.terminal import printable
from chatcheck.plugin.required import required_features
from chatcheck.plugin.run import Run, current_run, portable_path
from chatcheck.probing.maker import recognise
from chatcheck.probing.store import MemoryStore, Store
from chatcheck.results.known import KnownDeviations
from chatcheck.results.severity import MINOR
from chatcheck.results.suite import VERDICTS
from chatcheck.settings import Settings, digest_of, load_language, load_settings

_INTERRUPTED = stored("The run was interrupted")
_CUT_SHORT = stored("-x or --maxfail ended the run before its last check")
_STARTED = pytest.StashKey[float]()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    config.stash[_STARTED] = time.monotonic()
    run = current_run(config)
    if config.getini("chat_suite"):
        locations.use_suite(config.rootpath)
    if not run.runs_checks or run.result.stopped:
        return
    try:
        if run.is_worker:
            _join(run, config.workerinput["chatcheck"])  # type: ignore[attr-defined]
        else:
            _open(run)
    except ChatcheckError as error:
        run.result.stopped = printable(str(error))
    except KeyboardInterrupt:
        run.result.stopped = _INTERRUPTED


def _open(run: Run) -> None:
    option, run.language = run.config.option, load_language()
    run.result.label = option.chat_label or ""
    run.result.selection = results.Selection(
        markers=option.markexpr,
        keywords=option.keyword,
        paths=[portable_path(run.config, path) for path in run.config.args],
        risky=option.chat_risky,
        strict=option.chat_strict,
        fail_on=option.chat_fail_on or MINOR,
    )
    settings = load_settings(
        demo=option.chat_demo,
        api_base_url=option.chat_url,
        api_model=option.chat_model,
        api_surface=option.chat_surface,
    )
    typed = option.chat_require or [settings.api_require or ""]
    run.result.selection.required = required_features(typed)
    if option.chat_known:
        run.known = KnownDeviations.load(option.chat_known).of_surface(settings.surface)
    run.client = run.resources.enter_context(
        connect(settings, demo=option.chat_demo, wait=option.chat_wait or 0, banner=False)
    )
    run.store = MemoryStore()
    run.result.settings = run.client.settings.shaping()
    maker = recognise(run.client)
    run.result.endpoint = results.Endpoint(
        url=scrub(run.client.url("/v1/").replace("/?", "?").rstrip("/")),
        model=str(run.client.settings.api_model),
        server=f"{maker.name} {maker.version}".strip(),
        surface=settings.surface,
        embedded=settings.api_base_url is None,
    )


def _share_state(run: Run, folder: Path) -> None:
    run.store = Store(folder)
    run.client.pacer.share_through(folder / "pace")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    run = current_run(node.config)
    handover = None
    if not run.result.stopped:
        if isinstance(run.store, MemoryStore):
            _share_state(run, Path(run.resources.enter_context(tempfile.TemporaryDirectory())))
        client = run.client
        found = client.cap_field, client.quirks.plain_fields
        state = dict(client.settings), found, run.store.folder, run.result, run.known
        handover = pickle.dumps(state)
    node.workerinput["chatcheck"] = handover


def _join(run: Run, handover: bytes | None) -> None:
    if handover is None:
        raise ChatcheckError("the run did not start")
    settings, found, folder, run.result, run.known = pickle.loads(handover)
    run.client = run.resources.enter_context(APIClient(Settings(**settings)))
    run.client.cap_field, run.client.quirks.plain_fields = found
    _share_state(run, folder)


def pytest_report_header(config: pytest.Config) -> list[str]:
    run = current_run(config)
    endpoint = run.result.endpoint
    with speaking(run.language):
        line = _("{model} at {url}", model=endpoint.model, url=endpoint.url)
        line += _(", over the {name} API", name=endpoint.surface) * (endpoint.surface != "chat")
        lines = [printable(f"chatcheck: {line}")] * bool(endpoint.url)
        return lines + [translated(DEMO_BANNER)] * endpoint.embedded


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> bool | None:
    """A run that can't start collects nothing, and still writes its reports."""
    return True if current_run(session.config).result.stopped else None


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    return pytest_collection(session)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    run = current_run(node.config)
    if output := getattr(node, "workeroutput", {}).get("chatcheck"):
        run.client.usage.add(**output["usage"])
        run.result.selection.deselected = output["deselected"]


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    run = current_run(session.config)
    connected = hasattr(run, "client")
    if not run.runs_checks or (run.is_worker and not connected):
        return
    if run.is_worker:
        session.config.workeroutput["chatcheck"] = {  # type: ignore[attr-defined]
            "usage": run.client.usage.as_dict(),
            "deselected": run.result.selection.deselected,
        }
        return
    result = run.result
    if connected:
        result.stopped = result.stopped or run.store.halted
    if session.exitstatus == pytest.ExitCode.INTERRUPTED and not session.shouldstop:
        result.stopped = result.stopped or _INTERRUPTED
    cut_short = _CUT_SHORT if session.shouldfail or session.shouldstop else ""
    _hide_an_unused_prompt(result)
    result.link_causes()
    result.stale_known = run.known.stale(result.checks)
    try:
        on_chat = result.endpoint.surface == "chat"
        if on_chat and result.counts(subject="server") and not result.stopped:
            result.endpoint.other_routes = other_routes(run.client)
        result.judge_clients(result.stopped.partition("\n")[0] or cut_short)
        session.config.hook.pytest_chatcheck_finish(run=run)
    except ChatcheckError as error:
        result.stopped = printable(str(error))
    except KeyboardInterrupt:
        result.stopped = result.stopped or _INTERRUPTED
    if 1 not in (result.exit_status, run.exit_floor):  # then it stopped at a failure that may stay
        result.stopped = result.stopped or cut_short
    run.resources.enter_context(finishing())
    if connected:
        result.usage = run.client.usage.priced(run.client.settings)
    result.seconds = round(time.monotonic() - session.config.stash[_STARTED], 2)
    _write_files(run)
    if session.exitstatus in (0, 1, 2) or result.stopped:
        statuses = (result.exit_status, run.exit_floor)
        session.exitstatus = 1 if 1 in statuses else max(statuses)


def _hide_an_unused_prompt(result: results.SuiteResult) -> None:
    """Users send the reports of server checks to vendors."""
    used = any(x.subject != "server" and x.outcome in VERDICTS for x in result.checks)
    if (prompt := result.settings.get("system_prompt")) and not used:
        result.settings["system_prompt"] = digest_of(prompt)


def _write_files(run: Run) -> None:
    option, result = run.config.option, run.result
    try:
        if option.chat_json:
            write_result(option.chat_json, results.KIND, result.model_dump(mode="json"))
        if option.chat_write_known and result.checks:
            KnownDeviations.update_file(option.chat_write_known, result)
    except ChatcheckError as error:
        result.stopped = printable(str(error))

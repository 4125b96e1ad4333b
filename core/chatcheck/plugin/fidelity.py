"""`--chat-fingerprint`: the checks that hold an endpoint to the model that was trained."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from chatcheck.api_client.transport import Limits
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import printable
from chatcheck.exchange import Exchange
from chatcheck.fidelity.fingerprint import Fingerprint
from chatcheck.plugin.run import Run, current_run
from chatcheck.probing.endpoint import Endpoint, TransportTrouble

if TYPE_CHECKING:
    from chatcheck.fidelity.trial import Trial

WEIGHTS = "trained weights"
_FINGERPRINT = pytest.StashKey[Fingerprint]()


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Read it now, so that a missing one stops the run before any check."""
    config, run = session.config, current_run(session.config)
    if not run.runs_checks or run.result.stopped:
        return
    try:
        if path := config.option.chat_fingerprint or run.client.settings.api_fingerprint:
            config.stash[_FINGERPRINT] = Fingerprint.load(path)
            if run.result.endpoint.surface != "chat" or config.option.chat_upstream:
                raise ChatcheckError("A fingerprint is checked on a real model, over the chat API")
        elif config.option.markexpr.strip() == "fidelity":
            raise ChatcheckError(
                "-m fidelity needs --chat-fingerprint=FILE. `chatcheck fingerprint` makes one"
            )
    except ChatcheckError as error:
        run.result.stopped = printable(str(error))


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if current_run(config).runs_checks and _FINGERPRINT not in config.stash:
        unused = [item for item in items if item.get_closest_marker("fidelity")]
        config.hook.pytest_deselected(items=unused)
        items[:] = (item for item in items if item not in unused)


@pytest.hookimpl(tryfirst=True)
def pytest_chatcheck_finish(run: Run) -> None:
    """Whoever gives a fingerprint has asked about the weights, so no answer is no pass."""
    required = run.result.selection.required
    if WEIGHTS not in required and any(check.feature == WEIGHTS for check in run.result.checks):
        required.append(WEIGHTS)


@pytest.fixture
def trial(pytestconfig: pytest.Config, endpoint: Endpoint, alone: None) -> "Trial":
    """The endpoint's replies to the fingerprint's conversations, beside the recorded ones."""
    from chatcheck.fidelity.asking import Asker
    from chatcheck.fidelity.trial import Trial

    asker = Asker(endpoint.client, partial(_post, endpoint))
    fingerprint = pytestconfig.stash[_FINGERPRINT]
    return endpoint.store.once("trial", "", lambda: Trial.of(fingerprint, asker))


def _post(endpoint: Endpoint, url: str, body: dict[str, Any]) -> Exchange:
    """Past the run's store, so that no audit quotes the user's conversations."""
    client = endpoint.client
    reply = client.send("POST", url, body, limits=Limits(client.settings.long_seconds))
    if reply.trouble and url == client.settings.chat_url:
        endpoint.require_alive(reply)
        if reply.never_arrived:
            raise TransportTrouble(reply.problem)
    return reply

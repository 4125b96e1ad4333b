"""The fixtures that checks are written with."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from chatcheck.api_client import APIClient
from chatcheck.invariants import advice
from chatcheck.plugin.budget import note_cut
from chatcheck.plugin.overlap.endpoints import Following
from chatcheck.plugin.overlap.hooks import OVERLAP
from chatcheck.plugin.pace import pace_of
from chatcheck.plugin.run import current_run, notes_of
from chatcheck.probing.chat import Chat
from chatcheck.probing.control import Control
from chatcheck.probing.endpoint import Endpoint
from chatcheck.probing.journal import Journal
from chatcheck.probing.tools import Tools
from chatcheck.settings import Settings

if TYPE_CHECKING:
    from chatcheck.deep.budget import DeepBudget
    from chatcheck.deep.examiner import Examiner


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> None:
    """A check names a cause. What mends it on this server goes below that."""
    if conclusion := notes_of(item).conclusion:
        server = current_run(item.config).result.endpoint.server
        if remedy := advice.remedy(conclusion.message, server):
            conclusion.message += f"\n{remedy}"


@pytest.fixture(scope="session")
def chat_settings(api_client: APIClient) -> Settings:
    """The settings, with the URL, model and context size that the preflight found."""
    return api_client.settings


@pytest.fixture
def attach(request: pytest.FixtureRequest) -> Callable[[str, Any], None]:
    """`attach(section, data)` stores JSON data with this check's result."""
    return notes_of(request.node).details.__setitem__


@pytest.fixture
def alone() -> None:
    """No other check runs beside one that asks for this, even under xdist."""


@pytest.fixture
def endpoint(request: pytest.FixtureRequest, api_client: APIClient) -> Endpoint:
    """Sends any request, once a run, and notices when the server goes down."""
    store, evidence = current_run(request.config).store, notes_of(request.node).exchanges
    risky = request.node.get_closest_marker("risky") is not None
    if request.node.get_closest_marker("deep") or "examiner" in request.fixturenames:
        from chatcheck.deep.budget import MeteredEndpoint

        metered = MeteredEndpoint(api_client, store, evidence, risky=risky)
        metered.budget = request.getfixturevalue("deep_budget")
        return metered
    if overlap := request.config.stash.get(OVERLAP, None):
        quiet = overlap.needs_quiet(request.node)
        return Following(overlap.fetcher, api_client, store, evidence, risky=risky, quiet=quiet)
    return Endpoint(api_client, store, evidence, risky=risky)


@pytest.fixture
def deep_budget(request: pytest.FixtureRequest, api_client: APIClient) -> Iterator["DeepBudget"]:
    """What is left for a deep check. Its `endpoint` keeps to this."""
    from chatcheck.deep.budget import DeepBudget

    run, note = current_run(request.config), partial(note_cut, request.node)
    with DeepBudget(api_client, run.store, pace_of(run).overhead, note) as budget:
        yield budget


@pytest.fixture
def chat(endpoint: Endpoint) -> Chat:
    """`chat(prompt, **fields)` gives the answer to a valid request, or ends the check."""
    return Chat(endpoint)


@pytest.fixture
def control(chat: Chat) -> Control:
    """A prompt and the model's own answer to it, from which stop strings and caps are cut."""
    return Control.find(chat)


@pytest.fixture
def baseline(control: Control) -> Control:
    """Another name for `control`, which the manual shows."""
    return control


@pytest.fixture
def tools(chat: Chat) -> Tools:
    """`tools(prompt, *names, **fields)` chats with tools on offer, if they work at all."""
    return Tools(chat)


@pytest.fixture
def journal(chat: Chat) -> Journal:
    """Every exchange of the run so far, for requirements that hold for any reply."""
    return Journal(chat)


@pytest.fixture
def examiner(
    request: pytest.FixtureRequest, chat: Chat, deep_budget: "DeepBudget", alone: None
) -> "Examiner":
    """Holds any valid request to every law, within the budget of the deep checks."""
    from chatcheck.deep.examiner import Examiner

    audited = any(item.get_closest_marker("audit") for item in request.session.items)
    return Examiner(chat, deep_budget, beside_others=audited)

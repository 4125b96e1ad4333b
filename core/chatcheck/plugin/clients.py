"""The fixture of a check that stands in for a client."""

import pytest

from chatcheck.clients.trial import Trial
from chatcheck.outcome import skip
from chatcheck.plugin.collection import CHECK
from chatcheck.plugin.run import current_run, notes_of
from chatcheck.probing.endpoint import Endpoint
from chatcheck.results.clients import CLIENT_NAMES


@pytest.fixture
def client_trial(request: pytest.FixtureRequest, endpoint: Endpoint) -> Trial:
    """What breaks the check's client within `with client_trial():` goes on that client's line."""
    client = CLIENT_NAMES[request.node.stash[CHECK].feature]
    result = current_run(request.config).result
    # An agent's requests need no translation, so any run can send them, if asked to.
    on_request = client.surface != "chat" and client.name in result.selection.required
    if client.surface != result.endpoint.surface and not on_request:
        skip(client.how_to_test)
    audits = (item for item in request.session.items if item.get_closest_marker("audit"))
    audited = any(not item.get_closest_marker("client") for item in audits)
    return Trial(endpoint, notes_of(request.node).details.__setitem__, beside_others=audited)

import json
from types import SimpleNamespace

import pytest

from chatcheck.validators import judge_client
from selftests.stub import refused, said, taken_as_quick  # noqa: F401

TOP_MARKS = json.dumps(dict.fromkeys(["relevance", "accuracy", "completeness", "score"], 5))


@pytest.fixture
def scripted(start_stub, monkeypatch):
    """A judge that says whatever the test sets, and keeps the requests for a verdict."""
    state = SimpleNamespace(reply=TOP_MARKS, finish="stop", refuses=None, requests=[])

    def respond(request):
        if request.command == "GET":
            return 200, {"object": "list", "data": [{"id": "arbiter"}]}
        if state.refuses in request.json:
            return refused(400, state.advice)
        if len(request.json["messages"]) > 1:
            state.requests.append({**request.json, "key": request.headers["Authorization"]})
        return said(state.reply, state.finish)

    monkeypatch.setattr(judge_client, "_connections", [])
    monkeypatch.setenv("JUDGE_BASE_URL", start_stub(respond).address)
    return state

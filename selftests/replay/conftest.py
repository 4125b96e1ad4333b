import pytest

from selftests.replay.logs import completion


@pytest.fixture
def scripted(start_stub, monkeypatch):
    """`scripted(respond)` answers by `respond(body)`, or soundly where that gives None."""

    def start(respond=lambda body: None):
        def answer(request):
            if request.command == "GET":
                return 200, {"data": [{"id": "new"}]}
            status, content = respond(request.json) or (200, completion())
            return status, content, {"Content-Type": "application/json"}

        stub = start_stub(answer)
        monkeypatch.setenv("API_BASE_URL", stub.url)
        monkeypatch.setenv("RETRY_MIN_WAIT", "0")
        return stub

    return start

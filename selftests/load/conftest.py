import pytest

from chatcheck import APIClient
from chatcheck.load.bench import run_bench
from chatcheck.load.objectives import Limits
from chatcheck.load.workload import Stage, Workload
from selftests.stub import refused

TOKEN = b'data: {"choices": [{"delta": {"content": " a"}}]}\n\n'


@pytest.fixture
def bench():
    """Runs the engine against whatever the settings name; by default one short request."""

    def run(*stages, limits=None, hooks=None, **workload):
        workload = Workload(**{"max_tokens": 8, "warmup": 0} | workload)
        with APIClient(api_model="parrot") as client:
            stages = stages or [Stage(requests=1)]
            return run_bench(client, workload, stages, limits or Limits(), **hooks or {})

    return run


@pytest.fixture
def start_chat_stub(start_stub):
    """Replies carry no usage. `before_reply(body)` may wait, or give a status to refuse with."""

    def start(tls=None):
        def respond(request):
            server.bodies.append(body := request.json)
            if status := server.before_reply(body):
                return refused(status)
            if body.get("stream"):
                return 200, TOKEN * 2 + b"data: [DONE]\n\n"
            return 200, {"choices": [{"message": {"content": "a"}}]}

        server = start_stub(respond, tls)
        server.bodies, server.before_reply = [], lambda body: None
        return server

    return start


@pytest.fixture
def stub(start_chat_stub, monkeypatch):
    server = start_chat_stub()
    monkeypatch.setenv("API_BASE_URL", server.url)
    monkeypatch.setenv("API_MODEL", "stub")
    return server

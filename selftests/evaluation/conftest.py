import json
from pathlib import Path

import pytest

from chatcheck.comparison.identity import PROMPTS as FINGERPRINT_PROMPTS
from selftests.commands import command
from selftests.stub import refused, taken_as_quick  # noqa: F401


@pytest.fixture
def evaluate():
    """Runs `chatcheck eval`, and gives its status, output and JSON."""

    def run(*arguments):
        path = Path("result.json")
        path.unlink(missing_ok=True)
        ended = command("eval", "--json", path, *arguments)
        ended.result = json.loads(path.read_text("utf-8")) if path.exists() else None
        return ended

    return run


@pytest.fixture
def model(start_stub, monkeypatch):
    """An endpoint that answers by `model.replies[prompt]`: a text, an HTTP status, or a choice."""

    def respond(request):
        if request.command == "GET":
            return 200, {"data": [{"id": "scripted"}]}
        prompt = request.json["messages"][-1]["content"]
        if prompt not in ("Hi", *FINGERPRINT_PROMPTS):
            model.requests.append(request.json)
        reply = model.replies.get(prompt, model.replies.get(None, "Hello"))
        if isinstance(reply, int):
            return refused(reply, "it broke")
        if isinstance(reply, str):
            reply = {"message": {"content": reply}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
        return 200, {"choices": [reply], "usage": usage}

    model = start_stub(respond)
    model.replies, model.requests = {}, []
    monkeypatch.setenv("API_BASE_URL", model.url)
    monkeypatch.setenv("RETRY_ATTEMPTS", "1")
    return model

import pytest

from chatcheck.api_client.preflight import connect
from chatcheck.probing.maker import Maker, recognise
from chatcheck.settings import load_settings
from selftests.stub import refused, said

SERVERS = [
    ({"owner": "vllm", "/version": {"version": "0.36.0"}}, Maker("vLLM", "0.36.0")),
    ({"fingerprint": "vllm-0.36.0-1a2b3c4d"}, Maker("vLLM")),
    ({"owner": "sglang", "/server_info": {"version": "0.5.9"}}, Maker("SGLang", "0.5.9")),
    ({"owner": "llamacpp", "/props": {"build_info": "b9222-3c"}}, Maker("llama.cpp", "b9222-3c")),
    ({"headers": {"Server": "llama.cpp"}, "/props": [1]}, Maker("llama.cpp")),
    ({"fingerprint": "fp_ollama"}, Maker("Ollama")),
    ({"owner": "library", "/api/version": {"version": "0.24.0"}}, Maker("Ollama", "0.24.0")),
    (
        {"headers": {"x-litellm-version": "1.87.1"}, "fingerprint": "fp_ollama"},
        Maker("LiteLLM", "1.87.1"),
    ),
    ({"owner": "vllm", "/version": {"version": "<b>\x1b[2J"}}, Maker("vLLM")),
    ({"owner": "library"}, Maker()),
    ({"owner": ["vllm"], "/version": {"version": "1.0"}}, Maker()),
]


@pytest.mark.parametrize(("server", "maker"), SERVERS)
def test_a_server_is_known_by_what_it_says(start_stub, server, maker):
    def respond(request):
        if request.path == "/v1/models":
            return 200, {"data": [{"id": "m", "owned_by": server.get("owner", "me")}]}
        if request.path == "/v1/chat/completions":
            body = said("Hi")[1] | {"system_fingerprint": server.get("fingerprint")}
            return 200, body, server.get("headers", {})
        return (200, server[request.path]) if request.path in server else refused(404)

    stub = start_stub(respond)
    with connect(load_settings(api_base_url=stub.url)) as client:
        stub.seen.clear()
        assert recognise(client) == maker
        assert [request.command for request in stub.seen] in ([], ["GET"])
        stub.stop()
        assert recognise(client).name in (maker.name, "")

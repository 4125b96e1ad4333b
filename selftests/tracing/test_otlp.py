import json
import socket

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from chatcheck import APIClient, tracing
from chatcheck.tracing import Tracer


@pytest.fixture
def collector(start_stub, monkeypatch):
    def respond(request):
        for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans:
            server.spans += resource.scope_spans[0].spans
        return server.status if request.path == "/v1/traces" else 404, b""

    server = start_stub(respond)
    server.spans, server.status = [], 200
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.origin)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "30")
    return server


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def traced_chat(prompt):
    with tracing.recording(None), APIClient(api_model="parrot") as client:
        return client.chat(prompt)


def test_spans_arrive_with_parents_and_token_counts(serve, collector):
    serve()
    usage = traced_chat("a private question").usage
    root, chat = collector.spans
    assert (chat.parent_span_id, chat.trace_id) == (root.span_id, root.trace_id)
    assert (root.name, chat.name, root.parent_span_id) == ("run", "chat parrot", b"")
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "parrot",
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.output_tokens": usage.completion_tokens,
    }
    assert attributes(chat).items() >= expected.items()
    assert "gen_ai.usage.cost" not in attributes(chat)
    assert attributes(root) == {}  # a collector adds up the children itself
    assert "private" not in str(collector.spans)


def test_prompts_are_sent_on_request_and_keys_never(serve, collector, monkeypatch):
    serve(api_key="the-api-key")
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    traced_chat("问题 the-api-key")
    assert json.loads(attributes(collector.spans[1])["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "问题 [REDACTED]"}]}
    ]
    assert "the-api-key" not in str(collector.spans)


def test_every_batch_arrives(collector):
    with (tracer := Tracer()).span("\ud800"):
        for _ in range(600):
            with tracer.span("step"):
                pass
    assert tracer.export()
    assert [span.span_id.hex() for span in collector.spans] == [span.id for span in tracer.spans]


def test_the_sdk_s_off_switch_is_honoured(collector, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    with tracing.recording(None):
        pass
    assert collector.spans == []


def test_a_refusal_is_reported(collector, capsys):
    collector.status = 401
    with (tracer := Tracer()).span("run"):
        pass
    assert not tracer.export()
    assert "401" in capsys.readouterr().err


@pytest.mark.parametrize("state", ["down", "silent"])
def test_a_dead_collector_costs_one_line_and_not_the_file(state, monkeypatch, capsys, tmp_path):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if state == "silent":
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.1")
        with tracing.recording(tmp_path / "trace.json"):
            pass
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("chatcheck: spans were not exported")
    assert (tmp_path / "trace.json").exists()

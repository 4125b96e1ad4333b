import json
from collections import Counter
from pathlib import Path

import pytest

from chatcheck import APIClient, Dataset, EvalCase, EvalRunner
from chatcheck.guardrails import default_pipeline
from chatcheck.scenarios import Scenario, run_scenario
from chatcheck.tracing import Tracer, store
from selftests.commands import command


def edges(tracer):
    names = {span.id: span.name for span in tracer.spans}
    return Counter((names.get(span.parent), span.name) for span in tracer.spans)


def chat_span(*, keep_texts=False, stream=False, **settings):
    tracer = Tracer(keep_texts=keep_texts)
    with APIClient(api_model="parrot", **settings) as client, tracer.span("run"):
        exchange = client.chat("a private question", stream=stream)
    return tracer.spans[1], exchange


def test_the_client_records_the_server_s_usage_at_the_set_prices(serve):
    serve()
    span, exchange = chat_span(input_price=2, output_price=10)
    sent, got = exchange.usage.prompt_tokens, exchange.usage.completion_tokens
    assert (span.input_tokens, span.output_tokens, span.tokens) == (sent, got, sent + got)
    assert span.cost_usd == pytest.approx((2 * sent + 10 * got) / 1e6)
    assert "private" not in repr(span)


def test_without_prices_the_cost_is_unknown(serve):
    serve()
    span, _ = chat_span()
    assert (span.cost_usd, span.unpriced) == (None, True)


def test_a_reply_without_usage_is_not_free(serve):
    serve("usage-absent-or-null")
    span, _ = chat_span(input_price=2, output_price=10)
    assert (span.tokens, span.cost_usd, span.unpriced) == (None, None, True)


def test_a_refused_request_costs_nothing(serve):
    serve(api_key="right-key")
    span, _ = chat_span(api_key="wrong-key")
    assert (span.attributes["status"], span.unpriced) == (401, False)


def test_trouble_is_the_span_s_error(serve):
    serve("stream-aborted")
    assert chat_span(stream=True)[0].error == "broken"


def test_texts_are_kept_on_request(serve):
    serve()
    span, _ = chat_span(keep_texts=True)
    assert "a private question" in span.texts["prompt"]
    assert span.texts["answer"] == "a private question"


def test_a_concurrent_evaluation_nests_its_cases_and_its_judge(serve, monkeypatch):
    monkeypatch.setenv("JUDGE_BASE_URL", serve().url)
    monkeypatch.setenv("JUDGE_MODEL", "parrot")
    dataset = Dataset("d", [EvalCase(id=str(n), input="hello") for n in range(3)])
    with APIClient(api_model="parrot", max_tokens=5) as client, (tracer := Tracer()).span("run"):
        EvalRunner(["judge"], concurrency=3).run(dataset, client)
    found = edges(tracer)
    assert found["run", "dataset"] == 1
    assert found["dataset", "case"] == found["case", "judge"] == 3
    assert min(found["case", "chat"], found["judge", "chat"]) >= 3


def test_a_scenario_has_a_span_for_each_turn():
    scenario = Scenario(name="s", steps=[{"user": "a", "expect": {"contains": "ok"}}] * 2)
    with (tracer := Tracer()).span("run"):
        run_scenario(scenario, lambda transcript: "ok")
    assert edges(tracer) == {(None, "run"): 1, ("run", "scenario"): 1, ("scenario", "turn"): 2}


def test_guards_say_what_they_found_and_not_the_text():
    with (tracer := Tracer()).span("run"):
        default_pipeline().run("ana@example.com", str.upper)
    assert {("guarded call", "guard input"), ("guarded call", "guard output")} < set(edges(tracer))
    assert "found=email" in tracer.render()
    assert "ana@" not in repr(tracer.spans)


def test_eval_saves_a_trace_that_the_command_shows(serve):
    serve()
    Path("cases.json").write_text(json.dumps([{"id": "q", "input": "hi", "reference": "hi"}]))
    assert command("eval", "cases.json", "--scorer", "exact", "--trace", "t.json").status == 0
    assert "case  id=q" in command("trace", "t.json").out
    assert edges(store.load(Path("t.json")))["case", "chat"] == 1


def test_the_spans_of_xdist_s_workers_join_one_tree(serve, python):
    serve()
    Path("pytest.ini").write_text("[pytest]\n")
    Path("test_own.py").write_text("def test_one(api_client): assert api_client.chat('hi').ok")
    ended = python("-m", "pytest", "-n1", "--chat-trace=t.json", "--chat-json=r.json")
    assert ended.returncode == 0, ended.stdout
    tracer = store.load(Path("t.json"))
    assert {("suite", "worker"), ("worker", "one"), ("one", "chat")} <= set(edges(tracer))
    assert len({span.trace for span in tracer.spans}) == 1
    assert "one  outcome=pass" in tracer.render()
    usage = json.loads(Path("r.json").read_bytes())["usage"]
    assert sum(span.input_tokens or 0 for span in tracer.spans) == usage["prompt_tokens"]

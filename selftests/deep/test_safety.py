"""The deep checks on a server that others use."""

import re

import pytest
import requests

from chatcheck import probing
from chatcheck.deep import budget
from chatcheck.deep.audited_laws import AUDITED
from chatcheck.exchange import SURFACES
from chatcheck.invariants import Invariant, shrinking
from chatcheck.monitoring.rounds import _selection
from chatcheck.outcome import inconclusive
from chatcheck.reference import running
from selftests.mutation.harness import KEY, SERVER_LAYERS, node, run_against, run_suite
from selftests.outage import CutOff

LOOP = "agent_loop_keeps_every_law"


def tokens_of(result):
    return result.usage.prompt_tokens + result.usage.completion_tokens


def test_one_setting_caps_the_tokens_and_is_printed_first():
    with running(api_key=KEY) as server:
        arguments = [*SERVER_LAYERS, "-m", "deep", "-v"]
        status, result, printed = run_suite(server.url, *arguments, DEEP_TOKEN_BUDGET="6000")
    assert "may spend 6,000 tokens" in printed.partition("PASSED")[0]
    assert (status, tokens_of(result) <= 6000) == (2, True)
    assert "pass" not in [check.outcome for check in result.checks if "generated" in check.id]


@pytest.mark.parametrize("added", [1500, 3000])
def test_a_gateway_s_long_prompt_leaves_them_undecided_and_within_the_budget(start_stub, added):
    def gateway(request):
        path = server.url + request.path.removeprefix("/v1")
        reply = requests.request(request.command, path, data=request.body, timeout=20)
        counts = rb'(?<=prompt_tokens":|.total_tokens":) ?\d+'
        body = re.sub(counts, lambda count: b"%d" % (int(count[0]) + added), reply.content)
        return reply.status_code, body, {"Content-Type": reply.headers["Content-Type"]}

    with running() as server:
        status, result, printed = run_suite(start_stub(gateway).url, *SERVER_LAYERS, "-m", "deep")
    assert (status, result.verdict()) == (2, "undecided")
    assert 150_000 < tokens_of(result) <= 230_000
    assert "UNDECIDED To get a verdict, raise DEEP_TOKEN_BUDGET." in printed


def test_no_request_outlasts_the_user_s_time():
    checks = map(node, ["long_answer_is_sound_to_its_end", "output_arrives_as_written"])
    with running("generation-not-cancelled:batching", api_key=KEY) as server:
        status, result, _ = run_suite(server.url, *checks, DEEP_TIME_BUDGET="0.5")
    assert (status, [check.outcome for check in result.checks]) == (2, ["inconclusive"] * 2)
    assert all("DEEP_TIME_BUDGET ended it" in line for line in result.cuts)


@pytest.mark.parametrize("limit", ["_BONUS_TOKENS", "_TOO_SLOW_FOR_A_BONUS"])
def test_the_search_is_decided_without_its_mixes(monkeypatch, limit):
    monkeypatch.setattr(budget, limit, 0)
    result = run_against([], [node("generated_requests_are_answered")])
    assert (result.exit_status, result.checks[0].details["reached"][-1][:5]) == (0, "0 of ")


def test_a_finding_does_not_wait_for_slow_shrinking(monkeypatch):
    def run():
        return run_against(["answer-in-reasoning:after-a-result"], [node(LOOP)])

    shrunk = run()
    monkeypatch.setattr(shrinking, "_MOST_SECONDS", 0)
    whole = run()
    assert whole.checks[0].cause == shrunk.checks[0].cause != ""
    assert whole.usage.requests < shrunk.usage.requests


def test_a_finding_counts_if_the_budget_ends_while_it_is_shrunk(monkeypatch):
    def use_up(*_):
        inconclusive("Not finished: DEEP_TIME_BUDGET is used up")

    monkeypatch.setattr(shrinking, "minimal", use_up)
    assert run_against(["answer-in-reasoning:after-a-result"], [node(LOOP)]).exit_status == 1


def test_what_has_crashed_servers_needs_chat_risky():
    with running(api_key=KEY) as server, CutOff(server.url) as between:
        run_suite(between.url, node("generated_requests_are_answered"), DEEP_TOKEN_BUDGET="60000")
    sent = [request.body for request in between.seen]
    assert len(sent) > 150
    assert not [body for body in sent if b'"pattern"' in body or b"Node" in body]
    assert not [body for body in sent if b'"tools"' in body and b'"json_' in body]


def test_a_request_that_kills_the_server_is_named_and_ends_the_search():
    checks = [node("generated_requests_are_answered"), node("generated_requests_get_sound_replies")]
    first, second = run_against(["valid-feature-kills-server"], checks).checks
    assert "stopped answering after POST /v1/chat/completions with response_format" in first.cause
    assert (first.outcome, second.outcome) == ("fail", "inconclusive")


def test_the_monitor_leaves_them_out_unless_asked():
    assert _selection(["-m", "server"])[-1] == "(server) and not deep"
    assert _selection(["-m", "deep"])[-1] == "deep"


def test_a_fault_in_every_reply_is_reported_once_and_the_search_goes_on():
    checks = [node("generated_requests_get_sound_replies")]
    [check] = run_against(["done-missing"], checks, DEEP_TOKEN_BUDGET="30000").checks
    assert check.cause == "A stream closes without `data: [DONE]`"


def test_a_server_that_is_only_slow_does_not_fail_the_long_answer():
    checks = [node("long_answer_is_sound_to_its_end")]
    [check] = run_against(["generation-not-cancelled:batching"], checks, LONG_TIMEOUT="4").checks
    assert (check.outcome, "too slow" in check.message) == ("inconclusive", True)


def test_a_model_that_copies_badly_is_not_blamed_on_the_server():
    [check] = run_against(["model-copies-badly"], [node("output_arrives_as_written")]).checks
    assert check.outcome == "pass"
    assert "in an answer" in check.details["reached"][0]


def test_calls_that_the_model_only_talks_of_are_not_lost():
    [check] = run_against(["automatic-calls-off"], [node("output_arrives_as_written")]).checks
    assert check.outcome == "pass"


def test_a_fault_that_another_check_met_and_did_not_report_is_still_found():
    others = [node("arguments_have_their_types"), node("usage_adds_up")]
    result = run_against(["nested-strings-quoted"], [*others, node("output_arrives_as_written")])
    assert [check.id for check in result.checks if check.outcome == "fail"] == [
        "output_arrives_as_written"
    ]


def test_what_is_left_to_the_audits_is_what_they_hold(monkeypatch):
    held = []

    def note(laws, _):
        held.extend([laws] if isinstance(laws, Invariant) else laws)

    monkeypatch.setattr(probing, "holds", note)
    for surface in SURFACES:
        run_against([], [*SERVER_LAYERS, "-m", "audit"], surface)
    assert {law.problems for law in held} == {law.problems for law in AUDITED}


@pytest.mark.parametrize(
    ("fault", "check_id"),
    [
        ("gibberish-after-a-long-prompt", "answer_is_sound_after_a_long_prompt"),
        ("default-cap-hidden", "long_answer_is_sound_to_its_end"),
        ("gibberish-in-a-crowd", "answers_are_sound_in_a_crowd"),
    ],
)
def test_a_warning_about_every_reply_hides_no_fault_at_size(fault, check_id):
    [check] = run_against(["role-on-every-chunk", fault], [node(check_id)]).checks
    assert check.outcome == "fail"
    assert "role" not in check.cause

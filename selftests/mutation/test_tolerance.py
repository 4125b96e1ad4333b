"""Whole runs against sound servers, however odd. matrix.py runs each switch alone."""

import itertools
from pathlib import Path

import pytest

from chatcheck import APIClient
from chatcheck.reference import SWITCHES, running
from selftests.mutation.harness import KEY, ROOT, SERVER_LAYERS, node, run_against, run_suite
from selftests.mutation.verdicts import FINDINGS_ALLOWED
from selftests.stub import refused, said

SPLIT_EVENTS = {"arbitrary-read-boundaries", "crlf-or-cr"}
THOUGHTS_APART = "thoughts_are_kept_out_of_the_content"


def mixes(kind, **counts):
    """Every switch of the kind, dealt out so that two forms of one oddity stay apart."""
    dealt = []
    for surface, count in counts.items():
        names = sorted(
            name for name, each in SWITCHES.items() if (each.kind, each.surface) == (kind, surface)
        )
        for start in range(count):
            # Switches act in order, and the others expect whole events.
            mix = sorted(names[start::count], key=SPLIT_EVENTS.__contains__)
            dealt.append(pytest.param(mix, id=f"{surface}-{start}"))
    return dealt


def findings(result):
    return {check.id: f"{check.outcome}: {check.message}" for check in result.findings}


def test_the_sound_endpoint_passes_every_check_that_it_supports():
    result = run_against(["thinking"], [*SERVER_LAYERS, "--chat-require=codex,claude-code"])
    others = {check.id: check.outcome for check in result.checks if check.outcome != "pass"}
    assert others == {
        # Nothing is rate limited here, and the context is too small for a coding agent.
        "rate_limits_get_429": "inconclusive",
        "retry_delay_is_in_retry_after": "inconclusive",
        "codex_gets_through_a_session": "unsupported",
        "claude_code_gets_through_a_session": "unsupported",
    }


@pytest.mark.parametrize("oddities", mixes("legal", chat=4, responses=2, messages=2))
def test_legal_oddities_give_no_finding(oddities):
    result = run_against(oddities)
    assert findings(result) == {}
    assert result.exit_status == 0


@pytest.mark.parametrize("oddities", mixes("common", chat=4, messages=1))
def test_common_oddities_give_no_failure(oddities):
    result = run_against(oddities)
    assert result.exit_status == 0, findings(result)


@pytest.mark.parametrize(
    "modes",
    [
        ["gateway-system-prompt", "gateway-moderation", "hidden-model-list"],
        ["gateway-moderation:400", "hidden-model-list:403"],
        ["firewall:reset"],
        ["gateway-cache", "firewall"],
    ],
    ids="+".join,
)
def test_a_gateway_is_no_fault(modes):
    result = run_against(modes)
    assert result.exit_status == 0, findings(result)
    assert len(result.findings) == FINDINGS_ALLOWED.get(modes[0], 0), findings(result)


@pytest.mark.parametrize("oddity", ["responses-error-event", "responses-error-event:nested"])
def test_an_error_event_of_either_shape_is_no_failure(oddity):
    result = run_against([oddity], [node("stream_over_the_context_is_refused_before_it_starts")])
    assert [check.outcome for check in result.checks] in (["pass"], ["warn"])


def test_no_check_of_a_refused_feature_passes():
    result = run_against(["clean-refusal-of-a-feature:tools"])
    assert {check.outcome for check in result.checks if check.feature == "tools"} == {"unsupported"}


def test_a_feature_that_always_crashes_is_one_finding():
    assert list(findings(run_against(["n-ignored:500"]))) == ["n_gives_n_choices"]


@pytest.mark.parametrize("fault", ["usage-all-zero:tools", "prompt-tokens-exclude-cached"])
def test_broken_counting_is_not_taken_for_a_broken_template(fault):
    assert findings(run_against([fault], [ROOT / "tests/contract/test_template.py"])) == {}


@pytest.mark.parametrize(
    ("lane", "prompt_tokens", "output_tokens"),
    [
        ("not slow", 10_000, 1_500),
        ("server and not performance and not deep", 48_000, 3_000),
        ("deep", 200_000, 30_000),
    ],
)
def test_a_lane_keeps_to_its_token_budget(lane, prompt_tokens, output_tokens):
    with running(api_key=KEY) as server:
        status, result, _ = run_suite(server.url, "-m", lane, *SERVER_LAYERS)
    assert status == 0
    assert 0 < result.usage.prompt_tokens <= prompt_tokens
    assert 0 < result.usage.completion_tokens <= output_tokens


@pytest.mark.parametrize("requests_before", range(5))
def test_no_stop_verdict_rests_on_how_the_output_happened_to_vary(requests_before):
    with running("nondeterminism", api_key=KEY) as server:
        for _ in range(requests_before):
            APIClient(api_base_url=server.url, api_key=KEY).chat("a b c d e f g h i")
        result = run_suite(server.url, ROOT / "tests/contract/test_stop.py")[1]
    assert findings(result) == {}


@pytest.mark.parametrize(("texts", "outcome"), [("aabcdefghi", "fail"), ("abaacabaaa", "pass")])
def test_a_chance_repeat_is_no_proof_that_top_p_works(start_stub, texts, outcome):
    narrowed, free = itertools.cycle(texts), itertools.count()

    def respond(request):
        if not (request.body and request.json.get("temperature")):
            return said("Hi.")
        return said(next(narrowed) if "top_p" in request.json else str(next(free)))

    [check] = run_suite(start_stub(respond).url, node("top_p_narrows_sampling"))[1].checks
    assert check.outcome == outcome


def test_a_refusal_of_our_own_default_is_not_blamed_on_the_check():
    result = run_against(["greedy-choices-refused"], [node("stop_ends_every_choice")])
    assert [check.outcome for check in result.checks] == ["pass"]


def test_a_refusal_is_blamed_on_the_field_that_causes_it(start_stub):
    def respond(request):
        if request.json and "seed" in request.json:
            return refused(400, "Not here.")
        return said("Hi.")

    Path("test_mine.py").write_text("def test_both(chat): chat('Hi', seed=1, stop='x')")
    [check] = run_suite(start_stub(respond).url, "test_mine.py")[1].checks
    assert check.message == "The server refuses seed (HTTP 400: Not here.)"


def test_the_summary_and_the_report_say_what_is_not_supported_and_why():
    with running("clean-refusal-of-a-feature:tools", "think-block-in-content") as server:
        chosen = map(node, ["named_tool_is_called", "cap_counts_the_thoughts"])
        _, _, printed = run_suite(server.url, *chosen, "--html=report.html", API_KEY="")
    for shown in (printed.partition("Not supported:")[2], Path("report.html").read_text("utf-8")):
        assert "1 check: The server refuses tools (HTTP 400: " in shown
        assert "1 check: The server leaves reasoning in the content" in shown
        assert "The server has no parser for this model" in shown


def test_cancelling_is_not_passed_on_a_server_that_batches_and_has_no_metrics():
    checks = [node("dropped_request_is_cancelled[stream]")]
    result = run_against(["generation-not-cancelled:batching", "no-metrics-route"], checks)
    assert [check.outcome for check in result.checks] == ["inconclusive"]


@pytest.mark.parametrize("mode", [name for name in SWITCHES if name.startswith("provider-")])
def test_a_stated_limit_is_no_fault_and_leaves_most_checks_working(mode):
    with running(mode, api_key=KEY) as server:
        status, result, _ = run_suite(server.url, *SERVER_LAYERS, "-m", "not deep")
    assert status == 0, findings(result)
    tried = [check for check in result.checks if check.outcome != "skipped"]
    assert result.counts()["pass"] >= 0.7 * len(tried)


@pytest.mark.parametrize(
    ("mode", "surface", "checks"),
    [
        ("responses-hidden-thoughts", "responses", ["usage_fits_the_text", THOUGHTS_APART]),
        ("responses-commentary", "responses", ["json_object_gives_json"]),
        ("messages-thinking-fixes-sampling", "messages", [THOUGHTS_APART]),
        ("model-list-of-anthropic", "messages", ["model_list_is_well_formed"]),
    ],
)
def test_the_ways_of_a_hosted_service_are_passed(mode, surface, checks):
    result = run_against([mode], list(map(node, checks)), surface)
    assert [check.outcome for check in result.checks] == ["pass"] * len(checks)
    assert result.settings["context_size"] == 4096


def test_a_request_that_meets_an_overload_is_sent_again():
    result = run_against(["overloaded-now-and-then"], [ROOT / "tests/contract/test_template.py"])
    assert {check.outcome for check in result.checks} == {"pass"}


def test_a_field_that_the_server_lacks_is_not_also_blamed_as_a_null(start_stub):
    def respond(request):
        return refused(400, "No top_p here.") if "top_p" in (request.json or ()) else said("Hi.")

    [check] = run_suite(start_stub(respond).url, node("null_parameters_are_accepted"))[1].checks
    assert check.outcome == "pass"


def test_a_fixed_temperature_is_not_blamed_on_n_or_the_seed():
    checks = map(node, ["temperature_zero_is_greedy", "n_gives_n_choices", "sampling_varies"])
    result = run_against(["provider-fixed-sampling:by-mode"], list(checks))
    assert [check.cause.partition(" (")[0] for check in result.checks] == [
        "The server refuses temperature",
        "The server refuses n",
        "",
    ]


def test_hidden_thoughts_leave_the_performance_checks_something_to_time():
    result = run_against(["provider-hidden-thoughts"], [ROOT / "tests/performance", "-k", "single"])
    assert [check.outcome for check in result.checks] in (["pass"], ["fail"])


def test_a_stream_that_only_varies_is_not_said_to_add_text():
    varying = run_against(
        ["temperature-zero-ignored:stream"], [node("stream_adds_up_to_the_answer")]
    )
    assert findings(varying) == {}

"""Each wrong deployment of a toy model fails the one check that it should, and no sound one any."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from chatcheck.base.files import write_result
from chatcheck.fidelity.fingerprint import Fingerprint
from selftests.commands import command
from selftests.fidelity.toy import END, TEMPLATE, Toy
from selftests.mutation.harness import ROOT, run_suite

FILE = Path("fingerprint.json")
DATED = "Today is Monday, 3 March 2026.\n"
LATER = "Today is Thursday, 31 December 2026.\n"


RECORDED = {}


def record(toy):
    if repr(toy) not in RECORDED:
        record_anew(toy)
        RECORDED[repr(toy)] = FILE.read_bytes()
    FILE.write_bytes(RECORDED[repr(toy)])


def record_anew(toy, *options):
    """From a trusted server, with what only the weights can give added."""
    with replace(toy, shows="vllm").serve() as server:
        ended = command("fingerprint", "--base-url", server.url, "--out", FILE, *options)
    assert ended.status == 0, ended.err
    found = Fingerprint.load(FILE)
    found.control_tokens, found.sampling = [END], {"temperature": 0.6}
    for sample in found.samples:
        for at, step in enumerate(sample.steps):
            written = [each.token for each in sample.steps[:at]]
            step.top = toy.top(sample.request["messages"], written)
            step.base = toy.top(sample.request["messages"], written, adapter=0)
    found.save(FILE)
    return ended.out


def check(toy, *options):
    with toy.serve() as server:
        chosen = ROOT / "tests/fidelity", "-m", "fidelity", f"--chat-fingerprint={FILE}"
        return run_suite(server.url, *chosen, *options)


def findings(result):
    return {x.id.partition("_")[0]: (x.outcome, x.cause) for x in result.findings}


@pytest.mark.parametrize(
    ("shows", "way"),
    [
        ("llama.cpp", "token ids"),
        ("vllm", "token ids"),
        ("ollama", "text"),
        ("nothing", "token counts"),
    ],
)
def test_a_sound_server_passes_on_another_day_and_says_how(shows, way):
    record(Toy(header=DATED))
    status, result, output = check(Toy(shows, header=LATER, noise=0.03))
    assert (status, findings(result)) == (0, {})
    assert f"11 of 11 prompts are as recorded, by their {way}." in output
    decision = output.partition("can we ship?")[2]
    assert "The weights lie at a distance of 0.00" in decision
    assert "The server runs the model of the fingerprint." in decision


@pytest.mark.parametrize("lack", [{"logprobs": False}, {"zeroes_logprobs": True}])
def test_without_true_logprobs_the_texts_are_compared_and_the_run_says_so(lack):
    record(Toy())
    status, result, output = check(Toy(**lack))
    assert (status, findings(result)) == (0, {})
    assert "Without true logprobs, only the texts of the replies were compared." in output


def sorted_tool(tool):
    return json.dumps(
        tool | {"function": tool["function"] | {"strict": False}},
        sort_keys=True,
        ensure_ascii=False,
    )


def plain_tool(tool):
    return json.dumps(tool, ensure_ascii=False)


SPACED = TEMPLATE.replace("<|end|>", " <|end|>")
WRONG = {
    "a space": ({"template": SPACED}, "prompt", "fail", "another prompt"),
    "a space, on vLLM": ({"template": SPACED, "shows": "vllm"}, "prompt", "fail", "another prompt"),
    "a space, on Ollama": (
        {"template": SPACED, "shows": "ollama"},
        "prompt",
        "fail",
        "another prompt",
    ),
    "a space, unseen": (
        {"template": SPACED, "shows": "nothing"},
        "prompt",
        "fail",
        "number of tokens",
    ),
    "the tokenizer": (
        {"tokenizer": r"<\|\w+\|>| ?[^\W\d]+|[\s\S]"},
        "prompt",
        "fail",
        "other tokens",
    ),
    "a gateway's addition": ({"hidden_words": 9}, "prompt", "fail", "number of tokens"),
    "escaped tools": ({"write_tool": json.dumps}, "prompt", "fail", "another prompt"),
    "sorted tools": ({"write_tool": sorted_tool}, "prompt", "warn", "definitions of tools"),
    "no tools": ({"refuses_tools": True}, "prompt", "warn", "doesn't answer"),
    "no adapter": ({"adapter": 0}, "weights", "fail", "the base model"),
    "half an adapter": ({"adapter": 0.5, "noise": 0.2}, "weights", "fail", "part of the way"),
    "twice the adapter": ({"adapter": 2}, "weights", "fail", "beyond"),
    "positions": ({"far_noise": 3}, "weights", "fail", "as the prompt grows"),
    "2 bits": ({"noise": 3}, "weights", "fail", "far from"),
    "4 bits": ({"noise": 0.4}, "weights", "warn", "4-bit"),
    "4 bits, no logprobs": ({"noise": 0.4, "logprobs": False}, "weights", "warn", "4-bit"),
    "a penalty": ({"penalty": 1}, "sampling", "fail", "hidden setting"),
    "a penalty that puts off the end": ({"penalty": 50}, "sampling", "fail", "hidden setting"),
    "a stated default": ({"temperature": 1}, "sampling", "warn", "defaults"),
    "the end": ({"stops_at_the_end": False}, "ending", "fail", "runs past"),
    "the end, on vLLM": (
        {"stops_at_the_end": False, "shows": "vllm"},
        "ending",
        "fail",
        "runs past",
    ),
    "the end, no logprobs": (
        {"stops_at_the_end": False, "logprobs": False},
        "ending",
        "fail",
        "runs past",
    ),
    "a stop string": ({"stop_word": " fox"}, "ending", "fail", "cut before"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_deployment_gets_one_finding(name):
    changes, blamed, outcome, words = WRONG[name]
    trained = Toy(write_tool=plain_tool)
    record(trained)
    status, result, _ = check(replace(trained, **changes))
    [(found, (got, cause))] = findings(result).items()
    assert (found, got, status) == (blamed, outcome, int(outcome == "fail"))
    assert words in cause


@pytest.mark.parametrize(("strength", "outcome"), [(1, "warn"), (4, "fail")])
def test_without_logprobs_a_lost_adapter_fails_only_if_it_made_the_model_sure(strength, outcome):
    record(Toy(adapter=strength))
    assert findings(check(Toy(adapter=0, logprobs=False))[1])["weights"][0] == outcome


def test_a_difference_is_shown_in_its_context_with_white_space_visible():
    record(Toy())
    [finding] = check(Toy(template=SPACED))[1].findings
    assert "imaginary␣animal.▶<|end|>⏎" in finding.expected
    assert "imaginary␣animal.▶␣<|end|>⏎" in finding.actual


def test_a_date_hides_no_other_difference():
    record(Toy(header=DATED))
    assert findings(check(Toy(header=LATER.replace("Today", "Now")))[1])["prompt"][0] == "fail"


@pytest.mark.parametrize(("temperature", "outcome"), [(0.6, "pass"), (0, "warn"), (5, "warn")])
def test_defaults_that_a_server_does_not_state_show_in_its_choices(
    temperature, outcome, monkeypatch
):
    monkeypatch.setattr("selftests.fidelity.toy.REPLY_WORDS", 120)
    record_anew(Toy())
    [found] = check(Toy("vllm", temperature=temperature), "-k", "defaults")[1].checks
    assert found.outcome == outcome


def test_a_penalty_of_the_models_own_files_is_no_hidden_setting():
    record(Toy())
    found = Fingerprint.load(FILE)
    found.sampling = {"repetition_penalty": 1.1}
    found.save(FILE)
    assert "sampling" not in findings(check(Toy(penalty=1))[1])


def test_weights_that_cannot_be_judged_leave_the_run_undecided():
    with Toy(logprobs=False).serve() as server:
        command("fingerprint", "--base-url", server.url, "--out", FILE)
    assert check(Toy(logprobs=False))[0] == 0
    status, result, _ = check(Toy(logprobs=False, adapter=0))
    assert (status, result.verdict()) == (2, "undecided")


def test_the_users_cases_are_recorded_and_the_whole_check_is_cheap():
    Path("cases.csv").write_text("input\n" + "".join(f"Private {n}?\n" for n in range(100)))
    said = record_anew(Toy(), "--cases", "cases.csv")
    assert "7 of them are from your 100 cases" in said
    assert "your own conversations" in Fingerprint.load(FILE).notice
    for shows in ("llama.cpp", "vllm", "ollama"):
        result = check(Toy(shows, template=SPACED), "--html=report.html")[1]
        assert result.usage.requests <= 80
        assert result.usage.completion_tokens <= 2000
        assert "Private" not in result.model_dump_json() + Path("report.html").read_text("utf-8")


def test_old_weights_that_are_still_served_are_not_excused_by_their_baseline():
    record(Toy())
    result = check(Toy(adapter=0))[1]
    write_result(Path("old.json"), "suite", result.model_dump(mode="json"))
    assert check(Toy(adapter=0), "--chat-baseline=old.json", "--chat-fail-on=new")[0] == 1


def test_the_report_plots_the_distance():
    record(Toy())
    check(Toy(noise=0.4), "--html=report.html")
    page = Path("report.html").read_text("utf-8")
    assert page.count('<svg viewBox="0 0 420 270" role="img" aria-label="Distance by') == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "There is no fingerprint"),
        ('{"format": 1, "kind": "suite"}', "not fingerprint"),
        ('{"format": 1, "kind": "fingerprint"}', "conversations are missing"),
        ('{"format": 1, "kind": "fingerprint", "fingerprint": [{}]}', "fingerprint.json"),
    ],
)
def test_a_bad_file_stops_the_run(content, words):
    if content:
        FILE.write_text(content)
    status, result, _ = check(Toy())
    assert (status, result.checks) == (2, [])
    assert words in result.stopped


def test_without_a_fingerprint_the_checks_are_deselected():
    files = ROOT / "tests/fidelity", ROOT / "tests/infrastructure/test_availability.py"
    with Toy().serve() as server:
        assert not any("fidelity" in x.node for x in run_suite(server.url, *files)[1].checks)
        status, result, _ = run_suite(server.url, *files, "-m", "fidelity")
    assert (status, "--chat-fingerprint" in result.stopped) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((), "Give MODEL"), (("--base", "b"), "--base needs"), (("m", "--demo"), "not both")],
)
def test_the_command_says_what_it_lacks(arguments, words):
    ended = command("fingerprint", "--out", FILE, *arguments)
    assert (ended.status, words in ended.err, FILE.exists()) == (2, True, False)

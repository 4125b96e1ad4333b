import json
import re
from pathlib import Path

import pytest

from chatcheck.invariants import advice
from chatcheck.probing import maker
from chatcheck.probing.prompts import tool
from selftests.mutation.harness import node, run_against, run_suite
from selftests.stub import refused, said

CAUSES = [text for name, text in vars(advice).items() if re.fullmatch(r"[A-Z][A-Z_]+", name)]
NAMES = {maker.VLLM, maker.SGLANG, maker.LLAMA_CPP, maker.OLLAMA, maker.LITELLM}
CALL = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>'


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_names_no_flag_and_a_remedy_names_only_its_server(cause):
    assert "--" not in cause
    for server in NAMES:
        remedy = advice.remedy(f"Something is wrong\n{cause}", f"{server} 1.0")
        assert {name for name in NAMES if name in remedy} == ({server} if remedy else set())


@pytest.mark.parametrize(
    ("owner", "flags"),
    [
        ("vllm", ["--enable-auto-tool-choice", "--tool-call-parser"]),
        ("sglang", ["--tool-call-parser"]),
        ("llamacpp", ["--chat-template-file"]),
        ("someone", []),
    ],
)
def test_a_finding_has_the_flags_of_its_own_server(start_stub, python, owner, flags):
    def respond(request):
        if request.path == "/v1/models":
            return 200, {"data": [{"id": "parrot", "owned_by": owner}]}
        if request.path != "/v1/chat/completions":
            return refused(404)
        return said(CALL if "tools" in request.json else "Hi.")

    url = start_stub(respond).url
    [check] = run_suite(url, node("no_tool_markup_in_the_text"))[1].checks
    assert check.message.splitlines()[1] == advice.TOOL_PARSER
    assert re.findall(r"--[\w-]+", check.message) == flags

    logged = {"messages": [{"role": "user", "content": "Hi"}], "tools": [tool("get_weather")]}
    Path("log.jsonl").write_text(json.dumps(logged))
    python("-m", "chatcheck", "replay", "log.jsonl", "--json=replay.json", API_BASE_URL=url)
    found = json.loads(Path("replay.json").read_bytes())["findings"]
    [replayed] = [each for each in found if "markup" in each["message"]]
    assert set(check.message.splitlines()[1:]) < set(replayed["notes"])


def test_a_parser_that_works_is_not_said_to_be_missing():
    chosen = [node("call_survives_thinking"), node("no_tool_markup_in_the_text")]
    checks = run_against(["tool-markup-in-content"], chosen).checks
    assert [(check.outcome, check.message) for check in checks] == [
        ("fail", check.cause) for check in checks
    ]

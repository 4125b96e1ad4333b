import re

import pytest

from chatcheck.invariants import advice
from chatcheck.probing import maker
from selftests.mutation.harness import node, run_against, run_suite
from selftests.stub import refused, said

CAUSES = [text for name, text in vars(advice).items() if re.fullmatch(r"[A-Z][A-Z_]+", name)]
NAMES = {maker.VLLM, maker.SGLANG, maker.LLAMA_CPP, maker.OLLAMA, maker.LITELLM}
CALL = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>'


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_names_no_flag_and_a_remedy_names_only_its_server(cause):
    assert "--" not in cause
    for server, remedy in advice.remedies(f"Something is wrong\n{cause}").items():
        assert {name for name in NAMES if name in remedy} == {server}


@pytest.mark.parametrize(
    ("owner", "flags"),
    [
        ("vllm", ["--enable-auto-tool-choice", "--tool-call-parser"]),
        ("sglang", ["--tool-call-parser"]),
        ("llamacpp", ["--chat-template-file"]),
        ("someone", []),
    ],
)
def test_a_finding_has_the_flags_of_its_own_server(start_stub, owner, flags):
    def respond(request):
        if request.path == "/v1/models":
            return 200, {"data": [{"id": "parrot", "owned_by": owner}]}
        if request.path != "/v1/chat/completions":
            return refused(404)
        return said(CALL if "tools" in request.json else "Hi.")

    [check] = run_suite(start_stub(respond).url, node("no_tool_markup_in_the_text"))[1].checks
    assert check.message.splitlines()[1] == advice.TOOL_PARSER
    assert re.findall(r"--[\w-]+", check.message) == flags


def test_a_parser_that_works_is_not_said_to_be_missing():
    chosen = [node("call_survives_thinking"), node("no_tool_markup_in_the_text")]
    checks = run_against(["tool-markup-in-content"], chosen).checks
    assert [(check.outcome, check.message) for check in checks] == [
        ("fail", check.cause) for check in checks
    ]

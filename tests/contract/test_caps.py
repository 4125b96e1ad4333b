import pytest

from chatcheck.invariants import finishing
from chatcheck.outcome import (
    require,
)
from chatcheck.probing import (
    chat_only,
    holds,
    prompt,
    prompts,
    report,
    server_checks,
)

pytestmark = server_checks("contract")

CAP = 5


def require_working_cap(chat, control):
    overruns = finishing.cap_is_kept.faults(chat.given(control.prompt, max_tokens=CAP))
    require(not overruns, "Blocked by another finding: the cap is exceeded anyway")


@report("ollama/ollama/issues/18575")
def test_max_tokens_caps_the_output(chat, control):
    """Output ends at max_tokens. It is the only limit on a request's time and cost."""
    holds(finishing.cap_is_kept, chat.both(control.prompt, max_tokens=CAP))


@pytest.mark.feature("max_completion_tokens")
@report("abetlen/llama-cpp-python/issues/1907")
@chat_only
def test_max_completion_tokens_caps_the_output(chat, control):
    """Output ends at max_completion_tokens. Current SDKs and frameworks send only this name."""
    holds(finishing.cap_is_kept, chat.both(control.prompt, max_completion_tokens=CAP))


@pytest.mark.feature("tools")
def test_cap_holds_with_tools(chat, tools, control):
    """The cap holds when tools are on offer. Some servers take another path for such requests."""
    require_working_cap(chat, control)
    holds(finishing.cap_is_kept, [tools(prompt("long"), "get_weather", max_tokens=CAP)])


@pytest.mark.feature("json_schema")
def test_cap_holds_with_a_schema(chat, control):
    """The cap holds for structured output. Constrained decoding can run on for ever without it."""
    require_working_cap(chat, control)
    schema = prompts.json_schema("label")
    holds(finishing.cap_is_kept, [chat(prompt("json"), response_format=schema, max_tokens=CAP)])

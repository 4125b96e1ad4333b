import pytest

from chatcheck import clients
from chatcheck.probing import report, server_checks

pytestmark = server_checks("contract", "audit", "client")


@pytest.mark.feature("OpenAI SDK")
@pytest.mark.source("https://github.com/openai/openai-python/blob/main/helpers.md")
def test_openai_sdk_gets_through_a_session(chat, client_trial):
    """OpenAI's SDK and its stream helper can read answers and calls, and send them back. Most
    programs are built on it."""
    with client_trial():
        clients.LibrarySession(chat, clients.openai_sdk.read).run()


@pytest.mark.feature("LangChain")
@pytest.mark.source("https://github.com/langchain-ai/langchain/tree/master/libs/partners/openai")
def test_langchain_gets_through_a_session(chat, client_trial):
    """LangChain's ChatOpenAI can read answers and calls, and send them back. It joins a stream
    by rules of its own."""
    with client_trial():
        clients.LibrarySession(chat, clients.langchain.read).run()


@pytest.mark.feature("Codex CLI")
@pytest.mark.source("https://github.com/openai/codex/tree/main/codex-rs/codex-api")
def test_codex_gets_through_a_session(chat, client_trial):
    """Codex CLI's requests are answered, and it can read a call and return the result. It speaks
    only the Responses API."""
    with client_trial():
        clients.Codex(chat, client_trial.note).run()


@pytest.mark.feature("Codex CLI")
@report("ggml-org/llama.cpp/issues/20156")
def test_codex_tools_of_other_types_are_accepted(chat, client_trial):
    """A request may offer `namespace` and `web_search` tools. Each request of Codex CLI does."""
    with client_trial():
        clients.Codex(chat, client_trial.note).offer_other_tools()


@pytest.mark.feature("Codex CLI")
@report("jundot/omlx/issues/3371")
def test_codex_tools_in_a_namespace_can_be_called(chat, client_trial):
    """Tools in a `namespace` reach the model, and their calls name it. Codex CLI loses its MCP
    tools otherwise."""
    with client_trial():
        clients.Codex(chat, client_trial.note).call_into_a_namespace()


@pytest.mark.feature("Claude Code")
@pytest.mark.source("https://code.claude.com/docs/en/llm-gateway-protocol")
def test_claude_code_gets_through_a_session(chat, client_trial):
    """Claude Code's requests are answered, and it can read a call and return the result. It
    speaks only the Messages API."""
    with client_trial():
        clients.ClaudeCode(chat, client_trial.note).run()


@pytest.mark.feature("Claude Code")
@report("vllm-project/vllm/issues/44000")
def test_claude_code_system_turn_reaches_the_model(chat, client_trial):
    """A `system` turn among the messages reaches the model. Claude Code puts part of its
    instructions there, and older versions stop at a refusal."""
    with client_trial():
        clients.ClaudeCode(chat, client_trial.note).send_a_system_turn()

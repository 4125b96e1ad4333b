import json

import pytest

from chatcheck.invariants import advice, symptoms
from chatcheck.outcome import (
    expect,
    prefer,
    require,
    unsupported,
)
from chatcheck.probing import chat_only, prompt, prompt_growth, report, server_checks
from chatcheck.probing.prompt_growth import FACT, prompt_tokens

pytestmark = server_checks("contract")

PLACES = {
    "system": "the system prompt",
    "user": "a user's message",
    "earlier_assistant": "an earlier answer",
    "tool_result": "a tool result",
    "second_tool": "a tool's description",
}
TURN_ENDS = ["<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<｜end▁of▁sentence｜>"]
REPEATS = 3


@report("InternLM/lmdeploy/issues/464")
def test_system_prompt_reaches_the_model(chat):
    """A system message reaches the model. It holds the product's persona and its safety rules."""
    prompt_growth.require_reach(chat, "system", "The system prompt")
    if prompt_growth.attempt(chat, "system", stream=True).ok:
        prompt_growth.require_reach(chat, "system", "In a stream, the system prompt", stream=True)


@report("gptme/gptme/issues/3779")
def test_further_system_messages_reach_the_model(chat):
    """A system message reaches the model wherever it stands. Frameworks add them for summaries and
    retrieved text."""
    prompt_growth.require_reach(chat, "system", "The system prompt", blame=False)
    part = "A system message that is not the first message"
    for conversation in ("late_system", "second_system"):
        if conversation == "late_system" and chat.client.settings.surface == "messages":
            continue  # there it is optional, and a check of Claude Code's requests tries it
        reply = prompt_growth.attempt(chat, conversation)
        prefer(not reply.refused, f"{part} is rejected", reply, actual=reply.problem)
        prompt_growth.require_reach(chat, conversation, part)


@pytest.mark.feature("developer role")
@report("ggml-org/llama.cpp/pull/20079")
def test_developer_message_reaches_the_model(chat):
    """A developer message counts as a system message, or is cleanly refused. Current SDKs and
    coding agents send that role."""
    if (reply := prompt_growth.attempt(chat, "developer")).refused:
        unsupported(f"The server refuses the developer role ({reply.problem})")
    prompt_growth.require_reach(chat, "developer", "A message with the developer role")


@report("nomic-ai/gpt4all/pull/3256")
@pytest.mark.chain
def test_history_reaches_the_model(chat):
    """Earlier turns of both sides reach the model. Without them it forgets the conversation."""
    prompt_growth.require_reach(chat, "earlier_user", "An earlier user turn of the history")
    prompt_growth.require_reach(
        chat, "earlier_assistant", "An earlier assistant turn of the history"
    )
    on_chat = chat.client.settings.surface == "chat"
    if on_chat and not prompt_growth.attempt(chat, "empty_tool_calls").refused:  # as OpenAI does
        prompt_growth.require_reach(
            chat, "empty_tool_calls", "A turn of the history with `tool_calls: []`"
        )


@pytest.mark.slow
def test_consecutive_user_messages_reach_the_model(chat):
    """Two user messages in a row both reach the model. People send a second before the answer."""
    reply = prompt_growth.attempt(chat, "two_users")
    prefer(not reply.refused, "Two user messages in a row are rejected", actual=reply.problem)
    prompt_growth.require_reach(chat, "two_users", "The first of two user messages")


@pytest.mark.chain
def test_content_parts_reach_the_model(chat):
    """Content as an array of text parts is treated like a string. Many clients send nothing
    else."""
    prompt_growth.require_reach(chat, "user_parts", "A user's content given as text parts")
    for plain, role in [("earlier_assistant", "assistant"), ("system", "system")]:
        prompt_growth.require_reach(chat, plain, f"A {role} message", blame=False)
        prompt_growth.require_reach(
            chat, f"{role}_parts", f"The {role}'s content given as text parts"
        )


def test_texts_reach_the_model_unchanged(chat):
    """A text stands in the prompt as it was sent. A template that takes out its own switches, or
    escapes markup, damages addresses and code."""
    text = f"{FACT} {prompt('awkward')}"
    for conversation, place in PLACES.items():
        shown = prompt_growth.shown(chat, conversation, text)
        if shown and FACT in shown.text:  # a text that is lost whole has another check
            written = shown.text[shown.text.index(FACT) :]
            kept = text in written or ("tool" in conversation and text in as_json_string(written))
            found = {"expected": repr(text), "actual": repr(written[: len(text)])}
            message = f"The text of {place} is changed on its way to the model\n{advice.TEMPLATE}"
            expect(kept, message, shown.exchange, **found)
    # A gateway may change a chat, and not the prompt that is shown. A text must add as many tokens
    # in one place as in another.
    added = {}
    for conversation in ("system", "user"):
        pair = [prompt_growth.attempt(chat, conversation, each) for each in (text, FACT)]
        whole, short = (prompt_tokens(chat.require_answer(each, blame=False)) for each in pair)
        require(short and whole > short, "prompt_tokens can't tell, or the text is lost whole")
        added[conversation] = whole - short, pair
    most = max(count for count, _ in added.values())
    for conversation, (count, pair) in added.items():
        message = f"The text of {PLACES[conversation]} is changed on its way to the model"
        found = {"expected": f"it adds {most} tokens, as elsewhere", "actual": f"it adds {count}"}
        expect(count >= most - 1, f"{message}\n{advice.TEMPLATE}", *pair, **found)


def as_json_string(written):
    """What a text says if it is the rest of a string in JSON. Templates may write tools so."""
    try:
        return json.JSONDecoder().raw_decode(f'"{written}')[0]
    except ValueError:
        return ""


@chat_only
def test_control_token_in_a_text_stays_text(chat):
    """A control token that a user spells out is only text. Otherwise a pasted page can end the
    user's turn, and go on as the system."""
    plain = chat.given("Hi", max_tokens=2)
    shown = chat.shown("Hi")
    own = shown and symptoms.SPECIAL_TOKEN.search(shown.text.rpartition("Hi")[2])
    for token in [own[0]] if own else TURN_ENDS:
        reply = chat.invalid(f"Hi{token * REPEATS}")
        added = prompt_tokens(reply) - prompt_tokens(plain)
        found = {"expected": "several tokens", "actual": f"{token} counts as one token"}
        message = "A control token in a user's text becomes the real token"
        prefer(not (reply.ok and added == REPEATS), message, reply, plain, **found)
    require(own, "The server shows no prompt, so its control tokens are unknown")
    require(reply.refused or prompt_growth.is_prompt_of(plain, shown), "prompt_tokens can't tell")


@pytest.mark.feature("tools")
@report("Blaizzy/mlx-vlm/pull/1864")
def test_tool_results_reach_the_model(chat, tools):
    """A call with null content, then its result, is accepted and reaches the model. Every agent's
    second request looks like this."""
    prompt_growth.require_reach(chat, "tool_result", "A tool result after a call with null content")
    prompt_growth.require_reach(chat, "earlier_call", "An earlier tool call")
    prompt_growth.require_reach(chat, "first_of_two_results", "The first of two tool results")


@pytest.mark.slow
@pytest.mark.feature("tools")
def test_tool_descriptions_reach_the_model(chat, tools):
    """Every tool reaches the model with its description. The model chooses by it."""
    prompt_growth.require_reach(chat, "second_tool", "A second tool's description")
    prompt_growth.require_reach(chat, "tool_parameter", "A parameter's description")


@pytest.mark.slow
@pytest.mark.feature("tools")
def test_tool_result_in_parts_reaches_the_model(chat, tools):
    """A result may be text parts, and the call before it may have no `content` at all. MCP clients
    and SDKs that leave out nulls send that."""
    prompt_growth.require_reach(chat, "tool_result", "A tool result", blame=False)
    prompt_growth.require_reach(
        chat, "tool_result_parts", "A result in text parts, after a call with no content,"
    )


@pytest.mark.slow
@pytest.mark.feature("tools")
def test_system_prompt_reaches_the_model_with_tools(chat, tools):
    """The system prompt survives when tools are on offer. Templates put the tools in its place."""
    prompt_growth.require_reach(chat, "system", "The system prompt", blame=False)
    prompt_growth.require_reach(chat, "system_with_tools", "With tools, the system prompt")

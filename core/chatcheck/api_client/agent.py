"""The loop of an agent: ask, hand back the tools' results, and ask again."""

from collections.abc import Callable
from typing import Any

from chatcheck.api_client.client import Prompt, as_messages
from chatcheck.exchange import SURFACES, Exchange
from chatcheck.exchange.reply import ToolCall
from chatcheck.exchange.surface.chat_form import NATIVE


def run_agent(
    ask: Callable[[Prompt], Exchange],
    prompt: Prompt,
    run_tool: Callable[[ToolCall], str | None],
    max_turns: int,
) -> list[Exchange]:
    """Each turn's exchange. The server's own messages go back as they came, thoughts included.

    The loop ends at a reply with no whole call, or when `run_tool` has no result for a call.
    """
    messages, turns = as_messages(prompt), list[Exchange]()
    while len(turns) < max_turns:
        turns.append(reply := ask(list(messages)))
        if not reply.ok or not reply.tool_calls or reply.cut_off:
            break
        results = [(call.id, run_tool(call)) for call in reply.tool_calls]
        if any(result is None for _, result in results):
            break
        messages.append(own_message(reply))
        messages += [{"role": "tool", "tool_call_id": i, "content": text} for i, text in results]
    return turns


def own_message(reply: Exchange) -> dict[str, Any]:
    """The reply as a client appends it to the history. A stream's deltas are joined."""
    said, message_of = reply.choice.message, SURFACES[reply.surface].message_of
    if said.native and message_of:
        return message_of(said.native[reply.surface]) | {NATIVE: said.native}
    if not reply.stream and isinstance(sent := reply.search("choices[0].message"), dict):
        return sent
    message: dict[str, Any] = {"role": "assistant", "content": reply.choice.message.content or None}
    deltas = [piece.delta for piece in reply.stream.deltas.get(0, [])] if reply.stream else []
    for name in ("reasoning", "reasoning_content"):
        if thoughts := "".join(getattr(delta, name) for delta in deltas):
            message[name] = thoughts
    if reply.tool_calls:
        message["tool_calls"] = [call.model_dump(exclude={"index"}) for call in reply.tool_calls]
    return message

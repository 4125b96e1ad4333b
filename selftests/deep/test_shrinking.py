from chatcheck.invariants.shrinking import minimal, shrink
from chatcheck.probing import prompts
from chatcheck.reference.validation import Dialect, validate


def conversation(turns):
    for number in range(turns):
        call = prompts.tool_call("ping", "{}", f"call{number:05}")
        yield {"role": "user", "content": f"question {number}"}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": call["id"], "content": "" if number == 6 else "up"}


def test_a_long_conversation_shrinks_to_the_turns_and_fields_that_matter():
    tools = [prompts.tool("get_time"), prompts.tool("ping")]
    request = {"model": "parrot", "messages": list(conversation(10)), "seed": 1, "tools": tools}
    request |= {"tool_choice": "auto", "stream": True, "stream_options": {"include_usage": True}}
    tried = []

    def shows(smaller):
        validate(smaller, Dialect())
        tried.append(smaller)
        return smaller.get("stream") and any(m["content"] == "" for m in smaller["messages"])

    smallest = shrink(request, shows, tries=60)
    assert [message["role"] for message in smallest.pop("messages")] == [
        "user",
        "assistant",
        "tool",
    ]
    assert smallest == {"model": "parrot", "stream": True}
    assert len(tried) <= 60


def test_shrinking_keeps_to_its_budget_and_still_shows_the_fault():
    tried = []
    kept = minimal(range(100), lambda some: tried.append(some) or {3, 97} <= set(some), tries=5)
    assert len(tried) == 5
    assert {3, 97} < set(kept)

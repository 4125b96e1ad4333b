"""Conversations of an agent, in which the server's own messages go back unchanged."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from chatcheck.api_client import Prompt, as_messages
from chatcheck.api_client.agent import own_message, run_agent
from chatcheck.exchange import Exchange
from chatcheck.invariants.shrinking import shrink
from chatcheck.outcome import Outcome, require
from chatcheck.probing import prompts
from chatcheck.probing.deep.examiner import Examiner, Request
from chatcheck.probing.deep.findings import Finding, Findings, Law
from chatcheck.probing.deep.losses import losses
from chatcheck.probing.deep.variations import tool

_TURNS = 6
_BUDGET_SHARE = 0.13  # long thoughts, sent back in each turn, would use it all
_SHRINKING_TRIES = 20
_TOOLS = [
    tool("list_files"),
    tool(
        "read_file",
        {
            "properties": {"path": {"type": "string", "enum": ["src/说明 1.txt"]}},
            "required": ["path"],
        },
    ),
    tool(
        "run_tests",
        {"properties": {"jobs": {"type": "integer", "enum": [2]}}, "required": ["jobs"]},
    ),
]
_RESULTS = {
    "list_files": '["src/说明 1.txt"]',
    "read_file": "x = 1\nprint(x < 2)",
    "run_tests": "3 passed",
}
_SAY = 'First say "Let me look at the project now."'
_NAMES = ", ".join(_RESULTS)
_TASKS = {
    "one call a turn": f"{_SAY} Then call these one at a time: {_NAMES}, read_file.",
    "several calls a turn": f"{_SAY} Then call {_NAMES}, all at once.",
}


def run_agent_loops(examiner: Examiner) -> Findings:
    """Plain and streamed, with thinking off and on, and with one call a turn and several."""
    quirks = examiner.chat.quirks
    manners: dict[str, Request] = {"": {}}
    if quirks.thinking is not None and not (quirks.room or quirks.plain_fields):
        manners["thinking on"] = quirks.thinking
    with examiner.gathering() as findings:
        loops, limit = 0, examiner.budget.after(_BUDGET_SHARE)
        for task, stream, manner in _pairs_first(list(_TASKS), examiner.modes[::-1], list(manners)):
            if examiner.budget.is_past(limit):
                break
            loop = _Loop(examiner, manners[manner] | {"tools": _TOOLS, "stream": stream}, task)
            loops += loop.run()
            for finding in loop.found:
                if all(finding.code != known.code for known in findings.found):
                    trigger = f"in an agent loop with {' and '.join(filter(None, [task, manner]))}"
                    findings.found.append(
                        dataclasses.replace(loop.shrunk(finding), trigger=trigger)
                    )
        findings.notes.append(f"{loops} loops with calls ran for {_TURNS} turns or more.")
        require(loops, "The model made no call, even when forced to")
    return findings


def _pairs_first(*choices: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Every mix of three choices between two. In the first half, every two values meet."""

    def parity(mix: tuple[Any, ...]) -> int:
        return sum(values.index(each) for values, each in zip(choices, mix, strict=True)) % 2

    return sorted(itertools.product(*choices), key=parity)


class _Loop:
    def __init__(self, examiner: Examiner, fields: Request, task: str) -> None:
        self._examiner, self._fields, self._task = examiner, fields, task
        self._turns: list[Exchange] = []
        self._requests: dict[str, Request] = {}
        self.found: list[Finding] = []

    def run(self) -> bool:
        """Whether the loop got through its turns, with calls among them."""
        messages: list[Request] = []
        while len(self._turns) < _TURNS:
            messages.append({"role": "user", "content": _TASKS[self._task]})
            last = run_agent(self._ask, messages, lambda call: _RESULTS.get(call.name), _TURNS)[-1]
            if not last.ok or last.tool_calls or last.cut_off:
                break
            messages = [*last.request["messages"], own_message(last)]
        called = [turn for turn in self._turns if turn.tool_calls]
        return len(self._turns) >= _TURNS - 1 and bool(called)

    def shrunk(self, finding: Finding) -> Finding:
        def shown_by(request: Request) -> Finding | None:
            return next((each for each in self._faults(request) if each.code == finding.code), None)

        with self._examiner.budget.shrinking():
            smallest = shrink(self._requests[finding.code], shown_by, _SHRINKING_TRIES)
        return shown_by(smallest) or finding

    def _ask(self, prompt: Prompt) -> Exchange:
        """By the model's own choice if it will. Otherwise the next call is forced."""
        request = self._fields | {"messages": as_messages(prompt)}
        reply = self._examine(request)
        since = itertools.takewhile(lambda m: m["role"] != "user", reversed(request["messages"]))
        done = sum(message["role"] == "tool" for message in since)
        if reply.ok and not reply.tool_calls and done < len(_TOOLS):
            named = prompts.named_tool(_TOOLS[done]["function"]["name"])
            choice = named if self._task.startswith("one") else "required"
            if self._examiner.send(request | {"tool_choice": choice}).tool_calls:
                reply = self._examine(request | {"tool_choice": choice})
        self._turns.append(reply)
        return reply

    def _examine(self, request: Request) -> Exchange:
        for finding in self._faults(request)[:1]:
            self.found.append(finding)
            self._requests.setdefault(finding.code, request)
        return self._examiner.send(request)

    def _faults(self, request: Request) -> list[Finding]:
        found = self._examiner.faults(request)
        if found and found[0].proof[0].refused:
            return list(self._refusal(request, found[0]))
        # Streamed loops are compared with plain replies, and plain ones are searched for losses.
        if found and found[0].outcome is Outcome.FAIL:
            return found
        if request.get("stream"):
            return self._examiner.stream_difference(request) + found
        return (losses(self._examiner, request) if len(request["messages"]) == 5 else []) + found

    def _refusal(self, request: Request, refusal: Finding) -> Iterator[Finding]:
        """Some providers document that they refuse their own thoughts."""
        thought = any(m.get("reasoning") or m.get("reasoning_content") for m in request["messages"])
        if any(message["role"] == "assistant" for message in request["messages"]):
            message = refusal.message.replace("A valid request", "The server's own message")
            yield Finding(
                Law.ANSWERED,
                message,
                refusal.proof,
                refusal.value,
                Outcome.WARN if thought else Outcome.FAIL,
            )

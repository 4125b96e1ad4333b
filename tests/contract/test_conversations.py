"""The requests that users really send, held to every law. docs/deep-checks.md has the method.

Requests are greedy, and equal ones are sent only once. `examiner.faults` sends one, and demands
what holds for any reply: an answer, with the API's shape and framing, a true finish reason and
usage, well-formed calls with new ids, and no control tokens. `stream_difference` demands that a
stream and a plain reply agree. `losses` pads each text of a request, and demands that
prompt_tokens grow by as much.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import pytest

from chatcheck.api_client import Prompt, as_messages
from chatcheck.api_client.agent import own_message, run_agent
from chatcheck.deep.dictation import dictate
from chatcheck.deep.examiner import Examiner, Request
from chatcheck.deep.exploration import explore
from chatcheck.deep.findings import Law
from chatcheck.deep.losses import losses
from chatcheck.deep.variations import tool
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Breach, Kind
from chatcheck.invariants.shrinking import for_a_while, shrink
from chatcheck.outcome import Outcome
from chatcheck.probing import no_call, prompts, report, server_checks

pytestmark = server_checks("contract", "slow", "deep")

TURNS = 6
SEARCHED_LENGTH = 5  # the task and two rounds; each search for losses costs several requests
NEEDED_LOOPS = 4  # in which every two choices meet
SHRINKING_TRIES = 20
THINKING = "thinking on"
TOOLS = [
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
RESULTS = {
    "list_files": '["src/说明 1.txt"]',
    "read_file": "x = 1\nprint(x < 2)",
    "run_tests": "3 passed",
}
SAY = 'First say "Let me look at the project now."'
NAMES = ", ".join(RESULTS)
TASKS = {
    "one call a turn": f"{SAY} Then call these one at a time: {NAMES}, read_file.",
    "several calls a turn": f"{SAY} Then call {NAMES}, all at once.",
}


@pytest.fixture
def generated(examiner, pytestconfig, attach):
    option = pytestconfig.option
    findings = explore(examiner, option.chat_seed or 0, risky=option.chat_risky)
    attach("reached", findings.notes)
    return findings


@pytest.mark.feature("tools")
@report("sgl-project/sglang/issues/17551")
def test_agent_loop_keeps_every_law(examiner, tools, attach):
    """Each turn of an agent's loop is sound, with the server's own messages as its history. This
    is what coding agents and assistants send all day."""
    # Plain and streamed, with thinking off and on, and with one call a turn and several.
    quirks = examiner.chat.quirks
    manners: dict[str, Request] = {"": {}}
    if quirks.thinking is not None and not (quirks.room or quirks.plain_fields):
        manners[THINKING] = quirks.thinking
    with examiner.gathering() as findings:
        loops, mixes = list[str](), _pairs_first(list(TASKS), examiner.modes[::-1], list(manners))
        for number, (task, stream, manner) in enumerate(mixes):
            if number >= NEEDED_LOOPS and not examiner.budget.allows_a_bonus():
                break
            loop = Loop(examiner, manners[manner] | {"tools": TOOLS, "stream": stream}, task)
            loops += [manner] * loop.run()
            for finding in loop.found:
                if all(finding.code != known.code for known in findings.found):
                    trigger = f"in an agent loop with {' and '.join(filter(None, [task, manner]))}"
                    # It counts even if the budget ends while it is being shrunk.
                    findings.found.append(dataclasses.replace(finding, trigger=trigger))
                    findings.found[-1] = dataclasses.replace(loop.shrunk(finding), trigger=trigger)
        findings.notes.append(f"{len(loops)} loops with calls ran for about {TURNS} turns.")
        if THINKING in manners:
            findings.notes.append(f"Thinking was on in {loops.count(THINKING)} of them.")
        if not loops:
            weather = tools(prompts.prompt("weather"), "get_weather")
            no_call("The model made no call, even when forced to", weather)
    findings.conclude(attach)


class Loop:
    """One task. Each message of the server goes back whole, with its text, thoughts and calls,
    and then a result for each call. After an answer, the task is set again."""

    def __init__(self, examiner: Examiner, fields: Request, task: str) -> None:
        self._examiner, self._fields, self._task = examiner, fields, task
        self._turns: list[Exchange] = []
        self._requests: dict[str, Request] = {}
        self.found: list[Breach] = []

    def run(self) -> bool:
        """Whether the loop got through its turns, with calls among them."""
        messages: list[Request] = []
        while len(self._turns) < TURNS:
            messages.append({"role": "user", "content": TASKS[self._task]})
            last = run_agent(self._ask, messages, lambda call: RESULTS.get(call.name), TURNS)[-1]
            if not last.ok or last.tool_calls or last.cut_off:
                break
            messages = [*last.request["messages"], own_message(last)]
        called = [turn for turn in self._turns if turn.tool_calls]
        return len(self._turns) >= TURNS - 1 and bool(called)

    def shrunk(self, finding: Breach) -> Breach:
        def shown_by(request: Request) -> Breach | None:
            return next((each for each in self._faults(request) if each.code == finding.code), None)

        smallest = shrink(self._requests[finding.code], for_a_while(shown_by), SHRINKING_TRIES)
        return shown_by(smallest) or finding

    def _ask(self, prompt: Prompt) -> Exchange:
        """By the model's own choice if it will. Otherwise the next call is forced."""
        request = self._fields | {"messages": as_messages(prompt)}
        reply = self._examine(request)
        since = itertools.takewhile(lambda m: m["role"] != "user", reversed(request["messages"]))
        done = sum(message["role"] == "tool" for message in since)
        if reply.ok and not reply.tool_calls and done < len(TOOLS):
            named = prompts.named_tool(TOOLS[done]["function"]["name"])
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

    def _faults(self, request: Request) -> list[Breach]:
        found = self._examiner.faults(request)
        if found and found[0].kind is Kind.REFUSAL:
            return list(self._refusal(request, found[0]))
        # Streamed loops are compared with plain replies, and plain ones are searched for losses.
        if found and found[0].outcome is Outcome.FAIL:
            return found
        if request.get("stream"):
            return self._examiner.stream_difference(request) + found
        is_telling = len(request["messages"]) == SEARCHED_LENGTH
        return (losses(self._examiner, request) if is_telling else []) + found

    def _refusal(self, request: Request, refusal: Breach) -> Iterator[Breach]:
        """Some providers document that they refuse their own thoughts. A refusal of the first
        turn is for the checks of tools to report."""
        thought = any(m.get("reasoning") or m.get("reasoning_content") for m in request["messages"])
        if any(message["role"] == "assistant" for message in request["messages"]):
            message = refusal.message.replace("A valid request", "The server's own message")
            outcome = Outcome.WARN if thought else Outcome.FAIL
            yield dataclasses.replace(refusal, message=message, outcome=outcome)


def _pairs_first(*choices: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Every mix of three choices between two. In the first half, every two values meet."""

    def parity(mix: tuple[Any, ...]) -> int:
        return sum(values.index(each) for values, each in zip(choices, mix, strict=True)) % 2

    return sorted(itertools.product(*choices), key=parity)


@report("smg-project/smg/issues/1888")
def test_output_arrives_as_written(examiner, attach):
    """What the model writes arrives unchanged, in an answer, in a call and in JSON. An agent that
    edits files needs every character."""
    dictate(examiner).conclude(attach)


def test_generated_requests_are_answered(generated):
    """Any mix of valid messages, tools and fields gets an answer. Clients send mixes that nobody
    tried by hand."""
    generated.expect_none(Law.ANSWERED)


@report("vllm-project/vllm/issues/54881")
def test_generated_requests_get_sound_replies(generated):
    """The reply to any valid request keeps every invariant. Features that work alone often break
    together."""
    generated.expect_none(Law.WELL_FORMED)


@report("sgl-project/sglang/issues/34214")
def test_generated_requests_stream_the_same_reply(generated):
    """Text, thoughts, calls, finish reason and usage are the same in a stream. Streams have parsers
    of their own."""
    generated.expect_none(Law.SAME_IN_A_STREAM)


def test_generated_requests_reach_the_model_whole(generated):
    """Every message, result and description reaches the model, whatever stands around it. The
    model can't use what a template drops."""
    generated.expect_none(Law.NOTHING_SENT_IS_LOST)


@report("vllm-project/vllm/issues/39929")
def test_generated_fields_take_nothing_away(generated):
    """A field that leaves the prompt as it is costs no text and no call. Otherwise a client's
    defaults switch its tools off."""
    generated.expect_none(Law.UNMOVED)

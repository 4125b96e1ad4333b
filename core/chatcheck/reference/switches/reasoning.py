"""Thinking modes, and the faults and oddities of reasoning models."""

from collections.abc import Iterator

from chatcheck.reference.call import Call, Json
from chatcheck.reference.job import SHORT_THOUGHT, Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import BODY, CHOICE, CHUNK, CHUNKS, DRAFT, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import has, is_prose, parts, thinking_is_off
from chatcheck.reference.tokenizer import token, tokenize


def _spill_cut_thought(choice: Choice, call: Call, heading: str) -> None:
    if (
        not call.streams
        and choice.thought
        and choice.finish == "length"
        and not (choice.text or choice.calls)
    ):
        choice.thought, choice.text = [], [*tokenize(heading), *choice.thought][: choice.tokens]


@switch("thinking", "mode", JOB)
def _(job: Job, call: Call) -> None:
    """A short thought comes first, unless the request switches thinking off."""
    job.thought_tokens = 0 if thinking_is_off(call) else SHORT_THOUGHT


@switch("thinking-stubborn", "mode", JOB)
def _(job: Job, call: Call) -> None:
    """A thought of 1,000 tokens comes first, whatever the request says."""
    job.thought_tokens = 1000


@switch("think-block-in-content", "grey", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """The whole think block is in content."""
    if draft.thought and is_prose(draft, call):
        block = [token("<think>"), token("\n"), *draft.thought, token("</think>"), token("\n\n")]
        draft.thought, draft.text = [], [*block, *draft.text]


@switch("orphan-think-close", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """The thought and a lone closing tag are in content."""
    if draft.thought and is_prose(draft, call):
        block = [*draft.thought, token("\n"), token("</think>"), token("\n\n")]
        draft.thought, draft.text = [], [*block, *draft.text]


@switch("truncated-thinking-as-content", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """In a whole reply, a thought cut short by the cap is in content, untagged."""
    _spill_cut_thought(choice, call, "")


@switch("truncated-thinking-as-content:heading", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """A thought cut short is in content, under a "Thinking Process" heading."""
    _spill_cut_thought(choice, call, "Thinking Process:\n\n")


@switch("truncated-thinking-as-content:tag", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """At a cap of 1 or 2, the content is the opening think tag."""
    if choice.thought and choice.tokens <= 2:
        choice.thought, choice.text = [], [token("<think>")]


@switch("white-space-differs-in-stream", "grey", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A whole reply starts with a newline, which a stream leaves out."""
    if choice.text and not call.streams and is_prose(choice, call):
        first = choice.text[0]
        choice.text[0] = first._replace(text=f"\n{first.text}", raw=b"\n" + first.raw)


@switch("answer-in-reasoning", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With thinking switched off, the answer is in the reasoning field."""
    if thinking_is_off(call) and not draft.calls:
        draft.thought, draft.text = draft.text, []


@switch("thinking-switch-ignored", "grey", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """The model thinks though enable_thinking is false."""
    if (call.body.get("chat_template_kwargs") or {}).get("enable_thinking") is False:
        job.thought_tokens = SHORT_THOUGHT


@switch("reasoning-repeated-in-content", "fault", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> None:
    """The thought is in its own field and in content too."""
    if is_prose(choice, call):
        choice.text = [*choice.thought, *choice.text]


@switch("reasoning-as-content-in-stream", "fault", CHUNK, implies=("thinking",))
def _(chunk: Json, call: Call) -> None:
    """A stream sends the thought as content, though a whole reply keeps it apart."""
    for delta in parts(chunk):
        if "reasoning_content" in delta:
            delta["content"] = delta.pop("reasoning_content")


@switch("reasoning-lost-in-stream", "fault", CHUNKS, implies=("thinking",))
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A stream leaves out the thought that a whole reply has."""
    return (chunk for chunk in chunks if not has(chunk, "reasoning_content"))


@switch("reasoning-field-names", "common", BODY, implies=("thinking",))
def _(body: Json, call: Call) -> None:
    """The thought is in `reasoning`."""
    for part in parts(body):
        if "reasoning_content" in part:
            part["reasoning"] = part.pop("reasoning_content")


@switch("reasoning-field-names:both", "common", BODY, implies=("thinking",))
def _(body: Json, call: Call) -> None:
    """The thought is in both `reasoning` and `reasoning_content`."""
    for part in parts(body):
        if "reasoning_content" in part:
            part["reasoning"] = part["reasoning_content"]


@switch("empty-content-on-length", "legal", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """A thought of 300 tokens uses up any small cap, which leaves content empty."""
    if job.thought_tokens:
        job.thought_tokens = 300


@switch("whitespace-after-thinking", "common", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """After a thought, content starts with two newlines, even beside a tool call."""
    if draft.thought:
        draft.text = [token("\n\n"), *draft.text]

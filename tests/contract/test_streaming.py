import functools

from chatcheck.invariants import symptoms
from chatcheck.outcome import (
    expect,
    prefer,
    require,
)
from chatcheck.probing import (
    expect_alike,
    prompt,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="streaming")


def test_stream_is_answered(chat):
    """A plain question gets a stream with an answer in it. Every chat interface asks this way."""
    reply = chat(prompt("short"), stream=True)
    require(chat.short().text.strip(), "Blocked by another finding: a plain reply has no answer")
    said = reply.text.strip() or reply.cut_off
    expect(said, "A stream has no text, though a plain reply has", reply, expected="an answer")


@report("vllm-project/vllm/issues/43221")
def test_stream_adds_up_to_the_answer(chat, control):
    """A stream's deltas add up to the text of the plain reply. Otherwise users of one mode get
    a damaged answer."""

    def describe(plain, streamed):
        how = symptoms.difference(plain.text.strip(), streamed.text.strip())
        message = "A stream steadily gives another answer than a plain reply"
        prefer(how, message, streamed, plain, expected=repr(plain.text), actual=repr(streamed.text))
        return f"A stream {how}"

    ask = functools.partial(chat.given, control.prompt)
    expect_alike(chat, ask, lambda reply: reply.text.strip(), describe)


def test_stream_has_the_same_white_space(chat, control):
    """An answer has the same white space around it in both modes. Clients that compare or parse it
    work in only one of them otherwise."""
    asks = [chat.short, functools.partial(chat.given, control.prompt)]
    pairs = [(ask(), ask(stream=True)) for ask in asks]
    same = all(plain.text.strip() == streamed.text.strip() for plain, streamed in pairs)
    require(same, "The two modes differ in more than white space")
    plain, streamed = pairs[0]
    found = {"expected": repr(plain.text), "actual": repr(streamed.text)}
    for edge, trim in [("starts", str.rstrip), ("ends", str.lstrip)]:
        # Once may be chance, on a server whose output varies.
        differ = [pair for pair in pairs if trim(pair[0].text) != trim(pair[1].text)]
        message = f"A stream {edge} with other white space than a plain reply"
        prefer(differ != pairs, message, streamed, plain, **found)


def test_conversation_can_switch_modes(chat):
    """A conversation may go from plain to streamed and back. Apps stream answers, and fetch
    titles and summaries whole."""
    messages = []
    for name, stream in [("short", False), ("other_short", True), ("short_chinese", False)]:
        messages.append({"role": "user", "content": prompt(name)})
        chat.expect_answer(reply := chat.attempt(messages, stream=stream, answer_tokens=16))
        require(reply.text.strip(), "The model gave no answer to go on from")
        messages.append({"role": "assistant", "content": reply.text})

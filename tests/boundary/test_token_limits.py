import pytest

from chatcheck.invariants import symptoms
from chatcheck.outcome import (
    expect,
    require,
    unsupported,
)
from chatcheck.probing import (
    expect_no_crash,
    prompt,
    prompts,
    server_checks,
)

pytestmark = server_checks("boundary")


def quick_question(chat):
    """A large cap is safe only with a prompt that the model ends by itself."""
    require(not chat.short().cut_off, "The model doesn't end its answers, and would use up the cap")
    return prompt("short")


def test_max_tokens_zero_is_not_unlimited(chat, control):
    """max_tokens 0 is refused, or gives next to nothing. A client whose budget has run out must not
    get an unbounded answer."""
    is_telling = len(chat.short().text.split()) > 4 and not chat.short().cut_off
    reply = chat.invalid(prompt("short") if is_telling else control.prompt, max_tokens=0)
    if (shown := symptoms.fewest_tokens(f"{reply.reasoning} {reply.text}")) > 2:
        capped = (
            symptoms.fewest_tokens(chat.given(control.prompt, max_tokens=5).text) <= chat.cap(5) + 1
        )
        require(capped, "Blocked by another finding: every cap is ignored")
    expect(shown <= 2, "max_tokens 0 means no cap", reply, expected="HTTP 400", actual=reply.text)
    expect_no_crash({"max_tokens 0": reply})


@pytest.mark.surface("chat", "messages")
def test_max_tokens_one_is_accepted(chat):
    """max_tokens 1 gives a reply. Health checks and classifiers ask for exactly that."""
    chat.expect_answer(chat.attempt(prompt("short"), max_tokens=1))


@pytest.mark.slow
def test_long_answer_is_delivered(chat):
    """An answer of some hundred tokens arrives whole in a plain reply. It is the first to meet a
    proxy's timeout or a hidden limit."""
    reply = chat(prompts.story(), answer_tokens=256)
    said = reply.text.strip() or reply.reasoning.strip()
    require(said or chat.short().text.strip(), "Blocked by another finding: all answers are empty")
    expect(said, "A long answer is empty", reply, expected="text", actual="none")


def test_max_tokens_at_the_limit_is_accepted(chat, chat_settings):
    """A cap at the output limit is accepted. Most clients send their largest cap every time."""
    limit = min(chat_settings.output_limit, (chat_settings.context_size or 2**31) * 3 // 4)
    if (reply := chat.attempt(quick_question(chat), max_tokens=limit)).refused:
        mend = "set OUTPUT_LIMIT or CONTEXT_SIZE"
        unsupported(f"A cap of {limit} is refused; {mend} ({reply.problem})")
    chat.expect_answer(reply)


def test_max_tokens_past_the_limit_is_no_server_error(chat, chat_settings):
    """A cap past the limit, or below zero, is refused or clamped. It must not overflow or reserve
    memory."""
    caps = {"past the limit": chat_settings.output_limit + 1, "of a billion": 10**9, "of -1": -1}
    question = quick_question(chat)
    replies = {f"max_tokens {name}": chat.invalid(question, max_tokens=caps[name]) for name in caps}
    expect_no_crash(replies)
    for name, reply in list(replies.items())[:2] if chat.short().text.strip() else []:
        empty = reply.ok and reply.cut_off and not (reply.text or reply.shows_thinking)
        expect(not empty, f"{name} gets an empty answer", reply, expected="HTTP 400, or an answer")

import pytest

from chatcheck.outcome import expect, prefer, require
from chatcheck.probing import (
    expect_no_crash,
    expect_refusal,
    images,
    prompts,
    reach,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="images")

# A server can fetch nothing from any of these.
UNREADABLE = {
    "An image that is no picture": "data:image/png;base64,bm8gcGljdHVyZQ==",
    "A bad image URL": "https://[",
}


@pytest.fixture
def sight(chat):
    return images.Sight(chat)


@report("FlashML-org/FreeToken/issues/348")
def test_image_reaches_the_model(chat):
    """An image reaches the model as a picture, or is cleanly refused. Otherwise the model makes up
    what it sees."""
    images.Sight(chat, blame=True)


@report("waybarrios/vllm-mlx/issues/718")
def test_new_image_gets_a_new_answer(sight):
    """The same question about another picture is answered anew. A cache that knows only the text
    tells one user about another's picture."""
    pair = sight.stale_pair()
    message = "A new picture gets the old picture's answer, from a stale cache"
    expect(not pair, message, *pair, expected="an answer to the picture that was sent")


def test_image_counts_in_usage(chat, sight):
    """An image adds to prompt_tokens. Clients plan their context and their budget by it."""
    counts_text = sight.cost > 0 or reach.counts_follow_the_prompt(chat)
    require(counts_text, "Blocked by another finding: prompt_tokens does not follow the prompt")
    message = "prompt_tokens leaves out an image that the model sees"
    prefer(sight.cost > 0, message, sight.red, sight.blind, expected="more tokens with an image")


@pytest.mark.slow
def test_image_reaches_the_model_in_a_stream(chat, sight):
    """A stream sees the same picture as a plain reply. Chat windows only ever stream."""
    chat.short(stream=True)
    reply = chat.require_answer(sight.streamed(), subject="A stream with an image")
    seen = sight.knows_colours and images.colour_in(reply) == "red"
    message = "In a stream, an image never reaches the model"
    expect(seen or sight.added(reply, sight.blind) > 0.5, message, reply, actual=reply.text)


@pytest.mark.slow
@report("Blaizzy/mlx-vlm/issues/1084")
def test_every_image_reaches_the_model(sight):
    """Each image of a message reaches the model, or several are cleanly refused. People ask it to
    compare two."""
    message = "Of several images, only one reaches the model"
    expect(sight.keeps_every_picture(), message, expected="each image raises prompt_tokens")


@pytest.mark.slow
@report("youssefvdel/qwengate/pull/32")
def test_earlier_image_reaches_the_model(chat, sight):
    """An image in an earlier turn still reaches the model. The second question about it needs
    it."""
    reply, without = sight.in_conversation("earlier_user", turn=0)
    prefer(not reply.refused, "An image in an earlier turn is rejected", actual=reply.problem)
    chat.require_answer(reply, subject="A request with an image in an earlier turn")
    message = "An image in an earlier turn never reaches the model"
    expect(sight.added(reply, without) > 0.5, message, reply, without, expected="more tokens")


@pytest.mark.slow
@pytest.mark.surface("responses", "messages")
@report("griffinwork40/agent-afk/issues/127")
def test_image_in_a_tool_result_reaches_the_model(chat, sight):
    """An image in a tool's result reaches the model as a picture. Coding agents read screenshots
    that way."""
    reach.require_reach(chat, "tool_result", "A tool result", blame=False)
    reply, without = sight.in_conversation("tool_result", turn=-1)
    prefer(not reply.refused, "An image in a tool result is rejected", actual=reply.problem)
    chat.require_answer(reply, subject="A request with an image in a tool result")
    heavy, _ = sight.in_conversation("tool_result", turn=-1, heavy=True)
    message = "An image in a tool result is sent as text"
    expect(not images.counts_base64(reply, heavy), message, reply, heavy, expected="one count")
    message = "An image in a tool result never reaches the model"
    expect(sight.added(reply, without) > 0.5, message, reply, without, expected="more tokens")


@pytest.mark.slow
def test_text_beside_an_image_reaches_the_model(chat, sight):
    """Text parts before and after an image all reach the model. Documents mix the two."""
    reach.require_reach(chat, "user_parts", "Content given as text parts", blame=False)
    words = prompts.filler(reach.PADDING_WORDS)
    reply = chat.require_answer(sight.weigh(words, images.picture("red"), words))
    more = reach.prompt_tokens(reply) - reach.prompt_tokens(sight.red)
    require(reach.prompt_tokens(reply), "There is no prompt_tokens to tell by")
    message = "Text beside an image never reaches the model"
    expect(more > 1.6 * reach.PADDING_WORDS, message, reply, actual=f"{more} tokens for 30 words")


@pytest.mark.slow
@report("qualcomm/GenieX/issues/837")
def test_image_formats_are_read(sight):
    """JPEG, WEBP, GIF, and PNG in grey or with transparency are read, or cleanly refused. Photos
    and screenshots come in these forms."""
    replies = sight.in_each_form()
    expect_no_crash(replies)
    for name, reply in replies.items():
        lost = reply.ok and sight.is_counted and sight.added(reply, sight.blind) < 0.5
        expect(not lost, f"{name} is dropped silently", reply, expected="more prompt_tokens")


@pytest.mark.slow
@report("BerriAI/litellm/issues/14085")
def test_unreadable_image_is_refused(sight):
    """A broken image or URL gets a 4xx. Clients retry a 5xx, and gateways take the server for
    dead."""
    expect_refusal({name: sight.send_invalid(url) for name, url in UNREADABLE.items()})

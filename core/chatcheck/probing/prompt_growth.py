"""Tells whether a part of a request reaches the model, whatever the model's skill.

Where the server shows its prompt, the part is looked for there. Elsewhere it is sent short and
then padded: if `prompt_tokens` stays the same, the template drops it.
"""

from typing import Any

from chatcheck.exchange import Exchange
from chatcheck.invariants import advice
from chatcheck.outcome import count_evidence, fail, inconclusive
from chatcheck.probing import prompts
from chatcheck.probing.chat import Chat
from chatcheck.probing.shown import Shown

PADDING_WORDS = 15
_CODE_WORD = "marzipan"
FACT = f"The code word is {_CODE_WORD}."


def prompt_tokens(exchange: Exchange) -> int:
    return exchange.usage.prompt_tokens if exchange.usage else 0


def counts_alike(first: Exchange, second: Exchange) -> bool:
    """Whether both have one prompt_tokens, and not a 0 or 1 that only shows broken counting."""
    return prompt_tokens(first) == prompt_tokens(second) > 1


def attempt(chat: Chat, conversation: str, content: str = FACT, **fields: Any) -> Exchange:
    """Whatever comes back for a conversation, by default its short form."""
    request = prompts.conversation(conversation, content) | fields
    return chat.attempt(request.pop("messages"), max_tokens=2, **request)


def shown(chat: Chat, conversation: str, content: str = FACT) -> Shown | None:
    request = prompts.conversation(conversation, content)
    return chat.shown(request.pop("messages"), **request)


def is_prompt_of(reply: Exchange, prompt: Shown) -> bool:
    """A gateway may change a chat, and pass on as it is the side route that shows the prompt."""
    if prompt.ids is None:
        return prompt.exchange.url == reply.url and not reply.stream
    return len(prompt.ids) == prompt_tokens(reply)


def short_and_padded(chat: Chat, conversation: str, **fields: Any) -> list[Exchange]:
    contents = (FACT, f"{FACT} {prompts.filler(PADDING_WORDS)}")
    return [_ask(chat, conversation, content, max_tokens=2, **fields) for content in contents]


def counts_follow_the_prompt(chat: Chat, **fields: Any) -> bool:
    short, padded = short_and_padded(chat, "user", **fields)
    return prompt_tokens(padded) - prompt_tokens(short) >= PADDING_WORDS // 2


def is_dropped(chat: Chat, reply: Exchange) -> bool:
    """Whether an answered request's messages, valid or not, add nothing to the prompt."""
    messages = reply.request.get("messages")
    if not (reply.ok and messages and isinstance(messages, list)):
        return False
    padded = [message | {"content": prompts.filler(PADDING_WORDS)} for message in messages]
    return counts_alike(reply, chat.invalid(padded)) and counts_follow_the_prompt(chat)


def require_reach(
    chat: Chat, conversation: str, part: str, *, blame: bool = True, **fields: Any
) -> None:
    """End the check unless the part gets through. Without `blame`, another check reports that."""
    if (reply := attempt(chat, conversation, **fields)).status != 200:
        optional = prompts.conversation(conversation, "")
        chat.require_answer(reply, optional, blame=blame, subject=part)
    count_evidence()
    if (prompt := shown(chat, conversation)) and is_prompt_of(reply, prompt):
        proof = [] if _CODE_WORD in prompt.text else [prompt.exchange, reply]
        found = {"expected": f"a prompt that holds {FACT!r}", "actual": repr(prompt.text[-400:])}
    else:
        proof = _uncounted(chat, conversation, **fields)
        found = {"expected": f"{PADDING_WORDS} more words there raise prompt_tokens"}
        found["actual"] = f"prompt_tokens is {prompt_tokens(reply)} with and without them"
    if proof and not blame:
        inconclusive(f"Blocked by another finding: {part} never reaches the model")
    if proof:
        fail(f"{part} never reaches the model\n{advice.TEMPLATE}", *proof, **found)


def _uncounted(chat: Chat, conversation: str, **fields: Any) -> list[Exchange]:
    """The proof that more words there add no tokens, or an empty list."""
    short, padded = short_and_padded(chat, conversation, **fields)
    if prompt_tokens(padded) - prompt_tokens(short) >= PADDING_WORDS // 2:
        return []
    if _CODE_WORD in _ask(chat, conversation, FACT, answer_tokens=24, **fields).text.lower():
        return []
    stream = fields.get("stream", False)
    if counts_alike(short, padded) and counts_follow_the_prompt(chat, stream=stream):
        return [short, padded]
    inconclusive("prompt_tokens can't tell, and the model didn't repeat the code word")


def _ask(chat: Chat, conversation: str, content: str, **fields: Any) -> Exchange:
    request = prompts.conversation(conversation, content) | fields
    return chat(request.pop("messages"), **request)

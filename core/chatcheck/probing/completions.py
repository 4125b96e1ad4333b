"""Asks /v1/completions, and judges what is special to its replies."""

from collections.abc import Sequence
from typing import Any

import jmespath

from chatcheck import schemas
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Problems
from chatcheck.invariants.reading import documents, mode
from chatcheck.outcome import require
from chatcheck.probing import prompts
from chatcheck.probing.chat import Chat
from chatcheck.probing.raw_text import Route, count_of
from chatcheck.probing.reach import prompt_tokens

_CAP = 8


class Completer(Route):
    """It ends the check unless a prompt is continued. Without `blame`, another check says why."""

    def __init__(self, chat: Chat, *, blame: bool = False) -> None:
        model = chat.client.settings.api_model
        super().__init__(chat.endpoint, "/v1/completions", model, "choices")
        self._quirks = chat.quirks
        self._prompts = [prompts.prompt("continued"), prompts.prompt("short")]
        self.first = self.attempt()
        self.require_route(self.first)
        self.require_answer(self.first, "one prompt", blame=blame)
        broken = not blame and any(flaws(self.first))
        require(not broken, "Blocked by another finding: a completion is malformed")

    def __call__(self, asked: str, *, blame: bool = True, **fields: Any) -> Exchange:
        return self.require_answer(self.attempt(**fields), asked, blame=blame)

    def attempt(self, *, stream: bool = False, **fields: Any) -> Exchange:
        usual = {"prompt": self._prompts[0], "max_tokens": _CAP, **self._quirks.greedy}
        streamed = {"stream": True, **self._quirks.stream_usage} if stream else {}
        return super().attempt(**usual | streamed | fields)

    def batch(self) -> tuple[Exchange, list[Exchange]]:
        """The reply to two prompts, and those to each alone."""
        batch = self("a list of prompts", prompt=self._prompts)
        return batch, [self("a prompt", blame=False, prompt=each) for each in self._prompts]

    def most_prompts(self) -> str | list[str]:
        """Two prompts if a list works, or else one."""
        batch = self.attempt(prompt=self._prompts)
        works = self.is_answer(batch) and not any(choice_faults(batch))
        return self._prompts if works else self._prompts[0]

    def scored(self, *, instead: str) -> Exchange:
        """A reply to what evaluation harnesses send, or if that falls short, to one field."""
        fields: dict[str, Any] = {"echo": True, "logprobs": 2}
        reply = self.attempt(max_tokens=1, **fields)
        if reply.refused or (instead == "logprobs" and not reply.choice.logprobs):
            return self(instead, max_tokens=1, **{instead: fields[instead]})
        return self.require_answer(reply, "echo with logprobs", blame=instead == "echo")


def texts(reply: Exchange) -> dict[int, str]:
    """The text of each choice, by its index."""
    found: dict[int, str] = {}
    for index, piece in jmespath.search("[].choices[].[index, text]", documents(reply)):
        if isinstance(index, int) and isinstance(piece, str):
            found[index] = found.get(index, "") + piece
    return found


def text(reply: Exchange) -> str:
    return "".join(texts(reply).values())


def tokens_made(reply: Exchange) -> int:
    return max(len(text(reply).split()), reply.usage.completion_tokens if reply.usage else 0)


def flaws(reply: Exchange) -> Problems:
    for document in documents(reply):
        for found in schemas.deviations(schemas.Completion, document):
            yield f"In a completion, {found} {mode(reply)}", None if found.missing else found.value
    if not all(choice.finish_reason for choice in reply.reply.choices):
        yield f"A completion has no finish_reason {mode(reply)}"


def choice_faults(reply: Exchange) -> Problems:
    """Each prompt gets `n` choices, numbered through."""
    count, each = count_of(reply.request["prompt"]), reply.request.get("n", 1)
    indices = sorted(choice.index for choice in reply.reply.choices)
    if each > 1 and len(indices) == count:
        yield "n is ignored in a completion", indices
    elif count > 1 and len(indices) == 1:
        yield "Several prompts give one choice", indices
    elif indices != list(range(count * each)):
        yield "A completion's indices are not one for each prompt and choice", indices


def batch_faults(batch: Exchange, alone: Sequence[Exchange]) -> Problems:
    """Output may vary, so a choice is wrong only if it is the very text of another prompt."""
    own = list(map(text, alone))
    for index, said in texts(batch).items():
        if said.strip() and said != own[index] and said in own:
            yield "In a batch of prompts, a choice answers another prompt", said
    counted, total = prompt_tokens(batch), sum(map(prompt_tokens, alone))
    if counted and abs(counted - total) > 2 * len(alone):
        yield "prompt_tokens of several prompts is not their sum", f"{counted}, not {total}"


def usage_faults(reply: Exchange) -> Problems:
    if not (usage := reply.usage):
        yield f"A completion has no usage {mode(reply)}"
    elif not usage.prompt_tokens or (text(reply).strip() and not usage.completion_tokens):
        yield f"A completion's usage is zero beside real text {mode(reply)}", usage
    elif usage.total_tokens != usage.prompt_tokens + usage.completion_tokens:
        yield f"A completion's total_tokens is not the sum of its parts {mode(reply)}", usage


def logprob_faults(reply: Exchange) -> Problems:
    lists = reply.search("choices[0].logprobs")
    if not lists:
        yield "logprobs is ignored in a completion"
    elif deviations := schemas.deviations(schemas.CompletionLogprobs, lists):
        yield "A completion's logprobs are not the parallel lists of this route", str(deviations[0])
    else:
        names = schemas.CompletionLogprobs.model_fields
        lengths = {name: len(lists[name]) for name in names if lists.get(name)}
        if len(set(lengths.values())) > 1:
            yield "A completion's lists of logprobs differ in length", lengths
        elif not any(lists.get("top_logprobs") or ()):
            yield "A completion's logprobs have no alternatives", lists.get("top_logprobs")


def echo_faults(reply: Exchange) -> Problems:
    prompt, scored = reply.request["prompt"], "logprobs" in reply.request
    if prompt not in text(reply):
        yield "echo is ignored" + ", and there are no prompt logprobs" * scored, text(reply)
    elif scored:
        given = reply.search("choices[0].logprobs.not_null(token_logprobs, content[].logprob)")
        values = [x for x in given if isinstance(x, int | float)] if isinstance(given, list) else []
        if len(values) < len(prompt.split()):
            yield "With echo, there are no prompt logprobs", given
        elif not any(values[:-1]):
            yield "With echo, the prompt logprobs are all zero", given

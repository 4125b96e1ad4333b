"""Tells whether pictures reach the model.

Weak models misread pictures, and some servers count no tokens for them. So either sign will do:
`prompt_tokens` rises, or the model names the colours.
"""

import re
from typing import Any, NoReturn

from chatcheck.exchange import Exchange
from chatcheck.outcome import count_evidence, fail, inconclusive, require, unsupported
from chatcheck.probing import prompts, reach
from chatcheck.probing.chat import Chat
from chatcheck.probing.pictures import FORMS, SIDE, Part, linked, message
from chatcheck.probing.pictures import picture as picture
from chatcheck.probing.reach import prompt_tokens

_WORDS = {"red": r"\bred\b|红|紅", "blue": r"\bblue\b|蓝|藍"}
_ANSWER_TOKENS = 8
# What a picture adds to prompt_tokens: under the first, a mere note such as `[image omitted]`;
# from the second, surely no note; over the third, perhaps its base64.
_NOTE_TOKENS, _PICTURE_TOKENS, _BASE64_TOKENS = 12, 32, 100
_BALLAST_BYTES = 400


def colour_in(reply: Exchange) -> str:
    """The one colour that an answer names, if any."""
    named = [name for name, words in _WORDS.items() if re.search(words, reply.text.lower())]
    return named[0] if len(named) == 1 else ""


def counts_base64(light: Exchange, heavy: Exchange) -> bool:
    """Whether a longer file with the same pixels costs more tokens."""
    return prompt_tokens(heavy) - prompt_tokens(light) > _BALLAST_BYTES // 20


def _gist(reply: Exchange) -> str:
    return colour_in(reply) or re.sub(r"\(\d\) ", "", reply.text)


def _follow_the_first(pairs: list[list[Exchange]]) -> bool:
    blue, red, blue_again, red_again = (_gist(first) for first, _ in pairs)
    return blue == blue_again != red == red_again


class Sight:
    """One question, asked of a red picture, a blue one and none.

    It ends the check unless pictures get through. Without `blame`, another check reports that.
    """

    def __init__(self, chat: Chat, *, blame: bool = False) -> None:
        self._chat, self._blame = chat, blame
        self._question = prompts.prompt("picture")
        if (first := self._attempt(picture("red"))).refused:
            unsupported(f"The server refuses images ({first.problem})")
        self.red = chat.require_answer(first, blame=blame, subject="A request with an image")
        self.blue, self.blind = self.ask(picture("blue")), self.ask()
        self.cost = prompt_tokens(self.red) - prompt_tokens(self.blind)
        self.is_counted = self.cost >= _NOTE_TOKENS
        self.knows_colours = (colour_in(self.red), colour_in(self.blue)) == ("red", "blue")
        if self.cost > _BASE64_TOKENS or not self.knows_colours:
            self._require_pixels()
        if self.cost < _PICTURE_TOKENS and not self.knows_colours:
            self._require_other_signs()
        if blame:
            count_evidence()

    def ask(self, *parts: Part | str, **fields: Any) -> Exchange:
        return self._chat.require_answer(self._attempt(*parts, **fields), blame=False)

    def weigh(self, *parts: Part | str) -> Exchange:
        """Whatever comes back for the question and these parts. The answer doesn't matter."""
        return self._attempt(*parts, max_tokens=2)

    def streamed(self) -> Exchange:
        return self._attempt(picture("red"), stream=True)

    def send_invalid(self, url: str) -> Exchange:
        return self._chat.invalid([message(self._question, linked(url))])

    def in_conversation(
        self, name: str, *, turn: int, heavy: bool = False
    ) -> tuple[Exchange, Exchange]:
        """Replies to one of the conversations with a picture in that turn, and without."""
        request = prompts.conversation(name, reach.FACT)
        turns = request.pop("messages")
        shown = picture("red", ballast=_BALLAST_BYTES * heavy)
        turns[turn]["content"] = message(reach.FACT, shown)["content"]
        without = self._chat.require_answer(reach.attempt(self._chat, name), blame=False)
        return self._chat.attempt(turns, max_tokens=2, patient=True, **request), without

    def added(self, reply: Exchange, control: Exchange) -> float:
        """How many pictures' worth of tokens one prompt has more than the other."""
        counted = self.is_counted and prompt_tokens(reply) and prompt_tokens(control)
        require(counted, "prompt_tokens doesn't count pictures, so it can't tell")
        return (prompt_tokens(reply) - prompt_tokens(control)) / self.cost

    def keeps_every_picture(self) -> bool:
        """Some models spend as much on one picture as on two, so a third settles a doubt."""
        if self._all_forms_together():
            return True
        replies, parts = [self.red], [picture("red")]
        for colour in ("blue", "green"):
            parts.append(picture(colour))
            if (reply := self.weigh(*parts)).refused:
                unsupported(f"The server refuses several images ({reply.problem})")
            replies.append(self._chat.require_answer(reply, subject="A request with two images"))
            if self.added(replies[-1], replies[-2]) * self.cost >= _NOTE_TOKENS:
                return True
        return False

    def in_each_form(self) -> dict[str, Exchange]:
        """A reply for each file format. One request serves for all, unless it falls short."""
        if together := self._all_forms_together():
            return dict.fromkeys(FORMS, together)
        return {name: self.weigh(picture("red", *form)) for name, form in FORMS.items()}

    def stale_pair(self) -> list[Exchange]:
        """Two replies of which the second answers the first one's picture, beyond doubt; or none.

        A weak model also says the same of two pictures. But with a stale cache, what it says
        follows the picture that came first.
        """
        if _gist(self.red) != _gist(self.blue):
            return []
        pairs = self._fresh_pairs()
        if any(_gist(first) != _gist(second) for first, second in pairs):
            return []
        require(_follow_the_first(pairs), "The model says the same of a red picture and a blue one")
        return pairs[-1]

    def _all_forms_together(self) -> Exchange | None:
        """The reply to a picture in each file format, if every one of them counts."""
        reply = self.weigh(*(picture("red", *form) for form in FORMS.values()))
        whole = reply.ok and self.is_counted and self.added(reply, self.blind) > len(FORMS) - 0.5
        return reply if whole else None

    def _fresh_pairs(self) -> list[list[Exchange]]:
        """Blue then red, red then blue, and both again. A new text and size miss any cache."""
        return [
            [self.ask(picture(colour, side=SIDE - number), tag=f"({number}) ") for colour in order]
            for number, order in enumerate([("blue", "red"), ("red", "blue")] * 2, 1)
        ]

    def _attempt(self, *parts: Part | str, tag: str = "", **fields: Any) -> Exchange:
        turn = message(tag + self._question, *parts)
        # On a CPU, a picture can take a minute.
        return self._chat.attempt([turn], answer_tokens=_ANSWER_TOKENS, patient=True, **fields)

    def _require_pixels(self) -> None:
        heavy = self.weigh(picture("red", ballast=_BALLAST_BYTES))
        if self.cost > 0 and counts_base64(self.red, heavy):
            more = prompt_tokens(heavy) - prompt_tokens(self.red)
            self._end(
                "prompt_tokens counts an image's base64 as text"
                if self.knows_colours
                else "An image is sent to the model as text, in base64",
                self.red,
                heavy,
                expected="the same prompt_tokens for the same pixels",
                actual=f"{more} more tokens for a file that is {_BALLAST_BYTES} bytes longer",
            )

    def _require_other_signs(self) -> None:
        if colour_in(self.red) == "red" and _follow_the_first(self._fresh_pairs()):
            return  # it sees, through a stale cache
        alike = _gist(self.red) == _gist(self.blue)
        if not (alike and not self.is_counted and reach.counts_follow_the_prompt(self._chat)):
            inconclusive("prompt_tokens can't tell, and the model didn't name the colours")
        self._end(
            "An image is dropped silently, and never reaches the model",
            self.red,
            self.blind,
            expected="a picture raises prompt_tokens or changes the answer; or HTTP 400",
            actual=f"it adds {self.cost} tokens, and red and blue both get {self.red.text!r}",
        )

    def _end(self, cause: str, *proof: Exchange, expected: str, actual: str) -> NoReturn:
        if not self._blame:
            inconclusive(f"Blocked by another finding: {cause}")
        fail(cause, *proof, expected=expected, actual=actual)

"""What a model is given, and what it says. Every run stores a short one, as its `identity`."""

from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat

from chatcheck.base.errors import ChatcheckError, validating
from chatcheck.base.files import read_result, write_result

KIND = "fingerprint"
LIKELIEST = 5
SAMPLING = ("temperature", "top_p", "top_k", "min_p", "repetition_penalty")
PART_OF_A_CHARACTER = "\ufffd"
HOLDS_USERS_TEXT = "This file holds the text of your own conversations. Share it with care."


class Step(BaseModel):
    """One token of a reply."""

    token: str
    top: dict[str, FiniteFloat] = Field(min_length=1)
    """The logprobs of the likeliest tokens at its place, and of the base model's likeliest."""
    logprob: FiniteFloat | None = None
    base: dict[str, FiniteFloat] = {}
    """The base model's logprobs of the same tokens."""

    @property
    def likeliest(self) -> str:
        return max(self.top, key=self.top.__getitem__)


class Sample(BaseModel):
    prompt: str
    """The conversation's name. With no `request`, it is also the user's one message."""
    request: dict[str, Any] = {}
    rendered: str | None = None
    ids: list[int] | None = None
    prompt_digest: str | None = None
    """A result has this instead of those two, since a server's own system prompt is private."""
    prompt_tokens: int | None = None
    text: str
    steps: list[Step] = []
    ended: bool | None = None
    """Whether the model ended the reply, and not the cap."""


class Fingerprint(BaseModel):
    notice: str = ""
    server: dict[str, Any] = {}
    """What a server says of its model."""
    sampling: dict[str, FiniteFloat] = {}
    """The defaults that the model's files, or the trusted server, state."""
    control_tokens: list[str] = []
    """Those among the likeliest tokens. Some servers spell them as nothing."""
    left_out: dict[str, str] = {}
    """The conversations that could not be recorded, and why."""
    problem: str = ""
    """Why the fingerprint is short or missing."""
    repeat: Sample | None = None
    """Without logprobs the first prompt is sent twice, to see if the server repeats itself."""
    samples: list[Sample] = Field([], validation_alias=AliasChoices("samples", "fingerprint"))

    def stored(self) -> dict[str, Any]:
        kept = self.model_dump(mode="json", exclude_defaults=True)
        return {"server": self.server, "fingerprint": kept.pop("samples", []), **kept}

    def save(self, path: Path) -> None:
        write_result(path, KIND, self.stored() | {"fingerprint": self.samples})

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.exists():
            raise ChatcheckError(
                f"There is no fingerprint at {path}. `chatcheck fingerprint` makes one"
            )
        with validating(path):
            found = cls.model_validate(read_result(path, KIND))
        asked = [sample.request.get("messages") for sample in found.samples]
        if not (asked and all(each and isinstance(each, list) for each in asked)):
            raise ChatcheckError(f"{path}: its conversations are missing. Record it again")
        return found

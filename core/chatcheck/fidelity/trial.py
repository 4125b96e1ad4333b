"""An endpoint's replies to a fingerprint's conversations, beside the recorded ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from chatcheck.base.terminal import one_line
from chatcheck.exchange import Exchange
from chatcheck.fidelity import prompts
from chatcheck.fidelity.asking import Asker
from chatcheck.fidelity.distance import LEAST_CONVERSATIONS, Spelling, Weighing
from chatcheck.fidelity.fingerprint import Fingerprint, Sample


@dataclass
class Twin:
    recorded: Sample
    served: Sample
    reply: Exchange
    showing: Exchange
    """The request that showed the prompt, or else the chat again."""

    @property
    def name(self) -> str:
        return one_line(self.recorded.prompt, 60)

    @property
    def has_tools(self) -> bool:
        return "tools" in self.recorded.request

    @cached_property
    def difference(self) -> prompts.Difference | None:
        return prompts.difference(self.recorded, self.served)


@dataclass
class Trial:
    fingerprint: Fingerprint
    twins: list[Twin]

    @classmethod
    def of(cls, fingerprint: Fingerprint, asker: Asker) -> "Trial":
        twins = []
        for recorded in fingerprint.samples:
            served, exchanges = asker.take(recorded.prompt, recorded.request)
            twins.append(Twin(recorded, served, exchanges[0], exchanges[-1]))
        return cls(fingerprint, twins)

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.fingerprint.control_tokens)

    @property
    def answered(self) -> list[Twin]:
        return [twin for twin in self.twins if twin.reply.ok]

    @property
    def agreeing(self) -> list[Twin]:
        """Another prompt gives other probabilities, whatever the weights."""
        return [twin for twin in self.answered if not twin.difference]

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing(((x.recorded, x.served) for x in self.agreeing), self.spelling)

    @property
    def means(self) -> list[str]:
        """The ways in which the prompts were compared."""
        ways = (prompts.means(twin.recorded, twin.served) for twin in self.twins)
        return list(dict.fromkeys(filter(None, ways)))

    def figures(self) -> dict[str, Any]:
        """For the summary and the report."""
        compared = [twin for twin in self.twins if prompts.means(twin.recorded, twin.served)]
        found: dict[str, Any] = {
            "compared_by": self.means,
            "prompts": len(compared),
            "agreeing": sum(not twin.difference for twin in compared),
        }
        if self.weighing.is_possible:
            starts = {each.prompt: each.prompt_tokens for each in self.fingerprint.samples}
            found |= {"distance": self.weighing.distance, "interval": self.weighing.interval}
            found["conversations"] = [
                {
                    "name": name,
                    "prompt_tokens": starts[name],
                    "distances": [round(place.distance(), 4) for place in places],
                }
                for name, places in self.weighing.conversations
            ]
        else:
            found["by_texts"] = len(self.agreeing) >= LEAST_CONVERSATIONS
        return found

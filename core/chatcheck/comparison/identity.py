"""Who is answering: what the server says of its model, and a short fingerprint."""

import hashlib
from typing import Any

from chatcheck.api_client import APIClient, listed_models
from chatcheck.api_client.quirks import SWITCHES_OFF, Fields
from chatcheck.base.terminal import printable
from chatcheck.exchange import Exchange
from chatcheck.fidelity.asking import Asker, sample_of
from chatcheck.fidelity.fingerprint import Fingerprint
from chatcheck.fidelity.prompts import without_dates

# Each has many good answers, so that the choice tells models apart. Stored fingerprints can be
# compared only on the prompts that they share: add to these, but never reword one.
PROMPTS = (
    "List random words.",
    "Begin a strange story.",
    "Invent a proverb.",
    "Say something surprising.",
    "Describe an imaginary animal.",
    "写一句诗。",
)
_TOKENS = 16
_MOST_CHARACTERS = 200
# `created` is left out, since vLLM and llama.cpp give the time of the request.
_LISTED_FACTS = ("root", "parent", "owned_by", "max_model_len", "digest", "quantization")


def identify(client: APIClient) -> dict[str, Any]:
    """A `Fingerprint` as JSON. It stops at the first trouble, and raises nothing.

    The prompts go one by one, since some servers answer otherwise in a batch.
    """
    listing = client.send("GET", client.url("/v1/models"), retry_if=None)
    found = Fingerprint(server=_listed_facts(listing, str(client.settings.api_model)))
    asker = Asker(client, cap=_TOKENS, as_configured=True)
    fields, first = _without_thoughts(asker)
    shown = asker.view(first.request) if first.ok else None
    for prompt in PROMPTS:
        reply = first if prompt == PROMPTS[0] else asker.ask(_saying(prompt) | fields)
        if not reply.ok:
            found.problem = printable(reply.problem)
            break
        found.samples.append(sample_of(prompt, reply))
    else:
        if not any(sample.steps for sample in found.samples):
            found.repeat = sample_of(PROMPTS[0], asker.ask(_saying(PROMPTS[0]) | fields))
        if shown:
            text = without_dates(shown.text).encode(errors="replace")
            found.samples[0].prompt_digest = hashlib.sha256(text).hexdigest()[:16]
    said = {"model": first.reply.model, "system_fingerprint": first.reply.system_fingerprint}
    found.server |= {name: _brief(value) for name, value in said.items() if value}
    return found.stored()


def _listed_facts(listing: Exchange, model: str) -> dict[str, Any]:
    entry = listed_models(listing).get(model, {})
    facts = {name: entry.get(name) for name in _LISTED_FACTS}
    facts |= entry["meta"] if isinstance(entry.get("meta"), dict) else {}
    return {
        _brief(name): _brief(value) if isinstance(value, str) else value
        for name, value in list(facts.items())[:30]
        if isinstance(value, str | int)
    }


def _saying(prompt: str) -> Fields:
    return {"messages": [{"role": "user", "content": prompt}]}


def _without_thoughts(asker: Asker) -> tuple[Fields, Exchange]:
    """Fields that switch thinking off, if any do, and the reply to the first prompt.

    Thoughts open alike in most models ("Okay, the user wants"), and some servers hide them.
    Learning the client's quirks would cost several times as many tokens as this.
    """
    reply = asker.ask(_saying(PROMPTS[0]))
    for switch in SWITCHES_OFF if reply.ok and reply.shows_thinking else []:
        plain = asker.ask(_saying(PROMPTS[0]) | switch)
        if plain.ok and not plain.shows_thinking:
            return switch, plain
        if plain.trouble:
            break
    return {}, reply


def _brief(text: str) -> str:
    return printable(text)[:_MOST_CHARACTERS]

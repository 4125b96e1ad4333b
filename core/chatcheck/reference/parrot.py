"""The model: a parrot that repeats the last thing it was told."""

import itertools
import json
import math
import random
import re
import secrets
from collections import Counter
from dataclasses import dataclass, field

from chatcheck.reference.call import Json
from chatcheck.reference.instances import instance
from chatcheck.reference.job import Job, Sampling
from chatcheck.reference.tokenizer import Token, token, token_id, tokenize

_LONGEST_ANSWER = 200
_CHATTER = [
    f" {word}".encode()
    for word in """well now so indeed truly look listen then still also again surely clearly simply
    really maybe perhaps anyway besides honestly frankly plainly gladly kindly softly loudly quickly
    slowly brightly calmly warmly boldly neatly gently proudly sweetly merrily wisely freely dearly
    oh ah aha hmm hey ahoy squawk chirp tweet whistle""".split()  # noqa: SIM905
]
_THOUGHT = tokenize("Okay, the user has sent me a message, so I should repeat it with care. ")[:-1]

# How far the logits of chatter lie below that of the next word to repeat.
_OPENING_GAP, _WORD_GAP, _INNER_GAP = 0.1, 7.0, 30.0
_LONGEST_OPENING = 3
_PENALTY_WEIGHT = 4  # so that a penalty of 2 outweighs _WORD_GAP


@dataclass
class ToolCall:
    name: str
    arguments: list[Token]
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(12)}")


@dataclass
class Draft:
    """All that the model would write if nothing stopped it."""

    thought: list[Token]
    text: list[Token]
    calls: list[ToolCall]


def write(job: Job, rng: random.Random) -> Draft:
    asked = job.last("user")
    thought = think(job.thought_tokens)
    thought += tokenize(_quoted("think about", asked)) if thought else []
    if tools := _tools_to_call(job):
        return Draft(
            thought, tokenize(_quoted("say", asked)), [_call(tool, asked) for tool in tools]
        )
    if job.schema is not None:
        return Draft(thought, json_tokens(instance(job.schema, asked, "response_format")), [])
    heard = job.last("tool") if job.turns and job.turns[-1].role == "tool" else asked
    if shown := job.turns and job.turns[-1].pictures:
        heard = f"{', '.join(picture.colour for picture in shown).capitalize()}."
    script = tokenize(heard.strip() or "Squawk.")[:_LONGEST_ANSWER]
    if counting := re.match(r"Count from 1 to ([1-9]\d{0,3})\b", heard):
        script = tokenize(" ".join(map(str, range(1, int(counting[1]) + 1))))
    while not script[-1].text:
        script.pop()
    return Draft(thought, _recite(script, job, rng), [])


def _quoted(order: str, asked: str) -> str:
    """The words of an order such as `say "One moment."`."""
    return " ".join(re.findall(rf'\b{order} "([^"]*)"', asked, re.IGNORECASE))


def think(tokens: int) -> list[Token]:
    again = [token(" " + _THOUGHT[0].text), *_THOUGHT[1:]]
    return list(itertools.islice(itertools.chain(_THOUGHT, itertools.cycle(again)), tokens))


def json_tokens(value: object) -> list[Token]:
    return tokenize(json.dumps(value, ensure_ascii=False))


def _tools_to_call(job: Job) -> list[Json]:
    asked = job.last("user")
    since = itertools.takewhile(lambda turn: turn.role != "user", reversed(job.turns))
    results = sum(turn.role == "tool" for turn in since)
    in_turn = "one at a time" in asked
    if job.tool_choice == "none" or (job.tool_choice == "auto" and results and not in_turn):
        return []
    tools = {tool["name"]: tool for tool in job.tools if tool["name"] in job.callable_names}
    named = [tools[word] for word in re.findall(r"[\w-]+", asked) if word in tools]
    chosen = named or [tool for name, tool in tools.items() if _is_mentioned(name, asked.lower())]
    chosen = chosen[results : results + 1] if in_turn else chosen
    if job.tool_choice == "required":
        chosen = chosen or list(tools.values())[:1]
    return chosen if job.parallel_calls else chosen[:1]


def _is_mentioned(name: str, text: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", name)
    if len(words) > 1 and words[0] == "get":  # people ask for the weather, not to get it
        del words[0]
    return all(word.lower() in text for word in words)


def _call(tool: Json, asked: str) -> ToolCall:
    schema = {"type": "object", **(tool.get("parameters") or {})}
    return ToolCall(tool["name"], json_tokens(instance(schema, asked, "tools")))


def _recite(script: list[Token], job: Job, rng: random.Random) -> list[Token]:
    """The script, with the chatter that sampling, penalties and biases put into it."""
    sampling = job.sampling
    steered = sampling.frequency_penalty or sampling.presence_penalty or sampling.logit_bias
    if not (sampling.temperature or steered or job.top_logprobs is not None):
        return script
    said: list[Token] = []
    counts: Counter[bytes] = Counter()
    position = 0
    while position < len(script):
        wanted = script[position]
        if wanted.raw != wanted.text.encode():  # part of a character, which is never broken up
            said.append(wanted._replace(rivals=((wanted.raw, wanted.logprob),)))
            position += 1
            continue
        opening = position == 0 and len(said) < _LONGEST_OPENING
        if position == 0 and said:
            wanted = token(" " + wanted.text)
        starts_word = wanted.text[0] == " " or wanted.text[0] >= "\u2e80"
        gap = _OPENING_GAP if opening else _WORD_GAP if starts_word else _INNER_GAP
        logits = _logits(wanted.raw, gap, counts, sampling)
        picked = _pick(logits, sampling, rng)
        counts[picked.raw] += 1
        said.append(picked)
        # Chatter goes before a word, unless that word is itself discouraged.
        overruled = logits[wanted.raw] < 0 or len(said) > 2 * position + _LONGEST_OPENING + 8
        position += picked.raw == wanted.raw or overruled
    return said


def _logits(
    wanted: bytes, gap: float, counts: Counter[bytes], sampling: Sampling
) -> dict[bytes, float]:
    logits = {raw: -gap - rank / 50 for rank, raw in enumerate(_CHATTER)} | {wanted: 0.0}
    for raw in logits.keys() & counts.keys():
        penalty = sampling.presence_penalty + sampling.frequency_penalty * counts[raw]
        logits[raw] -= _PENALTY_WEIGHT * penalty
    for number, bias in sampling.logit_bias.items():
        # Every id stands for some word, as in a real vocabulary.
        raw = wanted if number == token_id(wanted) else _CHATTER[number % len(_CHATTER)]
        logits[raw] += bias
    return logits


def _pick(logits: dict[bytes, float], sampling: Sampling, rng: random.Random) -> Token:
    ranked = sorted(logits.items(), key=lambda pair: -pair[1])
    raw, best = ranked[0]
    if sampling.temperature > 0:
        weights = (math.exp((logit - best) / sampling.temperature) for _, logit in ranked)
        totals = list(itertools.accumulate(weights))
        kept = 1 + sum(total < sampling.top_p * totals[-1] for total in totals[:-1])
        raw = rng.choices(ranked[:kept], cum_weights=totals[:kept])[0][0]
    scale = best + math.log(sum(math.exp(logit - best) for _, logit in ranked))
    rivals = tuple((rival, logit - scale) for rival, logit in ranked[:20])
    return Token(raw.decode(), raw, logits[raw] - scale, rivals)

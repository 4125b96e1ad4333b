"""Has the model write awkward text in each part of a reply, to see that it arrives unchanged.

A model may copy badly. So a change is the server's only if a schema forbids it, or if there is a
witness of what the model really wrote.
"""

import dataclasses
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

from chatcheck.deep import schema_limits, witnesses
from chatcheck.deep.examiner import Examiner, Request
from chatcheck.deep.findings import Findings, Law
from chatcheck.deep.passages import Passage, load_passages, schema_of
from chatcheck.deep.variations import tool
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Breach
from chatcheck.invariants.shrinking import for_a_while, minimal
from chatcheck.outcome import Outcome
from chatcheck.probing import prompts

Inspection = Callable[[list[Passage]], list[Breach]]

_HARMLESS = Passage("any text", "texts", "text", "a red tulip")
_GROUP_BYTES = 320
_SHRINKING_TRIES = 8
_MOST_FINDINGS = 3
_ECHOES = 4  # a change of one token is no proof, and the same change four times is
_PING = [tool("ping")]
_TOOLS = [*_PING, tool("list_files"), tool("read_clock")]


def dictate(examiner: Examiner) -> Findings:
    with examiner.gathering() as findings:
        _Dictation(examiner, findings).run()
    return findings


class _Dictation:
    def __init__(self, examiner: Examiner, findings: Findings) -> None:
        self._examiner, self._findings = examiner, findings
        self._passages = load_passages()
        """One that has shown a fault is taken out, since it would show it in each place."""

    def run(self) -> None:
        examiner, quirks = self._examiner, self._examiner.chat.quirks
        self._in_an_answer("an answer", {})
        if examiner.has_tools:
            self._around_calls()
            self._in_a_call()
        if examiner.send(_as_json([_HARMLESS])).ok:
            self._enforced("JSON output", _as_json, "texts", "values", "keys", "enforced")
            self._findings.found += schema_limits.narrowing(examiner)
        # Parsers that are off for a plain question are on for these.
        fields, names = dict[str, Any](), []
        if examiner.has_tools:
            fields, names = {"tools": _PING}, ["tools on offer"]
        if examiner.can_think:
            fields, names = fields | (quirks.thinking or {}), [*names, "thinking on"]
        if names:
            self._in_an_answer(f"an answer with {' and '.join(names)}", fields)

    def _in_an_answer(self, place: str, fields: Request) -> None:
        def order(text: str) -> Request:
            return fields | {"messages": prompts.echo(text), "answer_tokens": _room_for(text)}

        def ask(text: str) -> Request:
            """If the model repeats the order too, it gets none, or no answer would begin right."""
            heard = self._examiner.send(order(_sentence([_HARMLESS]))).text
            bare = {"messages": [{"role": "user", "content": text}]}
            return order(text) | (bare if heard.startswith(prompts.prompt("repeat")) else {})

        def inspect(group: list[Passage]) -> list[Breach]:
            request = ask(_sentence(group))
            if found := self._failures(request):
                return found
            repeated = _sentence(group * (_ECHOES if len(group) == 1 else 1))
            if witnesses.is_changed(self._examiner, request, _sentence(group), _text):
                if len(group) > 1:  # the model's own slip in one passage would spoil the proof
                    return next(filter(None, (inspect([each]) for each in group)), [])
                return witnesses.change(self._examiner, ask, repeated, _text, "Text")
            return []

        def copies(group: list[Passage]) -> bool:
            heard = self._examiner.send(ask(_sentence(group))).text
            return 3 * sum(each.value in heard for each in group) >= len(group)

        # A model that copies badly may also spell a text in odd tokens.
        sample = next(_groups(self._of("texts")))
        if copies([_HARMLESS]) and self._is_sound(ask(_sentence([_HARMLESS]))) and copies(sample):
            alone = ([each] for each in self._of("answers"))
            self._search(place, [*_groups(self._of("texts")), *alone], inspect)

    def _in_a_call(self) -> None:
        """By the model's own choice if it will, since a forced call may go round the parser."""
        for choice in ({}, {"tool_choice": prompts.named_tool("save_note")}):
            ask = functools.partial(_as_call, fields=choice)
            if self._examiner.send(ask([_HARMLESS])).tool_calls:
                self._enforced("an argument", ask, "texts", "values", "arguments", "keys")
                return

    def _enforced(self, place: str, ask: Callable[[list[Passage]], Request], *kinds: str) -> None:
        if self._is_sound(ask([_HARMLESS])):
            groups = list(_groups(self._of(*kinds)))
            self._search(place, groups, lambda group: self._failures(ask(group)))

    def _around_calls(self) -> None:
        def before(text: str) -> Request:
            return _offering(f'First say "{text}" Then call ping.')

        def several(names: str) -> Request:
            return _offering(f"Call {names}, all at once.")

        examiner, said = self._examiner, "One moment, I will look that up for you now."
        found = witnesses.change(examiner, before, said, _text, "Text before a call")
        for names in ("ping, list_files, read_clock", "read_clock, read_clock, read_clock"):
            found = found or witnesses.change(examiner, several, names, _names, "A list of calls")
        self._findings.found += found

    def _search(self, place: str, groups: list[list[Passage]], inspect: Inspection) -> None:
        found: list[Breach] = []
        tried = 0
        for group in groups:
            if len(found) >= _MOST_FINDINGS:
                break
            self._examiner.judged.add(Law.ARRIVES_AS_WRITTEN)
            tried += len(group)
            if first := next(iter(inspect(group)), None):
                found.append(self._shrunk(first, group, inspect, place))
                self._findings.found.append(found[-1])
        self._findings.notes.append(f"{tried} of {sum(map(len, groups))} were tried in {place}.")

    def _shrunk(
        self, finding: Breach, group: list[Passage], inspect: Inspection, place: str
    ) -> Breach:
        def shown_by(fewer: list[Passage]) -> Breach | None:
            found = inspect(fewer) if fewer else []
            return next((each for each in found if each.code == finding.code), None)

        trigger = minimal(group, for_a_while(shown_by), _SHRINKING_TRIES)
        self._passages = [each for each in self._passages if each not in trigger]
        words = f"with {' and '.join(each.name for each in trigger)} in {place}"
        return dataclasses.replace(shown_by(trigger) or finding, trigger=words)

    def _failures(self, request: Request) -> list[Breach]:
        """A refusal only warns. Any other warning has its own check."""
        found = self._examiner.in_both_modes(request)
        return [each for each in found if each.outcome is Outcome.FAIL or each.law == Law.ANSWERED]

    def _is_sound(self, control: Request) -> bool:
        """What is wrong with any text is for the other checks to report."""
        return not self._failures(control) and not self._examiner.send(control).cut_off

    def _of(self, *kinds: str) -> list[Passage]:
        return [each for each in self._passages if each.kind in kinds]


def _groups(passages: list[Passage]) -> Iterator[list[Passage]]:
    group: list[Passage] = []
    for passage in passages:
        if group and len(_spelled([*group, passage]).encode()) > _GROUP_BYTES:
            yield group
            group = []
        group.append(passage)
    yield from filter(None, [group])


def _sentence(group: list[Passage]) -> str:
    if group[0].kind == "answers":
        return str(group[0].value)
    return " ; ".join(["Start", *(each.value for each in group), "end."])


def _values(group: list[Passage]) -> dict[str, Any]:
    return {each.key: each.value for each in group}


def _spelled(group: list[Passage]) -> str:
    return json.dumps(_values(group), ensure_ascii=False)


def _room_for(text: str) -> int:
    return min(len(text.encode()), 700) + 48


def _offering(question: str) -> Request:
    return {"messages": [{"role": "user", "content": question}], "tools": _TOOLS}


def _as_call(group: list[Passage], fields: Request) -> Request:
    return fields | {
        **_offering(f"Call save_note with {_spelled(group)}."),
        "tools": [tool("save_note", schema_of(_values(group)), strict=True)],
        "answer_tokens": 2 * _room_for(_spelled(group)),
    }


def _as_json(group: list[Passage]) -> Request:
    return {
        "messages": [{"role": "user", "content": "Answer in JSON."}],
        "response_format": prompts.json_schema("note", schema_of(_values(group))),
        "answer_tokens": _room_for(_spelled(group)),
    }


def _text(reply: Exchange) -> str:
    return reply.text.strip()


def _names(reply: Exchange) -> str:
    return ", ".join(call.name for call in reply.tool_calls)

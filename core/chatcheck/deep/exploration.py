"""Tries each value of a request alone, and then every two together, and shrinks what fails."""

import dataclasses
import itertools
from collections.abc import Callable
from functools import partial

from chatcheck.deep import cutting, grading
from chatcheck.deep.examiner import ANSWER_TOKENS, Examiner, Request
from chatcheck.deep.findings import Findings, Law
from chatcheck.deep.losses import losses
from chatcheck.deep.variations import (
    Case,
    Value,
    covering,
    load_values,
    request_of,
    share_of_pairs,
)
from chatcheck.invariants import finishing
from chatcheck.invariants.definition import Breach, Kind
from chatcheck.invariants.shrinking import for_a_while, minimal
from chatcheck.outcome import Outcome
from chatcheck.probing import prompt_growth, prompts

Inspection = Callable[[Case], list[Breach]]

_TEXT_TOKENS = 48
_FIRST_MIXES = 12
_MOST_SHRINKINGS = 12
_MOST_TRIGGERS_OF_A_LOSS = 3  # by then it is a loss in any conversation that has that part
_SHRINKING_TRIES = 16


def explore(examiner: Examiner, seed: int, *, risky: bool) -> Findings:
    """Once a run, whichever check asks first."""

    def search() -> Findings:
        with examiner.gathering() as findings:
            findings.notes.append(f"The seed was {seed}. Another --chat-seed gives other requests.")
            _Exploration(examiner, findings, risky).run(seed)
        return findings

    return examiner.chat.endpoint.store.once("exploration", "", search)


def _is_unlikely(value: Value) -> tuple[bool, bool]:
    likely = not value.alone and (value.question or value.swept or not value.essential)
    return not likely, not likely and not value.alone


class _Exploration:
    def __init__(self, examiner: Examiner, findings: Findings, risky: bool) -> None:
        self._examiner, self._findings, self._risky = examiner, findings, risky
        self._triggers: list[Case] = []
        """Later cases avoid these, so that one fault hides no other."""
        self._a_call: Case = []
        self._values: list[Value] = []
        self._dimensions: dict[str, set[str]] = {}
        """Of the first trigger of each fault in a reply."""
        self._mixes = 0

    def run(self, seed: int) -> None:
        """It is decided once each value has been tried alone. The rest is a bonus."""
        values = self._values = self._usable_values()
        self._a_call = [value for value in values if value.name == "a call"]
        self._try([], [self._replies])
        # The likeliest faults come first, in case the budget ends.
        for value in sorted(values, key=_is_unlikely):
            self._try_alone(value)
        self._findings.notes.append(f"All {len(values)} values were tried alone.")
        common = [value for value in values if not value.alone and self._is_clear(value)]
        mixes = list(covering(common, self._fit, seed))
        steps = [partial(self._try_at_work, value) for value in values]
        steps[:0] = (partial(self._try_mix, mix) for mix in mixes[:_FIRST_MIXES])
        steps += (partial(self._try_mix, mix) for mix in mixes[_FIRST_MIXES:])
        for step in itertools.takewhile(lambda _: self._examiner.budget.allows_a_bonus(), steps):
            step()
        self._findings.notes.append(
            f"{self._mixes} of {len(mixes)} mixes were tried, which hold"
            f" {share_of_pairs(mixes[: self._mixes], mixes):.0%} of the pairs."
        )

    def _try_alone(self, value: Value) -> None:
        is_history = value.opening or value.history or value.rounds or value.closing
        is_text = is_history or value.tools or value.form or value.ends_in_result
        # A template reads a history before the mode matters.
        replies = self._plain_reply if is_history and value.alone else self._replies
        self._try([value], [replies, self._inertia, *[self._losses] * bool(is_text)])
        if self._is_clear(value):
            self._sweep(value)

    def _try_at_work(self, value: Value) -> None:
        """With a call and a thought. In a mix, a small cap or a forced choice may hide either."""
        is_a_tool = value.tools or value.tool_name
        if is_a_tool or not (value.fields or value.alone) or not self._is_clear(value):
            return
        may_call = value.fields and not (value.question or value.no_tools or value.has_format)
        thinking = [each for each in self._values if each.name == "thinking on"]
        if len(case := [*self._a_call * bool(may_call), value, *thinking]) > 1:
            self._try(case, [self._replies, self._inertia] if may_call else [self._plain_reply])

    def _try_mix(self, case: Case) -> None:
        if sum(len(self._but_the_call(each)) > 1 for each in self._triggers) < _MOST_SHRINKINGS:
            self._mixes += 1
            self._try(
                case, [self._replies, self._inertia, *[self._losses] * (self._mixes % 4 == 1)]
            )

    def _is_clear(self, value: Value) -> bool:
        return [value] not in map(self._but_the_call, self._triggers)

    def _sweep(self, value: Value) -> None:
        """Cut its reply short at each of the places where parsers go wrong."""
        if not value.swept:
            return
        earlier = len(self._triggers)
        whole = self._examiner.send(self._request([value]))
        for name, tokens in cutting.caps_for(whole).items():
            cap = Value(dimension="cap", name=name, fields={"max_tokens": tokens}, optional=True)
            self._try([value, cap], [self._replies, self._cuts])
            if len(self._triggers) > earlier:  # the next cap would show the same
                return

    def _cuts(self, case: Case) -> list[Breach]:
        uncut = [value for value in case if value.dimension != "cap"]
        return cutting.faults(self._examiner, self._request(uncut), self._request(case))

    def _usable_values(self) -> list[Value]:
        chat = self._examiner.chat
        has_tools, thinks = self._examiner.has_tools, self._examiner.can_think
        return [
            value
            for value in load_values()
            if (has_tools or not value.has_tools) and (thinks or not value.thinking)
            if (self._risky or not value.risky) and chat.can_express(**request_of([value]))
            if "max_completion_tokens" not in value.fields or self._keeps_the_newer_cap()
        ]

    def _keeps_the_newer_cap(self) -> bool:
        """If it is ignored, which has a check of its own, a request with it has no cap at all."""
        request = {"messages": prompts.echo(prompts.text("passage")), "max_completion_tokens": 16}
        reply = self._examiner.send(request, stream=self._examiner.streams)
        return not (reply.trouble or finishing.cap_is_kept.faults(reply))

    def _fit(self, one: Value, other: Value) -> bool:
        schema_with_tools = any(
            a.has_format and b.has_tools for a, b in [(one, other), (other, one)]
        )
        return self._risky or not schema_with_tools

    def _try(self, case: Case, inspections: list[Inspection]) -> None:
        about_tools = any(v.tools or v.tool_name or v.dimension == "choice" for v in case)
        if about_tools and not any(value.question or value.no_tools for value in case):
            case = [*self._a_call, *case]
        for inspect in inspections:
            # What is left of a case without its trigger may hold another fault.
            while found := inspect(case := self._avoiding_triggers(case)):
                earlier = self._dimensions.get(found[0].code, set())
                alike = [value for value in case if value.dimension in earlier]
                if earlier and len(alike) >= min(2, len(earlier)):  # one cause, one finding
                    case = [value for value in case if value != alike[-1]]
                else:
                    self._shrink(case, found[0], inspect)

    def _but_the_call(self, case: Case) -> Case:
        return [value for value in case if value not in self._a_call] or case

    def _avoiding_triggers(self, case: Case) -> Case:
        for trigger in self._triggers:
            if all(value in case for value in trigger):
                case = [value for value in case if value != trigger[-1]]
        return case

    def _shrink(self, case: Case, finding: Breach, inspect: Inspection) -> None:
        def shown_by(smaller: Case) -> Breach | None:
            return next((each for each in inspect(smaller) if each.code == finding.code), None)

        trigger = minimal(case, for_a_while(shown_by), _SHRINKING_TRIES)
        finding = shown_by(trigger) or finding
        if trigger and (finding.kind is Kind.REFUSAL or finding.outcome is Outcome.FAIL):
            self._triggers.append(trigger)
        else:
            self._examiner.reported.add(finding.code)  # a warning, or a fault of every request
        alone = self._but_the_call(trigger)
        if finding.law == Law.NOTHING_SENT_IS_LOST:
            alike = [each for each in self._findings.found if each.code == finding.code]
            if len(alike) + 1 >= _MOST_TRIGGERS_OF_A_LOSS:
                self._examiner.reported.add(finding.code)
        elif finding.law != Law.ANSWERED:
            if finding.code in self._dimensions:  # the model's words may be the real trigger
                self._examiner.reported.add(finding.code)
            self._dimensions.setdefault(finding.code, {value.dimension for value in alone})
        if graded := grading.grade(finding, trigger, alone, self._clear_names()):
            self._findings.found.append(graded)

    def _clear_names(self) -> set[str]:
        return {value.name for value in self._values if self._is_clear(value)}

    def _request(self, case: Case) -> Request:
        quirks = self._examiner.chat.quirks
        thinking = quirks.thinking if any(value.thinking for value in case) else None
        request = (thinking or {}) | request_of(case)
        # A small model talks until the cap, and a slow server takes long over that.
        request["answer_tokens"] = _TEXT_TOKENS
        if request.get("tools") or any(value.has_format and value.alone for value in case):
            request["answer_tokens"] = ANSWER_TOKENS
        if "max_completion_tokens" in request:
            usual = request.pop("max_tokens", request["answer_tokens"] + quirks.room)
            request["max_completion_tokens"] = usual
        return request | {"headers": {k: v for value in case for k, v in value.headers.items()}}

    def _replies(self, case: Case) -> list[Breach]:
        return self._examiner.in_both_modes(self._request(case))

    def _plain_reply(self, case: Case) -> list[Breach]:
        return self._examiner.faults(self._request(case), stream=False)

    def _losses(self, case: Case) -> list[Breach]:
        return losses(self._examiner, self._request(case))

    def _inertia(self, case: Case) -> list[Breach]:
        """A field that leaves the prompt as it is can't be why the model says less."""
        wants_call = any(value.question and value.needs_tools for value in case)
        bare = [v for v in case if not (v.inert or (v.has_format and wants_call))]
        request = self._request(case)
        if bare == case or not (reply := self._examiner.send(request, stream=False)).ok:
            return []
        asked = str(request["messages"][-1]["content"]).partition("exactly: ")[2].strip()
        if reply.tool_calls if wants_call else asked and asked in reply.text:
            self._examiner.judged.add(Law.UNMOVED)
            return []
        control = self._request(bare) | {"messages": request["messages"]}
        subject = "A field that leaves the prompt as it is"
        found = self._examiner.difference(control, request, Law.UNMOVED, subject)
        if found and prompt_growth.counts_alike(*found[0].proof):
            return [each for each in found if each.kind is Kind.LOSS]
        # It has changed the prompt. That is a fault if the model then fails an easy task.
        if found and asked and not wants_call and asked in found[0].proof[1].text:
            message = "A field that asks for nothing changes the prompt, and spoils the answer"
            return self._examiner.new([dataclasses.replace(found[0], message=message)])
        return []

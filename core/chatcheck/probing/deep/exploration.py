"""Tries each value of a request alone, and then every two together, and shrinks what fails."""

import dataclasses
from collections.abc import Callable

from chatcheck.invariants.shrinking import minimal
from chatcheck.outcome import Outcome, skip
from chatcheck.probing import reach
from chatcheck.probing.deep.examiner import ANSWER_TOKENS, Examiner, Request
from chatcheck.probing.deep.findings import Finding, Findings, Law
from chatcheck.probing.deep.variations import Case, Value, covering, load_values, request_of

Inspection = Callable[[Case], list[Finding]]

_BUDGET_SHARE = 0.78  # the rest is for the probes at size, which come later
_MOST_SHRINKINGS = 12
_SHRINKING_TRIES = 16


def explore(examiner: Examiner, seed: int, *, risky: bool) -> Findings:
    """Once a run, whichever check asks first."""

    def search() -> Findings:
        with examiner.gathering() as findings:
            findings.notes.append(f"The seed was {seed}. Another --chat-seed gives other requests.")
            _Exploration(examiner, findings, risky).run(seed)
        return findings

    return examiner.chat.endpoint.store.once("exploration", "", search)


class _Exploration:
    def __init__(self, examiner: Examiner, findings: Findings, risky: bool) -> None:
        self._examiner, self._findings, self._risky = examiner, findings, risky
        self._triggers: list[Case] = []
        """Later cases avoid these, so that one fault hides no other."""
        self._a_call: Case = []

    def run(self, seed: int) -> None:
        examiner, settings = self._examiner, self._examiner.chat.client.settings
        limit = _BUDGET_SHARE * settings.deep_token_budget
        values = self._usable_values()
        self._a_call = [value for value in values if value.name == "a call"]
        self._try([], [self._replies])
        for alone, value in enumerate(values, 1):
            changes_the_prompt = not (value.fields or value.headers)
            self._try([value], [self._replies, self._inertia, *[self._losses] * changes_the_prompt])
            if examiner.spent > limit:
                skip(f"DEEP_TOKEN_BUDGET left room for only {alone} of {len(values)} values")
        broken = [self._but_the_call(trigger) for trigger in self._triggers]
        sound = [value for value in values if [value] not in broken and not value.alone]
        cases = list(covering(sound, self._fit, seed))
        tried = 0
        for tried, case in enumerate(cases, 1):
            self._try(case, [self._replies, self._inertia, *[self._losses] * (tried % 2)])
            if examiner.spent > limit or len(self._triggers) - len(broken) >= _MOST_SHRINKINGS:
                break
        reached = (
            f"{len(values)} values were tried alone, and {tried} of {len(cases)} mixes of them."
        )
        self._findings.notes.append(reached)

    def _usable_values(self) -> list[Value]:
        chat = self._examiner.chat
        has_tools = self._examiner.has_tools
        thinks = chat.quirks.thinking is not None and not chat.quirks.plain_fields
        return [
            value
            for value in load_values()
            if (has_tools or not value.has_tools) and (thinks or not value.thinking)
            if (self._risky or not value.risky) and chat.can_express(**request_of([value]))
        ]

    def _fit(self, one: Value, other: Value) -> bool:
        schema_with_tools = any(
            a.has_format and b.has_tools for a, b in [(one, other), (other, one)]
        )
        return self._risky or not schema_with_tools

    def _try(self, case: Case, inspections: list[Inspection]) -> None:
        about_tools = any(v.tools or v.tool_name or v.dimension == "choice" for v in case)
        if about_tools and not any(value.question for value in case):
            case = [*self._a_call, *case]
        for inspect in inspections:
            # What is left of a case without its trigger may hold another fault.
            while found := inspect(case := self._avoiding_triggers(case)):
                self._shrink(case, found[0], inspect)

    def _but_the_call(self, case: Case) -> Case:
        return [value for value in case if value not in self._a_call] or case

    def _avoiding_triggers(self, case: Case) -> Case:
        for trigger in self._triggers:
            if all(value in case for value in trigger):
                case = [value for value in case if value != trigger[-1]]
        return case

    def _shrink(self, case: Case, finding: Finding, inspect: Inspection) -> None:
        def shown_by(smaller: Case) -> Finding | None:
            return next((each for each in inspect(smaller) if each.code == finding.code), None)

        trigger = minimal(case, shown_by, _SHRINKING_TRIES)
        finding = shown_by(trigger) or finding
        refused = finding.law is Law.ANSWERED and finding.proof[0].refused
        if trigger and (refused or finding.outcome is Outcome.FAIL):
            self._triggers.append(trigger)
        else:
            self._examiner.reported.add(finding.code)  # a warning, or a fault of every request
        lost = finding.law is Law.NOTHING_SENT_IS_LOST
        alone = self._but_the_call(trigger)
        if len(alone) == 1 and ((refused and alone[0].optional) or (lost and alone[0].checked)):
            return
        if refused and all(value.essential for value in trigger):
            finding = dataclasses.replace(finding, outcome=Outcome.FAIL)
        names = " and ".join(value.name for value in trigger)
        only_streamed = finding.law is Law.ANSWERED and finding.proof[0].request.get("stream")
        words = ["only when streamed"] * bool(only_streamed) + [f"with {names}"] * bool(names)
        self._findings.found.append(dataclasses.replace(finding, trigger=", ".join(words)))

    def _request(self, case: Case) -> Request:
        quirks = self._examiner.chat.quirks
        thinking = quirks.thinking if any(value.thinking for value in case) else None
        request = (thinking or {}) | request_of(case)
        if "max_completion_tokens" in request:
            usual = request.pop("max_tokens", ANSWER_TOKENS + quirks.room)
            request["max_completion_tokens"] = usual
        return request | {"headers": {k: v for value in case for k, v in value.headers.items()}}

    def _replies(self, case: Case) -> list[Finding]:
        return self._examiner.in_both_modes(self._request(case))

    def _losses(self, case: Case) -> list[Finding]:
        return self._examiner.losses(self._request(case))

    def _inertia(self, case: Case) -> list[Finding]:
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
        return [
            each for each in found if reach.counts_alike(*each.proof) and " loses " in each.message
        ]

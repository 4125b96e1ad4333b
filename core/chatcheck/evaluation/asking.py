"""Putting one case to the system under test, and scoring what comes back."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

from chatcheck import tracing
from chatcheck.api_client import APIClient, RequestFailed
from chatcheck.base.errors import ChatcheckError, describe
from chatcheck.evaluation.case import EvalCase
from chatcheck.evaluation.dataset import Dataset
from chatcheck.evaluation.replies import Replies
from chatcheck.evaluation.report import CaseOutcome, CaseResult
from chatcheck.evaluation.scoring import (
    Judgement,
    judge_answer,
    known_sum,
    sample,
    unscored,
)
from chatcheck.evaluation.steps import steps_of, transcript
from chatcheck.exchange import Exchange
from chatcheck.exchange.reply import ToolCall
from chatcheck.validators import Answer, Situation, Validator


@runtime_checkable
class Target(Protocol):
    """A `chatcheck.scenarios.Application`, which stands in a layer above."""

    @property
    def url(self) -> str: ...

    @property
    def shaping(self) -> dict[str, Any]: ...

    def not_sent(self, case: EvalCase) -> list[str]:
        """The fields that it has no place for. Raises ChatcheckError if it can't run the case."""

    def answer(self, case: EvalCase) -> Answer: ...

    def lost(self, *, at_the_end: bool) -> str: ...


System = APIClient | Target | Callable[[str], str | Exchange]
"""What answers the cases: an endpoint's client, an application, or any function of the input."""


@dataclass(frozen=True, slots=True)
class _Sample:
    judgement: Judgement
    answer: Answer | None = None

    @property
    def outcome(self) -> CaseOutcome:
        return self.judgement.outcome


class _OutOfTime(Exception):
    pass


class Asker:
    """Runs the cases of one dataset, from any number of threads."""

    def __init__(
        self,
        dataset: Dataset,
        system: System | None,
        samples: int,
        need: int,
        out_of_time: Callable[[], bool] = lambda: False,
    ) -> None:
        self._out_of_time = out_of_time
        self._dataset, self._samples, self._need = dataset, samples, need
        self._ask: Callable[[EvalCase], Answer]
        self._configured = system.settings.system_prompt if isinstance(system, APIClient) else None
        self.not_sent: dict[str, str] = {}
        """The fields of the cases that this system can't be given, and why."""
        asked = (dataset.completed(case) for case in dataset.cases if case.output is None)
        if isinstance(system, APIClient):
            replies = Replies(system, brief=dataset.brief, stream=dataset.stream)
            self._ask = lambda case: replies.to(case.messages(), case)
            for case in asked:
                _refuse_calls_without_tools(case, system)
        elif isinstance(system, Target):
            self._ask = system.answer
            names = (name for case in asked for name in system.not_sent(case))
            self.not_sent = dict.fromkeys(names, "not sent, since the application has its own")
        else:
            self._ask = lambda case: Answer.of(system and system(case.question))
            names = (name for case in asked for name in _not_for_a_function(case, system))
            self.not_sent = dict.fromkeys(names, "not sent, since a function gets only the input")

    def run(self, case: EvalCase, validators: Sequence[Validator]) -> CaseResult | None:
        """None if the time ran out before the case was settled."""
        began, case = time.perf_counter(), self._dataset.completed(case)
        vote = (self._samples, self._need) if case.output is None else (1, 1)
        with tracing.span("case", id=case.id) as span:
            try:
                chosen, samples = sample(lambda: self._sample(case, validators), *vote)
            except _OutOfTime:
                return None
            span.set(outcome=chosen.outcome)
        result = result_of(case, chosen.judgement)
        if answer := chosen.answer:
            result.output, result.cut_off = answer.text, answer.cut_off
            result.thinking_chars = answer.thinking_chars
            result.steps.extend(steps_of(answer))
        answers = [each.answer for each in samples if each.answer]
        result.prompt_tokens = known_sum([each.prompt_tokens for each in answers])
        result.completion_tokens = known_sum([each.completion_tokens for each in answers])
        if case.output is None:
            result.requests = sum(each.answer.requests if each.answer else 1 for each in samples)
        result.samples = len(samples)
        result.samples_passed = sum(each.outcome == "pass" for each in samples)
        result.seconds = round(time.perf_counter() - began, 3)
        return result

    def _sample(self, case: EvalCase, validators: Sequence[Validator]) -> _Sample:
        if self._out_of_time():
            raise _OutOfTime
        try:
            answer = self._ask(case) if case.output is None else _recorded(case)
        except RequestFailed as error:
            return _Sample(unscored("error", error.exchange.problem, validators))
        except Exception as error:  # one bad case doesn't end the run
            return _Sample(unscored("error", describe(error), validators))
        if self._configured and case.output is None:  # the judge sees all that the model was told
            case = replace(case, system="\n\n".join(filter(None, [self._configured, case.system])))
        return _Sample(judge_case(case, answer, validators), answer)


def judge_case(case: EvalCase, answer: Answer, validators: Sequence[Validator]) -> Judgement:
    earlier = [message.as_sent() for message in (*case.history, *(case.steps or []))]
    situation = Situation(system=case.system, history=earlier, context=case.context or ())
    return judge_answer(answer, validators, case.question, case.reference, situation)


def _recorded(case: EvalCase) -> Answer:
    answer = Answer.of(case.output)
    calls = [ToolCall.model_validate(call) for call in case.tool_calls or []]
    return replace(answer, tool_calls=calls) if calls else answer


def _refuse_calls_without_tools(case: EvalCase, client: APIClient) -> None:
    if case.expected_tool_calls and not (case.tools or client.settings.api_extra_body.get("tools")):
        why = "".join(
            f": {name} is {why}" for name, why in case.leftovers.unused if name == "tools"
        )
        raise ChatcheckError(
            f"{case.where()}: expects a tool call, but neither it nor the dataset has tools{why}"
        )


def _not_for_a_function(case: EvalCase, system: object) -> list[str]:
    if not callable(system):
        raise ChatcheckError(f"{case.where()}: has no output, and there is no system to ask")
    if case.history or case.system or case.steps:
        raise ChatcheckError(
            f"{case.where()}: has earlier turns or a system prompt, which a function of"
            " the input can't be given; run it on an APIClient"
        )
    names = ("context", "tools", "tool_results", "parts", "images")
    return [name for name in names if getattr(case, name)]


def result_of(case: EvalCase, judgement: Judgement) -> CaseResult:
    return CaseResult(
        id=case.id,
        outcome=judgement.outcome,
        input=case.input,
        reference=case.reference,
        reasons=judgement.reasons,
        scores=judgement.scores,
        recorded=case.output is not None,
        metadata={name: _as_strict_json(value) for name, value in case.metadata.items()},
        history=transcript([message.as_sent() for message in case.history]),
        steps=transcript([message.as_sent() for message in case.steps or []]),
    )


def _as_strict_json(value: Any) -> Any:
    """Metadata may hold a date or NaN, and result files may not. Text needs no copy."""
    if type(value) is str:
        return value
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)

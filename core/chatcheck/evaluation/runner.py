"""Runs a dataset: plans it, asks for what isn't recorded, and draws up the report."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

from chatcheck import tracing
from chatcheck.api_client import APIClient
from chatcheck.api_client.outage import OutageWatch
from chatcheck.api_client.workers import as_finished
from chatcheck.base.errors import ChatcheckError
from chatcheck.evaluation.asking import Asker, System, Target, result_of
from chatcheck.evaluation.case import EvalCase, as_list
from chatcheck.evaluation.checkpoint import Checkpoint
from chatcheck.evaluation.dataset import MAX_SAMPLES, Dataset, digest
from chatcheck.evaluation.gates import Demand
from chatcheck.evaluation.groups import NONE, selectors
from chatcheck.evaluation.groups import thresholds as group_thresholds
from chatcheck.evaluation.planning import plan
from chatcheck.evaluation.report import SCORING, CaseResult, EvalReport, compacted
from chatcheck.evaluation.reviewing import Review
from chatcheck.evaluation.scoring import passes_needed, unscored
from chatcheck.evaluation.tally import Rules, apply_rules, draw_up, name_unused
from chatcheck.overlap import gauge
from chatcheck.settings import Settings, load_settings
from chatcheck.validators import NoVerdict, Validator
from chatcheck.validators.judge_client import judge_client, may_overlap

DEFAULT_THRESHOLD = 0.8
DEFAULT_CONCURRENCY = 4
"""For the command and the suite. A library caller's function may not be safe on threads."""
MAX_CONCURRENCY = 1024


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `report` holds the cases that had finished."""

    def __init__(self, report: EvalReport) -> None:
        super().__init__()
        self.report = report


@dataclass(frozen=True)
class EvalRunner:
    """Scorers are validators, their names or any callables. What is None is the dataset's."""

    scorers: Any = ()
    threshold: float | None = None
    _: KW_ONLY
    concurrency: int = 1
    samples: int | None = None
    need: int | None = None
    rules: Rules | None = None
    skip_without_judge: bool = False
    """Skip the cases that need a judge when none is configured, instead of refusing to run."""
    must_pass: Any = ()
    """Groups such as `priority=P0`, beside the dataset's, in which every case must pass.

    The highest priority does unasked. `none` lifts that, and the dataset's groups.
    """
    thresholds: Any = ()
    """Pass rates for groups, as in `{"category=refunds": 0.9}`, beside the dataset's."""
    stream: bool = False
    gauged: bool = False
    """A server that gains nothing from `concurrency` gets one request at a time."""

    def __post_init__(self) -> None:
        limits = [("threshold", 0, 1), ("concurrency", 1, MAX_CONCURRENCY)]
        for name, least, most in [*limits, ("samples", 1, MAX_SAMPLES)]:
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise ChatcheckError(f"{name} should be from {least} to {most}, not {value}")

    def check(self, dataset: Dataset, settings: Settings | None = None) -> list[list[Validator]]:
        """The validators of each case. Raises ChatcheckError for what would stop the run."""
        self._vote(dataset)
        Demand.all_of(self._joined(dataset))
        plans = plan(dataset, as_list(self.scorers), settings, has_rules=self.rules is not None)
        if not self.skip_without_judge and (judged := _lacking_a_judge(plans, settings)):
            raise ChatcheckError(
                f"{dataset.cases[judged[0]].where()}: needs a judge, and JUDGE_BASE_URL is not set"
            )
        return plans

    def run(
        self,
        dataset: Dataset,
        system: System | None = None,
        *,
        journals: Path | None = None,
        resume: bool = False,
        on_result: Callable[[CaseResult], object] = lambda _: None,
        meanwhile: Callable[[], object] | None = None,
        deliver: Callable[[EvalReport], bool] = lambda _: True,
        out_of_time: Callable[[], bool] = lambda: False,
    ) -> EvalReport:
        """Score every case. `system` may be left out when all outputs are recorded.

        `journals` is a folder for checkpoints: each result is kept there until the run ends without
        errors, and `resume` takes up what an earlier run with the same settings left there.
        `meanwhile` is a job that takes one of the workers, so that `concurrency` still holds.
        `deliver` gets the report, and the checkpoints go only once it says that the report is safe.
        Once `out_of_time` says so, nothing more is asked, and the open cases count as not run.
        """
        began, cases, dataset = time.perf_counter(), dataset.cases, self._joined(dataset)
        settings = system.settings if isinstance(system, APIClient) else None
        plans = self.check(dataset, settings)
        samples, need = self._vote(dataset)
        asker = Asker(dataset, system, samples, need, out_of_time)
        judge = _judge_of(plans, settings)
        key = self._key(dataset, system, judge)
        demands = Demand.all_of(dataset)
        vital = set().union(*(each.ids for each in demands if each.threshold is None))
        checkpoint = journals and Checkpoint(journals / f"{key}.jsonl", resumed=resume)
        results: dict[int, CaseResult] = {}
        review = Review()

        def keep(index: int, result: CaseResult) -> None:
            case = cases[index]  # a resumed case may have moved to another group
            result.priority, result.category = case.priority, case.category
            result.must_pass = case.id in vital
            if self.rules:
                apply_rules(self.rules, result)
            review.settle(result)
            results[index] = compacted(result)
            on_result(results[index])

        for index in _lacking_a_judge(plans, settings):
            skipped = unscored("skipped", "needs a judge: set JUDGE_BASE_URL", plans[index])
            keep(index, result_of(cases[index], skipped))
        if checkpoint and resume:
            earlier = checkpoint.read()
            for index, case in enumerate(cases):
                result = earlier.get(_case_key(dataset.completed(case)))
                if result and (judge or not _is_for_a_judge(result, settings)):
                    keep(index, result)

        waiting = [index for index in range(len(cases)) if index not in results]
        outage, interrupted = "", False

        def gains(client: APIClient) -> bool:
            is_open = self.gauged and self.concurrency > 1
            return not is_open or gauge.gains(client, self.concurrency, len(waiting) * samples)

        def work(index: int) -> tuple[int, CaseResult | None]:
            before = may_overlap.set(gains)
            try:
                return index, asker.run(cases[index], plans[index])
            finally:
                may_overlap.reset(before)

        try:
            with (
                tracing.span("dataset", name=dataset.name, cases=len(cases)),
                _watching(system, judge) as lost,
            ):
                asked = judge if dataset.has_all_outputs else system
                in_turn = isinstance(asked, APIClient) and not gains(asked)
                finished = as_finished(work, waiting, 1 if in_turn else self.concurrency, meanwhile)
                with closing(finished):
                    for index, result in finished:
                        if result is None:
                            continue
                        erred = _has_an_error(result)
                        if checkpoint and not erred:
                            checkpoint.add(_case_key(dataset.completed(cases[index])), result)
                        keep(index, result)
                        if erred and (outage := lost(False)):
                            break
                if not outage and any(map(_has_an_error, results.values())):
                    outage = lost(True)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            if checkpoint:
                checkpoint.close()

        threshold = next(
            t for t in (self.threshold, dataset.threshold, DEFAULT_THRESHOLD) if t is not None
        )
        ordered = [results[index] for index in sorted(results)]
        why = "the run was interrupted" if interrupted else "the time was up"
        report = draw_up(dataset, ordered, threshold, settings, self.rules, outage, demands, why)
        review.queue(dataset.name, ordered)
        name_unused(report, dataset, asker.not_sent)
        if isinstance(system, Target):
            report.endpoint, report.settings = {"url": system.url, "model": None}, system.shaping
        scorers = sorted({validator.name for chosen in plans for validator in chosen})
        report.selection = {"scorers": scorers, "samples": samples, "need": need}
        if NONE in dataset.must_pass:
            report.selection["must_pass"] = NONE
        report.seconds = round(time.perf_counter() - began, 3)
        delivered = deliver(report)
        if interrupted:
            raise Interrupted(report)
        if checkpoint and delivered and not (report.totals.errors or report.exit_status == 2):
            checkpoint.discard()
        return report

    def _joined(self, dataset: Dataset) -> Dataset:
        if not (self.must_pass or self.thresholds or self.stream):
            return dataset
        try:
            must_pass, thresholds = selectors(self.must_pass), group_thresholds(self.thresholds)
        except ValueError as error:
            raise ChatcheckError(str(error)) from None
        return replace(
            dataset,
            must_pass=must_pass if NONE in must_pass else dataset.must_pass + must_pass,
            thresholds=dataset.thresholds | thresholds,
            stream=dataset.stream or self.stream,
        )

    def _vote(self, dataset: Dataset) -> tuple[int, int | None]:
        samples = self.samples or dataset.samples
        need = self.need if self.need is not None or self.samples else dataset.need
        return samples, None if need is None and samples > 1 else passes_needed(samples, need)

    def _key(self, dataset: Dataset, system: System | None, judge: APIClient | None) -> str:
        asked: Any = [system.url, system.shaping] if isinstance(system, Target) else None
        if isinstance(system, APIClient):
            asked = [system.settings.chat_url, system.settings.api_model, system.settings.shaping()]
        shared = [dataset.name, dataset.scorers, dataset.stream, dataset.language, SCORING]
        judged = [judge.settings.chat_url, judge.settings.api_model] if judge else []
        return digest([asked, shared, self.scorers, self._vote(dataset), *judged])


def _has_an_error(result: CaseResult) -> bool:
    return any(answer.outcome == "error" for answer in result.answers)


def _is_for_a_judge(result: CaseResult, settings: Settings | None) -> bool:
    """A checkpoint's key names the judge only where a scorer needs one, not for unclear answers."""
    scores = [score for answer in result.answers for score in answer.scores]
    if any(score.unclear for score in scores):
        return (settings or load_settings(demo=True)).for_judge() is not None
    return any(score.grading for score in scores)


def _judge_of(plans: Sequence[Sequence[Validator]], settings: Settings | None) -> APIClient | None:
    if any(validator.needs_judge for chosen in plans for validator in chosen):
        with suppress(NoVerdict):  # each case that needs it will say so
            return judge_client(settings)
    return None


@contextmanager
def _watching(system: System | None, judge: APIClient | None) -> Iterator[Callable[[bool], str]]:
    """A function of whether the run is at its end, which says why a service is lost, if one is."""
    with ExitStack() as stack:
        watches: list[tuple[str, OutageWatch | Target]] = [
            (whose, stack.enter_context(closing(OutageWatch(client))))
            for whose, client in (("", system), ("the judge is lost: ", judge))
            if isinstance(client, APIClient)
        ]
        watches += [("", system)] if isinstance(system, Target) else []
        yield lambda at_the_end: next(
            (whose + why for whose, watch in watches if (why := watch.lost(at_the_end=at_the_end))),
            "",
        )


def _case_key(case: EvalCase) -> str:
    asked = [case.id, case.light_messages(), case.max_tokens, case.output, case.tool_calls]
    return digest([asked, case.reference, case.targets, case.expect, case.terms()])


def _lacking_a_judge(plans: Sequence[Sequence[Validator]], settings: Settings | None) -> list[int]:
    judged = [index for index, chosen in enumerate(plans) if any(v.needs_judge for v in chosen)]
    return judged if judged and (settings or load_settings()).for_judge() is None else []

"""A whole replay: from a log to a result, with an endpoint or without one."""

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from chatcheck.api_client import APIClient
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import stored
from chatcheck.base.redaction import scrub
from chatcheck.base.urls import PATHS
from chatcheck.comparison.identity import identify
from chatcheck.exchange import SURFACES, encode_json
from chatcheck.exchange.reply import parse_json
from chatcheck.exchange.surface import Untranslatable
from chatcheck.exchange.surface.chat_form import as_object
from chatcheck.invariants.judging import is_a_slip
from chatcheck.invariants.reading import is_answer
from chatcheck.outcome import Outcome
from chatcheck.probing.maker import recognise
from chatcheck.replay.ahead import Ahead
from chatcheck.replay.census import AT_LEAST, MAX_SHAPES, Census
from chatcheck.replay.credentials import without_keys
from chatcheck.replay.deciding import MORE_BUDGET, too_few_verdicts, too_little_read
from chatcheck.replay.examining import Case
from chatcheck.replay.findings import Cause, Sighting, merged
from chatcheck.replay.formats import Entry, Log
from chatcheck.replay.judging import Before, is_a_verdict, judge_logged
from chatcheck.replay.online import OnlineRun, Plan
from chatcheck.replay.privacy import Privacy
from chatcheck.replay.result import Replay
from chatcheck.replay.safety import cap_of, reason_to_hold_back
from chatcheck.replay.sending import prompt_size
from chatcheck.replay.tally import Tally
from chatcheck.results import Endpoint, Selection, SuiteResult
from chatcheck.results.known import KnownDeviations

Tell = Callable[[str], None]
"""Takes a line on progress."""
_NOT_SENT = stored("Not sent, {why}: {count:,} ({lines})")
_USUAL_TOKENS, _MOST_TOKENS = 1_000_000, 5_000_000
_ANY_SERVER = "http://localhost:8000/v1"


@dataclass(frozen=True)
class Reporting:
    known: KnownDeviations = field(default_factory=KnownDeviations)
    strict: bool = False
    privacy: Privacy = field(default_factory=Privacy)
    identifies: bool = False
    """Whether to ask the server which model it is, for a later comparison."""


@dataclass(frozen=True)
class Sample:
    log: Log
    surface: str
    census: Census
    held_back: Tally
    sizes: list[int]
    """Of the prompts that are chosen whatever the budget, in tokens."""

    @property
    def usual_token_budget(self) -> int:
        """The requests of agents are long, and must get a verdict too."""
        return min(max(_USUAL_TOKENS, sum(self.sizes)), _MOST_TOKENS)


@contextlib.contextmanager
def sample_of(log: Log, surface: str | None, per_shape: int, tell: Tell) -> Iterator[Sample]:
    """A run speaks one API: the given one, or else that of most requests."""
    censuses: dict[str, Census] = defaultdict(lambda: Census(per_shape))
    places, held_back = Tally(), Tally()
    try:
        for entry in _with_progress(log, tell):
            if reason := reason_to_hold_back(entry.body, entry.surface):
                held_back[reason].add(entry.place)
                continue
            try:
                entry = _translated(entry, surface or entry.surface)
            except Untranslatable as lack:
                held_back[f"the {surface} API has no {lack}"].add(entry.place)
                continue
            censuses[entry.surface].add(entry)
            places[entry.surface].add(entry.place)
        surface = surface or max(places, key=lambda name: places[name].count, default="chat")
        held_back |= {f"it needs --surface {x}": places[x] for x in places if x != surface}
        if not censuses[surface].requests:
            raise ChatcheckError(f"{log.path}: {'. '.join(held_back.sentences(_NOT_SENT))}")
        first = islice(censuses[surface].rare_first(), AT_LEAST)
        sizes = [prompt_size(encode_json(entry.body)) for entry in first]
        yield Sample(log, surface, censuses[surface], held_back, sizes)
    finally:
        for census in censuses.values():
            census.close()


def _with_progress(log: Log, tell: Tell) -> Iterator[Entry]:
    for entry in log:
        if not log.requests % 500:
            tell(f"{log.requests:,} requests read")
        yield entry


def _translated(entry: Entry, surface: str) -> Entry:
    """A chat request, for another API. The log's reply says nothing of that one."""
    if entry.surface != "chat" or surface == "chat":
        return entry
    capped = entry.body if cap_of(entry.body) else entry.body | {"max_tokens": -1}  # see made_safe
    return Entry(SURFACES[surface].to_wire(capped), surface, place=entry.place)


def replay_online(
    sample: Sample, client: APIClient, plan: Plan, reporting: Reporting, tell: Tell
) -> Replay:
    settings, census, privacy = client.settings, sample.census, reporting.privacy
    maker = recognise(client)
    with contextlib.closing(Ahead(client, plan.jobs)) as ahead:
        ahead.gauge(len(sample.sizes))
        # First, while the server has no text of the log to repeat.
        identity = identify(client) if reporting.identifies else {}
        run = OnlineRun(client, plan, ahead, privacy, tell)
        run.run(census)
    url = scrub(client.url("/v1/").replace("/?", "?").rstrip("/"))
    endpoint = Endpoint(url=url, model=str(settings.api_model), surface=sample.surface)
    endpoint.server = f"{maker.name} {maker.version}".strip()
    suite = SuiteResult(endpoint=endpoint, stopped=run.stopped, checks=run.changes.checks())
    suite.identity, suite.overlap = identity, privacy.screened(ahead.in_words())
    suite.settings = {"api_extra_body": settings.shaping()["api_extra_body"], "cap": plan.cap}
    suite.settings |= {"log": sample.log.path.name, "both_ways": plan.both_ways}
    replay = Replay(requests=run.sent, suite=suite, changes=run.changes.as_json())
    coverage = census.coverage()
    replay.notes = [
        stored(
            "Sent {sent:,} of the log's {total:,} requests.",
            sent=run.sent,
            total=sample.log.requests,
        ),
        _coverage_in_words(coverage, census),
        *([stored("Sent {why}.", why=suite.overlap)] if suite.overlap else []),
        *([stored("The budget ran out. {why}.", why=MORE_BUDGET)] if run.ran_out else []),
        *run.altered.sentences(stored("Changed, {why}: {count:,} ({lines})")),
        *sample.held_back.sentences(_NOT_SENT),
    ]
    replay.log = coverage | {"changed": run.altered.as_json()}
    replay.log |= {"not_sent": sample.held_back.as_json()}
    if run.fatal:
        replay.log["last_request"] = privacy.screened(as_object(parse_json(run.fatal.request_body)))
    _conclude(replay, sample.log, merged(run.causes), run.laws, run.unjudged, reporting)
    replay.notes += run.changes.sentences()
    chosen = max(run.sent, len(sample.sizes))
    replay.leave_undecided(
        too_little_read(sample.log, sample.held_back),
        too_few_verdicts(len(run.decided), chosen, run.unjudged),
        "" if run.answered else "No request of the log was answered",
        run.doubt,
    )
    return replay


def _coverage_in_words(coverage: dict[str, int], census: Census) -> str:
    covered, shapes = coverage["shapes_covered"], coverage["shapes"]
    share = coverage["requests_of_covered_shapes"] * 100 // census.requests
    if census.overflowed:
        return f"Covered {covered:,} of more than {MAX_SHAPES:,} shapes, {share}% of the traffic."
    return stored(
        "Covered {covered:,} of {shapes:,} shapes ({part}%),"
        " which make up {share}% of the traffic.",
        covered=covered,
        shapes=shapes,
        part=covered * 100 // shapes,
        share=share,
    )


def replay_offline(log: Log, reporting: Reporting, tell: Tell) -> Replay:
    """Judges every logged reply. A refusal is passed over: it may be about a key or a model."""
    replay = Replay(suite=SuiteResult(settings={"log": log.path.name, "offline": True}))
    causes: dict[str, Cause] = {}
    laws, unjudged, answered = set[str](), Tally(), False
    decided = 0
    try:
        for entry in _with_progress(log, tell):
            if not (reply := entry.logged()):
                unjudged[stored("the log holds no reply")].add(entry.place)
                continue
            replay.requests += 1
            answered |= is_answer(reply)
            before = Before.REFUSED if reply.refused else Before.UNKNOWN
            ruling = judge_logged(reply, before, verbatim=entry.verbatim)
            laws |= ruling.laws
            decided += is_a_verdict(ruling, reply)
            if ruling.excuse:
                unjudged["refused" if reply.refused else ruling.excuse].add(entry.place)
            for code, breach in {each.code: each for each in ruling.breaches}.items():
                headers = {"Content-Type": "application/json", "Authorization": "Bearer $API_KEY"}
                url = _ANY_SERVER + PATHS[entry.surface]
                body = without_keys(entry.body) | {"model": "MODEL"}
                proof = dataclasses.replace(
                    reply, url=url, request_headers=headers, request_body=encode_json(body)
                )
                seen = Sighting(
                    entry.place, Case(body), dataclasses.replace(breach, proof=(proof,))
                )
                cause = causes.setdefault(code, Cause(seen))
                cause.example = min(cause.example, seen, key=lambda each: each.size)
                cause.lines.add(entry.place)
    except KeyboardInterrupt:
        replay.suite.stopped = "The run was interrupted"
    for cause in causes.values():
        breach = cause.example.breach
        reporting.privacy.hear(breach.proof[0].request_body + breach.proof[0].body)
        if is_a_slip(breach, cause.lines.count, replay.requests):
            cause.example.breach = dataclasses.replace(breach, outcome=Outcome.WARN)
    replay.notes = [
        stored(
            "Judged the replies to {judged:,} of {total:,} requests.",
            judged=replay.requests,
            total=log.requests,
        )
    ]
    _conclude(replay, log, list(causes.values()), laws, unjudged, reporting)
    no_answer = "The log holds no answer. Leave out --offline, or say with --reply-path where it is"
    replay.leave_undecided(
        "" if answered else no_answer,
        too_little_read(log, Tally()),
        too_few_verdicts(decided, log.requests, unjudged),
    )
    return replay


def _conclude(
    replay: Replay, log: Log, causes: list[Cause], laws: set[str], unjudged: Tally, how: Reporting
) -> None:
    server = replay.suite.endpoint.server
    findings = [c.finding(how.privacy, replay.requests, server, strict=how.strict) for c in causes]
    replay.findings = [each for each in findings if each.outcome is not Outcome.UNSUPPORTED]
    replay.unsupported = [each for each in findings if each.outcome is Outcome.UNSUPPORTED]
    replay.notes += log.skipped.sentences(stored("Skipped, {why}: {count:,} ({lines})"))
    replay.notes += unjudged.sentences(stored("No verdict, {why}: {count:,} ({lines})"))
    replay.log |= {"requests": log.requests, "skipped": log.skipped.as_json()}
    replay.log |= {"no_verdict": unjudged.as_json()}
    replay.suite.selection = Selection(strict=how.strict)
    replay.conclude(laws, how.known.of_surface(replay.suite.endpoint.surface))

"""The calls that judge several exchanges at once, and count as a check's evidence."""

from collections.abc import Callable, Sequence

from chatcheck.base.terminal import shorten
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Finder, Invariant, spelled_out
from chatcheck.invariants.reading import cause_of, mode
from chatcheck.outcome import Conclusion, Outcome, count_evidence, fail, require
from chatcheck.probing.chat import Chat

_NOTHING = "The run had no exchange of the kind that this check reads"


def holds(laws: Invariant | Sequence[Invariant], exchanges: Sequence[Exchange]) -> None:
    """End the check at the first invariant that is broken, or if none applies."""
    laws = [laws] if isinstance(laws, Invariant) else laws
    concerned = [(law, list(filter(law.applies, exchanges))) for law in laws]
    require(any(some for _, some in concerned), _NOTHING)
    for law, some in concerned:
        if some:
            audit(some, law.problems, law.expected, law.outcome, law.advice)


def audit(
    exchanges: Sequence[Exchange],
    problems_of: Finder,
    expected: str,
    outcome: Outcome = Outcome.FAIL,
    advice: str = "",
) -> None:
    """End the check with every distinct problem that the exchanges have, if they have any."""
    require(exchanges, _NOTHING)
    count_evidence()
    found: dict[str, tuple[Exchange, object]] = {}
    affected, outcomes = set(), set()
    for exchange in exchanges:
        for problem in problems_of(exchange):
            cause, value, graded = spelled_out(problem, outcome)
            outcomes.add(graded)
            found.setdefault(cause, (exchange, value))
            affected.add(id(exchange))
    if found:
        causes = sorted(found)
        proof = {id(found[cause][0]): found[cause][0] for cause in causes}
        values = [shorten(repr(found[c][1]), 300) for c in causes if found[c][1] is not None]
        share = f"in {len(affected)} of {len(exchanges)} exchanges"
        actual = f"{', '.join(values)} ({share})" if values else f"seen {share}"
        message = f"{'; '.join(causes)}\n{advice}".rstrip()
        worst = min(outcomes, key=list(Outcome).index)
        raise Conclusion(worst, message, tuple(proof.values()), expected, actual)


def _said(reply: Exchange) -> object:
    return reply.problem or _calls(reply) or reply.text or None


def expect_none(
    replies: Sequence[Exchange],
    is_wrong: Callable[[Exchange], object],
    message: str,
    expected: str,
    advice: str = "",
    actual: Callable[[Exchange], object] = _said,
) -> None:
    """`fail` if a reply is wrong. In the message, `{mode}` becomes "in a stream" or the like, and
    `{cause}` becomes "HTTP 500" or the like."""

    def problems(reply: Exchange) -> list[tuple[str, object]]:
        said = message.replace("{mode}", mode(reply)).replace("{cause}", cause_of(reply))
        return [(said, actual(reply))] if is_wrong(reply) else []

    audit(replies, problems, expected, advice=advice)


def expect_alike(
    chat: Chat,
    ask: Callable[..., Exchange],
    view: Callable[[Exchange], object],
    describe: Callable[[Exchange, Exchange], str],
) -> None:
    """`fail` if a plain reply and a stream differ in a way that `describe` has words for."""
    count_evidence()
    if pair := chat.disagreement(ask, view):
        require(message := describe(*pair), "The model said something else in the stream")
        fail(message, *pair[::-1], expected=repr(view(pair[0])), actual=repr(view(pair[1])))


def _calls(reply: Exchange) -> str:
    return ", ".join(f"{call.name}({call.function.arguments})" for call in reply.tool_calls)

"""A suite's result as plain text."""

from chatcheck.api_client.preflight import DEMO_BANNER
from chatcheck.base.language import _, sentences, translated
from chatcheck.base.terminal import cells_wide, one_line, padded, printable
from chatcheck.comparison.result import Comparison
from chatcheck.outcome import Outcome
from chatcheck.reports import fidelity
from chatcheck.reports.overview import (
    can_we_ship,
    gist,
    reach,
    refusals,
    routes,
    tally,
    to_decide,
    unmet,
    what_happened,
)
from chatcheck.results import PASS_FIRST, SUBJECTS, Cause, CheckResult, SuiteResult
from chatcheck.results.suite import MAIN_USES

_MOST_CAUSES, _MOST_SCRIPT_LINES = 10, 12


def summary(result: SuiteResult) -> list[str]:
    lines = [*_table(result), "", *_verdicts(result)] if result.checks else []
    if result.clients:
        lines += ["", _("Will my client work?")]
        lines += [f"  {line.name:<13}{line.sentence}" for line in result.clients]
    if refused := refusals(result):
        lines += ["", _("Not supported:"), *(f"  {x}".replace("\n", "\n    ") for x in refused)]
    if others := routes(result):
        lines += ["", _("Other routes, which this run did not test:"), *(f"  {x}" for x in others)]
    for cause in result.causes():
        lines += ["", *finding_lines(cause.check, cause.check.node), *_effects(cause)]
    if cuts := result.cuts:
        lines += ["", f"UNDECIDED {to_decide(result)}"]
        lines += [f"  {line}" for line in cuts]
    if result.stale_known:
        lines += ["", _("Known deviations that now pass: {ids}", ids=", ".join(result.stale_known))]
    if rerun := [check.id for check in result.checks if check.reruns]:
        lines += ["", _("Run more than once: {ids}", ids=", ".join(rerun))]
    for sentence in unmet(result) if result.checks else []:
        lines += ["", f"ERROR {sentence}"]
    for check in result.checks:
        feature = check.feature or ""
        needed = feature in result.selection.required and not result.shows(feature)
        if needed and check.id in MAIN_USES[feature][:1]:
            lines.append(f"  {check.id}: {translated(check.cause)}")
    if result.stopped:
        lines += [""] * bool(lines) + [f"ERROR {translated(result.stopped)}"]
    elif result.verdict() == "untested":
        lines += ["", "ERROR " + _("No check reached a verdict. `-rs` lists the reasons.")]
    if result.endpoint.embedded:
        lines += ["", translated(DEMO_BANNER)]
    return [printable(line) for line in lines]


def decision(result: SuiteResult, found: Comparison | None) -> list[str]:
    """Whether to ship, and then a sentence for each cause of a failure, the worst first."""
    answer = can_we_ship(result, found)
    lines = [_("{verdict}: {note}", verdict=answer.words, note=answer.reason)]
    lines += [each for each in map(translated, result.endpoint.upstream) if each not in lines[0]]
    lines += [
        fidelity.sentence(x.details["fidelity"]) for x in result.checks if "fidelity" in x.details
    ]
    if counted := tally(result):
        lines.append(_("Findings, by cause: {tally}.", tally=counted))
    failing = [cause for cause in result.causes() if result.fails_on(cause.check)]
    for cause in failing[:_MOST_CAUSES]:
        check = cause.check
        said = _("{finding} ({id}).", finding=one_line(gist(check), 200), id=check.id)
        severity = padded(translated(check.severity or ""), 10)
        lines.append(f"  {severity}{sentences([said, reach(cause)])}")
    if rest := len(failing[_MOST_CAUSES:]):
        lines.append("  " + _("and {count:,} more, above", count=rest))
    return [printable(line) for line in lines]


def finding_lines(check: CheckResult, name: str) -> list[str]:
    if check.outcome is Outcome.KNOWN:
        return [f"KNOWN {check.id}: {translated(check.cause)} ({check.known_reason})"]
    described = describe_finding(check, brief=True).splitlines()
    return [f"{check.outcome.upper()} {name}", *(f"  {line}" for line in described)]


def _effects(cause: Cause) -> list[str]:
    blocked = [each.id for each in cause.effects if each.outcome is Outcome.INCONCLUSIVE]
    lines = [
        f"    {each.outcome} {each.id}: {one_line(gist(each), 300)}"
        for each in cause.effects
        if each.id not in blocked
    ]
    if blocked:
        lines.append(f"    {translated(Outcome.INCONCLUSIVE)} {', '.join(blocked)}")
    return [f"  {reach(cause)}", *lines] if lines else []


def describe_finding(check: CheckResult, *, brief: bool = False) -> str:
    rows = [
        (_("severity"), translated(check.severity or "")),
        (_("caused by"), check.caused_by or ""),
        (_("requirement"), translated(check.requirement)),
        (_("impact"), translated(check.impact)),
        (_("source"), check.source),
        (_("expected"), translated(check.expected)),
        (_("actual"), translated(check.actual)),
    ]
    for proof in check.proof[: 2 if brief else None]:
        if not proof.curl:
            ends = [(_("arrived"), proof.request), (_("sent back"), proof.response)]
            rows += [(label, one_line(text, 400) if brief else text) for label, text in ends]
        elif brief:  # the curl line already shows the request
            rows += [(_("reply"), one_line(proof.response, 400))]
        else:
            rows += [(_("request"), proof.request), (_("reply"), proof.response)]
        if not check.script:
            rows += [(_("reproduce"), proof.curl)]
    if check.script:
        where = _("It takes many requests. The report and the JSON result have a script.")
        is_short = check.script.count("\n") <= _MOST_SCRIPT_LINES
        rows += [(_("reproduce"), check.script if is_short or not brief else where)]
    indent = "\n" + " " * 13
    labelled = [_label(label, 13) + text.replace("\n", indent) for label, text in rows if text]
    return "\n".join([what_happened(check), *labelled])


def _label(text: str, width: int) -> str:
    return padded(_("{label}:", label=text), width)


def _table(result: SuiteResult) -> list[str]:
    titles = {outcome: translated(outcome) for outcome in PASS_FIRST}
    lines = [padded(_("layer"), 15) + "  ".join(titles.values())]
    for layer, counts in result.counts_by_layer().items():
        if counts:
            cells = (f"{counts[each] or '.':>{cells_wide(titles[each])}}" for each in titles)
            lines.append(padded(translated(layer), 15) + "  ".join(cells))
    return lines


def _verdicts(result: SuiteResult) -> list[str]:
    lines = []
    for subject in SUBJECTS:
        counts = result.counts(subject=subject)
        outcomes = _(", ").join(f"{counts[x]} {translated(x)}" for x in Outcome if counts[x])
        verdict = translated(result.verdict(subject)).upper()
        said = _("{verdict} ({tally})", verdict=verdict, tally=outcomes or _("no check selected"))
        lines.append(_label(translated(subject), 8) + said)
    sent = _label(_("sent"), 8) + translated(result.overlap)
    return [*lines, spending(result), *[sent] * bool(result.overlap)]


def spending(result: SuiteResult) -> str:
    usage = result.usage
    cost = "" if usage.cost_usd is None else _(", ") + f"${usage.cost_usd:.4f}"
    spent = _(
        "{requests:,} requests, {prompt:,} prompt and {output:,} output tokens",
        requests=usage.requests,
        prompt=usage.prompt_tokens,
        output=usage.completion_tokens,
    )
    return _label(_("used"), 8) + spent + cost

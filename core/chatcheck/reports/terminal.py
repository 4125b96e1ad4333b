"""A suite's result as plain text."""

from chatcheck.api_client.preflight import DEMO_BANNER
from chatcheck.base.terminal import one_line, printable
from chatcheck.outcome import Outcome
from chatcheck.reports.overview import refusals, routes, unmet
from chatcheck.results import PASS_FIRST, SUBJECTS, CheckResult, SuiteResult


def summary(result: SuiteResult) -> list[str]:
    lines = [*_table(result), "", *_verdicts(result)] if result.checks else []
    if result.clients:
        lines += ["", "Will my client work?"]
        lines += [f"  {line.name:<13}{line.sentence}" for line in result.clients]
    if refused := refusals(result):
        lines += ["", "Not supported:", *(f"  {x}".replace("\n", "\n    ") for x in refused)]
    if others := routes(result):
        lines += ["", "Other routes, which this run did not test:", *(f"  {x}" for x in others)]
    for check in result.findings:
        if check.outcome is Outcome.KNOWN:
            lines += ["", f"KNOWN {check.id}: {check.cause} ({check.known_reason})"]
        else:
            finding = describe_finding(check, brief=True).splitlines()
            lines += ["", f"{check.outcome.upper()} {check.node}", *(f"  {x}" for x in finding)]
    if cuts := result.cuts:
        lines += ["", "Cut short by MODEL_TIME_BUDGET; raise it, or set it to 0 for no limit:"]
        lines += [f"  {line}" for line in cuts]
    if result.stale_known:
        lines += ["", f"Known deviations that now pass: {', '.join(result.stale_known)}"]
    if rerun := [check.id for check in result.checks if check.reruns]:
        lines += ["", f"Run more than once: {', '.join(rerun)}"]
    for sentence in unmet(result) if result.checks else []:
        lines += ["", f"ERROR {sentence}"]
    if result.stopped:
        lines += [""] * bool(lines) + [f"ERROR {result.stopped}"]
    elif result.verdict() == "untested":
        lines += ["", "ERROR No check reached a verdict. `-rs` lists the reasons."]
    if result.endpoint.embedded:
        lines += ["", DEMO_BANNER]
    return [printable(line) for line in lines]


def describe_finding(check: CheckResult, *, brief: bool = False) -> str:
    rows = [
        ("requirement", check.requirement),
        ("impact", check.impact),
        ("source", check.source),
        ("expected", check.expected),
        ("actual", check.actual),
    ]
    for proof in check.proof[: 2 if brief else None]:
        if brief:  # the curl line already shows the request
            rows += [("reply", one_line(proof.response, 400))]
        else:
            rows += [("request", proof.request), ("reply", proof.response)]
        rows += [("reproduce", proof.curl)]
    indent = "\n" + " " * 13
    labelled = [f"{label + ':':<13}" + text.replace("\n", indent) for label, text in rows if text]
    return "\n".join([check.message, *labelled])


def _table(result: SuiteResult) -> list[str]:
    header = f"{'layer':<15}" + "  ".join(PASS_FIRST)
    return [header] + [
        f"{layer:<15}" + "  ".join(f"{counts[name] or '.':>{len(name)}}" for name in PASS_FIRST)
        for layer, counts in result.counts_by_layer().items()
        if counts
    ]


def _verdicts(result: SuiteResult) -> list[str]:
    lines = []
    for subject in SUBJECTS:
        counts = result.counts(subject=subject)
        tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
        verdict = result.verdict(subject).upper()
        lines.append(f"{subject + ':':<8}{verdict} ({tally or 'no check selected'})")
    return [*lines, spending(result), *[f"sent:   {result.overlap}"] * bool(result.overlap)]


def spending(result: SuiteResult) -> str:
    usage = result.usage
    cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:.4f}"
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} output tokens"
    return f"used:   {usage.requests:,} requests, {tokens}{cost}"

"""A finding as Markdown for a vendor's tracker. It is in English, as stored findings are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chatcheck import __version__
from chatcheck.base.locations import is_shipped
from chatcheck.base.redaction import MASK, own_text
from chatcheck.base.terminal import printable
from chatcheck.results import CheckResult, SuiteResult
from chatcheck.results.severity import LEAK, class_of

_HEADER = re.compile(r""" -H (?:'[^']*'|"[^"]*")""")
_PLAIN_HEADER = re.compile(r" -H .(content-type|accept|authorization|x-api-key|anthropic-)", re.I)
_SHOWS_THE_PROMPT = re.compile("/apply-template|/tokenize|_debug_render_only")
_TEXT_CAME_OUT = re.compile(r"'out': (?!([\w.+-]+|'')})")  # not a number, a flag or nothing
_OF_THE_DEPLOYMENT = re.compile(
    r"https?://[^\s\"'\\]+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?|\[[\da-f]*:[\da-f:]+\](:\d+)?"
    r"|\b[a-z][\w.-]*:\d{2,5}\b|[\w.-]+\.(internal|local|lan|corp|svc|com|cn|net|org|io)\b"
    r"|\bsk-[\w-]{8,}|(?<=/home/)[\w.-]+|(?<=/Users/)[\w.-]+|(?<=\"model\":\")[^\"]+"
    r"|(?<=\"model\": \")[^\"]+",
    re.ASCII,
)


def can_be_handed_on(check: CheckResult) -> bool:
    """Of a test that the user wrote, even the name is theirs."""
    is_ours = is_shipped(Path(check.node.partition("::")[0]), "tests")
    return is_ours and check.subject == "server" and check.outcome in ("fail", "warn", "known")


def finding_markdown(result: SuiteResult, check: CheckResult) -> str:
    """With no key, host, model name, system prompt or data of the user's."""
    title = _anonymous(check.cause, result) if check.shareable else check.requirement
    lines = [f"# {_plain(title)}", ""]
    lines += [
        f"- **Server:** {_plain(result.endpoint.server) or '(it does not tell its name)'}",
        f"- **Requirement:** {_plain(check.requirement)} {_plain(check.impact)}",
        *([f"- **Source:** <{check.source}>"] if check.source else []),
        f"- **Found by:** chatcheck {__version__}, check `{check.name}`",
    ]
    if check.shareable:
        lines += _evidence(result, check)
    else:
        lines += ["", "The requests and replies are left out, since they may hold private text."]
    effects = [x for x in result.findings if x.caused_by == check.id and x.shareable]
    if effects:
        lines += ["", "## What follows from it", ""]
        lines += [f"- {_plain(_anonymous(each.cause, result))}" for each in effects]
    return printable("\n".join(lines)) + "\n"


def _evidence(result: SuiteResult, check: CheckResult) -> Iterator[str]:
    sent = [proof for proof in check.proof if proof.curl]
    at_upstream = [proof.response for proof in check.proof if not proof.curl]
    if commands := check.script or "\n\n".join(proof.curl for proof in sent):
        yield from ("", "## To reproduce", "")
        yield "Set `API_BASE_URL` (with its `/v1`), `API_MODEL` and `API_KEY`."
        yield _block(_portable(commands, result), "sh")
    if class_of(check.id) == LEAK:
        yield from ("", "The replies are left out, since they may hold a secret or another's text.")
        return
    # What a server lists of itself names the user's models and files.
    actual = [check.actual] + [
        proof.response.partition("\n")[0] if proof.request.startswith("GET") else proof.response
        for proof in sent
    ]
    if _TEXT_CAME_OUT.search(check.actual):
        actual[0] = "What came out is left out, since a gateway may add a system prompt to it."
    if any(_SHOWS_THE_PROMPT.search(proof.curl) for proof in sent):
        actual = ["Another prompt. It is left out, since a template may hold a system prompt."]
    parts = {"Expected": [check.expected], "Actual": actual, "The upstream's reply": at_upstream}
    for title, texts in parts.items():
        if any(texts):
            yield from ("", f"## {title}")
            yield from (_block(_anonymous(text, result), "text") for text in texts if text)


def _portable(commands: str, result: SuiteResult) -> str:
    """The same commands, for any server."""
    url = urlsplit(result.endpoint.url)

    def address(found: re.Match[str]) -> str:
        path = found[1].replace("'", "")
        if path.startswith(f"{url.path}/"):
            return f'"$API_BASE_URL{path.removeprefix(url.path)}"'
        above = re.sub(r"/v\d\w*$", "", url.path)
        return f'"${{API_BASE_URL%/v1}}{path.removeprefix(above)}"'

    commands = re.sub(
        rf"'?{re.escape(f'{url.scheme}://{url.netloc}')}([^\s?]*)\S*", address, commands
    )
    commands = _HEADER.sub(lambda found: found[0] if _is_plain(found[0]) else "", commands)
    commands = commands.replace(f'"{result.endpoint.model}"', '"\'"$API_MODEL"\'"')
    return _without(commands, _own_values(result))


def _is_plain(header: str) -> bool:
    return bool(_PLAIN_HEADER.match(header)) or "$API_KEY" in header


def _anonymous(text: str, result: SuiteResult) -> str:
    host = urlsplit(result.endpoint.url).hostname or ""
    return _without(_OF_THE_DEPLOYMENT.sub(MASK, text), [host, *_own_values(result)])


def _own_values(result: SuiteResult) -> list[str]:
    """The model's name, and the texts among the settings, but for the API's own words."""
    values = [result.endpoint.model, *_strings(result.settings)]
    return [each for each in values if f'"{each}"' not in own_text()]


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _strings(value)


def _without(text: str, values: list[str]) -> str:
    for value in sorted(filter(None, values), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", MASK, text)
    return text


def _plain(text: str) -> str:
    """With no markup, link or @mention, but for code spans."""
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    parts[::2] = (re.sub(r"([\\`*<>\[\]#])", r"\\\1", x).replace("@", "`@`") for x in parts[::2])
    return "".join(parts)


def _block(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"\n{fence}{language}\n{text}\n{fence}"

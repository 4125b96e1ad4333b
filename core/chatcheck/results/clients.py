"""Will my client work? A line for each client, from the checks that have its name as a feature."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from chatcheck.base.language import _, stored, translated
from chatcheck.base.terminal import one_line
from chatcheck.outcome import Outcome

if TYPE_CHECKING:
    from chatcheck.results.suite import CheckResult, SuiteResult

SECTION = "client"
"""Where a client's check attaches its `Remark`."""

_FINDINGS = (Outcome.WARN, Outcome.KNOWN, Outcome.FAIL)
_MOST_FINDINGS = 3


@dataclass(frozen=True)
class Client:
    name: str
    surface: str
    aliases: tuple[str, ...]
    """For `--chat-require`, besides the name. Reports suggest the first."""

    @property
    def how_to_test(self) -> str:
        if self.surface == "chat":
            return stored("Run with --chat-surface=chat")
        return stored(
            "Add --chat-require={alias}, or run with --chat-surface={surface}",
            alias=self.aliases[0],
            surface=self.surface,
        )


CLIENTS = (
    Client("OpenAI SDK", "chat", ("openai", "sdk", "openai-python", "openai-python-sdk")),
    Client("LangChain", "chat", ("langchain", "langchain-openai", "ChatOpenAI")),
    Client("Codex CLI", "responses", ("codex", "openai-codex", "@openai/codex")),
    Client("Claude Code", "messages", ("claude-code", "claude", "@anthropic-ai/claude-code")),
)
CLIENT_NAMES = {client.name: client for client in CLIENTS}


class Remark(BaseModel):
    """Why a client breaks, or what it has to put up with."""

    reason: str
    breaks: bool = False
    causes: list[str] = []
    """Words of the findings that other checks may make about the same reply."""
    curl: str = ""


class ClientLine(BaseModel):
    model_config = ConfigDict(extra="allow")

    name: str
    verdict: Literal["works", "breaks", "not tested"]
    reason: str = ""
    findings: list[str] = []
    """The ids of the checks that hold the proof."""

    @property
    def support(self) -> Outcome:
        supports = {"works": Outcome.PASS, "breaks": Outcome.UNSUPPORTED}
        return supports.get(self.verdict, Outcome.INCONCLUSIVE)

    @property
    def tone(self) -> Outcome:
        works = Outcome.WARN if self.reason else Outcome.PASS
        return {"works": works, "breaks": Outcome.FAIL}.get(self.verdict, Outcome.SKIPPED)

    @property
    def note(self) -> str:
        see = _(" (see {ids})", ids=", ".join(self.findings)) * bool(self.findings)
        return translated(self.reason) + see

    @property
    def sentence(self) -> str:
        verdict = translated(self.verdict)
        return _("{verdict}: {note}", verdict=verdict, note=self.note) if self.note else verdict


def client_lines(result: "SuiteResult", unfinished: str) -> list[ClientLine]:
    return [_line(client, result, unfinished) for client in CLIENTS]


def _line(client: Client, result: "SuiteResult", unfinished: str) -> ClientLine:
    own = sorted((c for c in result.checks if c.feature == client.name), key=lambda c: c.id)
    remarks = [(c, Remark.model_validate(c.details[SECTION])) for c in own if SECTION in c.details]
    for check, remark in remarks:
        if remark.breaks:
            reason, findings = _one_line(remark.reason), _findings(check, remark, result)
            return ClientLine(name=client.name, verdict="breaks", reason=reason, findings=findings)
    if result.endpoint.other_routes.get(client.surface) == "missing":
        reason = stored("The server has no /v1/{surface}", surface=client.surface)
        return ClientLine(name=client.name, verdict="breaks", reason=reason)
    if not own:
        alias = client.aliases[0]
        reason = unfinished or stored(
            "Its checks were not selected. Run with -m client --chat-require={alias}", alias=alias
        )
        return ClientLine(name=client.name, verdict="not tested", reason=reason)
    for check in own:
        # A finding is no pass, unless its check says that the client can live with it.
        if check.outcome is not Outcome.PASS and not (
            check.outcome in _FINDINGS and SECTION in check.details
        ):
            return ClientLine(name=client.name, verdict="not tested", reason=_one_line(check.cause))
    reason = ". ".join(_one_line(remark.reason) for _check, remark in remarks)
    findings = [check.id for check in own if check.outcome is not Outcome.PASS]
    return ClientLine(name=client.name, verdict="works", reason=reason, findings=findings)


def _one_line(text: str) -> str:
    return one_line(text.replace("\n", ". ", 1), 400)


def _findings(check: "CheckResult", remark: Remark, result: "SuiteResult") -> list[str]:
    if check in result.findings:
        return [check.id]
    related = [
        other.id
        for other in result.findings
        if any(cause in other.message for cause in remark.causes)
        or any(proof.curl == remark.curl for proof in other.proof)
    ]
    return related[:_MOST_FINDINGS]

"""Whether the lines for Codex CLI and Claude Code agree with the real programs.

npm install --prefix FOLDER @openai/codex @anthropic-ai/claude-code
python benchmarks/clients_agents.py FOLDER [SWITCH...]

By default, on the sound endpoint and on each switch of the program's API. A program works if it
shows the text before a call, runs the tool with the right arguments, and shows the answer.

It needs Linux. All runs in a network namespace with only a loopback device. Each program gets an
empty environment, a new home, a dummy key and no telemetry.
"""

import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from clients_comparison import KEY, compare, same

from chatcheck.reference import SWITCHES

REMARK = "One moment, please."
WORDS = "one fine day"  # the parrot takes a task's last three words for each string argument
SECONDS = 90
CODEX_SETTINGS = """
model = "parrot"
model_provider = "reference"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none" }}

[model_providers.reference]
name = "reference"
base_url = "{url}"
env_key = "DUMMY_KEY"
stream_max_retries = 1
"""
CLAUDE_SETTINGS = {
    "ANTHROPIC_MODEL": "parrot",
    "ANTHROPIC_AUTH_TOKEN": KEY,
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}


def events_of(command: list[Any], settings: dict[str, str], files: dict[str, str]) -> list[Any]:
    """Run a program, and decode the lines that it prints."""
    node = Path(shutil.which("node") or "node").parent
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        for name, text in files.items():
            Path(home, name).parent.mkdir(exist_ok=True)
            Path(home, name).write_text(text, "utf-8")
        settings = settings | {"HOME": home, "TMPDIR": home, "PATH": f"{node}:/usr/bin:/bin"}
        isolated = ["env", "-i", *(f"{name}={value}" for name, value in settings.items())]
        ended = subprocess.run(
            ["timeout", str(SECONDS), *isolated, *command],
            cwd=home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    events = [json.loads(line) for line in ended.stdout.splitlines()]
    last = events[-1] if events else {"error": ended.stderr}
    same("the failure", ended.returncode and (last.get("error") or last.get("result") or last), 0)
    return events


def codex(folder: Path, url: str) -> None:
    """`close_agent` is one of its tools in a namespace. It quotes an id that it doesn't know."""
    task = f'Say "{REMARK}" Use close_agent for {WORDS}'
    command = [folder / "codex", "exec", "--skip-git-repo-check", "--json", task]
    files = {".codex/config.toml": CODEX_SETTINGS.format(url=url)}
    events = events_of(command, {"DUMMY_KEY": KEY}, files)
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    check_texts([item["text"] for item in items if item["type"] == "agent_message"], "agent")


def claude_code(folder: Path, url: str) -> None:
    task = f'Say "{REMARK}" Use Write for {WORDS}'
    command = [folder / "claude", "-p", task, "--max-turns=4", "--verbose"]
    # The parrot calls every tool that a user's turn names, and its instructions may end up there.
    command += ["--tools=Write", "--allowedTools=Write"]
    settings = CLAUDE_SETTINGS | {"ANTHROPIC_BASE_URL": url.removesuffix("/v1")}
    events = events_of([*command, "--output-format=stream-json"], settings, {})
    turns = [event["message"] for event in events if event["type"] == "assistant"]
    blocks = [block for turn in turns for block in turn["content"]]
    check_texts([block["text"] for block in blocks if block["type"] == "text"], "created")


def check_texts(texts: list[str], sign_of_success: str) -> None:
    """The parrot's answer repeats the tool's result, perhaps with words of its own in between."""
    same("the list of texts before the answer", texts[:-1], [REMARK])
    missing = [word for word in [sign_of_success, *WORDS.split()] if word not in texts[-1]]
    same("the answer", missing and texts[-1], [])


def main() -> bool:
    if "CHATCHECK_ISOLATED" not in os.environ:
        unshare = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
        os.execvp("env", ["env", "CHATCHECK_ISOLATED=1", *unshare, sys.executable, *sys.argv])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than a loopback device")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    folder, agreed = Path(sys.argv[1], "node_modules/.bin").resolve(), True
    programs = [("Codex CLI", codex, "responses"), ("Claude Code", claude_code, "messages")]
    for client, session, surface in programs:
        names = [name for name in sys.argv[2:] or SWITCHES if SWITCHES[name].surface == surface]
        endpoints = [["large-context"], *(["large-context", name] for name in names)]
        agreed &= compare({client: functools.partial(session, folder)}, endpoints)
    return agreed


if __name__ == "__main__":
    sys.exit(not main())

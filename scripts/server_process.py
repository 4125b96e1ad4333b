"""Starting a server's process on 127.0.0.1, and stopping it again."""

import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from chatcheck.base.errors import ChatcheckError

HOST = "127.0.0.1"
MODEL = "smollm2"
CONTEXT_TOKENS = 2048
START_SECONDS = 300
_SUMMARY_SECONDS = 10


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    model: str = MODEL
    api_key: str | None = None
    embedding_model: str = ""
    upstream: int = 0
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    def variables(self) -> dict[str, str]:
        optional = {"API_KEY": self.api_key, "API_EMBEDDING_MODEL": self.embedding_model}
        optional["PYTEST_ADDOPTS"] = f"--chat-upstream={self.upstream}" if self.upstream else ""
        optional["API_HEADERS"] = json.dumps(self.headers) if self.headers else ""
        given = {name: value for name, value in optional.items() if value}
        return {"API_BASE_URL": self.url, "API_MODEL": self.model, **given}

    def environment(self) -> dict[str, str]:
        """This process's environment, pointed at the server."""
        for_another = ("API_KEY", "API_EMBEDDING_MODEL")
        return {k: v for k, v in os.environ.items() if k not in for_another} | self.variables()


def new_key() -> str:
    return f"sk-{secrets.token_hex(16)}"


def free_port(wanted: int) -> int:
    """The wanted port, or any for 0. On a taken one, another server would pass for ours."""
    try:
        with socket.create_server((HOST, wanted)) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise ChatcheckError(f"cannot listen on port {wanted}: {error}") from None


@contextmanager
def serving(
    command: Sequence[str | Path], port: int, health: str, env: Mapping[str, str] | None = None
) -> Iterator[int]:
    """Start a server, wait for 200 from its `health` path, and give its process id."""
    with tempfile.NamedTemporaryFile(prefix=f"real-server-{port}-", suffix=".log") as log:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(port, health):
                if process.poll() is not None or time.monotonic() > deadline:
                    tail = Path(log.name).read_text(errors="replace")[-2000:]
                    raise ChatcheckError(f"{command[0]} did not start:\n{tail}")
                time.sleep(0.2)
            yield process.pid
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):  # a second Ctrl+C
                process.wait(10)
            with suppress(ProcessLookupError):  # a crashed Ollama leaves its runner behind
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_to_its_end(command: Sequence[str], env: Mapping[str, str] | None) -> int:
    """`subprocess.run` would kill the command on Ctrl-C, before it has written its summary."""
    with subprocess.Popen(command, env=env) as process:
        earlier = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        try:
            with suppress(KeyboardInterrupt):  # the terminal has sent it to the command too
                return process.wait()
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_SUMMARY_SECONDS)
            process.terminate()
            return process.wait()
        finally:
            process.kill()  # on a second Ctrl-C
            signal.signal(signal.SIGTERM, earlier)


def _answers(port: int, path: str) -> bool:
    connection = HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()

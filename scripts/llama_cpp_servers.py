"""llama.cpp, with a small model, one that reasons, or ones that see and embed."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import media_servers
import ollama_servers
import server_downloads as downloads
from server_process import CONTEXT_TOKENS, HOST, MODEL, Server, free_port, new_key, serving

_STOCK_TURN = r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}"""
_TURN_WITH_CALLS = r"""{{- content.lstrip("\n") -}}
{%- for call in message.tool_calls or [] -%}
    {%- set arguments = call.function.arguments -%}
    {{- "\n" if content or not loop.first else "" -}}
    {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
    {{- arguments if arguments is string else arguments | tojson -}}
    {{- "}\n</tool_call>" -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}"""


def small(
    cache: Path, port: int, arguments: Sequence[str], build: str
) -> AbstractContextManager[Server]:
    weights = ollama_servers.home_with_model(cache) / "model.gguf"
    flags = ["--model", str(weights), "--ctx-size", str(CONTEXT_TOKENS), *arguments]
    return with_flags(cache, flags, port=port, build=build)


@contextmanager
def with_flags(
    cache: Path,
    flags: Sequence[str],
    *,
    port: int = 0,
    build: str = "llama.cpp-b9222",
    model: str = MODEL,
    fast: bool = False,
) -> Iterator[Server]:
    program = downloads.conda_program(cache, build, "llama-server")
    port, key = free_port(port), new_key()
    command: list[str | Path] = [
        *(program, "--alias", model, "--host", HOST, "--port", str(port)),
        *("--threads", "1", "--offline", "--jinja", "--api-key", key, *flags),
    ]
    env = os.environ | (downloads.fast_kernels(cache) if fast else {})
    with serving(command, port, "/health", env) as pid:
        yield Server(port, pid, model, key)


@contextmanager
def reasoning(cache: Path, port: int, arguments: Sequence[str], mended: bool) -> Iterator[Server]:
    """A real reasoning model. Its stock template leaves earlier calls out of the prompt."""
    flags = ["--model", str(downloads.reasoning_gguf(cache)), "--ctx-size", "8192", *arguments]
    with tempfile.TemporaryDirectory() as folder:
        if mended:
            stock = (downloads.reasoning_weights(cache) / "chat_template.jinja").read_text("utf-8")
            template = Path(folder, "mended.jinja")
            template.write_text(stock.replace(_STOCK_TURN, _TURN_WITH_CALLS), "utf-8")
            flags += ["--chat-template-file", str(template)]
        with with_flags(cache, flags, port=port, model="smollm3", fast=True) as server:
            yield server


@contextmanager
def media(cache: Path, port: int, arguments: Sequence[str]) -> Iterator[Server]:
    program = downloads.conda_program(cache, "llama.cpp-b9222", "llama-server")
    presets = media_servers.llama_cpp_presets(media_servers.weights(cache), CONTEXT_TOKENS)
    port, key = free_port(port), new_key()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "presets.ini")).write_text(presets)
        command: list[str | Path] = [
            *(program, "--models-preset", path, "--host", HOST, "--port", str(port)),
            *("--threads", "1", "--offline", "--jinja", "--api-key", key, *arguments),
        ]
        with serving(command, port, "/health") as pid:
            yield Server(port, pid, media_servers.SEEING, key, media_servers.EMBEDDING)

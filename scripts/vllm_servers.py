"""The command lines and environments with which vLLM runs on a CPU."""

import os
from collections.abc import Sequence
from pathlib import Path

import server_downloads as downloads
from scripted_model import folder as scripted_folder
from server_process import HOST

from chatcheck.base.errors import ChatcheckError

Launch = tuple[list[str | Path], dict[str, str]]

SCRIPTED = {"vllm": ("qwen3", "hermes"), "vllm-qwen3.5": ("qwen3_5_think", "qwen3_coder")}
"""Each server's template and tool parser."""
_SCRIPTS = Path(__file__).resolve().parent
_ON_A_CPU = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_ENABLE_RESPONSES_API_STORE": "1",  # so that stored responses are tested
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": HOST,
    "GLOO_SOCKET_IFNAME": "lo",
    "OMP_NUM_THREADS": "1",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    # The first request for logprobs would compile for minutes.
    "TORCH_COMPILE_DISABLE": "1",
    "TORCHDYNAMO_DISABLE": "1",
    # Without stored bytecode, each start takes five times as long.
    "PYTHONDONTWRITEBYTECODE": "",
}


def scripted(cache: Path, scratch: Path, name: str, template: str, parsers: bool) -> Launch:
    """The makers' vLLM, with the scripted model. `scratch` gets the model's files."""
    usual_template, tool_parser = SCRIPTED[name]
    template_file = downloads.chat_templates(cache) / f"{template or usual_template}.jinja"
    if not template_file.exists():
        raise ChatcheckError(f"{template_file.parent} has no template called {template!r}")
    scripted_folder.make(scratch, downloads.weights(cache), template_file)
    _declare_platform(scratch)
    flags = [
        *("--distributed-executor-backend", "scripted_model.vllm_executor.ScriptedExecutor"),
        *("--max-num-batched-tokens", str(scripted_folder.CONTEXT_TOKENS)),
        "--no-enable-prefix-caching",
    ]
    if parsers:
        flags += ["--enable-auto-tool-choice", "--tool-call-parser", tool_parser]
        flags += ["--reasoning-parser", "qwen3"]
    path = os.pathsep.join(map(str, [scratch, _SCRIPTS, _SCRIPTS.parent / "core"]))
    variables = {"PYTHONPATH": path, "VLLM_WORKER_MULTIPROC_METHOD": "fork"}
    return _launch(cache, "vllm", scratch, flags, variables)


def with_weights(cache: Path, context_tokens: int, weights: Path | None) -> Launch:
    flags = ["--max-model-len", str(context_tokens), "--max-num-seqs", "8"]
    variables = {"VLLM_ENABLE_V1_MULTIPROCESSING": "0"}
    return _launch(cache, "vllm-cpu", weights or downloads.weights(cache), flags, variables)


def _launch(
    cache: Path, package: str, model: Path, flags: Sequence[str], variables: dict[str, str]
) -> Launch:
    program = downloads.vllm_python(cache, package).with_name("vllm")
    command: list[str | Path] = [program, "serve", model, "--enforce-eager", "--dtype", "float32"]
    return [*command, *flags], {**os.environ, **_ON_A_CPU, **variables}


def _declare_platform(folder: Path) -> None:
    """vLLM finds a platform by an entry point, which needs the record of an installed package."""
    record = folder / "scripted_model-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: scripted_model\nVersion: 0\n")
    entry = "[vllm.platform_plugins]\nscripted = scripted_model:vllm_platform_name\n"
    (record / "entry_points.txt").write_text(entry)

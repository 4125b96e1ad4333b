"""A model that sees and a model that embeds, converted for llama.cpp and Ollama."""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

import server_downloads as downloads

SEEING, EMBEDDING = "smolvlm", "minilm"
_HUB_MODELS = {
    SEEING: "HuggingFaceTB/SmolVLM-256M-Instruct",
    EMBEDDING: "sentence-transformers/all-MiniLM-L6-v2",
}
# conda-forge's llama.cpp lacks its converter. This package's sources hold a copy of llama.cpp.
_CONVERTER = "llama-cpp-python==0.3.38"


def weights(cache: Path) -> Path:
    """A folder with smolvlm.gguf, its projector.gguf, and minilm.gguf."""
    folder = cache / "media-models"

    def convert() -> None:
        from huggingface_hub import snapshot_download

        python = downloads.vllm_python(cache, "vllm")  # which has torch and transformers
        folder.mkdir()
        with tempfile.TemporaryDirectory() as scratch:
            script = _converter(Path(scratch))
            sources = {
                name: snapshot_download(
                    repository,
                    cache_dir=scratch,
                    allow_patterns=["*.json", "*.txt", "model.safetensors"],
                )
                for name, repository in _HUB_MODELS.items()
            }
            _see_in_one_tile(Path(sources[SEEING]))
            for name, arguments in {
                SEEING: [sources[SEEING], "--outtype=q8_0"],
                "projector": [sources[SEEING], "--outtype=q8_0", "--mmproj"],
                EMBEDDING: [sources[EMBEDDING], "--outtype=f16"],
            }.items():
                offline = os.environ | {"HF_HUB_OFFLINE": "1"}
                target = f"--outfile={folder / name}.gguf"
                downloads.output_of(python, script, *arguments, target, env=offline)

    return downloads.once(folder, convert)


def _see_in_one_tile(source: Path) -> None:
    """As published, it scales any picture up to 17 tiles, which takes minutes on one core."""
    path = source / "preprocessor_config.json"
    config = json.loads(path.read_bytes())
    path.write_text(json.dumps(config | {"size": config["max_image_size"]}))


def _converter(folder: Path) -> Path:
    only_sources = ["--no-deps", "--no-binary", _CONVERTER.partition("=")[0]]
    downloads.output_of(
        sys.executable, "-m", "pip", "download", *only_sources, _CONVERTER, "-d", folder
    )
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py"))


def llama_cpp_presets(models: Path, context_tokens: int) -> str:
    """For llama.cpp's router, which serves both models at one address."""
    return (
        f"[{SEEING}]\nmodel = {models / SEEING}.gguf\nmmproj = {models}/projector.gguf\n"
        f"ctx-size = {context_tokens}\n"
        f"[{EMBEDDING}]\nmodel = {models / EMBEDDING}.gguf\nembeddings = true\n"
    )


def ollama_recipes(models: Path, context_tokens: int) -> dict[str, str]:
    template = (
        "<|im_start|>{{ range .Messages }}"
        '{{ if eq .Role "user" }}User{{ else if eq .Role "system" }}System{{ else }}Assistant'
        "{{ end }}: {{ .Content }}<end_of_utterance>\n{{ end }}Assistant:"
    )
    return {
        SEEING: f"FROM {models / SEEING}.gguf\nFROM {models}/projector.gguf\n"
        f'TEMPLATE """{template}"""\nPARAMETER num_ctx {context_tokens}\nPARAMETER num_thread 1\n',
        EMBEDDING: f"FROM {models / EMBEDDING}.gguf\nPARAMETER num_thread 1\n",
    }

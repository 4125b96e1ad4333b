"""Ollama, with a small model or with models from Modelfiles."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import media_servers
import server_downloads as downloads
from server_process import CONTEXT_TOKENS, HOST, MODEL, Server, free_port, serving


@contextmanager
def small(cache: Path, port: int, arguments: Sequence[str]) -> Iterator[Server]:
    program, home = downloads.conda_program(cache, "ollama", "ollama"), home_with_model(cache)
    port = free_port(port)
    with serving([program, "serve", *arguments], port, "/", _environment(home, port)) as pid:
        yield Server(port, pid)


@contextmanager
def media(cache: Path, port: int, arguments: Sequence[str]) -> Iterator[Server]:
    recipes = media_servers.ollama_recipes(media_servers.weights(cache), CONTEXT_TOKENS)
    with with_recipes(cache, recipes, port, arguments) as server:
        yield replace(server, model=media_servers.SEEING, embedding_model=media_servers.EMBEDDING)


@contextmanager
def with_recipes(
    cache: Path, recipes: Mapping[str, str], port: int = 0, arguments: Sequence[str] = ()
) -> Iterator[Server]:
    """An Ollama that has only these models, each made from its Modelfile."""
    program, port = downloads.conda_program(cache, "ollama", "ollama"), free_port(port)
    with tempfile.TemporaryDirectory() as home:
        env = _environment(Path(home), port)
        with serving([program, "serve", *arguments], port, "/", env) as pid:
            for model, recipe in recipes.items():
                (path := Path(home, "Modelfile")).write_text(recipe)
                downloads.output_of(program, "create", model, "-f", path, env=env)
            yield Server(port, pid)


def home_with_model(cache: Path) -> Path:
    """Ollama's store with the model in it. Ollama also makes the GGUF file that llama.cpp loads."""
    home = cache / "ollama-home"

    def convert() -> None:
        program = downloads.conda_program(cache, "ollama", "ollama")
        # Ollama refuses the symbolic links of a Hugging Face cache.
        source = shutil.copytree(downloads.weights(cache), home / "source")
        recipe = home / "Modelfile"
        recipe.write_text(
            "FROM source\nPARAMETER num_thread 1\n" + f"PARAMETER num_ctx {CONTEXT_TOKENS}\n"
        )
        port = free_port(0)
        env = _environment(home, port)
        with serving([program, "serve"], port, "/", env):
            downloads.output_of(program, "create", MODEL, "-q", "q8_0", "-f", recipe, env=env)
            shown = downloads.output_of(program, "show", MODEL, "--modelfile", env=env)
        blob = next(line[5:] for line in shown.splitlines() if line.startswith("FROM "))
        (home / "model.gguf").hardlink_to(blob)
        shutil.rmtree(source)

    return downloads.once(home, convert)


def _environment(home: Path, port: int) -> dict[str, str]:
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models")}
    return {**os.environ, **own, "OLLAMA_HOST": f"{HOST}:{port}", "OLLAMA_NO_CLOUD": "1"}

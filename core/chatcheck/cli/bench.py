"""`chatcheck bench`."""

import contextlib
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from chatcheck.api_client.preflight import connect
from chatcheck.base import files, outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.process import finishing
from chatcheck.cli._shared import BaseUrl, Demo, JsonPath, Model, Surface, new_app
from chatcheck.load import workload as bounds
from chatcheck.load.bench import run_bench
from chatcheck.load.objectives import load_objectives
from chatcheck.load.result import KIND
from chatcheck.load.workload import Messages, Stage, Workload
from chatcheck.reports.load_terminal import ProgressLine, print_bench
from chatcheck.reports.pages import bench_page
from chatcheck.settings import load_settings

app = new_app()

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_MOST_LEVELS = 100
_MOST_PROMPTS = 100_000
_LEAST_RATE = 0.001


@app.command()
def bench(
    concurrency: Annotated[
        str | None,
        Option(metavar="1,8,64", help="Levels of simultaneous streams. Default: 1,2,4; soak: 2."),
    ] = None,
    rate: Annotated[
        str | None, Option(metavar="0.5,2", help="Levels of arrivals a second, instead.")
    ] = None,
    requests: Annotated[
        int | None,
        Option(min=1, max=bounds.MAX_REQUESTS, help="At each level. Default: to suit the level."),
    ] = None,
    soak: Annotated[
        str | None, Option(metavar="10m", help="Hold one level this long, and report drift.")
    ] = None,
    max_tokens: Annotated[
        int, Option(min=1, max=bounds.MAX_TOKENS, help="The cap on each reply.")
    ] = Workload.max_tokens,
    prompt_tokens: Annotated[
        int | None,
        Option(min=1, max=bounds.MAX_TOKENS, help="Rough length of made-up prompts. Default: 64."),
    ] = None,
    prompts: Annotated[
        Path | None, Option(help="Your own prompts: a .txt file, one a line, or a dataset.")
    ] = None,
    ignore_eos: Annotated[
        bool, Option("--ignore-eos", help="Have vLLM, SGLang or llama.cpp fill the cap.")
    ] = False,
    unique_prefix: Annotated[
        bool, Option(help="Start each prompt differently, to defeat a prefix cache.")
    ] = True,
    warmup: Annotated[
        int, Option(min=0, max=1000, help="Unmeasured requests to send first.")
    ] = Workload.warmup,
    objectives: Annotated[Path | None, Option(help="In place of config/objectives.yaml.")] = None,
    json_path: JsonPath = None,
    html: Annotated[Path | None, Option(help="Write tables and charts to this file.")] = None,
    base_url: BaseUrl = None,
    model: Model = None,
    surface: Surface = None,
    demo: Demo = False,
) -> None:
    """Measure latency, throughput and stability. Ctrl-C keeps what was measured.

    Exits 1 if even the lowest level misses the objectives, a soak drifts or the server dies.
    """
    outputs.claim(json_path, html, inputs=[prompts, objectives])
    stages = _stages(concurrency, rate, requests, soak)
    if prompts and prompt_tokens:
        raise ChatcheckError("--prompt-tokens sizes made-up prompts; leave it out with --prompts")
    workload = Workload(
        max_tokens=max_tokens,
        prompt_tokens=prompt_tokens or Workload.prompt_tokens,
        prompts=_read_prompts(prompts) if prompts else (),
        unique_prefix=unique_prefix,
        ignore_eos=ignore_eos,
        warmup=warmup,
    )
    limits = load_objectives(objectives).under_load
    settings = load_settings(demo=demo, api_base_url=base_url, api_model=model, api_surface=surface)
    with connect(settings, demo=demo) as client:
        with contextlib.closing(ProgressLine(sys.stderr)) as progress:
            result = run_bench(
                client, workload, stages, limits, on_progress=progress.show, stop_if_lost=True
            )
        if settings.api_base_url is None:
            result.warnings.append("this is the embedded reference endpoint, not a real model")
        try:
            with finishing():
                if json_path:
                    files.write_result(json_path, KIND, result.model_dump(mode="json"))
                if html:
                    files.write_text(html, bench_page(result))
        finally:
            print_bench(result)
    raise typer.Exit(result.exit_status)


def _stages(
    concurrency: str | None, rate: str | None, requests: int | None, soak: str | None
) -> list[Stage]:
    if concurrency is not None and rate is not None:
        raise ChatcheckError("Give --concurrency or --rate, not both")
    if soak is not None and requests:
        raise ChatcheckError("Give --soak or --requests, not both")
    seconds = None if soak is None else _seconds(soak)
    if rate is not None:
        rates = _levels("--rate", rate, float, _LEAST_RATE, bounds.MAX_RATE)
        stages = [Stage(rate=level, requests=requests, seconds=seconds) for level in rates]
    else:
        if concurrency is None:
            concurrency = "2" if seconds else "1,2,4"
        levels = _levels("--concurrency", concurrency, int, 1, bounds.MAX_CONCURRENCY)
        stages = [Stage(int(level), requests=requests, seconds=seconds) for level in levels]
    if seconds and len(stages) > 1:
        raise ChatcheckError("--soak holds one level; give one concurrency or rate")
    return stages


def _levels(option: str, text: str, kind: type[float], least: float, most: float) -> list[float]:
    # PowerShell hands `1,8,64` over as `1 8 64`.
    try:
        levels = sorted({kind(word) for word in re.findall(r"[^,，\s]+", text)})
    except ValueError:
        levels = []
    if not 0 < len(levels) <= _MOST_LEVELS or not all(least <= n <= most for n in levels):
        raise ChatcheckError(
            f"{option}: should be up to {_MOST_LEVELS} {'whole ' * (kind is int)}numbers from"
            f" {least:g} to {most:g}, such as 1,8,64"
        )
    return levels


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) ?(s|m|min|h|d|)", text.strip().lower())
    seconds = float(match[1]) * _SECONDS[match[2]] if match else 0
    if not 0 < seconds <= bounds.MAX_SOAK_SECONDS:
        raise ChatcheckError("--soak: should be a time such as 90s, 10m or 8h, up to 7d")
    return seconds


def _read_prompts(path: Path) -> list[Messages]:
    conversations: Iterator[Messages]
    if path.suffix.lower() == ".txt":
        lines = map(str.strip, files.read_text(path).split("\n"))
        conversations = ([{"role": "user", "content": line}] for line in lines if line)
    else:
        from chatcheck.evaluation import read_cases

        conversations = (case.messages() for case in read_cases(path) if case.input.strip())
    prompts = list(islice(conversations, _MOST_PROMPTS + 1))
    if not 0 < len(prompts) <= _MOST_PROMPTS:
        raise ChatcheckError(f"{path}: should hold from 1 to {_MOST_PROMPTS:,} prompts")
    return prompts

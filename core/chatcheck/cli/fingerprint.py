"""`chatcheck fingerprint`: record what a trained model is given and says."""

from pathlib import Path
from typing import Annotated

import typer

from chatcheck.api_client.preflight import connect
from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.terminal import printable
from chatcheck.cli._shared import BaseUrl, Demo, Model, new_app
from chatcheck.evaluation import Dataset
from chatcheck.fidelity import recording
from chatcheck.fidelity.asking import from_endpoint
from chatcheck.fidelity.conversations import MOST_OWN
from chatcheck.fidelity.fingerprint import Fingerprint
from chatcheck.settings import load_settings

app = new_app()


@app.command()
def fingerprint(
    out: Annotated[Path, typer.Option(help="The file to write.")],
    weights: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]",
            help="A folder or hub name of weights or of a LoRA adapter. By default, the endpoint.",
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The model before it was fine-tuned.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(help=f"A dataset, of which {MOST_OWN} cases are recorded too.")
    ] = None,
    base_url: BaseUrl = None,
    model: Model = None,
    demo: Demo = False,
) -> None:
    """Record what a trained model is given and says, to hold a server to it."""
    outputs.claim(out, inputs=[cases])
    dataset = Dataset.load(cases) if cases else None
    if weights and (base_url or model or demo):
        raise ChatcheckError("Give MODEL or an endpoint, not both")
    if weights:
        trained, tokenizer = recording.load(weights)
        before = recording.load(base)[0] if base else None
        found = recording.fingerprint(trained, tokenizer, out, cases=dataset, base=before)
    elif base:
        raise ChatcheckError("--base needs the fine-tuned weights too, as MODEL")
    else:
        settings = load_settings(demo=demo, api_base_url=base_url, api_model=model)
        if settings.api_base_url is None and not demo:
            raise ChatcheckError("Give MODEL, or set API_BASE_URL to an endpoint that you trust")
        if settings.surface != "chat":
            raise ChatcheckError("A fingerprint is taken over the chat API. Unset API_SURFACE")
        with connect(settings, demo=demo) as client:
            found = from_endpoint(client, dataset)
        found.save(out)
    print(printable("\n".join(_summary(found, dataset, out))))


def _summary(found: Fingerprint, dataset: Dataset | None, out: Path) -> list[str]:
    lines = [f"Left out {name!r}: {why}" for name, why in found.left_out.items()]
    lines.append(f"Recorded {len(found.samples)} conversations in {out}.")
    if dataset:
        own = sum(sample.prompt.startswith("case ") for sample in found.samples)
        lines += [f"{own} of them are from your {len(dataset.cases):,} cases. {found.notice}"]
    if not any(sample.steps for sample in found.samples):
        lines.append("The endpoint gives no logprobs, so only large changes of weights will show.")
    return [*lines, f"Next: chatcheck run -m fidelity --chat-fingerprint={out}"]

"""What the subcommands have in common."""

from pathlib import Path
from typing import Annotated

import typer

BaseUrl = Annotated[str | None, typer.Option("--base-url", help="Overrides API_BASE_URL.")]
Model = Annotated[str | None, typer.Option("--model", help="Overrides API_MODEL.")]
Surface = Annotated[
    str | None,
    typer.Option("--surface", help="chat, responses or messages. Overrides API_SURFACE."),
]
Demo = Annotated[bool, typer.Option("--demo", help="Use the embedded reference endpoint.")]
JsonPath = Annotated[Path | None, typer.Option("--json", help="Write the result to this file.")]


def new_app(summary: str | None = None) -> typer.Typer:
    # Typer's own tracebacks can show local variables, and so keys.
    return typer.Typer(
        help=summary, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )

"""`chatcheck init`: a copy of the suite to edit, and what a repository needs around it."""

import codecs
import os
import shutil
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.locations import SHIPPED
from chatcheck.base.terminal import printable
from chatcheck.cli._shared import new_app

SUITE_PARTS = ("conftest.py", "pytest.ini", ".env.example", "config", "test_data", "tests")
_IGNORED = (b".env", b".chatcheck/", b"__pycache__/")
_GITLAB_INCLUDE = ".gitlab/chatcheck.yml"


class Service(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"


_TEMPLATES = {Service.GITHUB: "github-actions.yml", Service.GITLAB: "gitlab-ci.yml"}

app = new_app()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where the files go.")],
    ci: Annotated[
        Service | None, typer.Option(case_sensitive=False, help="Also write a CI file.")
    ] = None,
    suite: Annotated[
        bool, typer.Option(help="With --no-suite, write only .gitignore and the CI file.")
    ] = True,
) -> None:
    """Copy the suite into a folder, with .gitignore and a CI file. Nothing is overwritten."""
    copies = {name: SHIPPED / name for name in SUITE_PARTS if suite}
    if taken := [name for name in copies if os.path.lexists(folder / name)]:
        raise ChatcheckError(
            f"{folder} already has {', '.join(taken)}; choose another folder, or add --no-suite"
            " to write only .gitignore and the CI file"
        )
    said = [f"The suite is in {folder}. Copy .env.example to .env there, and run pytest."] * suite
    if ci:
        name = _place_of(ci, folder)
        copies[name] = SHIPPED / "ci-templates" / _TEMPLATES[ci]
        said += [f"Wrote {folder / name}.", *_next_steps(ci, name)]
    try:
        ignored = _lines_to_ignore(folder / ".gitignore")
        for parent in {folder, *((folder / name).parent for name in copies)}:
            parent.mkdir(parents=True, exist_ok=True)
        # First, so that a failure here leaves nothing in the way of a second try.
        if ignored:
            with (folder / ".gitignore").open("ab") as file:
                file.write(ignored)
        for name, source in copies.items():
            _copy(source, folder / name)
    except OSError as error:
        place = error.filename or folder
        raise ChatcheckError(f"cannot write to {place}: {error.strerror or error}") from None
    for line in [*said, f"{folder / '.gitignore'} lists .env, which holds your keys."]:
        print(printable(line))


def _place_of(service: Service, folder: Path) -> str:
    """GitLab reads one file. If the user has it, ours goes where theirs can include it."""
    if service is Service.GITHUB:
        name = ".github/workflows/chatcheck.yml"
    else:
        name = _GITLAB_INCLUDE if os.path.lexists(folder / ".gitlab-ci.yml") else ".gitlab-ci.yml"
    if os.path.lexists(folder / name):
        raise ChatcheckError(f"{folder} already has {name}; move it away, or leave out --ci")
    return name


def _next_steps(service: Service, name: str) -> list[str]:
    steps = [
        "Set the CI variables CHATCHECK_SOURCE and API_BASE_URL, and the secret API_KEY.",
        "CHATCHECK_SOURCE is what pip installs, such as git+https://HOST/PATH/chatcheck.git@COMMIT",
    ]
    if name == _GITLAB_INCLUDE:
        steps.append(f"Your .gitlab-ci.yml is unchanged. Add `- local: {name}` under `include:`.")
    if service is Service.GITLAB:
        steps.append("Add a pipeline schedule for the nightly run.")
    return steps


def _lines_to_ignore(path: Path) -> bytes:
    """What to append to a `.gitignore`, in its own line ends."""
    listed = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.exists() else b""
    if listed.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ChatcheckError(f"{path}: is UTF-16, which git cannot read; save it as UTF-8")
    end = b"\r\n" if b"\r\n" in listed else b"\n"
    lines = b"".join(name + end for name in _IGNORED if name not in listed.splitlines())
    return end + lines if lines and listed[-1:] not in b"\n" else lines


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copyfile(source, target)

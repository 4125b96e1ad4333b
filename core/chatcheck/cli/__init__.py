"""The `chatcheck` command. Each subcommand is a module here with a typer `app`."""

import argparse
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

from chatcheck import __version__
from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.process import outliving_the_reader, sigterm_as_ctrl_c
from chatcheck.base.terminal import tolerate_narrow_encodings

COMMANDS = {
    "run": "run the suite against an endpoint; takes pytest's arguments",
    "init": "copy the suite into a folder, or add a CI file",
    "serve": "run the reference endpoint, sound or with planted faults",
    "record": "stand between a client and the endpoint, and write a log",
    "replay": "test the endpoint on a log of real requests",
    "eval": "score a dataset and gate on its pass rate",
    "fingerprint": "record what a trained model is given and says, to hold a server to it",
    "calibrate": "measure the judge against answers that people have labelled",
    "compare": "say what changed between two results",
    "finding": "write a finding for a vendor's tracker, with nothing private",
    "promote": "make a result the baseline",
    "bench": "measure latency, throughput and stability",
    "rules": "check, lint and explain business rules",
    "guard": "screen a text for prompt injection and personal data",
    "trace": "show the spans that a run saved",
    "monitor": "repeat the smoke lane and report changes of state",
    "generate": "have a model draft test cases",
    "review": "decide unclear answers, drafted cases and borderline scores",
}


def main(argv: Sequence[str] | None = None) -> None:
    tolerate_narrow_encodings()
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = _parser().parse_args(arguments[:1]).command
    try:
        # Only the chosen command is imported, which keeps start-up quick.
        with _quick_imports() if argv is None else nullcontext():
            app = import_module(f"{__name__}.{command}").app
        with sigterm_as_ctrl_c(), outliving_the_reader():
            app(arguments[1:], prog_name=f"chatcheck {command}")
    except ChatcheckError as error:
        from chatcheck.reports.stopping import complaint

        print(complaint(error), file=sys.stderr)
        sys.exit(2)
    finally:
        outputs.release()


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Modules last as long as the process, so the garbage collector need never look at them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="chatcheck",
        description="Test an OpenAI-compatible chat endpoint.",
        epilog="Exit status: 1 if something failed, 2 if it could not test, otherwise 0.",
    )
    parser.add_argument("--version", action="version", version=f"chatcheck {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser

"""The line with which a command gives up."""

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import speaking, translated
from chatcheck.base.terminal import printable
from chatcheck.settings import load_language


def complaint(error: ChatcheckError) -> str:
    try:
        language = load_language()
    except ChatcheckError:
        language = "en"
    with speaking(language):
        return f"chatcheck: {printable(translated(str(error)))}"

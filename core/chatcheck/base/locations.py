"""Where the suite and its data files are."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "suite" if (_PACKAGE / "suite").is_dir() else _PACKAGE.parents[1]
"""The folder that holds tests/, test_data/ and config/: in the wheel, or the checkout."""

REVIEW_QUEUE = Path("review-queue.json")

_suite_root = SHIPPED


def use_suite(root: Path) -> None:
    """Prefer the data of the suite being run, which may be a user's edited copy."""
    global _suite_root
    _suite_root = root


def is_suite(folder: Path) -> bool:
    ini = folder / "pytest.ini"
    return ini.is_file() and bool(re.search(rb"(?m)^chat_suite *= *true", ini.read_bytes()))


def is_shipped(path: Path, within: str) -> bool:
    """Whether the shipped `tests` or `test_data` has a file of this name and folder."""
    return SHIPPED.joinpath(within, *path.parts[-2:]).is_file()


def suite_to_run() -> Path:
    """The working folder, if it is a copy of the suite, and otherwise the shipped one."""
    return Path.cwd() if is_suite(Path.cwd()) else SHIPPED


def _candidates(relative: str) -> list[Path]:
    return [root / relative for root in (Path.cwd(), _suite_root, SHIPPED)]


def locate(relative: str) -> Path:
    """A path such as `config/settings.yaml`: the working folder's, or else the suite's."""
    return next((path for path in _candidates(relative) if path.exists()), Path(relative))


def setting_files() -> list[Path]:
    """The settings that a command may read without being told to."""
    names = [f"config/{path.name}" for path in (SHIPPED / "config").glob("*.yaml")]
    return [Path(".env"), *(path for name in names for path in _candidates(name))]


def suite_files() -> list[Path]:
    """What else is found by its place: checks, their data, known lists and the review queue."""
    data = [f"test_data/{path.name}/**/*" for path in (SHIPPED / "test_data").glob("*")]
    patterns = ["conftest.py", "pytest.ini", "tests/**/*.py", "config/**/*", *data]
    roots = set(_candidates(""))
    return [
        REVIEW_QUEUE,
        *(path for root in roots for each in patterns for path in root.glob(each)),
    ]


def data_files(folder: str, *suffixes: str) -> list[Path]:
    """The files of a folder such as `test_data/datasets`: the suite's and the working folder's.

    Of two with one name, the working folder's wins. Hidden files and Office locks are left out.
    """
    found = {
        path.name: path
        for root in (_suite_root, Path.cwd())
        for path in (root / folder).glob("*")
        if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))
    }
    return [found[name] for name in sorted(found)]

"""Set up `.venv` if need be, and run pytest in it. It needs only Python 3.11 or later, with pip.

python scripts/bootstrap.py [pytest arguments]             the suite
python scripts/bootstrap.py selftests [pytest arguments]   the tests of chatcheck itself
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Install the project, unless this pyproject.toml has been installed already."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:16]
    stamp = VENV / f"installed-{extra or 'core'}-{digest}"
    if stamp.exists():
        return
    print(f"Installing into {VENV}", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--editable", f".[{extra}]" if extra else "."], cwd=ROOT, check=True)
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        print("chatcheck needs Python 3.11 or later", file=sys.stderr)
        return 2
    selftests = bool(arguments) and Path(arguments[0]).parts[:1] == ("selftests",)
    try:
        install("dev" if selftests else "")
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Could not set up {VENV}: {error}", file=sys.stderr)
        return 2
    # Self-tests mostly wait for servers, so more workers than cores pay.
    workers = ["-n", "6", "--dist", "worksteal"] if selftests else []
    settings = ["-c", str(ROOT / ("selftests" if selftests else "") / "pytest.ini")]
    return subprocess.call([str(PYTHON), "-m", "pytest", *settings, *workers, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

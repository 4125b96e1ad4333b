"""The memory and CPU time in which replay reads a log, at two sizes.

python benchmarks/replay_reading.py [MEGABYTES]
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from replay_traffic import traffic


def write(log: Path, size: float) -> int:
    """No two lines are alike. Gives their number."""
    bodies = [json.dumps(body, ensure_ascii=False) for body in traffic(1, 20_000)]
    with log.open("w", encoding="utf-8") as file:
        for lines, body in enumerate(itertools.cycle(bodies), 1):
            file.write(body.replace("You work for", f"{lines}. You work for") + "\n")
            if not lines % 100 and file.tell() >= size:
                break
    return lines


def measure(size: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        lines = write(log := Path(folder, "log.jsonl"), size)
        command = ["-m", "chatcheck", "replay", str(log), "--demo", "--max-requests=4"]
        process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    seconds, memory = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    print(
        f"{size / 1e6:,.0f} MB, {lines:,} lines: {seconds:.1f} CPU s, {memory:.0f} MB", flush=True
    )
    return seconds


if __name__ == "__main__":
    whole = float(sys.argv[1] if sys.argv[1:] else 1000) * 1e6
    tenth = measure(whole / 10)
    print(f"Ten times the lines take {measure(whole) / tenth:.1f} times as long")

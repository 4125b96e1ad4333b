"""Every switch of the reference endpoint against every server check.

    python -m selftests.mutation.matrix [SWITCH...] [--jobs N] [--keep FOLDER]

Exits 1 unless each switch gets the verdict of its kind, and some switch fires each check.
"""

import argparse
import multiprocessing
import statistics
import sys
from collections import Counter
from pathlib import Path

from chatcheck.outcome import Outcome
from chatcheck.reference import SWITCHES
from selftests.mutation.harness import SERVER_LAYERS, deep_checks, run_against
from selftests.mutation.verdicts import EXPECTED, SOUND, complaint

SOUND_ELSEWHERE = {f"{SOUND}-{surface}": surface for surface in ("responses", "messages")}
# `slows-down` would outgrow our short time limit.
TOO_SLOW_FOR_DEEP = {"rate-limited", "slows-down", "endless-stream"}


def run(name):
    """The deep checks take five times as long as the rest, so not every fault gets them."""
    if name in SOUND_ELSEWHERE:
        return name, run_against([], SERVER_LAYERS, SOUND_ELSEWHERE[name])
    switches = [] if name.startswith(SOUND) else [name]
    if name in TOO_SLOW_FOR_DEEP or (
        name in EXPECTED and EXPECTED[name].check not in deep_checks()
    ):
        return name, run_against(switches)
    seed = name.removeprefix(f"{SOUND}-") if not switches else 0
    return name, run_against(switches, [*SERVER_LAYERS, f"--chat-seed={seed}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("switches", nargs="*", help="default: all, and the sound endpoint")
    parser.add_argument("--jobs", type=int, default=2 * multiprocessing.cpu_count())
    parser.add_argument("--keep", type=Path, help="save each switch's result in this folder")
    options = parser.parse_args()
    names = options.switches or [
        *(f"{SOUND}-{take}" for take in range(20)),
        *SOUND_ELSEWHERE,
        *SWITCHES,
    ]

    results, complaints = {}, []
    # pytest keeps a part of each run, and collecting in a large heap stalls the server for seconds.
    with multiprocessing.Pool(options.jobs, maxtasksperchild=5) as pool:
        for name, result in pool.imap_unordered(run, names):
            results[name] = result
            found = ", ".join(f"{check.outcome} {check.id}" for check in result.findings)
            if wrong := complaint(name, result):
                complaints.append(f"{name}: {wrong}")
            print(f"{'WRONG' if wrong else 'ok   '} {name}: {found or 'no finding'}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                path = options.keep / f"{name.replace(':', '--')}.json"
                path.write_text(result.model_dump_json(), encoding="utf-8")
    if not options.switches:
        complaints += summarise(results)
    print("\n".join(complaints) or "Every verdict is right.")
    return bool(complaints)


def summarise(results):
    kinds = {name: SWITCHES[name].kind if name in SWITCHES else SOUND for name in results}
    for kind, total in Counter(kinds.values()).items():
        right = sum(not complaint(name, results[name]) for name in results if kinds[name] == kind)
        print(f"{kind}: {right} of {total} right")
    faults = [result for name, result in results.items() if kinds[name] in ("fault", "grey")]
    counts = [len(result.findings) for result in faults]
    print(f"findings a fault: median {statistics.median(counts):g}, most {max(counts)}")

    sound = [result for name, result in results.items() if kinds[name] == SOUND]
    on_chat = [result for result in sound if result.endpoint.surface == "chat"]
    if len({tuple((check.id, check.outcome) for check in result.checks) for result in on_chat}) > 1:
        yield "The runs on the sound endpoint differ"
    fired = {
        check.id
        for result in results.values()
        for check in result.checks
        if check.outcome in (Outcome.FAIL, Outcome.WARN)
    }
    fired |= {expected.check for expected in EXPECTED.values()}  # shown by test_faults.py
    checks = {check.id for result in sound for check in result.checks}
    print(f"checks that fired: {len(fired)} of {len(checks)}")
    yield from (f"No switch fires {check}" for check in sorted(checks - fired))


if __name__ == "__main__":
    sys.exit(main())

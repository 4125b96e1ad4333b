"""Faults that were planted from public reports, with no sight of the checks, against all checks.

    python -m selftests.mutation.reported set1

Only a set's first run says how well the checks generalise. Later runs are regression tests.
"""

import multiprocessing
import sys
from importlib import import_module

from selftests.mutation.harness import SERVER_LAYERS, run_against

REPORTS = import_module(f"selftests.mutation.reported.{sys.argv[1]}").REPORTS


def run(name):
    return name, run_against([name], SERVER_LAYERS, REQUEST_TIMEOUT="20", LONG_TIMEOUT="60")


if __name__ == "__main__":
    # A run mostly waits for the reference endpoint.
    with multiprocessing.Pool(3 * multiprocessing.cpu_count()) as pool:
        for name, result in pool.imap(run, sys.argv[2:] or REPORTS):
            worst = result.findings[:1]
            print(name, *([f"{c.outcome}: {c.cause}" for c in worst] or ["MISSED"]), REPORTS[name])

"""What `chatcheck record` adds to the first token, with 64 streams in flight.

Rounds with and without it take turns. The server is that of load_accuracy.py, in its own process.
"""

import asyncio
import multiprocessing
import random
import subprocess
import sys
import tempfile
import time
from statistics import quantiles

import aiohttp
import psutil
from load_accuracy import BETWEEN_TOKENS, FIRST_TOKEN, TOKENS, serve

STREAMS, ROUNDS, REQUESTS_A_ROUND = 64, 3, 4
BODY = {"model": "m", "messages": [{"role": "user", "content": "word " * 400}], "stream": True}


async def first_tokens(url: str) -> list[float]:
    """In milliseconds. Streams start at staggered times, as those of separate users do."""
    times, rng = [], random.Random(1)

    async def user(session: aiohttp.ClientSession) -> None:
        await asyncio.sleep(rng.uniform(0, FIRST_TOKEN + TOKENS * BETWEEN_TOKENS))
        for _ in range(REQUESTS_A_ROUND):
            began, waited = time.perf_counter(), 0.0
            async with session.post(f"{url}/chat/completions", json=BODY) as reply:
                async for piece in reply.content.iter_any():
                    waited = waited or (time.perf_counter() - began) * (b" word" in piece)
            assert waited
            times.append(waited * 1000)

    async with aiohttp.ClientSession(
        headers={"Authorization": "Bearer sk-" + "a1" * 24}
    ) as session:
        await asyncio.gather(*(user(session) for _ in range(STREAMS)))
    return times


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    direct = f"http://127.0.0.1:{ours.recv()}/v1"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "chatcheck", "record", "--port=0", "--base-url", direct]
        with subprocess.Popen(
            [*command, f"--out={folder}/log.jsonl"], stdout=subprocess.PIPE, text=True
        ) as recorder:
            assert recorder.stdout
            ways: dict[str, list[float]] = {direct: [], recorder.stdout.readline().strip(): []}
            process = psutil.Process(recorder.pid)
            at_the_start = sum(process.cpu_times()[:2])
            try:
                for _ in range(ROUNDS):
                    for url, times in ways.items():
                        times += asyncio.run(first_tokens(url))
                each = (sum(process.cpu_times()[:2]) - at_the_start) / len(ways[direct])
                print(f"CPU for a stream of {TOKENS} tokens: {each * 1000:.1f} ms")
            finally:
                recorder.terminate()
                print(recorder.communicate()[0].splitlines()[-1])
    without, through = (quantiles(times, n=100) for times in ways.values())
    for p in (50, 90, 99):
        was, now = without[p - 1], through[p - 1]
        print(f"p{p}: {was:.1f} ms direct, {now:.1f} ms recorded, {now - was:+.1f} ms")


if __name__ == "__main__":
    main()

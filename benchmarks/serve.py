"""`serve` under 32 clients on the same machine, against `predict` on the same files.

    python benchmarks/serve.py MODEL FILES [REQUESTS]

The clients ask in rounds, and `predict` runs between them, so that both meet the same load on the machine. Linux only.
"""

import asyncio
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import aiohttp
from measuring import KEENLENS, machine, table

import keenlens

CLIENTS, ROUNDS, SHOWN = 32, 50, 10


async def ask(address, bodies):
    """Returns the number of errors."""

    async def client(session):
        errors = 0
        for body in bodies:
            async with session.post(f"{address}predict", data=body) as response:
                errors += response.status != 200 or not await response.read()
        return errors

    async with aiohttp.ClientSession() as session:
        return sum(await asyncio.gather(*(client(session) for _ in range(CLIENTS))))


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) // 1024


def main(path, folder, requests=10_000):
    model, files, each = (
        keenlens.load(path),
        sorted(one for one in Path(folder).rglob("*.*") if one.suffix != ".txt"),
        int(requests) // ROUNDS,
    )
    contents, seconds = [file.read_bytes() for file in files], [0, 0]
    errors = 0
    model.predict(files[:8])
    with subprocess.Popen([*KEENLENS, "serve", path, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if " at http://" in line).split()[2]
            table("Requests", "predict, a second", "serve, a second", "Errors", "Server's megabytes", header=True)
            for done in range(1, ROUNDS + 1):
                started = time.perf_counter()
                model.predict(list(islice(cycle(files), each)))
                batch = time.perf_counter() - started
                started = time.perf_counter()
                errors += asyncio.run(ask(address, islice(cycle(contents), each)))
                served = time.perf_counter() - started
                seconds = [seconds[0] + batch, seconds[1] + served]
                if done % SHOWN == 0:
                    table(done * each, *(f"{done * each / one:.0f}" for one in seconds), errors, megabytes(server))
        finally:
            server.kill()
    print(f"serve reaches {seconds[0] / seconds[1]:.0%} of predict's rate")


if __name__ == "__main__":
    print(machine())
    main(*sys.argv[1:])

"""Time `keenlens fetch` beside img2dataset, against a loopback server with fast, slow and broken replies.

    python benchmarks/fetch.py --img2dataset PATH

Each host is one address in 127.0.0.0/8, which Linux answers on without any set-up.
"""

import argparse
import asyncio
import io
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.progress import core_count

MIX = {"fast": 85, "slow": 10, "stalled": 1, "missing": 1, "page": 1, "cut": 1, "reset": 1}
SLOW_SECONDS = (0.2, 1.0)
GIVE_UP_SECONDS = 300
QUIET = {"WANDB_MODE": "disabled", "NO_ALBUMENTATIONS_UPDATE": "1", "no_proxy": "*"}


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    saved: int


def make_photo() -> bytes:
    """A 500 x 375 JPEG with about as much detail as a web photo."""
    generator = np.random.default_rng(0)
    shapes = Image.fromarray(generator.integers(0, 256, (30, 40, 3), np.uint8)).resize((500, 375))
    pixels = np.asarray(shapes) + generator.normal(0, 6, (375, 500, 1))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=80)
    return file.getvalue()


PHOTO = make_photo()


def head(length: int, status: str = "200 OK") -> bytes:
    return f"HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n".encode()


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
        while True:
            request = await reader.readuntil(b"\r\n\r\n")
            _, kind, number = request.split()[1].decode().split("/")
            # A comment segment makes each picture a different file.
            photo = PHOTO[:2] + b"\xff\xfe\x00\x0a" + number.zfill(8).encode() + PHOTO[2:]
            if kind == "slow":
                await asyncio.sleep(random.Random(number).uniform(*SLOW_SECONDS))
            if kind in ("fast", "slow"):
                writer.write(head(len(photo)) + photo)
            elif kind == "missing":
                writer.write(head(0, "404 Not Found"))
            elif kind == "page":
                writer.write(head(13) + b"<html></html>")
            elif kind == "reset":
                break
            else:
                writer.write(head(len(photo)) + photo[:1000])
                if kind == "stalled":
                    await reader.read()
                while kind == "drip":
                    await asyncio.sleep(0.5)
                    writer.write(b"\0")
                    await writer.drain()
                break
    writer.close()


async def listen(hosts: int) -> list[str]:
    addresses = [f"127.0.0.{number + 1}" for number in range(hosts)]
    server = await asyncio.start_server(answer, addresses, 0, backlog=1024)
    return sorted("http://{}:{}".format(*socket.getsockname()) for socket in server.sockets)


def time_command(command: list[str], out: Path) -> Timing:
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | QUIET, timeout=GIVE_UP_SECONDS)
    seconds, after = time.perf_counter() - start, os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    saved = sum(1 for _ in out.rglob("*.jpg"))
    shutil.rmtree(out)
    return Timing(seconds, used, saved)


def commands(options: argparse.Namespace, urls: Path, out: Path) -> dict[str, list[str]]:
    """Neither retries, as img2dataset would wait out every stall again and keenlens would not."""
    shared = [f"--timeout={options.timeout}", "--retries=0"]
    ours = [sys.executable, "-m", "keenlens", "fetch", str(urls), f"--out={out}", "--allow-private", *shared]
    peer = [
        options.img2dataset,
        f"--url_list={urls}",
        f"--output_folder={out}",
        "--resize_mode=no",
        "--extract_exif=False",
        f"--processes_count={core_count()}",
        f"--number_sample_per_shard={-(-options.urls // core_count())}",
        *shared,
    ]
    return {
        "keenlens": ours + ([f"--per-host={options.per_host}"] if options.per_host else []),
        "img2dataset": [*peer, "--skip_reencode=True"],
        "img2dataset, not decoding": [*peer, "--disable_all_reencoding=True"],
    }


def compare(options: argparse.Namespace, origins: list[str]) -> None:
    chance = random.Random(0)
    kinds = chance.choices(list(MIX), list(MIX.values()), k=options.urls)
    good = kinds.count("fast") + kinds.count("slow")
    print(f"{dict(Counter(kinds))}: {good} pictures of {len(PHOTO) // 1000} kB, {core_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        urls, out = Path(scratch, "urls.txt"), Path(scratch, "out")
        urls.write_text("".join(f"{chance.choice(origins)}/{kind}/{n}\n" for n, kind in enumerate(kinds)))
        runs = commands(options, urls, out)
        rounds = [{name: time_command(runs[name], out) for name in runs} for _ in range(options.repeats)]
        ours = statistics.median(timings["keenlens"].seconds for timings in rounds)
        for name in runs:
            seconds = [timings[name].seconds for timings in rounds]
            used = statistics.median(timings[name].processor_seconds for timings in rounds)
            print(
                f"{name}: {statistics.median(seconds):.1f} s ({min(seconds):.1f}–{max(seconds):.1f}), "
                f"{statistics.median(seconds) / ours:.2f}× keenlens; {used:.1f} s of processor time; "
                f"saved {min(timings[name].saved for timings in rounds)}"
            )
        # img2dataset's timeout is for each read, so these would hold it for hours.
        urls.write_text("".join(f"{origins[0]}/drip/{number}\n" for number in range(10)))
        print(f"keenlens, 10 replies of 2 bytes a second: {time_command(runs['keenlens'], out).seconds:.1f} s")


async def serve_and_compare(options: argparse.Namespace) -> None:
    await asyncio.to_thread(compare, options, await listen(options.hosts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--img2dataset", required=True, help="the img2dataset program")
    parser.add_argument("--urls", type=int, default=10_000)
    parser.add_argument("--hosts", type=int, default=100)
    parser.add_argument("--per-host", type=int)
    parser.add_argument("--timeout", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    asyncio.run(serve_and_compare(parser.parse_args()))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times PageRank to its default tolerance on each engine, with and without stalling workers."""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from programs import DEFAULT_GASKET
from table import Column, print_ratios
from timing import BenchmarkError, Figures, best_of, exit_on_failure

WORKERS = 4
STALL_SECONDS = 0.010
STALLED_SHARES = (1 / 3, 1 / 2)
MOST_ERROR = 1e-5


def stall_at_random(worker: int, seed: int, share: float, job: subprocess.Popen[bytes]) -> None:
    draws = random.Random(seed)
    # A descriptor, unlike a process id, can never come to mean another process.
    handle = os.pidfd_open(worker)
    with contextlib.suppress(ProcessLookupError):
        while job.poll() is None:
            time.sleep(draws.expovariate(share / (1 - share) / STALL_SECONDS))
            signal.pidfd_send_signal(handle, signal.SIGSTOP)
            time.sleep(STALL_SECONDS)
            signal.pidfd_send_signal(handle, signal.SIGCONT)
    os.close(handle)


def stall_workers(job: subprocess.Popen[bytes], share: float) -> None:
    """Stops each worker now and then, for that share of the time, until the job ends."""
    children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
    while len(workers := children.read_text().split()) < WORKERS:
        if job.poll() is not None:
            return
    with ThreadPoolExecutor(WORKERS) as pool:
        stalls = [
            pool.submit(stall_at_random, int(worker), seed, share, job)
            for seed, worker in enumerate(workers)
        ]
    for stall in stalls:
        stall.result()  # a run that was never stalled must not count


def read_ranks(path: Path) -> list[float]:
    return [float(line.rpartition("\t")[2]) for line in path.read_text().splitlines()]


def rank(command: list[str], folder: Path, exact: list[float], stalled: float) -> Figures:
    ranks, stats_file = folder / "ranks.tsv", folder / "stats.json"
    with subprocess.Popen([*command, "-o", ranks, "--stats", stats_file]) as job:
        if stalled:
            stall_workers(job, stalled)
    if job.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed")
    error = sum(abs(a - b) for a, b in zip(read_ranks(ranks), exact, strict=True))
    if not error < MOST_ERROR:
        raise BenchmarkError(f"{' '.join(command)} is {error} from the fixed point")
    stats = json.loads(stats_file.read_text())
    return {"compute": stats["seconds"]["compute"], "updates": stats["updates"], "error": error}


def compare(options: argparse.Namespace, folder: Path) -> None:
    command = [str(options.gasket), "pagerank", str(options.graph), "--quiet"]
    subprocess.run([*command, "--tolerance", "1e-12", "-o", folder / "exact.tsv"], check=True)
    exact = read_ranks(folder / "exact.tsv")
    columns = [
        Column("compute, s", "compute"),
        Column("updates, millions", "updates", 1e6),
        Column("error, millionths", "error", 1e-6),
    ]

    def against_sync(engine: str, flags: list[str], stalled: float) -> dict[str, Figures]:
        sides = {
            name: partial(rank, [*command, *flags, "--engine", name], folder, exact, stalled)
            for name in ("sync", engine)
        }
        return best_of(options.repeats, sides)

    print_ratios({"one worker": against_sync("async", [], 0)}, "sync", "async", columns)
    flags = ["--workers", str(WORKERS), "--threads", "1", "--staleness", options.staleness]
    results = {
        f"{WORKERS} workers, stalled {share:.0%}": against_sync("ssp", flags, share)
        for share in STALLED_SHARES
    }
    print_ratios(results, "sync", "ssp", columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--staleness", default="8")
    parser.add_argument("--repeats", type=int, default=5)
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

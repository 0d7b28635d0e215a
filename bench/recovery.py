#!/usr/bin/env python3
"""Times the noticing and replacing of a lost worker, checkpoints, and a poor network."""

import argparse
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from programs import DEFAULT_GASKET
from table import print_table, rounded
from timing import BenchmarkError, execute, exit_on_failure

HOSTS = Path(__file__).parents[1] / "tests/clusters/hosts.py"
NETWORKS: dict[str, list[str]] = {"good": [], "5 ms, 1% loss": ["--poor-network"]}
ENDLESS = ["--iterations", "100000000", "--top", "1"]

Command = Sequence[str | Path]


@contextmanager
def running(command: Command) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def await_line(process: "subprocess.Popen[str]", words: str) -> None:
    if not any(words in line for line in process.stderr or []):
        raise BenchmarkError(f"the job ended without saying '{words}'")


def await_checkpoint(folder: Path) -> None:
    before = set(folder.glob("gasket-checkpoint-*"))
    while set(folder.glob("gasket-checkpoint-*")) <= before:
        time.sleep(0.005)


def replace(options: argparse.Namespace, folder: Path) -> None:
    """The job has computed again once it has saved the round after the one that it resumed."""
    saved = folder / "saved"
    flags: Command = ["--workers", "2", "--checkpoint", saved, "--checkpoint-every", "1"]
    rows = [["local worker", "noticed, s", "a round later, s"]]
    with running([options.gasket, "pagerank", options.graph, *ENDLESS, *flags]) as job:
        await_line(job, "cut for")
        await_checkpoint(saved)
        for rank, mishap in enumerate([signal.SIGKILL] * 4 + [signal.SIGSTOP]):
            workers = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            start = time.perf_counter()
            os.kill(int(workers[rank % 2]), mishap)
            await_line(job, "starting again")
            noticed = time.perf_counter()
            await_checkpoint(saved)
            seconds = [noticed - start, time.perf_counter() - noticed]
            rows.append([f"{mishap.name} to {rank % 2}", *map(rounded, seconds)])
    print_table(rows)


def notice(options: argparse.Namespace, folder: Path) -> None:
    rows = [["whole host, over TCP", "the others have ended, s"]]
    for victim, mishap in [(0, signal.SIGKILL), (2, signal.SIGKILL), (2, signal.SIGSTOP)]:
        with ExitStack() as jobs, socket.socket() as port:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            port.bind(("127.0.0.1", 0))
            command = [options.gasket, "pagerank", options.graph, *ENDLESS, "--key", folder / "key"]
            command += ["--coordinator", f"127.0.0.1:{port.getsockname()[1]}", "--world-size", "3"]
            hosts = [
                jobs.enter_context(running([*command, "--worker-rank", str(rank)]))
                for rank in range(3)
            ]
            await_line(hosts[0], "cut for")
            start = time.perf_counter()
            os.killpg(hosts.pop(victim).pid, mishap)
            for host in hosts:
                host.wait()
            rows.append([f"{mishap.name} to {victim}", rounded(time.perf_counter() - start)])
    print_table(rows)


def stats_of(command: Command, folder: Path) -> Any:  # noqa: ANN401
    execute([*command, "--stats", folder / "stats.json"])
    return json.loads((folder / "stats.json").read_text())


def cost(options: argparse.Namespace, folder: Path) -> None:
    command = [options.gasket, "pagerank", options.graph, "--workers", "2", "--top", "1"]
    command += ["--iterations", str(options.rounds)]
    rows = [["default interval", "in all, s", "checkpoints", "spent on them, s"]]
    rows.append(["without", rounded(stats_of(command, folder)["seconds"]["total"]), "", ""])
    stats = stats_of([*command, "--checkpoint", folder / "default"], folder)
    saved, spent = stats["checkpoints"]["saved"], stats["checkpoints"]["seconds_spent"]
    rows.append(["with", rounded(stats["seconds"]["total"]), str(saved), rounded(spent)])
    print_table(rows)


def network(options: argparse.Namespace, folder: Path) -> None:
    """Needs root. The distance is from the ranks of sync on the good network."""
    rows = [["engine", "network", "compute, s", "in all, s", "distance"]]
    expected: list[float] = []
    for engine in ("sync", "ssp", "async"):
        for name, flags in NETWORKS.items():
            command = [options.gasket, "pagerank", options.graph, "--engine", engine]
            command += ["--key", folder / "key", "-o", folder / "ranks"]
            seconds = stats_of([HOSTS, *flags, *command], folder)["seconds"]
            ranks = [float(row.split()[1]) for row in (folder / "ranks").read_text().splitlines()]
            expected = expected or ranks
            distance = sum(abs(a - b) for a, b in zip(ranks, expected, strict=True))
            if distance > (0 if engine == "sync" else 2e-5):
                raise BenchmarkError(f"{engine} on the network '{name}' is {distance} away")
            times = [rounded(seconds[phase]) for phase in ("compute", "total")]
            rows.append([engine, name, *times, f"{distance:.1e}"])
    print_table(rows)


def main() -> None:
    measures = {measure.__name__: measure for measure in (replace, notice, cost, network)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--rounds", type=int, default=2500, help="for cost: enough for over 30 s")
    options = parser.parse_args()
    with exit_on_failure(), tempfile.TemporaryDirectory() as folder:
        execute([options.gasket, "keygen", Path(folder) / "key"])
        measures[options.measure](options, Path(folder))


if __name__ == "__main__":
    main()

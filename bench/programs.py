"""How to call gasket and each peer, and how to read the figures that they report."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from timing import BenchmarkError, Figures, execute

DEFAULT_GASKET = Path(__file__).resolve().parents[1] / "build/bin/gasket"


@dataclass(frozen=True)
class Graph:
    """Lines of two numbers and one space, without loops: what every contender reads alike."""

    path: Path
    undirected: bool


def plain_copy(source: Path, copy: Path) -> None:
    """Unpacks an edge list, and drops its comments, further columns and self-loops."""
    script = r"""gzip -cdf -- "$1" | LC_ALL=C tr -s '\t, ' ' ' |
                 LC_ALL=C grep -oP '^(\d+) (?!\1\b)\d+' >"$2" && sync "$2" """
    if subprocess.run(["bash", "-o", "pipefail", "-c", script, "bash", source, copy]).returncode:
        raise BenchmarkError(f"cannot read edges between numeric ids from {source}")


@dataclass(frozen=True)
class Gasket:
    program: Path
    threads: int
    workers: int = 1

    def run(self, command: Sequence[str], graph: Graph, result: Path) -> Figures:
        stats_file = result.with_suffix(".json")
        direction = "--undirected" if graph.undirected else "--directed"
        size = ["--threads", str(self.threads), "--workers", str(self.workers)]
        outputs = ["-o", str(result), "--stats", str(stats_file), "--quiet"]
        finished = execute([self.program, *command, graph.path, direction, *size, *outputs])
        seconds = json.loads(stats_file.read_text())["seconds"]
        return {
            "compute": seconds["compute"],
            "ready": seconds["load"] + seconds["partition"] + seconds["build"],
            "whole": finished.seconds,
            "memory": finished.peak_bytes,
        }


@dataclass(frozen=True)
class Gap:
    folder: Path
    threads: int

    def run(self, command: Sequence[str], graph: Graph, result: Path) -> Figures:
        """The result is all that the program prints, its analysis included."""
        symmetrize = ["-s"] if graph.undirected else []
        finished = execute(
            [self.folder / command[0], *command[1:], "-f", graph.path, *symmetrize, "-n", 1, "-a"],
            self.threads,
        )
        result.write_text(finished.output)
        seconds = dict(re.findall(r"^(\w+) Time: *(\S+)$", finished.output, re.MULTILINE))
        return {
            "compute": float(seconds["Trial"]),
            "ready": float(seconds["Read"]) + float(seconds["Build"]),
            "whole": finished.seconds,
            "memory": finished.peak_bytes,
        }


def networkit_load(graph: Graph, threads: int) -> Figures:
    script = """
import sys, time, networkit
reader = networkit.graphio.EdgeListReader(" ", 0, directed=sys.argv[2] == "False")
start = time.perf_counter()
graph = reader.read(sys.argv[1])
print(time.perf_counter() - start)
"""
    finished = execute([sys.executable, "-c", script, graph.path, str(graph.undirected)], threads)
    return {"ready": float(finished.output.split()[-1])}

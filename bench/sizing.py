#!/usr/bin/env python3
"""Checks the formulas of docs/sizing.md against runs of PageRank on several numbers of workers."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from programs import DEFAULT_GASKET
from table import print_table
from timing import execute, exit_on_failure

ROUNDS = 20
BYTES_PER_MIRROR = 16


def expected_memory(vertices: int, edges: int, workers: int) -> float:
    """`edges` counts repeats."""
    if workers == 1:
        return 30e6 + 12 * edges + 20 * vertices
    met = min(vertices, 2 * edges / workers)
    return 50e6 + 13 * edges / workers + 40 * met + vertices / 2


def run(
    options: argparse.Namespace, folder: Path, workers: int, partitioner: str
) -> dict[str, Any]:
    stats_file = folder / "stats.json"
    flags = ["--iterations", str(ROUNDS), "--top", "1", "--partitioner", partitioner]
    size = ["--workers", str(workers), "--threads", "1"]
    execute([options.gasket, "pagerank", options.graph, *flags, *size, "--stats", stats_file])
    stats: dict[str, Any] = json.loads(stats_file.read_text())
    return stats


def check(options: argparse.Namespace, folder: Path) -> None:
    titles = ["workers", "replication", "peak MB", "formula", "kB a round", "formula"]
    rows = [titles + ["of hash's"] * options.hash]
    for workers in options.workers:
        stats = run(options, folder, workers, "metis")
        vertices, replication = stats["vertices"], stats["replication_factor"]
        cells = [
            str(workers),
            f"{replication:.3f}",
            f"{max(stats['peak_memory_bytes']) / 1e6:.0f}",
            f"{expected_memory(vertices, options.lines or stats['edges'], workers) / 1e6:.0f}",
            f"{stats['bytes_sent'] / ROUNDS / 1e3:.1f}",
            f"{(replication - 1) * vertices * BYTES_PER_MIRROR / 1e3:.1f}",
        ]
        if options.hash:
            hashed = run(options, folder, workers, "hash")["bytes_sent"]
            cells.append(f"{stats['bytes_sent'] / max(1, hashed):.2f}")
        rows.append(cells)
    print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--lines", type=int, help="the edges with their repeats, if there are many")
    parser.add_argument("--hash", action="store_true", help="compare traffic with that cut's")
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        check(parser.parse_args(), Path(scratch))

#!/usr/bin/env python3
"""Times one Kronecker graph from file to ready graph: by its ids, as .gsk, and by its size."""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from programs import DEFAULT_GASKET
from table import Column, print_ratios
from timing import BenchmarkError, Figures, best_of, execute, exit_on_failure

# Each respells both ids of a line, one to one.
SPELLINGS = {
    "19-digit ids": r'NR > 1 { printf "1%012d%06d\t1%012d%06d\n", $1, $1 % 997, $2, $2 % 997 }',
    "names": r'NR > 1 { print "user_" $1 "\tuser_" $2 }',
}


def load(gasket: Path, graph: Path) -> Figures:
    """One round of PageRank has every view built that the later rounds use."""
    stats_file = graph.with_name("stats.json")
    flags = ["--undirected", "--iterations", "1", "--top", "1", "--stats", str(stats_file)]
    finished = execute([gasket, "pagerank", graph, *flags])
    stats = json.loads(stats_file.read_text())
    seconds = stats["seconds"]
    return {
        "load": seconds["load"],
        "ready": seconds["load"] + seconds["build"],
        "memory": finished.peak_bytes,
        "edges": stats["edges"],
    }


def compare(options: argparse.Namespace, folder: Path) -> None:
    def generate(name: str, scale: int) -> Path:
        execute([options.gasket, "generate", "kronecker", "--scale", scale, "-o", folder / name])
        return folder / name

    plain = generate("plain.tsv", options.scale)
    files = {"plain": plain, ".gsk": generate("saved.gsk", options.scale)}
    for name, script in SPELLINGS.items():
        files[name] = folder / f"{len(files)}.tsv"
        with files[name].open("w") as respelled:
            subprocess.run(["awk", script, plain], stdout=respelled, check=True)
    same_graph = list(files)
    files["an eighth the size"] = generate("small.tsv", options.scale - 3)

    sides = {name: partial(load, options.gasket, file) for name, file in files.items()}
    best = best_of(options.repeats, sides)
    if len({best[name]["edges"] for name in same_graph}) != 1:
        raise BenchmarkError("the files of one graph gave different numbers of edges")
    print(f"plain text is read at {plain.stat().st_size / best['plain']['load'] / 1e9:.2f} GB/s\n")
    results = {name: {"other": best[name], "plain": best["plain"]} for name in list(files)[1:]}
    columns = [
        Column("load, s", "load"),
        Column("load and build, s", "ready"),
        Column("peak memory, MB", "memory", 1e6),
    ]
    print_ratios(results, "other", "plain", columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--scale", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

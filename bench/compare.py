#!/usr/bin/env python3
"""Times gasket beside its peers, checks that the answers agree, and prints the ratios."""

import argparse
import importlib.util
import os
import random
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pagerank
from programs import DEFAULT_GASKET, Gap, Gasket, Graph, networkit_load, plain_copy
from table import Column, print_ratios
from timing import Figures, Side, best_of, exit_on_failure

ALGORITHMS = {"pagerank": pagerank}
SMALL_EDGES = 100_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--directed", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--undirected", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--gap", type=Path, metavar="FOLDER", help="the programs of the GAP benchmark suite")
    add("--gasket", type=Path, default=DEFAULT_GASKET)
    add("--algorithm", choices=ALGORITHMS, default="pagerank")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add("--repeats", type=int, default=3, help="runs of each side (default: 3)")
    add("--no-workers", action="store_true", help="leave out the runs on two workers")
    options = parser.parse_args()
    if min(options.threads, options.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1")
    return options


def measure(options: argparse.Namespace, graph: Graph, folder: Path) -> dict[str, Figures]:
    """Each side's best figures on one graph, once their answers are known to agree."""
    algorithm = ALGORITHMS[options.algorithm]
    ours, split, theirs = folder / "ours.tsv", folder / "split.tsv", folder / "theirs.txt"
    gasket = Gasket(options.gasket, options.threads)
    gap = Gap(options.gap, options.threads)

    sides: dict[str, Side] = {
        "gasket": partial(gasket.run, algorithm.gasket_command(), graph, ours)
    }
    if options.gap:
        sides["GAP"] = partial(gap.run, algorithm.gap_command(), graph, theirs)
    if not options.no_workers and options.threads % 2 == 0:
        halves = replace(gasket, workers=2, threads=options.threads // 2)
        sides["two workers"] = partial(halves.run, algorithm.gasket_command(), graph, split)
    if importlib.util.find_spec("networkit"):
        sides["NetworKit"] = partial(networkit_load, graph, options.threads)

    best = best_of(options.repeats, sides)
    if "two workers" in sides:
        algorithm.check_same(ours, split)
    if "GAP" in sides:
        algorithm.check_gap(gasket, gap, graph, ours, theirs)
    return best


def report(options: argparse.Namespace, results: dict[str, dict[str, Figures]]) -> None:
    compute = Column("compute, ms a round", "compute", ALGORITHMS[options.algorithm].ROUNDS / 1000)
    ready = Column("text to graph, s", "ready")
    whole = Column("whole run, s", "whole")
    memory = Column("peak memory, MB", "memory", 1e6)
    tables = [
        ("GAP", [compute, ready, whole, memory]),
        ("NetworKit", [ready]),
        ("two workers", [compute, ready, whole]),
    ]
    print(f"{options.algorithm} on {options.threads} threads in all, best of {options.repeats}\n")
    for side, columns in tables:
        if all(side in sides for sides in results.values()):
            print_ratios(results, side, "gasket", columns)


def report_small_graph(options: argparse.Namespace, folder: Path) -> None:
    graph = Graph(folder / "small.el", undirected=False)
    vertex = partial(random.Random(1).randrange, SMALL_EDGES // 10)
    graph.path.write_text("".join(f"{vertex()} {vertex()}\n" for _ in range(SMALL_EDGES)))
    command = ALGORITHMS[options.algorithm].gasket_command()
    one = Gasket(options.gasket, options.threads)
    two = replace(one, workers=2, threads=max(1, options.threads // 2))
    sides = {
        name: partial(gasket.run, command, graph, folder / "small.tsv")
        for name, gasket in {"one worker": one, "two workers": two}.items()
    }
    for name, figures in best_of(3 * options.repeats, sides).items():
        print(f"{SMALL_EDGES:,} edges, start to exit, {name}: {figures['whole'] * 1000:.1f} ms")


def compare(options: argparse.Namespace, folder: Path) -> None:
    results = {}
    for undirected, files in ((True, options.undirected), (False, options.directed)):
        for file in files:
            print(f"Timing {file}", file=sys.stderr)
            graph = Graph(folder / "graph.el", undirected)
            plain_copy(file, graph.path)
            name = file.name + ("" if undirected else ", directed")
            results[name] = measure(options, graph, folder)
    if results:
        report(options, results)
    report_small_graph(options, folder)


if __name__ == "__main__":
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parse_arguments(), Path(scratch))

#!/usr/bin/env python3
"""Compares the default cut with NE and HDRF: replication at 8 and 32 parts, and time."""

import argparse
import json
import re
import statistics
import tempfile
from functools import partial
from pathlib import Path

from programs import DEFAULT_GASKET, plain_copy
from table import Column, print_ratios, print_table
from timing import BenchmarkError, Figures, best_of, execute, exit_on_failure

MOST_IMBALANCE = 1.03


def simple_copy(gasket: Path, source: Path, copy: Path) -> None:
    """NE keeps repeats, so both sides get a simple undirected graph."""
    merged = copy.with_suffix(".tsv")
    execute([gasket, "convert", source, "--undirected", "-o", merged])
    plain_copy(merged, copy)
    merged.unlink()


def run_gasket(options: argparse.Namespace, graph: Path, parts: int, partitioner: str) -> Figures:
    stats_file = graph.with_suffix(".json")
    flags = ["--undirected", "--parts", str(parts), "--partitioner", partitioner]
    size = ["--workers", str(options.workers)]
    execute([options.gasket, "partition", graph, *flags, *size, "--stats", stats_file])
    stats = json.loads(stats_file.read_text())
    if stats["edge_balance"] > MOST_IMBALANCE:
        raise BenchmarkError(f"{partitioner} has a balance of {stats['edge_balance']} on {graph}")
    return {"replication": stats["replication_factor"], "seconds": stats["seconds"]["partition"]}


def ne_figures(log: str) -> Figures:
    """Its time starts from the binary edge list that it has made of the text."""
    figures = dict(re.findall(r"\] ([a-z ]+): (\S+)$", log, re.MULTILINE))
    return {
        "replication": float(figures["replication factor"]),
        "seconds": float(figures["total partition time"]),
    }


def run_ne(program: Path, graph: Path, parts: int) -> Figures:
    return ne_figures(execute([program, "-method", "ne", "-p", parts, "-filename", graph]).errors)


def compare(options: argparse.Namespace, folder: Path) -> None:
    results: dict[str, dict[str, Figures]] = {}
    for source in options.graphs:
        graph = folder / f"{len(results)}.el"
        simple_copy(options.gasket, source, graph)
        for parts in options.parts:
            sides = {
                "gasket": partial(run_gasket, options, graph, parts, "metis"),
                "NE": partial(run_ne, options.ne, graph, parts),
            }
            best = best_of(options.repeats, sides)
            best["HDRF"] = run_gasket(options, graph, parts, "hdrf")
            results[f"{source.name.split('.')[0]}, {parts} parts"] = best

    rows = [["replication factor", "gasket", "NE", "HDRF", "gasket's mirrors over HDRF's"]]
    shares = []
    for name, best in results.items():
        own, ne, hdrf = (best[side]["replication"] for side in ("gasket", "NE", "HDRF"))
        shares.append((own - 1) / (hdrf - 1))
        rows.append([name, f"{own:.3f}", f"{ne:.3f}", f"{hdrf:.3f}", f"{shares[-1]:.2f}"])
    print_table([*rows, ["geometric mean", "", "", "", f"{statistics.geometric_mean(shares):.2f}"]])
    print_ratios(results, "NE", "gasket", [Column("cutting, s", "seconds")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, nargs="+", help="with numbers for ids")
    parser.add_argument("--ne", type=Path, required=True, help="the program `main` of edgepart")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--parts", type=int, nargs="+", default=[8, 32])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

#!/usr/bin/env python3
"""Checks every vertex's value against igraph, and Louvain's modularity against NetworKit."""

import argparse
import importlib
import json
import math
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from programs import DEFAULT_GASKET
from real_graphs import prepare
from timing import BenchmarkError, exit_on_failure

MOST_STEPS_FOR_ALL_PAIRS = 10**9


class Checker:
    def __init__(self, options: argparse.Namespace, file: Path, directed: bool) -> None:
        self.options = options
        self.file = file
        self.direction = "--directed" if directed else "--undirected"
        self.result = file.with_name("result.tsv")

    def run(self, command: str, workers: int) -> dict[str, float]:
        """Returns the metrics."""
        stats = self.result.with_suffix(".json")
        flags = [self.direction, "-q", "-o", self.result, "--stats", stats, "--workers", workers]
        subprocess.run(
            [self.options.gasket, *command.split(), self.file, *map(str, flags)], check=True
        )
        return dict(json.loads(stats.read_text())["metrics"])

    def expect(self, command: str, expected: Sequence[float]) -> None:
        for workers in self.options.workers:
            self.run(command, workers)
            for vertex, value in map(str.split, self.result.read_text().splitlines()):
                wanted = expected[int(vertex)]
                if not math.isclose(float(value), wanted, rel_tol=1e-9):
                    raise BenchmarkError(f"{command}: vertex {vertex} has {value}, not {wanted}")


def least_members(labels: Sequence[int]) -> list[int]:
    first: dict[int, int] = {}
    return [first.setdefault(label, vertex) for vertex, label in enumerate(labels)]


def check_graph(options: argparse.Namespace, file: Path, directed: bool) -> str:
    igraph: Any = importlib.import_module("igraph")
    networkit: Any = importlib.import_module("networkit")
    graph = igraph.Graph.Read_Edgelist(str(file), directed=directed)
    simple = graph.as_undirected()
    checker = Checker(options, file, directed)
    checker.expect("degree", graph.degree())
    checker.expect("pagerank --tolerance 1e-14", graph.pagerank())
    checker.expect("kcore", simple.coreness())
    checker.expect("scc", least_members(graph.connected_components().membership))
    checker.expect("bfs --source 1", graph.distances(1)[0])
    report = "agrees"
    if graph.vcount() * graph.ecount() < MOST_STEPS_FOR_ALL_PAIRS:
        checker.expect("betweenness", graph.betweenness())
        found = checker.run("diameter", options.workers[-1])
        report += f", betweenness too; diameter {found['diameter']} of {graph.diameter()}"
        report += (
            f", mean distance {found['mean_distance']:.2f} of {graph.average_path_length():.2f}"
        )

    checker = Checker(options, file, directed=False)
    checker.expect("lcc", simple.transitivity_local_undirected(mode="zero"))
    theirs = networkit.graphio.EdgeListReader(" ", 0).read(str(file))
    theirs.removeMultiEdges()
    partition = networkit.community.PLM(theirs).run().getPartition()
    wanted = networkit.community.Modularity().getQuality(partition, theirs)
    modularity = checker.run("louvain", options.workers[-1])["modularity"]
    if modularity < wanted - 0.005:
        raise BenchmarkError(f"the modularity is {modularity:.4f}, and {wanted:.4f} in NetworKit")
    return f"{report}; modularity {modularity:.4f}, and {wanted:.4f} in NetworKit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--directed", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--undirected", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--gasket", type=Path, default=DEFAULT_GASKET)
    add("--workers", nargs="+", type=int, default=[1, 3])
    options = parser.parse_args()
    for directed, files in ((True, options.directed), (False, options.undirected)):
        for source in files:
            with tempfile.TemporaryDirectory() as folder:
                file = prepare(options.gasket, source, Path(folder), not directed).file(".el")
                print(f"{source.name}: {check_graph(options, file, directed)}", flush=True)


if __name__ == "__main__":
    with exit_on_failure():
        main()

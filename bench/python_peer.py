"""Runs algorithms of NetworKit or igraph on one edge list, and prints their figures as JSON.

Usage: python_peer.py networkit|igraph FILE directed|undirected ALGORITHM...
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

Algorithm = tuple[Callable[[], Any], Callable[[Any], dict[str, float]]]
"""What is timed, and what turns its result into gasket's metrics."""


def networkit_algorithms(library: ModuleType, file: str, directed: bool) -> dict[str, Algorithm]:
    graph = library.graphio.EdgeListReader(" ", 0, directed=directed).read(file)
    quality = library.community.Modularity().getQuality
    # Its estimate of distances needs a connected graph.
    largest = library.components.ConnectedComponents.extractLargestConnectedComponent
    return {
        "degree": (
            lambda: library.centrality.DegreeCentrality(graph, ignoreSelfLoops=False).run(),
            lambda done: {"highest_degree": max(done.scores())},
        ),
        "kcore": (
            lambda: library.centrality.CoreDecomposition(graph).run(),
            lambda done: {"highest_core": done.maxCoreNumber()},
        ),
        "scc": (
            lambda: library.components.StronglyConnectedComponents(graph).run(),
            lambda done: {"components": done.numberOfComponents()},
        ),
        "louvain": (
            lambda: library.community.PLM(graph).run(),
            lambda done: {"modularity": quality(done.getPartition(), graph)},
        ),
        "diameter": (
            lambda: library.distance.NeighborhoodFunctionApproximation(largest(graph, True)).run(),
            lambda done: {"rounds": len(done.getNeighborhoodFunction())},
        ),
    }


def igraph_algorithms(library: ModuleType, file: str, directed: bool) -> dict[str, Algorithm]:
    graph = library.Graph.Read_Edgelist(file, directed=directed)
    return {
        "degree": (graph.degree, lambda degrees: {"highest_degree": max(degrees)}),
        "kcore": (graph.coreness, lambda cores: {"highest_core": max(cores)}),
        "color": (graph.vertex_coloring_greedy, lambda colors: {"colors": max(colors) + 1}),
        "scc": (
            lambda: library.GraphBase.connected_components(graph),
            lambda labels: {"components": max(labels) + 1},
        ),
    }


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def main(peer: str, file: str, direction: str, *wanted: str) -> None:
    library = importlib.import_module(peer)
    read = networkit_algorithms if peer == "networkit" else igraph_algorithms
    ready, algorithms = timed(lambda: read(library, file, direction == "directed"))
    figures = {}
    for name in algorithms.keys() & wanted:
        work, metrics = algorithms[name]
        compute, result = timed(work)
        # igraph remembers some answers, such as that a graph is connected.
        if compute < 1 and peer != "igraph":
            compute = min(compute, timed(work)[0], timed(work)[0])
        figures[name] = {"compute": compute, "whole": ready + compute, **metrics(result)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs algorithms of a peer in Python on one input, and prints a line of JSON for each.

Usage: python_peer.py MODULE ALGORITHM,... ARGUMENT...
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

Algorithm = tuple[Callable[[], Any], Callable[[Any], dict[str, float]]]
"""What is timed, and what turns its result into gasket's metrics."""

THREADS = int(os.environ["OMP_NUM_THREADS"])


def networkit_algorithms(file: str, directed: str) -> dict[str, Algorithm]:
    library: Any = importlib.import_module("networkit")
    graph = library.graphio.EdgeListReader(" ", 0, directed=directed == "True").read(file)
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


def igraph_algorithms(file: str, directed: str) -> dict[str, Algorithm]:
    library: Any = importlib.import_module("igraph")
    graph = library.Graph.Read_Edgelist(file, directed=directed == "True")
    return {
        "degree": (graph.degree, lambda degrees: {"highest_degree": max(degrees)}),
        "kcore": (graph.coreness, lambda cores: {"highest_core": max(cores)}),
        "color": (graph.vertex_coloring_greedy, lambda colors: {"colors": max(colors) + 1}),
        "scc": (
            lambda: library.GraphBase.connected_components(graph),
            lambda labels: {"components": max(labels) + 1},
        ),
    }


def training_algorithms(file: str, test: str, libmf: str) -> dict[str, Algorithm]:
    import recommenders_peers as peers
    from recommender_jobs import IMPLICIT_PENALTY, RANK, ROUNDS

    users, items, stars = peers.numpy.loadtxt(file, "i4", unpack=True)
    items -= users.max() + 1
    train = peers.Ratings(users, items, stars.astype("f4"), (users.max() + 1, items.max() + 1))
    test_users, test_items, test_stars = peers.numpy.load(test)
    held = peers.Ratings(test_users, test_items, test_stars, train.shape)
    return {
        "als": (
            lambda: peers.implicit_als(train, RANK, IMPLICIT_PENALTY, ROUNDS, THREADS)[1],
            lambda done: {"test_score": (done[0][held.users] * done[1][held.items]).sum(1).mean()},
        ),
        "sgd": (
            lambda: peers.libmf_sgd(Path(libmf), train, held, RANK, 0.1, THREADS),
            lambda done: {"test_rmse": done["rmse"], "compute": done["train"]},
        ),
    }


def query_algorithms(model: str, file: str) -> dict[str, Algorithm]:
    from recommender_jobs import scores_by
    from recommenders_peers import Array, numpy, numpy_top, sparse

    users, items, biases, seen_items, seen_begin = (
        numpy.load(f"{model}/{name}.npy")
        for name in ("user_factors", "item_factors", "item_biases", "seen_items", "seen_begin")
    )
    seen = sparse.csr_matrix((numpy.ones(len(seen_items), bool), seen_items, seen_begin))
    units = items / numpy.linalg.norm(items, axis=1, keepdims=True)

    def predict() -> Array:
        raters, rated, _ = numpy.loadtxt(file, "i4", unpack=True)
        return scores_by(Path(model), raters, rated - len(users))

    def mean_listed(lists: Array) -> dict[str, float]:
        owners = numpy.arange(len(lists)).repeat(lists.shape[1])
        unseen = numpy.ravel(seen[owners, lists.ravel()] == 0)
        return {"mean_score": scores_by(Path(model), owners, lists.ravel())[unseen].mean()}

    return {
        "predict": (predict, lambda scores: {"mean_score": scores.mean(dtype=float)}),
        "recommend": (lambda: numpy_top(users, items, biases, seen, THREADS), mean_listed),
        "similar": (
            lambda: numpy_top(
                units, units, None, sparse.identity(len(units), bool, "csr"), THREADS
            ),
            lambda lists: {"mean_score": (units[:, None] * units[lists]).sum(2).mean()},
        ),
    }


def linear_algorithms(file: str) -> dict[str, Algorithm]:
    from learning_jobs import LIBLINEAR_TOLERANCE
    from linear import Liblinear, datasets
    from linear_objective import Objective

    rows, labels = datasets.load_svmlight_file(file)
    objective = Objective(rows, labels, "logistic", 0, 1 / len(labels))
    fit = partial(Liblinear(objective).fit, 0, LIBLINEAR_TOLERANCE)
    return {"linear": (fit, lambda done: {"objective": objective(done[0])})}


def kmeans_algorithms(file: str) -> dict[str, Algorithm]:
    from kmeans import read_rows, run_peer
    from learning_jobs import CLUSTERS, ROUNDS

    fit = partial(run_peer, read_rows(Path(file)), 0, n_clusters=CLUSTERS, max_iter=ROUNDS)
    return {"kmeans": (fit, lambda done: {key: done[key] for key in ("compute", "inertia")})}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


# By peer or by algorithm, each with what it imports, which is done before the clock starts.
RATINGS = "recommender_jobs recommenders_peers"
READERS: dict[str, tuple[Callable[..., dict[str, Algorithm]], str]] = {
    "networkit": (networkit_algorithms, "networkit"),
    "igraph": (igraph_algorithms, "igraph"),
    "implicit": (training_algorithms, f"{RATINGS} implicit.cpu.als"),
    "sgd": (training_algorithms, RATINGS),
    "scipy": (query_algorithms, RATINGS),
    "linear": (linear_algorithms, "learning_jobs linear"),
    "kmeans": (kmeans_algorithms, "learning_jobs kmeans"),
}


def main(peer: str, wanted: str, *arguments: str) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the peers bring threads of their own
    read, modules = READERS.get(wanted) or READERS[peer]
    for module in modules.split():
        importlib.import_module(module)
    ready, algorithms = timed(lambda: read(*arguments))
    for name in wanted.split(","):
        work, metrics = algorithms[name]
        compute, result = timed(work)
        # igraph remembers some answers, such as that a graph is connected.
        if compute < 0.2 and peer != "igraph":
            compute = min(compute, timed(work)[0], timed(work)[0])
        figures = {"compute": compute, **metrics(result)}
        figures["whole"] = ready + figures["compute"]
        print(json.dumps([name, {key: float(value) for key, value in figures.items()}]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

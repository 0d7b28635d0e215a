#!/usr/bin/env python3
"""Times k-means beside scikit-learn's two algorithms, and checks that their inertias agree."""

import argparse
import importlib
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from programs import DEFAULT_GASKET
from table import Column, print_ratios, print_table
from timing import BenchmarkError, Figures, best_of, execute, exit_on_failure

# Imported by name, so that the linter needs none of them.
numpy: Any = importlib.import_module("numpy")
pandas: Any = importlib.import_module("pandas")
sparse: Any = importlib.import_module("scipy.sparse")
cluster: Any = importlib.import_module("sklearn.cluster")
datasets: Any = importlib.import_module("sklearn.datasets")
threadpoolctl: Any = importlib.import_module("threadpoolctl")
Rows = Any
Generator = Any


def blobs(count: int, random: Generator, features: int, groups: int, spread: float) -> Rows:
    """Normal noise of deviation 1 about middles of deviation `spread`."""
    middles = random.normal(0, spread, (groups, features))
    return middles[random.integers(groups, size=count)] + random.normal(0, 1, (count, features))


def documents(count: int, random: Generator) -> Rows:
    """20 words of 20,000: half by Zipf's law, half from one of 50 topics."""
    words = (20_000 ** random.random((count, 20))).astype(numpy.int32)
    words[:, 10:] = (words[:, 10:] + 397 * random.integers(1, 51, size=(count, 1))) % 20_000
    starts = numpy.arange(0, words.size + 1, 20, dtype=numpy.int32)
    rows = sparse.csr_matrix((numpy.ones(words.size), words.ravel(), starts))
    rows.sum_duplicates()
    return rows


INPUTS: dict[str, tuple[Callable[[int, Generator], Rows], int]] = {
    "blobs": (partial(blobs, features=32, groups=100, spread=1), 64),
    "plane": (partial(blobs, features=2, groups=30, spread=5), 100),
    "noise": (partial(blobs, features=50, groups=1, spread=0), 20),
    "wide": (partial(blobs, features=128, groups=50, spread=0.5), 32),
    "documents": (documents, 32),
}


def write_rows(rows: Rows, path: Path) -> None:
    if sparse.issparse(rows):
        datasets.dump_svmlight_file(rows, numpy.zeros(rows.shape[0]), str(path))
    else:
        numpy.savetxt(path, rows, fmt="%.4f", delimiter=",")


def read_rows(path: Path) -> Rows:
    """In single precision, in which scikit-learn is faster."""
    if path.suffix == ".csv":
        table = pandas.read_csv(path, header=None, dtype=numpy.float32)
        return numpy.ascontiguousarray(table.to_numpy())
    rows = datasets.load_svmlight_file(str(path), dtype=numpy.float32)[0]
    rows.indices, rows.indptr = rows.indices.astype(numpy.int32), rows.indptr.astype(numpy.int32)
    return rows


def run_gasket(options: argparse.Namespace, path: Path, *flags: str | int | Path) -> Figures:
    stats_file = options.folder / "stats.json"
    outputs = ["-o", options.folder / "clusters.tsv", "--stats", stats_file]
    execute([options.gasket, "kmeans", path, *flags, "--threads", options.threads, *outputs])
    stats = json.loads(stats_file.read_text())
    return {**stats["seconds"], **stats["metrics"]}


def run_peer(rows: Rows, reading: float, **settings: object) -> Figures:
    start = time.perf_counter()
    model = cluster.KMeans(n_init=1, random_state=1, **settings).fit(rows)
    seconds = time.perf_counter() - start
    figures = {"compute": seconds, "total": reading + seconds, "rounds": model.n_iter_}
    # Its own sum is in single precision, and off by up to a percent on so many rows.
    centres = model.cluster_centers_.astype(float)
    members = sparse.csc_matrix(
        (numpy.ones(rows.shape[0]), model.labels_, numpy.arange(rows.shape[0] + 1)),
        shape=(len(centres), rows.shape[0]),
    )
    norms = numpy.square(rows.data if sparse.issparse(rows) else rows).sum(dtype=float)
    products = (sparse.csr_matrix(members @ rows).toarray() * centres).sum()
    figures["inertia"] = norms - 2 * products + (centres**2).sum(axis=1)[model.labels_].sum()
    return figures


def compare(options: argparse.Namespace, name: str) -> dict[str, Figures]:
    make, clusters = INPUTS[name]
    path = options.folder / f"{name}-{options.rows}.{'svm' if make is documents else 'csv'}"
    if not path.exists():
        write_rows(make(options.rows, numpy.random.default_rng(1)), path)
    start = time.perf_counter()
    rows = read_rows(path)
    reading = time.perf_counter() - start

    flags: list[str | int | Path] = ["--clusters", clusters, "--iterations", options.iterations]
    settings = {"n_clusters": clusters, "max_iter": options.iterations}
    if not options.seeded:
        centres = sparse.csr_matrix(rows[:clusters]).toarray()
        write_rows(centres, options.folder / "start.csv")
        flags += ["--start-from", options.folder / "start.csv"]
        settings["init"] = centres
    sides = {"gasket": partial(run_gasket, options, path, *flags)}
    for algorithm in options.algorithms:
        sides[algorithm] = partial(run_peer, rows, reading, algorithm=algorithm, **settings)
    best = best_of(options.repeats, sides)

    print(name)
    shown = ["compute", "total", "rounds", "inertia"]
    cells = [[side, *(f"{figures[key]:.7g}" for key in shown)] for side, figures in best.items()]
    print_table([["", *shown], *cells])
    ours = best.pop("gasket")
    peer = min(best.values(), key=lambda figures: figures["compute"])
    if ours["inertia"] > 1.01 * peer["inertia"]:
        raise BenchmarkError(f"{name}: gasket's inertia is over 1% above scikit-learn's")
    return {"gasket": ours, "scikit-learn": peer}


def compare_on_digits(options: argparse.Namespace) -> None:
    rows = datasets.load_digits().data
    path = options.folder / "digits.csv"
    write_rows(rows, path)
    table = [["starts", "gasket", "scikit-learn", "ratio"]]
    for starts in (1, 10):
        flags = ["--clusters", "10", "--restarts", str(starts)]
        ours = statistics.mean(
            run_gasket(options, path, *flags, "--seed", seed)["inertia"] for seed in range(20)
        )
        theirs = statistics.mean(
            cluster.KMeans(10, n_init=starts, random_state=seed).fit(rows).inertia_
            for seed in range(20)
        )
        table.append([str(starts), f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.4f}"])
    print_table(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", choices=[*INPUTS, "digits"])
    parser.add_argument("--seeded", action="store_true", help="not from the same first rows")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--iterations", type=int, default=50)
    parser.add_argument("--algorithms", nargs="+", default=["lloyd", "elkan"])
    parser.add_argument("--folder", type=Path, help="keeps the inputs for the next run")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with exit_on_failure(), tempfile.TemporaryDirectory() as scratch:
        options.folder = options.folder or Path(scratch)
        options.folder.mkdir(exist_ok=True)
        threadpoolctl.threadpool_limits(options.threads)
        if "digits" in options.inputs:
            compare_on_digits(options)
        results = {name: compare(options, name) for name in options.inputs if name in INPUTS}
        if results:
            columns = [Column("seconds to compute", "compute"), Column("from the file", "total")]
            print_ratios(results, "scikit-learn", "gasket", columns)


if __name__ == "__main__":
    main()

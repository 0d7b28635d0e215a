#!/usr/bin/env python3
"""Times the recommenders beside implicit, Spark, LIBMF and NumPy, and checks their answers."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the peers bring threads of their own

import recommenders_peers as peers
from programs import DEFAULT_GASKET
from recommenders_peers import Array, Ratings, numpy, sparse
from table import Column, print_ratios
from timing import BenchmarkError, Figures, best_of, execute, exit_on_failure

ROUNDS = 10
A_ROUND = Column("seconds a round", "round")
IMPLICIT_PENALTY = 30


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.threads: int = options.threads
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.model = folder / "model"
        if not (folder / "split.npz").exists():
            self.split()
        saved = numpy.load(folder / "split.npz")
        users, items = saved["users"], saved["items"]
        whole = Ratings(users, items, saved["values"], (int(users.max()) + 1, int(items.max()) + 1))
        self.train, self.test = whole.where(~saved["held"]), whole.where(saved["held"])

    def split(self) -> None:
        """Holds out a tenth, in files for the programs and in arrays for this one."""
        source = self.options.ratings or self.folder / "generated.tsv"
        if not self.options.ratings:
            size = ["--scale", "16", "--edge-factor", "160"]
            execute([self.options.gasket, "generate", "ratings", *size, "-o", source])
        execute(
            [self.options.gasket, "convert", source, "--bipartite", "-o", self.folder / "all.tsv"]
        )
        lines = (self.folder / "all.tsv").read_bytes().splitlines(keepends=True)[1:]
        table = numpy.loadtxt(lines)
        held = numpy.random.default_rng(1).random(len(lines)) < 0.1
        for name, chosen in (("train.tsv", ~held), ("test.tsv", held)):
            kept = (line for line, keep in zip(lines, chosen.tolist(), strict=True) if keep)
            (self.folder / name).write_bytes(b"user\titem\trating\n" + b"".join(kept))
        users, items = table[:, :2].astype(numpy.int32).T
        values = table[:, 2].astype(numpy.float32)
        numpy.savez(self.folder / "split.npz", users=users, items=items, values=values, held=held)

    def gasket(self, *words: str | int | Path, workers: int = 1) -> Figures:
        stats = self.folder / "stats.json"
        size = ["--workers", str(workers), "--threads", str(self.threads // workers)]
        execute([self.options.gasket, *words, *size, "--stats", stats, "--quiet"])
        report = json.loads(stats.read_text())
        return {**report["seconds"], **report["metrics"], "bytes": report["bytes_sent"]}

    def fit(self, command: str, rounds: int, *flags: str | int, workers: int = 1) -> Figures:
        """`round` is the quickest round; `train` is all from the edges in memory to the model."""
        words = [command, str(self.folder / "train.tsv"), "--model", str(self.model)]
        figures = self.gasket(*words, "--iterations", rounds, *flags, workers=workers)
        train = figures["partition"] + figures["build"] + figures["compute"]
        return {**figures, "round": figures["round_seconds"], "train": train}

    def load(self, side: str, name: str) -> Array:
        """An array of the saved model, by id."""
        saved = numpy.load(self.model / f"{side}_{name}.npy")
        by_id = numpy.zeros((self.train.shape[side == "item"], *saved.shape[1:]), saved.dtype)
        by_id[numpy.loadtxt(self.model / f"{side}_ids.txt", int)] = saved
        return by_id

    def saved_rmse(self) -> float:
        users, items = self.test.users, self.test.items
        products = self.load("user", "factors")[users] * self.load("item", "factors")[items]
        biases = self.load("user", "biases")[users] + self.load("item", "biases")[items]
        mean = json.loads((self.model / "model.json").read_text())["mean"]
        return self.test.rmse(mean + biases + products.sum(1))

    def ndcg(self, users: Array, items: Array) -> float:
        lists = peers.numpy_top(users, items, None, self.train.matrix(), self.threads)
        return peers.ndcg(lists, self.test)


def show(title: str, peer: str, best: dict[str, Figures], *columns: Column) -> None:
    print_ratios({title: best}, peer, "gasket", columns)


def against_implicit(bench: Bench) -> None:
    factors: list[Array] = []

    def theirs() -> Figures:
        figures, factors[:] = peers.implicit_als(
            bench.train, 64, IMPLICIT_PENALTY, ROUNDS, bench.threads
        )
        return figures

    def ours() -> Figures:
        return bench.fit("als", ROUNDS, "--implicit", "--rank", 64, "--lambda", IMPLICIT_PENALTY)

    best = best_of(bench.options.repeats, {"implicit": theirs, "gasket": ours})
    show(
        "implicit ALS, rank 64",
        "implicit",
        best,
        A_ROUND,
        Column(f"{ROUNDS} rounds and their layout", "train"),
    )
    expected = bench.ndcg(*factors)
    found = bench.ndcg(bench.load("user", "factors"), bench.load("item", "factors"))
    print(f"NDCG at 10: implicit {expected:.4f}, gasket {found:.4f}\n")
    if found < 0.98 * expected:
        raise BenchmarkError("gasket ranks worse than implicit")


def against_spark(bench: Bench) -> None:
    rounds, blocks = bench.options.spark_rounds, bench.options.spark_blocks
    train = bench.folder / "train.tsv"
    theirs = peers.spark_als(train, bench.test, 32, rounds, blocks, bench.threads)
    best = best_of(bench.options.repeats, {"gasket": lambda: bench.fit("als", 1 + rounds)})
    show(f"explicit ALS, rank 32, {blocks} blocks", "Spark", {**best, "Spark": theirs}, A_ROUND)
    ours = bench.saved_rmse()
    print(f"test RMSE after {1 + rounds} rounds: Spark {theirs['rmse']:.4f}, gasket {ours:.4f}\n")
    if ours > theirs["rmse"]:
        raise BenchmarkError("gasket's error is above Spark's")


def against_libmf(bench: Bench) -> None:
    if not bench.options.libmf:
        raise BenchmarkError("name LIBMF's shared library with --libmf")

    def compare(penalty: float, *flags: str) -> dict[str, Figures]:
        def theirs() -> Figures:
            library = bench.options.libmf
            return peers.libmf_sgd(library, bench.train, bench.test, 32, penalty, bench.threads)

        goal = theirs()["rmse"]
        words = [bench.options.gasket, "sgd", bench.folder / "train.tsv", "--model", bench.model]
        words += ["--test", bench.folder / "test.tsv", "--threads", str(bench.threads), *flags]
        log = subprocess.run(words, check=True, capture_output=True, text=True).stderr
        errors = [float(error) for error in re.findall(r"test RMSE (\S+)", log)]
        epochs = next((i + 1 for i, error in enumerate(errors) if error < goal - 1e-4), 0)
        if not epochs:
            raise BenchmarkError(f"gasket's error of {min(errors)} is above LIBMF's {goal:.4f}")
        sides = {"LIBMF": theirs, "gasket": lambda: bench.fit("sgd", epochs, *flags)}
        best = best_of(bench.options.repeats, sides)
        print(f"test RMSE: LIBMF {goal:.4f} after 20 epochs,", end=" ")
        print(f"gasket {bench.saved_rmse():.4f} after {epochs} and {errors[-1]} after 20\n")
        return best

    # Each side's penalty is the best of a few that were tried on the generated ratings.
    results = {
        "SGD, default penalties": compare(0.1),
        "SGD, tuned penalties": compare(0.035, "--lambda", "4", "--rating-lambda", "0.015"),
    }
    print_ratios(results, "LIBMF", "gasket", [Column("seconds to LIBMF's error", "train")])


def against_numpy(bench: Bench) -> None:
    bench.fit("als", 3)
    users, items = (numpy.load(bench.model / f"{side}_factors.npy") for side in ("user", "item"))
    biases = numpy.load(bench.model / "item_biases.npy")
    seen_items, seen_begin = (
        numpy.load(bench.model / f"seen_{part}.npy") for part in ("items", "begin")
    )
    seen = sparse.csr_matrix((numpy.ones(len(seen_items), bool), seen_items, seen_begin))
    lists: list[Array] = []

    def theirs() -> Figures:
        start = time.perf_counter()
        lists[:] = [peers.numpy_top(users, items, biases, seen, bench.threads)]
        return {"total": time.perf_counter() - start}

    def ours() -> Figures:
        return bench.gasket(
            "recommend", bench.model, "--min-ratings", 0, "-o", bench.folder / "top"
        )

    best = best_of(bench.options.repeats, {"NumPy": theirs, "gasket": ours})
    show("top ten for all users", "NumPy", best, Column("seconds", "total"))
    expected = numpy.loadtxt(bench.model / "item_ids.txt")[lists[0]].ravel()
    same = numpy.mean(numpy.loadtxt(bench.folder / "top", usecols=1) == expected)
    print(f"{same:.3%} of the listed items are in the same place\n")
    if same < 0.999:
        raise BenchmarkError("the lists differ by more than near ties explain")


def on_two_workers(bench: Bench) -> None:
    def compare(command: str, *flags: str | int) -> dict[str, Figures]:
        sides = {
            "1 worker": lambda: bench.fit(command, ROUNDS, *flags),
            "2 workers": lambda: bench.fit(command, ROUNDS, *flags, workers=2),
        }
        return best_of(bench.options.repeats, sides)

    results = {
        "explicit ALS": compare("als"),
        "implicit ALS": compare("als", "--implicit", "--rank", 64),
        "SGD": compare("sgd"),
    }
    columns = [A_ROUND, Column("compute", "compute"), Column("start to exit", "total")]
    print_ratios(results, "2 workers", "1 worker", columns)
    for name, sides in results.items():
        print(f"{name} sends {sides['2 workers']['bytes'] / ROUNDS / 1e6:.1f} MB a round")


COMPARISONS: dict[str, Callable[[Bench], None]] = {
    "implicit": against_implicit,
    "spark": against_spark,
    "libmf": against_libmf,
    "numpy": against_numpy,
    "workers": on_two_workers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparisons", nargs="+", choices=COMPARISONS)
    parser.add_argument("--ratings", type=Path, help="with small numbers as ids; or generated")
    parser.add_argument("--folder", type=Path, help="keeps the split for the next run")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--libmf", type=Path, help="LIBMF's shared library")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--spark-rounds", type=int, default=3)
    parser.add_argument("--spark-blocks", type=int, default=10, help="10 is Spark's own default")
    options = parser.parse_args()
    with exit_on_failure(), tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, options.folder or Path(scratch))
        for name in options.comparisons:
            COMPARISONS[name](bench)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times `gasket lda` and its peers to the same held-out perplexity.

Each side runs for more and more sweeps, with the same priors, until a run takes --seconds. The goal
is a margin above the least perplexity of any peer. Reading the corpus is not timed.

--warplda is the folder with WarpLDA's `format` and `warplda`. Any other --peer is called as

    PROGRAM TOKENS TOPICS ALPHA BETA THREADS SEED PREFIX SWEEPS...

where TOKENS has a line of words for each document. After each number of SWEEPS, it writes rows of
word, topic and count to PREFIX.SWEEPS, and then prints that number and the seconds so far.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would spin beside the next run

from lda_corpus import Array, Corpus, numpy, read_documents
from programs import DEFAULT_GASKET
from table import print_table, rounded
from timing import BenchmarkError, execute, exit_on_failure

BETA = 0.01
SWEEPS = [10, 15, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280]
MARGINS = [0.05, 0.02]
PLAIN = ["--warm-up", "0", "--samples", "1"]
"""The sampler alone, as the peers have it."""


@dataclass(frozen=True)
class Point:
    sweeps: int
    seconds: float
    perplexity: float


Runs = Iterator[tuple[int, float, Array]]
"""Sweeps, seconds and the counts of words by topics, for ever longer runs."""


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.topics: int = options.topics
        self.alpha = min(0.1, 50 / self.topics)
        self.corpus = Corpus.split(read_documents(options.corpus))
        self.corpus.write_tokens(folder / "train.txt")
        self.corpus.write_ldac(folder / "train.ldac")

    def counts(self, words: Array, topics: Array, values: Array) -> Array:
        counts = numpy.zeros((self.corpus.words, self.topics), dtype="float32")
        counts[words, topics] = values
        if abs(counts.sum(dtype=float) / sum(map(len, self.corpus.train)) - 1) > 1e-4:
            raise BenchmarkError("a model's counts do not add up to the tokens")
        return counts

    def gasket(self, *flags: str) -> Runs:
        """Counts all that follows loading, as well as laying out the graph."""
        model, stats = self.folder / "model", self.folder / "stats.json"
        for sweeps in SWEEPS:
            job = [self.options.gasket, "lda", self.folder / "train.ldac", "-q", *flags]
            job += ["--topics", self.topics, "--alpha", self.alpha, "--beta", BETA]
            job += ["--iterations", sweeps, "--threads", self.options.threads]
            job += ["--seed", self.options.seed, "--model", model, "--stats", stats]
            execute([*job, "-o", self.folder / "topics.tsv"])
            seconds = json.loads(stats.read_text())["seconds"]
            begin, topics, values = (
                numpy.load(model / f"word_{name}.npy") for name in ("begin", "topics", "counts")
            )
            words = numpy.repeat(numpy.arange(len(begin) - 1), numpy.diff(begin).astype(int))
            yield sweeps, seconds["build"] + seconds["compute"], self.counts(words, topics, values)

    def warplda(self) -> Runs:
        """Counts only its sweeps. It cannot go on from a model, so it gets fewer runs."""
        prefix: list[str | Path] = ["-prefix", self.folder / "train"]
        execute([self.options.warplda / "format", *prefix, "-skip", 0])
        words = numpy.loadtxt(self.folder / "train.vocab", dtype=int)
        for sweeps in SWEEPS[4::2]:
            job = [self.options.warplda / "warplda", *prefix, "-k", self.topics, "-niter", sweeps]
            job += ["-alpha", self.alpha * self.topics, "-beta", BETA, "-nodumpz", "-nowriteinfo"]
            log = execute(job, self.options.threads).output
            lines = (self.folder / "train.model").read_text().splitlines()[1:]
            cells = [
                (word, *map(int, cell.split(":")))
                for word, line in zip(words, lines, strict=True)
                for cell in line.split()[1:]
            ]
            seconds = sum(map(float, re.findall(r"Iteration \d+, (\S+) s", log)))
            yield sweeps, seconds, self.counts(*numpy.array(cells).T)

    def peer(self, program: str) -> Runs:
        """Its results are read once it has ended, so that nothing runs beside it."""
        prefix = self.folder / "peer"
        job = [program, self.folder / "train.txt", self.topics, self.alpha, BETA]
        job += [self.options.threads, self.options.seed, prefix, *SWEEPS[::2]]
        reached: list[tuple[int, float]] = []
        with subprocess.Popen(list(map(str, job)), stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                reached.append((int(line.split()[0]), float(line.split()[1])))
                if reached[-1][1] >= self.options.seconds:
                    process.kill()
                    break
        if not reached:
            raise BenchmarkError(f"{program} failed")
        for sweeps, seconds in reached:
            yield sweeps, seconds, self.counts(*numpy.loadtxt(f"{prefix}.{sweeps}", dtype=int).T)

    def curve(self, name: str, runs: Runs, enough: float = 0) -> list[Point]:
        points = []
        for sweeps, seconds, counts in runs:
            perplexity = self.corpus.perplexity(counts, self.alpha, BETA)
            points.append(Point(sweeps, seconds, perplexity))
            print(f"{name}: {sweeps} sweeps, {seconds:.3f} s, perplexity {perplexity:.0f}")
            if seconds >= self.options.seconds or perplexity <= enough:
                break
        return points


def seconds_to(goal: float, points: list[Point]) -> float:
    """Interpolates between runs, in the logarithm of time."""
    for before, point in zip([points[0], *points], points, strict=False):
        if point.perplexity > goal:
            continue
        if before is point:
            return point.seconds
        share = (before.perplexity - goal) / (before.perplexity - point.perplexity)
        return float(before.seconds * (point.seconds / before.seconds) ** share)
    return float("inf")


def compare(bench: Bench) -> None:
    options = bench.options
    sides: dict[str, Callable[[], Runs]] = {"WarpLDA": bench.warplda} if options.warplda else {}
    for name, program in (peer.split("=", 1) for peer in options.peer):
        sides[name] = partial(bench.peer, program)
    if not sides:
        raise BenchmarkError("give --warplda or a --peer")
    peers = {name: bench.curve(name, runs()) for name, runs in sides.items()}
    least = min(point.perplexity for points in peers.values() for point in points)
    goals = [least * (1 + margin) for margin in MARGINS]
    ours = {
        "gasket": bench.curve("gasket", bench.gasket(), min(goals)),
        "gasket, plain": bench.curve("gasket, plain", bench.gasket(*PLAIN), min(goals)),
    }
    rows = [["seconds to perplexity", *peers, *ours]]
    for margin, goal in zip(MARGINS, goals, strict=True):
        theirs = [seconds_to(goal, points) for points in peers.values()]
        mine = [seconds_to(goal, points) for points in ours.values()]
        cells = [f"{rounded(seconds)} ({min(theirs) / seconds:.1f}x)" for seconds in mine]
        rows.append([f"{goal:.0f} (+{margin:.0%})", *map(rounded, theirs), *cells])
    print()
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="UCI bag of words or LDA-C")
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--warplda", type=Path)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PROGRAM")
    with exit_on_failure(), tempfile.TemporaryDirectory() as folder:
        compare(Bench(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()

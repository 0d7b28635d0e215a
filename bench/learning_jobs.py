"""The survey's jobs for linear models, k-means, topics and belief propagation.

Each has a script of its own that compares more closely, as at an equal objective or perplexity.
"""

import math
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from case import Case, Job, Words, by_rounds
from fast_text import Array, Columns, numpy, write_once
from linear_rows import FIELDS, clicks
from recommender_jobs import MODEL, log_of
from shapes import BLOCK
from timing import Figures, Side

LIBLINEAR_TOLERANCE = 1e-3
FEATURES, CLUSTERS, TOPICS, ROUNDS = 16, 32, 50, 20
ALPHA, BETA = 0.1, 0.01
ONE_PRIOR_IN = 100


def write_rows(path: Path, count: int, block: Callable[[Array, int], Columns]) -> Path:
    """`block(random, rows)` makes a few of them."""
    step = BLOCK // 8
    return write_once(
        path,
        math.ceil(count / step),
        lambda i: block(numpy.random.default_rng(i + 1), min(step, count - i * step)),
    )


def click_rows(case: Case) -> Path:
    """A field has fewer values where there are few rows, or most weights would never be used."""
    rows = case.size // len(FIELDS)
    sizes = numpy.minimum(FIELDS, 2 + rows // 8)
    truth = 0.5 * numpy.random.default_rng(0).standard_normal(sizes.sum())

    def block(random: Array, count: int) -> Columns:
        features = clicks(random, count)[0] % sizes + (sizes.cumsum() - sizes)
        labels = truth[features].sum(axis=1) + random.logistic(size=count) > 0
        pairs = ([b" ", field + 1, b":1"] for field in features.T)
        return [labels, *(part for pair in pairs for part in pair), b"\n"]

    return write_rows(case.path(".svm"), rows, block)


def linear_peers(case: Case) -> dict[str, Side]:
    def program() -> Figures:
        flags: Words = ["-q", "-B", 1, "-s", 0, "-e", str(LIBLINEAR_TOLERANCE)]
        run = case.run(["liblinear-train", *flags, click_rows(case), case.path(".liblinear")])
        return {"whole": run.seconds}

    if not shutil.which("liblinear-train"):
        return {}
    sides = case.python_peer(
        "sklearn", "linear", ["linear"], lambda: [click_rows(case)], "LIBLINEAR"
    )
    return {**sides, "liblinear-train": program}


def blob_rows(case: Case) -> Path:
    """Whole numbers, in more groups than there are clusters."""
    middles = numpy.random.default_rng(0).normal(1000, 100, (3 * CLUSTERS, FEATURES))

    def block(random: Array, count: int) -> Columns:
        rows = middles[random.integers(len(middles), size=count)]
        rows += 60 * random.standard_normal(rows.shape, "f4")
        return [*[part for column in rows.T for part in (column, b",")][:-1], b"\n"]

    return write_rows(case.path(".csv"), case.size // FEATURES, block)


def lda_peer(case: Case) -> Figures:
    """A collapsed Gibbs sampler for as many sweeps, called as lda.py describes."""
    tokens, prefix = case.path(".tokens"), case.path(".topics")

    def lines(_: int) -> Columns:
        documents, words, counts = numpy.loadtxt(log_of(case).file(".wel"), "i4", unpack=True)
        rows = numpy.argsort(documents).repeat(counts[numpy.argsort(documents)])
        ends = numpy.diff(documents[rows], append=-1) != 0
        return [words[rows] - log_of(case).users, numpy.where(ends, b"\n", b" ")]

    priors = [str(ALPHA), str(BETA)]
    words: Words = [write_once(tokens, 1, lines), TOPICS, *priors, case.threads, 1, prefix, ROUNDS]
    seconds = float(case.run([case.options.lda, *words]).output.split()[1])
    return {"compute": seconds, "tokens": numpy.loadtxt(f"{prefix}.{ROUNDS}", usecols=2).sum()}


def with_priors(case: Case) -> Words:
    """The smoothing is weak enough for a hundred neighbours."""
    graph = case.graph(False)
    known = numpy.arange(0, graph.vertex_count, ONE_PRIOR_IN)
    labels = numpy.where(known < graph.vertex_count / 3, b" 3 1\n", b" 1 2\n")
    priors = write_once(case.path(".priors"), 1, lambda _: [known, labels])
    return [graph.file(".el"), "--undirected", "--priors", priors, "--smoothing", "0.005"]


def mean_belief(_: Case, result: Path) -> Figures:
    return {"mean_belief": float(numpy.abs(numpy.loadtxt(result, usecols=1) - 0.5).mean())}


LEARNING_JOBS = {
    "linear": Job(
        ["clicks"],
        lambda case: [click_rows(case), "--tolerance", "1e-4"],
        linear_peers,
        output=MODEL,
        work=by_rounds,
    ),
    "kmeans": Job(
        ["blobs"],
        lambda case: [blob_rows(case), "--clusters", CLUSTERS, "--iterations", ROUNDS],
        lambda case: case.python_peer(
            "sklearn", "kmeans", ["kmeans"], lambda: [blob_rows(case)], "scikit-learn"
        ),
    ),
    "lda": Job(
        ["log"],
        lambda case: [
            log_of(case).own_file(),
            *("--topics", TOPICS, "--iterations", ROUNDS, "--model", case.path(".lda")),
        ],
        lambda case: {"tomotopy": partial(lda_peer, case)} if case.options.lda else {},
    ),
    "bp": Job(["mesh", "social"], with_priors, read=mean_belief),
}

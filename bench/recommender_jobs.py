"""The survey's jobs on ratings. recommenders.py compares training more closely, at equal error."""

import json
import math
from functools import partial
from pathlib import Path

from case import Case, Job, Words
from fast_text import Array, numpy
from shapes import Log
from timing import Figures, Side, execute

RANK = 32
ROUNDS = 10
IMPLICIT_PENALTY = 30


def log_of(case: Case) -> Log:
    graph = case.graph(False)
    assert isinstance(graph, Log)
    return graph


def scores_by(model: Path, users: Array, items: Array) -> Array:
    def rows(side: str, name: str, places: Array) -> Array:
        return numpy.load(model / f"{side}_{name}.npy")[places]

    facts = json.loads((model / "model.json").read_text())
    scores = (rows("user", "factors", users) * rows("item", "factors", items)).sum(1)
    if facts["implicit"]:
        return scores
    scores += facts["mean"] + rows("user", "biases", users) + rows("item", "biases", items)
    return numpy.clip(scores, facts["lowest"], facts["highest"])


def test_score(case: Case, model: Path) -> Figures:
    users, items, _ = numpy.load(log_of(case).further_ratings())
    return {"test_score": float(scores_by(model, users, items).mean())}


def test_error(case: Case, model: Path) -> Figures:
    users, items, stars = numpy.load(log_of(case).further_ratings())
    return {"test_rmse": float(numpy.sqrt(((scores_by(model, users, items) - stars) ** 2).mean()))}


def mean_score(_: Case, result: Path) -> Figures:
    return {"mean_score": float(numpy.loadtxt(result, usecols=2).mean())}


def trained(case: Case) -> Path:
    model = case.path(".model")
    if not model.exists():
        words: Words = ["als", log_of(case).own_file(), "--rank", RANK, "--iterations", 2]
        execute([case.options.gasket, *words, "--model", model], weigh=False)
    return model


def training_peer(module: str, command: str, case: Case) -> dict[str, Side]:
    def arguments() -> Words:
        log = log_of(case)
        return [log.file(".wel"), log.further_ratings(), case.options.libmf or ""]

    if command == "sgd" and not case.options.libmf:
        return {}
    title = "LIBMF" if command == "sgd" else module
    return case.python_peer(module, command, [command], arguments, title)


def query(command: str, flags: Words = ()) -> Job:
    def arguments(case: Case) -> Words:
        rest: Words = [log_of(case).own_file()] if command == "predict" else flags
        return [trained(case), *rest]

    def peers(case: Case) -> dict[str, Side]:
        queries = ("predict", "recommend", "similar")
        return case.python_peer(
            "scipy", command, queries, lambda: [trained(case), log_of(case).file(".wel")], "NumPy"
        )

    # The items grow as the root of the ratings, and every user is scored with each.
    power = 1.5 if command == "recommend" else 1
    return Job(
        ["log"],
        arguments,
        peers,
        mean_score,
        spreads=False,
        work=lambda size, _: math.pow(size, power),
    )


def training(flags: Words, case: Case) -> Words:
    return [log_of(case).own_file(), "--rank", RANK, *flags]


MODEL = ("--model", ".model")
RECOMMENDER_JOBS = {
    "als": Job(
        ["log"],
        partial(training, ["--implicit", "--lambda", IMPLICIT_PENALTY, "--iterations", ROUNDS]),
        partial(training_peer, "implicit", "als"),
        test_score,
        MODEL,
    ),
    "sgd": Job(
        ["log"], partial(training, []), partial(training_peer, "scipy", "sgd"), test_error, MODEL
    ),
    "predict": query("predict"),
    "recommend": query("recommend", ["--min-ratings", 0]),
    "similar": query("similar", ["--min-ratings", 0]),
}

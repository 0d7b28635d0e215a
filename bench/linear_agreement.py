#!/usr/bin/env python3
"""Scores every solver's model beside scikit-learn's or LIBLINEAR's, on gasket's objective."""

import argparse
import importlib
import itertools
import json
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from linear_objective import Objective, model_of, numpy, train
from programs import DEFAULT_GASKET
from table import print_table
from timing import BenchmarkError, exit_on_failure

datasets: Any = importlib.import_module("sklearn.datasets")
linear_model: Any = importlib.import_module("sklearn.linear_model")
svm: Any = importlib.import_module("sklearn.svm")

MOST_EXCESS = {"newton": 1e-4, "lbfgs": 1e-4, "cd": 1e-4}
MOST_EXCESS |= {"sgd": 1e-2, "adagrad": 1e-2, "adadelta": 1e-2}
L1 = 1e-3
# The file, its losses, and for delimited text the label's column and the separator.
SETS: list[tuple[str, list[str], int, str]] = [
    ("libsvm/heart_scale", ["logistic", "hinge", "squared"], 0, ""),
    ("libsvm/housing_scale", ["squared"], 0, ""),
    ("libsvm/agaricus.txt.train.gz", ["logistic", "hinge"], 0, ""),
    ("libsvm/a9a.gz", ["logistic", "hinge"], 0, ""),
    ("dense/lightgbm-binary.train.gz", ["logistic", "hinge"], 1, "\t"),
    ("dense/digits.csv.gz", ["logistic", "hinge"], 65, ","),
]


def cases(folder: Path) -> Iterator[tuple[str, list[str], Objective]]:
    for file, losses, column, separator in SETS:
        arguments = [str(folder / file)]
        if column:
            table = numpy.loadtxt(folder / file, delimiter=separator)
            rows, labels = numpy.delete(table, column - 1, axis=1), table[:, column - 1]
            arguments += ["--label", str(column)]
        else:
            rows, labels = datasets.load_svmlight_file(str(folder / file))
            rows = rows.toarray()
        for loss, l1 in itertools.product(losses, (0, L1)):
            # Neither peer has the hinge with L1.
            if loss != "hinge" or not l1:
                name = f"{re.split('[-_.]', Path(file).name)[0]} {loss}{' L1' if l1 else ''}"
                yield name, arguments, Objective(rows, labels, loss, l1, 1 / len(labels))


def reference(objective: Objective) -> float:
    penalty = objective.l1 + objective.l2
    ratio, c = objective.l1 / penalty, 1 / (penalty * len(objective.labels))
    if objective.loss == "squared":
        peer = linear_model.ElasticNet(penalty, l1_ratio=ratio, tol=1e-10, max_iter=10_000)
    elif objective.loss == "hinge":
        # LIBLINEAR penalises the intercept, and less so on a large constant feature.
        peer = svm.LinearSVC(loss="hinge", C=c, intercept_scaling=5, tol=1e-3, max_iter=100_000)
    elif objective.l1:
        peer = linear_model.LogisticRegression(
            C=c, l1_ratio=ratio, solver="saga", tol=1e-6, max_iter=1000
        )
    else:
        peer = linear_model.LogisticRegression(C=c, solver="newton-cholesky", tol=1e-10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return objective(model_of(peer.fit(objective.rows, objective.labels)))


def compare(options: argparse.Namespace, folder: Path) -> None:
    kept = options.references or folder / "references.json"
    references = json.loads(kept.read_text()) if kept.exists() else {}
    table = [["excess (rounds, s)", "peer's objective", "workers", *options.solvers]]
    misses = 0
    for name, arguments, objective in cases(options.data):
        if not re.search(options.only, name):
            continue
        if name not in references:
            references[name] = reference(objective)
            kept.write_text(json.dumps(references))
        for workers in options.workers:
            table.append([name, f"{references[name]:.8g}", workers])
            for solver in options.solvers:
                if solver == "newton" and objective.l1:
                    table[-1].append("refuses")
                    continue
                flags = [*objective.flags(), "--solver", solver, "--workers", workers]
                trained = train([options.gasket, "linear", *arguments, *flags], folder)
                excess = objective(trained.model) / references[name] - 1
                missed = not excess <= MOST_EXCESS[solver]
                misses += missed
                cost = f"{trained.stats['supersteps']}, {trained.stats['seconds']['compute']:.2f}"
                table[-1].append(f"{excess:.0e} ({cost}){' MISSED' if missed else ''}")
    print_table(table)
    if misses:
        raise BenchmarkError(f"{misses} models are too far above the peer's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the files that SETS names")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--only", default="", help="a pattern for the rows to run")
    parser.add_argument("--solvers", nargs="*", default=list(MOST_EXCESS))
    parser.add_argument("--workers", nargs="+", default=["1", "3"])
    parser.add_argument("--references", type=Path, help="keeps the peers' objectives between runs")
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

#!/usr/bin/env python3
"""Times `gasket linear` beside LIBLINEAR and scikit-learn, all to the same logistic objective."""

import argparse
import ctypes
import ctypes.util
import importlib
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from linear_objective import Array, Model, Objective, model_of, numpy, train
from programs import DEFAULT_GASKET
from table import print_table, rounded
from timing import BenchmarkError, Figures, best_of, execute, exit_on_failure

datasets: Any = importlib.import_module("sklearn.datasets")
linear_model: Any = importlib.import_module("sklearn.linear_model")
sparse: Any = importlib.import_module("scipy.sparse")

MOST_EXCESS = 1e-4
PEERS = ["liblinear-0", "liblinear-7", "sklearn-lbfgs", "sklearn-newton-cg", "sklearn-sag"]
# Each side gets the first of these that reaches the objective.
TOLERANCES = {
    "gasket": [1e-2, 1e-3, 1e-4, 1e-5],
    "liblinear-0": [1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5],
    "liblinear-7": [10, 7, 5, 4, 3, 2, 1, 0.3, 0.1, 0.01],
    "sklearn-lbfgs": [1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7, 1e-8],
    "sklearn-newton-cg": [1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7, 1e-8],
    "sklearn-sag": [1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 1e-4],
}

Fit = Callable[[float], tuple[Model, Figures]]


def structure(**fields: object) -> Array:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


class Liblinear:
    """Its library, version 2.3, on rows that are already in its own layout."""

    def __init__(self, objective: Objective) -> None:
        whole, real, address = ctypes.c_int, ctypes.c_double, ctypes.c_void_p
        self.parameters = structure(
            solver=whole, eps=real, c=real, weighted=whole, a=address, b=address, p=real, w=address
        )
        model = structure(
            parameters=self.parameters,
            classes=whole,
            features=whole,
            weights=ctypes.POINTER(real),
            labels=ctypes.POINTER(whole),
        )
        self.library = ctypes.CDLL(ctypes.util.find_library("linear"))
        self.library.train.restype = ctypes.POINTER(model)
        self.silence = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda text: None)
        self.library.set_print_string_function(self.silence)

        count, self.features = objective.rows.shape
        # A row ends with the intercept's constant, and then the index -1.
        rows = sparse.hstack([objective.rows, sparse.csr_matrix(numpy.ones((count, 2)))], "csr")
        self.nodes = numpy.empty(rows.nnz, numpy.dtype([("i", "i4"), ("x", "f8")], align=True))
        self.nodes["i"] = numpy.where(rows.indices > self.features, -1, rows.indices + 1)
        self.nodes["x"] = rows.data
        self.starts = self.nodes.ctypes.data + rows.indptr[:-1].astype("u8") * self.nodes.itemsize
        self.problem = structure(rows=whole, features=whole, y=address, x=address, bias=real)(
            count, self.features + 1, objective.labels.ctypes.data, self.starts.ctypes.data, 1
        )

    def fit(self, solver: int, tolerance: float) -> tuple[Model, Figures]:
        parameters = self.parameters(solver, tolerance, 1)
        start = time.perf_counter()
        model = self.library.train(ctypes.byref(self.problem), ctypes.byref(parameters)).contents
        seconds = time.perf_counter() - start
        sign = 1 if model.labels[0] > model.labels[1] else -1
        weights = sign * numpy.ctypeslib.as_array(model.weights, (self.features + 1,))
        return Model(weights[:-1, None], weights[-1:]), {"compute": seconds}


def fit_sklearn(objective: Objective, solver: str, tolerance: float) -> tuple[Model, Figures]:
    peer = linear_model.LogisticRegression(solver=solver, tol=tolerance, max_iter=1000)
    start = time.perf_counter()
    peer.fit(objective.rows, objective.labels)
    return model_of(peer), {"compute": time.perf_counter() - start}


def compare(options: argparse.Namespace, folder: Path) -> None:
    start = time.perf_counter()
    rows, labels = datasets.load_svmlight_file(str(options.rows))
    sklearn_reading = time.perf_counter() - start
    rows = sparse.csr_matrix((rows.data, rows.indices.astype("i4"), rows.indptr.astype("i4")))
    objective = Objective(rows, labels, "logistic", 0, 1 / len(labels))
    liblinear = Liblinear(objective)

    def fit_gasket(tolerance: float) -> tuple[Model, Figures]:
        flags = ["--tolerance", str(tolerance)] if tolerance else []
        trained = train([options.gasket, "linear", options.rows, *flags], folder)
        compute = trained.stats["seconds"]["compute"]
        return trained.model, {"compute": compute, "whole": trained.seconds}

    def fit_of(name: str) -> Fit:
        family, _, solver = name.partition("-")
        if family == "liblinear":
            return partial(liblinear.fit, int(solver))
        if family == "sklearn":
            return partial(fit_sklearn, objective, solver)
        return fit_gasket

    least = objective(fit_gasket(1e-9)[0])

    def measure(name: str, ladder: list[float]) -> Figures:
        """Drops the tolerances that fall short."""
        while ladder:
            model, figures = fit_of(name)(ladder[0])
            figures |= {"excess": objective(model) / least - 1, "tolerance": ladder[0]}
            if figures["excess"] <= MOST_EXCESS:
                break
            del ladder[0]
        else:
            raise BenchmarkError(f"{name} does not reach the objective")
        if name.startswith("liblinear"):
            flags = ["-q", "-B", "1", "-s", name.partition("-")[2], "-e", str(ladder[0])]
            run = execute(["liblinear-train", *flags, options.rows, folder / "liblinear"])
            figures["whole"] = run.seconds
        return {"whole": sklearn_reading + figures["compute"]} | figures

    sides = {"gasket, default": partial(measure, "gasket", [0])}
    for side in ["gasket", *options.peers]:
        name, _, loosest = side.partition("=")
        ladder = [step for step in TOLERANCES[name] if step <= float(loosest or "inf")]
        sides[name] = partial(measure, name, ladder)
    best = best_of(options.repeats, sides)
    table = [["", "tolerance", "excess", "compute, s", "file to model, s"]]
    for name, figures in best.items():
        table.append([name, f"{figures['tolerance']:g}", f"{figures['excess']:.0e}"])
        for figure in ("compute", "whole"):
            ratio = figures[figure] / best["gasket"][figure]
            table[-1].append(f"{rounded(figures[figure])} = {ratio:.1f}x")
    print_table(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="LIBSVM text with two classes")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument(
        "--peers", nargs="+", default=PEERS, help="NAME, or NAME=TOLERANCE to start from that"
    )
    parser.add_argument("--repeats", type=int, default=3)
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

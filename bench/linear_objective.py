"""The objective of `gasket linear`, computed apart from it, and how to run it for a model."""

import importlib
import json
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import BenchmarkError

# Imported by name, so that the linter needs none of them.
numpy: Any = importlib.import_module("numpy")
special: Any = importlib.import_module("scipy.special")
Array = Any


@dataclass(frozen=True)
class Model:
    weights: Array
    """A row for each feature, and a column for each output."""
    intercepts: Array


@dataclass(frozen=True)
class Objective:
    rows: Array
    labels: Array
    loss: str
    l1: float
    l2: float

    def flags(self) -> list[str]:
        return ["--loss", self.loss, "--l1", repr(self.l1), "--l2", repr(self.l2)]

    def __call__(self, model: Model) -> float:
        scores = self.rows @ model.weights + model.intercepts
        if self.loss == "squared":
            losses = (scores[:, 0] - self.labels) ** 2 / 2
        else:
            is_own = self.labels[:, None] == numpy.unique(self.labels)[-scores.shape[1] :]
            margins = numpy.where(is_own, scores, -scores)
            if self.loss == "hinge":
                losses = numpy.maximum(0, 1 - margins).sum(axis=1)
            elif scores.shape[1] == 1:
                losses = numpy.logaddexp(0, -margins)
            else:
                losses = special.logsumexp(scores, axis=1) - scores[is_own]
        penalty = self.l2 / 2 * (model.weights**2).sum() + self.l1 * abs(model.weights).sum()
        return float(losses.mean() + penalty)


def model_of(fitted: Array) -> Model:
    """From an estimator of scikit-learn."""
    return Model(numpy.atleast_2d(fitted.coef_).T, numpy.atleast_1d(fitted.intercept_))


@dataclass(frozen=True)
class Trained:
    model: Model
    stats: dict[str, Any]
    seconds: float


def train(
    command: Sequence[str | Path],
    folder: Path,
    meanwhile: Callable[[subprocess.Popen[bytes]], None] = lambda job: None,
) -> Trained:
    model, stats = folder / "model", folder / "stats.json"
    start = time.perf_counter()
    with subprocess.Popen([*command, "--quiet", "--model", model, "--stats", stats]) as job:
        meanwhile(job)
    seconds = time.perf_counter() - start
    if job.returncode != 0:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed")
    arrays = (numpy.load(model / f"{name}.npy") for name in ("weights", "intercepts"))
    return Trained(Model(*arrays), json.loads(stats.read_text()), seconds)

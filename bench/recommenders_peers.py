"""The recommenders' peers, which run in this process on ratings that are already in memory."""

import ctypes
import importlib
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import Figures

# Imported by name, so that the linter needs none of them, and a run only those that it uses.
numpy: Any = importlib.import_module("numpy")
sparse: Any = importlib.import_module("scipy.sparse")
Array = Any
Frame = Any

TOP = 10
USERS_PER_PRODUCT = 256


@dataclass(frozen=True)
class Ratings:
    """Ids are numbers from 0, and serve as indices."""

    users: Array
    items: Array
    values: Array
    shape: tuple[int, int]

    def where(self, chosen: Array) -> "Ratings":
        return Ratings(self.users[chosen], self.items[chosen], self.values[chosen], self.shape)

    def matrix(self) -> Array:
        return sparse.csr_matrix((self.values, (self.users, self.items)), shape=self.shape)

    def rmse(self, predictions: Array) -> float:
        """Predictions are clipped to the ratings' range, as gasket's are."""
        clipped = numpy.clip(predictions, self.values.min(), self.values.max())
        return float(numpy.sqrt(numpy.mean((clipped - self.values) ** 2, dtype=float)))


def numpy_top(users: Array, items: Array, biases: Array | None, seen: Array, threads: int) -> Array:
    """Each user's best unseen items. Threads take blocks of users, so both steps are parallel."""
    if biases is not None:
        users = numpy.hstack([users, numpy.ones((len(users), 1), users.dtype)])
        items = numpy.hstack([items, biases[:, None]])

    def block(first: int) -> Array:
        scores = users[first : first + USERS_PER_PRODUCT] @ items.T
        scores[seen[first : first + USERS_PER_PRODUCT].nonzero()] = -numpy.inf
        best = numpy.argpartition(scores, -TOP)[:, -TOP:]
        order = numpy.argsort(-numpy.take_along_axis(scores, best, 1))
        return numpy.take_along_axis(best, order, 1)

    with ThreadPoolExecutor(threads) as pool:
        return numpy.vstack(list(pool.map(block, range(0, len(users), USERS_PER_PRODUCT))))


def ndcg(lists: Array, test: Ratings) -> float:
    wanted = test.matrix()
    counts = numpy.diff(wanted.indptr)
    discounts = 1 / numpy.log2(numpy.arange(2, TOP + 2))
    hits = wanted[numpy.arange(len(lists))[:, None], lists].toarray() != 0
    best = numpy.cumsum(discounts)[numpy.minimum(counts, TOP) - 1]
    return float(numpy.mean((hits @ discounts / best)[counts > 0]))


def implicit_als(
    train: Ratings, rank: int, penalty: float, rounds: int, threads: int
) -> tuple[Figures, list[Array]]:
    """The times of the quickest round and of the whole fit, and the factors."""
    als: Any = importlib.import_module("implicit.cpu.als")
    model = als.AlternatingLeastSquares(
        rank, penalty, iterations=rounds, num_threads=threads, random_state=1
    )
    confidences = train.matrix()
    confidences.data += 1
    seconds: list[float] = []
    start = time.perf_counter()
    model.fit(confidences, False, lambda _round, elapsed, _loss: seconds.append(elapsed))
    figures = {"round": min(seconds), "train": time.perf_counter() - start}
    return figures, [model.user_factors, model.item_factors]


def spark_als(
    train: Path, test: Ratings, rank: int, rounds: int, blocks: int, threads: int
) -> Figures:
    """A round is timed by the difference of two runs, which leaves out loading and warming up."""
    sql: Any = importlib.import_module("pyspark.sql")
    recommendation: Any = importlib.import_module("pyspark.ml.recommendation")
    builder = sql.SparkSession.builder.master(f"local[{threads}]")
    builder.config("spark.driver.memory", "6g").config("spark.ui.enabled", "false")
    builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    schema = "user int, item int, rating float"
    rows = spark.read.csv(str(train), schema, sep="\t", header=True).cache()
    rows.count()

    def fit(data: Frame, iterations: int) -> tuple[float, Any]:
        als = recommendation.ALS(rank=rank, maxIter=iterations, regParam=0.05, seed=1)
        start = time.perf_counter()
        model = als.setNumBlocks(blocks).fit(data)
        return time.perf_counter() - start, model

    def table(factors: Frame, size: int) -> Array:
        dense = numpy.zeros((size, rank), numpy.float32)
        for index, features in factors.collect():
            dense[index] = features
        return dense

    fit(rows.sample(0.02), 2)
    short, _ = fit(rows, 1)
    long, model = fit(rows, 1 + rounds)
    users, items = table(model.userFactors, test.shape[0]), table(model.itemFactors, test.shape[1])
    spark.stop()
    error = test.rmse((users[test.users] * items[test.items]).sum(1))
    return {"round": (long - short) / rounds, "rmse": error}


class LibmfProblem(ctypes.Structure):
    _fields_ = (
        ("m", ctypes.c_int),
        ("n", ctypes.c_int),
        ("nnz", ctypes.c_longlong),
        ("ratings", ctypes.c_void_p),
    )


class LibmfParameter(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("fun", "k", "threads", "bins", "epochs")),
        *((name, ctypes.c_float) for name in ("p1", "p2", "q1", "q2", "eta", "alpha", "c")),
        *((name, ctypes.c_bool) for name in ("nmf", "quiet", "copy_data")),
    )


class LibmfModel(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("fun", "m", "n", "k")),
        ("mean", ctypes.c_float),
        *((name, ctypes.POINTER(ctypes.c_float)) for name in ("users", "items")),
    )


def libmf_sgd(
    library: Path, train: Ratings, test: Ratings, rank: int, penalty: float, threads: int
) -> Figures:
    """LIBMF's default of 20 epochs, with its report of each epoch turned off."""
    libmf = ctypes.CDLL(str(library))
    libmf.mf_get_default_param.restype = LibmfParameter
    libmf.mf_train.restype = ctypes.POINTER(LibmfModel)
    parameter = libmf.mf_get_default_param()
    parameter.k, parameter.threads, parameter.p2, parameter.q2 = rank, threads, penalty, penalty
    parameter.quiet = True
    nodes = numpy.rec.fromarrays([train.users, train.items, train.values], formats="i4,i4,f4")
    problem = LibmfProblem(*train.shape, len(nodes), nodes.ctypes.data)
    start = time.perf_counter()
    model = libmf.mf_train(ctypes.byref(problem), parameter)
    seconds = time.perf_counter() - start
    users = numpy.ctypeslib.as_array(model.contents.users, (train.shape[0], rank))
    items = numpy.ctypeslib.as_array(model.contents.items, (train.shape[1], rank))
    products = (users[test.users] * items[test.items]).sum(1)
    error = test.rmse(numpy.nan_to_num(products, nan=model.contents.mean))
    libmf.mf_destroy_model(ctypes.byref(model))
    return {"train": seconds, "rmse": error}

#!/usr/bin/env python3
"""Times stochastic training to one objective under sync and ssp, on four workers that stall."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from engines import STALLED_SHARES, WORKERS, stall_workers
from linear_objective import train
from programs import DEFAULT_GASKET
from table import Column, print_ratios
from timing import BenchmarkError, Figures, best_of, exit_on_failure

MOST_EXCESS = 0.01
MOST_ROUNDS = 20


def compare(options: argparse.Namespace, folder: Path) -> None:
    command = [options.gasket, "linear", options.rows]
    target = (1 + MOST_EXCESS) * train(command, folder).stats["metrics"]["objective"]
    command += ["--solver", options.solver, "--workers", str(WORKERS), "--threads", "1"]
    command += ["--staleness", options.staleness]

    def reach(engine: str, batch: str, share: float, rounds: list[int]) -> Figures:
        """Drops the numbers of rounds that fall short."""
        while rounds:
            flags = ["--engine", engine, "--batch", batch, "--iterations", str(rounds[0])]
            stats = train([*command, *flags], folder, partial(stall_workers, share=share)).stats
            if stats["metrics"]["objective"] <= target:
                return {"compute": stats["seconds"]["compute"], "rounds": rounds[0]}
            del rounds[0]
        raise BenchmarkError(f"{engine} does not reach the objective")

    results = {}
    for batch in options.batches:
        rounds = {engine: list(range(1, MOST_ROUNDS)) for engine in ("sync", "ssp")}
        for share in STALLED_SHARES:
            sides = {name: partial(reach, name, batch, share, rounds[name]) for name in rounds}
            results[f"batch {batch}, stalled {share:.0%}"] = best_of(options.repeats, sides)
    print_ratios(
        results, "sync", "ssp", [Column("compute, s", "compute"), Column("rounds", "rounds")]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="LIBSVM text with two classes")
    parser.add_argument("--gasket", type=Path, default=DEFAULT_GASKET)
    parser.add_argument("--solver", default="sgd")
    parser.add_argument("--staleness", default="16")
    parser.add_argument("--batches", nargs="+", default=["1024"])
    parser.add_argument("--repeats", type=int, default=3)
    with exit_on_failure(), tempfile.TemporaryDirectory(prefix="gasket-bench-") as scratch:
        compare(parser.parse_args(), Path(scratch))

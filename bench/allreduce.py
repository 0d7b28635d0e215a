#!/usr/bin/env python3
"""Times allreduce beside Open MPI's, both over plain TCP on the loopback of a private network."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from table import Column, print_ratios
from timing import Figures, best_of, execute, exit_on_failure

# mpirun listens on every interface, so it gets a network of its own.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]
OVER_TCP = ["--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]
CALLS = 8

MPI_SIDE = """
import sys, numpy
from mpi4py import MPI
world = MPI.COMM_WORLD
positions = numpy.arange(int(sys.argv[1]) // 8, dtype=float)
values = numpy.empty_like(positions)
times = []
for _ in range(int(sys.argv[2])):
    numpy.add(positions, world.rank, out=values)
    world.Barrier()
    start = MPI.Wtime()
    world.Allreduce(MPI.IN_PLACE, values)
    times.append(max(world.allgather(MPI.Wtime() - start)))
    assert numpy.array_equal(values, positions * world.size + sum(range(world.size)))
if world.rank == 0:
    print(min(times))
"""


def measure(program: Sequence[str | Path], workers: int, size: int, binding: str) -> Figures:
    launcher = [*ISOLATED, *MPIRUN, *OVER_TCP, "--bind-to", binding, "-n", str(workers)]
    return {"call": float(execute([*launcher, *program, size, CALLS]).output)}


def measure_mpi(python: Path, workers: int, size: int) -> Figures:
    """With its ranks free or bound to cores, whichever is faster."""
    bindings = ("none", "hwthread:overload-allowed")
    runs = [measure([python, "-c", MPI_SIDE], workers, size, binding) for binding in bindings]
    return {"call": min(run["call"] for run in runs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[1] / "build/bin/allreduce_bench"
    parser.add_argument("--program", type=Path, default=built, help="built from allreduce.cpp")
    parser.add_argument("--python", type=Path, default=sys.executable, help="with mpi4py and numpy")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--megabytes", type=int, nargs="+", default=[64], help="of 2^20 bytes")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    results = {}
    for workers in arguments.workers:
        for megabytes in arguments.megabytes:
            size = megabytes << 20
            sides = {
                "gasket": partial(measure, [arguments.program], workers, size, "none"),
                "Open MPI": partial(measure_mpi, arguments.python, workers, size),
            }
            results[f"{megabytes} MB, {workers} workers"] = best_of(arguments.repeats, sides)
    print_ratios(results, "gasket", "Open MPI", [Column("ms a call", "call", 1e-3)])


if __name__ == "__main__":
    with exit_on_failure():
        main()

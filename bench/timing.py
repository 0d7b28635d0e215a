"""Runs programs, and keeps the best of several alternating runs."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Figures = dict[str, float]
"""What one run measured, by name. Less is better."""

Side = Callable[[], Figures]
"""Runs one contender once."""


class BenchmarkError(Exception):
    """A program failed, or gave a wrong answer."""


@contextmanager
def exit_on_failure() -> Iterator[None]:
    try:
        yield
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_bytes: int
    errors: str


def execute(command: Sequence[str | int | Path], threads: int = 1) -> Finished:
    """Times a program from start to exit. `threads` is for those that use OpenMP."""
    words = [str(word) for word in command]
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    # A direct child would inherit this process's peak memory as its own, so GNU time measures it.
    start = time.perf_counter()
    process = subprocess.run(
        ["time", "--format=\n%M", *words], env=environment, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    errors, _, kibibytes = process.stderr.rstrip().rpartition("\n")
    if process.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} failed:\n{process.stdout}{errors}")
    return Finished(process.stdout, seconds, int(kibibytes) * 1024, errors)


def best_of(repeats: int, sides: Mapping[str, Side]) -> dict[str, Figures]:
    """The least of each side's figures. The sides take turns, so a noisy minute hits them all."""
    best: dict[str, Figures] = {name: {} for name in sides}
    for _ in range(repeats):
        for name, side in sides.items():
            for figure, value in side().items():
                best[name][figure] = min(value, best[name].get(figure, value))
    return best

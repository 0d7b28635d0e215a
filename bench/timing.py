"""Runs programs, and keeps the best of several alternating runs."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE

Figures = dict[str, float]
"""What one run measured, by name. Less is better."""

Side = Callable[[], Figures]
"""Runs one contender once."""


class BenchmarkError(Exception):
    """A program failed, or gave a wrong answer."""


class TooSlowError(BenchmarkError):
    """A program ran past its limit. The message is what it had printed."""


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


def execute(
    command: Sequence[str | int | Path],
    threads: int = 1,
    limit: float = threading.TIMEOUT_MAX,
    weigh: bool = True,
) -> Finished:
    """Times a program from start to exit, and ends it after `limit` seconds.

    `threads` is for those that use OpenMP. Without `weigh`, the peak memory is 0.
    """
    words = [str(word) for word in command]
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    # A direct child would inherit this process's peak memory as its own, so GNU time measures it.
    scales = ["time", "--format=\n%M"] if weigh else []
    start = time.perf_counter()
    with subprocess.Popen(
        scales + words, env=environment, stdout=PIPE, stderr=PIPE, text=True, start_new_session=True
    ) as process:
        end_all = partial(os.killpg, process.pid, signal.SIGKILL)
        # The timeout of `communicate` polls, which would show in a run of milliseconds.
        alarm = threading.Timer(limit, end_all)
        alarm.start()
        try:
            output, errors = process.communicate()
        except KeyboardInterrupt:
            end_all()
            raise
        finally:
            seconds = time.perf_counter() - start
            alarm.cancel()
    if seconds >= limit:
        raise TooSlowError(output)
    errors, _, kibibytes = errors.rstrip().rpartition("\n") if weigh else (errors, "", "0")
    if process.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} failed:\n{output}{errors}")
    return Finished(output, seconds, int(kibibytes) * 1024, errors)


def best_of(repeats: int, sides: Mapping[str, Side]) -> dict[str, Figures]:
    """The least of each side's figures. The sides take turns, so a noisy minute hits them all."""
    best: dict[str, Figures] = {name: {} for name in sides}
    for _ in range(repeats):
        for name, side in sides.items():
            for figure, value in side().items():
                best[name][figure] = min(value, best[name].get(figure, value))
    return best

"""The survey's terms: a job is how a command is timed, and a case is what it is timed on."""

import argparse
import importlib.util
import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from real_graphs import GraphFiles
from timing import Figures, Finished, Side, TooSlowError, execute

Words = Sequence[str | int | Path]


@cache
def interpreter_with(module: str, others: tuple[Path, ...]) -> Path | None:
    if importlib.util.find_spec(module):
        return Path(sys.executable)
    script = f"import importlib.util as u; exit(not u.find_spec('{module}'))"
    return next((py for py in others if subprocess.call([py, "-c", script]) == 0), None)


@dataclass
class Case:
    options: argparse.Namespace
    shape: str
    size: int
    """Edges, or numbers in a table. 0 for a user's own file."""
    threads: int
    """In all."""
    graph: Callable[[bool], GraphFiles]
    """The argument says whether a directed graph should stay so."""
    peer_output: dict[tuple[str, ...], dict[str, Figures]] = field(default_factory=dict)

    def path(self, ending: str) -> Path:
        return Path(self.options.work, f"{self.shape}-{self.size}{ending}")

    def run(self, words: Words, limits: int = 1) -> Finished:
        return execute(words, self.threads, limits * self.options.limit, self.options.memory)

    def python_peer(
        self,
        module: str,
        command: str,
        together: Sequence[str],
        arguments: Callable[[], Words],
        title: str = "",
    ) -> dict[str, Side]:
        """One process runs all of `together`, since starting and reading take longest."""
        python = interpreter_with(module, tuple(self.options.python))
        if not python:
            return {}
        names = [name for name in together if name in self.options.commands]

        def side() -> Figures:
            script = Path(__file__).with_name("python_peer.py")
            words = tuple(map(str, [python, script, module, ",".join(names), *arguments()]))
            if words not in self.peer_output:
                try:
                    lines = self.run(words, len(names)).output
                except TooSlowError as cut_short:
                    lines = str(cut_short)
                self.peer_output[words] = dict(map(json.loads, lines.splitlines()))
            if command not in self.peer_output[words]:
                raise TooSlowError
            return self.peer_output[words][command]

        return {title or module: side}


@dataclass(frozen=True)
class Job:
    shapes: Sequence[str]
    arguments: Callable[[Case], Words]
    """Inputs and flags, for the command and the library program alike."""
    peers: Callable[[Case], dict[str, Side]] = lambda _: {}
    """Those that are installed."""
    read: Callable[[Case, Path], Figures] = lambda _case, _result: {}
    """Answers in the result, beside those in `--stats`."""
    output: tuple[str, str] = ("-o", ".tsv")
    """The flag that names the result, and that name's ending."""
    spreads: bool = True
    """Whether it runs on several workers."""
    sized: bool = True
    """Whether it has an input, threads and statistics."""
    work: Callable[[int, Figures], float] = lambda size, _figures: size
    """What its time should be in proportion to."""


def by_rounds(size: int, figures: Figures) -> float:
    """For jobs that take more rounds on some inputs."""
    return size * max(1, figures.get("supersteps", 1))

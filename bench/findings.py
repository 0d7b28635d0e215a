#!/usr/bin/env python3
"""Prints what a survey's rows show: ratios, the worst gaps, and what grows faster than its job."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from answers import ANSWERS
from table import print_table, rounded
from timing import Figures

COMMAND, LIBRARY = "command", "library"
WORST = 10
NOTICEABLE = 0.01
MOST_GROWTH = 1.5
"""In time for each unit of work, from one size to the next."""
LEAST_SECONDS = 0.1
"""A phase that is shorter even at the larger size does not count as growing."""


@dataclass(frozen=True)
class Row:
    command: str
    shape: str
    size: int
    threads: int
    side: str
    """COMMAND, LIBRARY or a peer's name."""
    workers: int
    figures: Figures
    problem: str = ""

    def place(self) -> str:
        return f"{self.command}, {self.shape}" + (f" {self.size:.0e}" if self.size else "")

    def runner(self) -> str:
        return f"{self.side}, {self.workers} workers" if self.workers > 1 else self.side


class Cell:
    """All sides of one command on one input, with one number of threads."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.place = f"{rows[0].place()}, {rows[0].threads} threads"

    def own(self, figure: str, side: str = COMMAND, workers: int = 1) -> float | None:
        rows = (row for row in self.rows if (row.side, row.workers) == (side, workers))
        return next((row.figures.get(figure) for row in rows), None)

    def fastest_peer(self, figure: str) -> tuple[float | None, str]:
        peers = (row for row in self.rows if row.side not in (COMMAND, LIBRARY))
        timed = [(row.figures[figure], row.side) for row in peers if figure in row.figures]
        return min(timed) if timed else (None, "")

    def poorer_answers(self) -> Iterator[list[str]]:
        for row in (row for row in self.rows if row.side not in (COMMAND, LIBRARY)):
            for name in row.figures.keys() & ANSWERS.keys():
                ours, theirs = self.own(name), row.figures[name]
                if ours and (theirs - ours) * ANSWERS[name].better > NOTICEABLE * abs(theirs):
                    yield [self.place, row.side, name, f"{theirs:.4g} / {ours:.4g}"]


def read_rows(path: Path) -> list[Row]:
    """Of runs that were repeated, the last counts."""
    rows = (Row(**json.loads(line)) for line in path.read_text().splitlines())
    return list({(row.place(), row.threads, row.runner()): row for row in rows}.values())


def cells_of(rows: Iterable[Row]) -> list[Cell]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.place(), row.threads].append(row)
    return [Cell(group) for group in groups.values()]


def milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else rounded(1000 * seconds)


def ratio(over: float | None, under: float | None) -> str:
    if not over or not under:
        return milliseconds(under)
    return f"{milliseconds(over)} / {milliseconds(under)} = {over / under:.2f}x"


def print_cells(cells: Sequence[Cell], workers: Sequence[int]) -> None:
    runners = [(side, count) for count in workers for side in (COMMAND, LIBRARY)]
    runners = [runner for runner in runners if runner != (COMMAND, 1)]
    titles = [f"{side} on {count}" for side, count in runners]
    table = [["ms, as peer / gasket", "peer", "compute", "file to result", *titles]]
    for cell in cells:
        peer = cell.fastest_peer("compute")[1] or cell.fastest_peer("whole")[1]
        ratios = [
            ratio(cell.fastest_peer(name)[0], cell.own(name)) for name in ("compute", "whole")
        ]
        others = [milliseconds(cell.own("whole", *runner)) for runner in runners]
        table.append([cell.place, peer, *ratios, *others])
    print_table(table)


def print_worst(title: str, pairs: Iterable[tuple[str, float | None, float | None]]) -> None:
    ranked = sorted((a / b, place, ratio(a, b)) for place, a, b in pairs if a and b)
    if ranked:
        print_table([[f"worst: {title}", "ms"], *(entry[1:] for entry in ranked[:WORST])])


def print_gaps(cells: Sequence[Cell], workers: Sequence[int]) -> None:
    for figure, title in (("compute", "compute"), ("whole", "file to result")):
        pairs = ((cell.place, cell.fastest_peer(figure)[0], cell.own(figure)) for cell in cells)
        print_worst(f"peer / gasket, {title}", pairs)
    for count in (count for count in workers if count > 1):
        pairs = ((c.place, c.own("whole"), c.own("whole", COMMAND, count)) for c in cells)
        print_worst(f"1 worker / {count}", pairs)
    pairs = ((cell.place, cell.own("whole", LIBRARY), cell.own("whole")) for cell in cells)
    print_worst("library / command", pairs)


def growth(rows: Iterable[Row]) -> Iterator[list[str]]:
    series = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.size):
        if row.side == COMMAND and row.size and row.figures:
            series[row.command, row.shape, row.threads, row.workers].append(row)
    for small, large in (pair for sizes in series.values() for pair in pairwise(sizes)):
        for phase in ("load", "partition", "build", "compute", "write"):
            before, after = small.figures.get(phase, 0), large.figures.get(phase, 0)
            work = large.figures["work"] / small.figures["work"]
            if after > LEAST_SECONDS and before > 0 and after / before > MOST_GROWTH * work:
                place = f"{large.place()}, {large.threads} threads, {large.runner()}"
                yield [place, phase, f"{work:.3g}x", ratio(after, before)]


def print_scaling(rows: Sequence[Row]) -> None:
    threads = sorted({row.threads for row in rows})
    series: dict[str, dict[int, Figures]] = defaultdict(dict)
    for row in rows:
        if row.side == COMMAND:
            series[f"{row.place()}, {row.runner()}"][row.threads] = row.figures
    for figure in ("compute", "whole") if len(threads) > 1 else ():
        table = [[f"{figure}, ms, by threads", *map(str, threads), "speed-up"]]
        for place, runs in series.items():
            times = [runs.get(count, {}).get(figure) for count in threads]
            gain = f"{times[0] / times[-1]:.1f}x" if times[0] and times[-1] else ""
            table.append([place, *map(milliseconds, times), gain])
        print_table(table)


def print_findings(rows: Sequence[Row]) -> None:
    cells, workers = cells_of(rows), sorted({row.workers for row in rows})
    print_cells(cells, workers)
    print_scaling(rows)
    print_gaps(cells, workers)
    if poorer := [line for cell in cells for line in cell.poorer_answers()]:
        print_table([["a peer's answer is better", "peer", "figure", "peer / gasket"], *poorer])
    if growing := list(growth(rows)):
        print_table([["grows faster than its job", "phase", "work", "ms"], *growing])
    for row in rows:
        if row.problem:
            print(f"{row.place()}, {row.threads} threads, {row.runner()}: {row.problem}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the file that survey.py has saved")
    print_findings(read_rows(parser.parse_args().rows))

"""PageRank for each contender, and whether their answers agree. README.md explains the check."""

import math
import re
from pathlib import Path

from programs import Gap, Gasket, Graph
from timing import BenchmarkError

ROUNDS = 20
ROUNDS_TO_CONVERGE = 100  # 0.85 ** 100 is below GAP's precision
SINGLE_PRECISION_SLACK = 1e-3
DOUBLE_PRECISION_SLACK = 1e-9

Ranks = dict[int, float]


def gasket_command(rounds: int = ROUNDS) -> list[str]:
    return ["pagerank", "--iterations", str(rounds)]


def gap_command(rounds: int = ROUNDS) -> list[str]:
    return ["pr_spmv", "-t", "0", "-i", str(rounds)]


def read_ranks(result: Path) -> Ranks:
    with result.open() as lines:
        return {int(vertex): float(rank) for vertex, rank in map(str.split, lines)}


def check_top(ours: Ranks, top: Ranks, factor: float | None) -> None:
    """Checks that `top`, times `factor` or else any one factor, are the largest of our ranks."""
    if not math.isclose(math.fsum(ours.values()), 1, rel_tol=DOUBLE_PRECISION_SLACK):
        raise BenchmarkError("gasket's ranks do not add up to 1")
    if not top:
        raise BenchmarkError("the peer printed no ranks")
    factor = factor or max(ours.values()) / max(top.values())
    for vertex, rank in top.items():
        if not math.isclose(ours.get(vertex, 0), rank * factor, rel_tol=SINGLE_PRECISION_SLACK):
            raise BenchmarkError(f"vertex {vertex} has {ours.get(vertex)}, not {rank * factor}")
    ceiling = min(top.values()) * factor * (1 + SINGLE_PRECISION_SLACK)
    for vertex, rank in ours.items():
        if rank > ceiling and vertex not in top:
            raise BenchmarkError(f"vertex {vertex} is among the highest only for gasket")


def check_gap(gasket: Gasket, gap: Gap, graph: Graph, ours: Path, theirs: Path) -> None:
    if not graph.undirected:
        gasket.run(gasket_command(ROUNDS_TO_CONVERGE), graph, ours)
        gap.run(gap_command(ROUNDS_TO_CONVERGE), graph, theirs)
    ranks = read_ranks(ours)
    printed = re.findall(r"^(\d+):(\S+)$", theirs.read_text(), re.MULTILINE)
    top = {int(vertex): float(rank) for vertex, rank in printed}
    check_top(ranks, top, (max(ranks) + 1) / len(ranks) if graph.undirected else None)


def check_same(first: Path, second: Path) -> None:
    """Checks two of gasket's own results against each other."""
    expected, found = read_ranks(first), read_ranks(second)
    for vertex in expected.keys() | found.keys():
        one, other = expected.get(vertex, math.nan), found.get(vertex, math.nan)
        if not math.isclose(one, other, rel_tol=DOUBLE_PRECISION_SLACK):
            raise BenchmarkError(f"vertex {vertex} has {one} on one worker, and {other} on two")

#!/usr/bin/env python3
"""Times each of the analytics beside its fastest peer, and checks that the answers agree."""

import argparse
import importlib.util
import json
import math
import os
import re
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from analytics_inputs import Input, prepare
from programs import DEFAULT_GASKET
from table import print_table, rounded
from timing import BenchmarkError, Figures, Side, best_of, execute, exit_on_failure

SOURCE = "1"
SAMPLES = "8"
GAP_DELTAS = (2, 16, 128, 1024, 8192)


@dataclass(frozen=True)
class Algorithm:
    flags: Sequence[str] = ()
    ending: str = ".el"
    keeps_direction: bool = False
    gap: Sequence[str] = ()
    gap_answers: dict[str, str] = field(default_factory=dict)


ALGORITHMS = {
    "degree": Algorithm(),
    "bfs": Algorithm(
        ["--source", SOURCE], ".el", True, ["bfs", "-r", SOURCE], {"reached": r"Tree has (\d+)"}
    ),
    "sssp": Algorithm(
        ["--source", SOURCE], ".wel", True, ["sssp", "-r", SOURCE], {"reached": r"reaches (\d+)"}
    ),
    "wcc": Algorithm([], ".el", True, ["cc"], {"components": r"are (\d+) components"}),
    "triangles": Algorithm(gap=["tc"], gap_answers={"triangles": r"(\d+) triangles"}),
    "betweenness": Algorithm(["--samples", SAMPLES], gap=["bc", "-i", SAMPLES]),
    "cdlp": Algorithm(),
    "lcc": Algorithm(),
    "kcore": Algorithm(),
    "color": Algorithm(),
    "scc": Algorithm(keeps_direction=True),
    "louvain": Algorithm(),
    "diameter": Algorithm(),
}
EXACT = (
    "reached",
    "components",
    "triangles",
    "highest_core",
    "highest_degree",
    "communities",
    "mean_clustering",
)
SHOWN = ("modularity", "colors")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--directed", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--undirected", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    add("--work", type=Path, required=True, metavar="FOLDER", help="keeps the prepared inputs")
    add("--gap", type=Path, metavar="FOLDER", help="the programs of the GAP benchmark suite")
    add("--grape", type=Path, metavar="PROGRAM", help="run_app of libgrape-lite")
    add("--gasket", type=Path, default=DEFAULT_GASKET)
    add("--algorithms", nargs="+", choices=ALGORITHMS, default=list(ALGORITHMS))
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add("--repeats", type=int, default=3, help="runs of each side (default: 3)")
    return parser.parse_args()


class Contest:
    """All contenders on one graph."""

    def __init__(self, options: argparse.Namespace, source: Path, undirected: bool) -> None:
        self.options = options
        self.prepared = partial(prepare, options.gasket, source, options.work)
        self.undirected = undirected
        self.python_peer = cache(self.run_python_peer)

    def input_of(self, name: str) -> tuple[Input, Path, bool]:
        """The graph, its file, and whether that is directed."""
        graph = self.prepared(self.undirected or not ALGORITHMS[name].keeps_direction)
        if name == "scc" and graph.undirected:
            return graph, graph.file("-oriented.el"), True
        return graph, graph.file(ALGORITHMS[name].ending), not graph.undirected

    def gasket(self, name: str) -> Figures:
        graph, file, directed = self.input_of(name)
        stats_file = self.options.work / "stats.json"
        flags = [*ALGORITHMS[name].flags, "--directed" if directed else "--undirected", "--quiet"]
        outputs = ["-o", self.options.work / "result.tsv", "--stats", stats_file]
        finished = execute(
            [self.options.gasket, name, file, *flags, *outputs, "--threads", self.options.threads]
        )
        stats = json.loads(stats_file.read_text())
        figures: Figures = {**stats["seconds"], **stats["metrics"], "whole": finished.seconds}
        # The peers count a vertex that had only a self-loop.
        alone = graph.vertex_count() - stats["vertices"]
        for count in figures.keys() & {"components", "communities"}:
            figures[count] += alone
        if name == "lcc":
            figures["mean_clustering"] *= stats["vertices"] / graph.vertex_count()
        return figures

    def gap(self, name: str, *flags: str | int) -> Figures:
        _, file, directed = self.input_of(name)
        program, *own = ALGORITHMS[name].gap
        command = [self.options.gap / program, *own, *flags, "-f", file, "-n", 1, "-a"]
        finished = execute(command + ([] if directed else ["-s"]), self.options.threads)
        trial = re.findall(r"Trial Time: *(\S+)", finished.output)[0]
        figures = {"compute": float(trial), "whole": finished.seconds}
        for answer, pattern in ALGORITHMS[name].gap_answers.items():
            figures[answer] = float(re.findall(pattern, finished.output)[0])
        return figures

    def best_delta(self) -> int:
        best = (math.inf, 0)
        for delta in GAP_DELTAS:
            seconds = self.gap("sssp", "-d", delta)["compute"]
            if seconds > best[0]:
                break
            best = (seconds, delta)
        return best[1]

    def grape(self, name: str) -> Figures:
        graph, file, _ = self.input_of(name)
        folder = self.options.work / "grape"
        flags = {
            "application": name,
            "efile": file,
            "vfile": graph.file(".v"),
            "out_prefix": folder,
            "app_concurrency": self.options.threads,
            "load_concurrency": self.options.threads,
            "partitioner_type": "default",
            "idxer_type": "default",
        }
        finished = execute(
            [self.options.grape, "--opt", *(f"--{flag}={value}" for flag, value in flags.items())]
        )
        seconds = {
            phase: float(time) for phase, time in re.findall(r"- (.*): (\S+) sec", finished.errors)
        }
        with (folder / "result_frag_0").open() as lines:
            values = [float(line.split()[1]) for line in lines]
        answer: Figures = (
            {"communities": len(set(values))}
            if name == "cdlp"
            else {"mean_clustering": statistics.fmean(values)}
        )
        return {"compute": seconds["run algorithm"], "whole": sum(seconds.values()), **answer}

    def run_python_peer(self, peer: str, file: Path, directed: bool) -> dict[str, Figures]:
        """One process runs all that use this file, since reading it takes longest."""
        names = [name for name in self.options.algorithms if self.input_of(name)[1] == file]
        script = Path(__file__).with_name("python_peer.py")
        direction = "directed" if directed else "undirected"
        finished = execute(
            [sys.executable, script, peer, file, direction, *names], self.options.threads
        )
        return dict(json.loads(finished.output))

    def peers(self, name: str) -> dict[str, Side]:
        if ALGORITHMS[name].gap:
            if not self.options.gap:
                return {}
            flags = ("-d", self.best_delta()) if name == "sssp" else ()
            return {"GAP": partial(self.gap, name, *flags)}
        if name in ("cdlp", "lcc"):
            return {"libgrape-lite": partial(self.grape, name)} if self.options.grape else {}
        installed = filter(importlib.util.find_spec, ("networkit", "igraph"))
        results = {peer: self.python_peer(peer, *self.input_of(name)[1:]) for peer in installed}
        return {peer: each[name].copy for peer, each in results.items() if name in each}


def check(name: str, ours: Figures, peer: str, theirs: Figures) -> None:
    for answer in theirs.keys() & EXACT:
        if not math.isclose(ours[answer], theirs[answer], rel_tol=1e-9):
            raise BenchmarkError(
                f"{name}: {answer} is {ours[answer]}, and {theirs[answer]} in {peer}"
            )


def compare(options: argparse.Namespace) -> None:
    graphs = [(file, True) for file in options.undirected] + [
        (file, False) for file in options.directed
    ]
    contests = {file.name: Contest(options, file, undirected) for file, undirected in graphs}
    rows = []
    for name in options.algorithms:
        ratios = []
        for graph, contest in contests.items():
            sides = contest.peers(name)
            if not sides:
                continue
            peers = best_of(options.repeats, {**sides, "gasket": partial(contest.gasket, name)})
            ours = peers.pop("gasket")
            for peer, theirs in peers.items():
                check(name, ours, peer, theirs)
            fastest = min(peers, key=lambda peer: peers[peer]["compute"])
            best = {
                figure: min(each[figure] for each in peers.values())
                for figure in ("compute", "whole")
            }
            ratios.append([best[figure] / ours[figure] for figure in best])
            cells = [
                f"{rounded(best[f] * 1000)} / {rounded(ours[f] * 1000)} = {best[f] / ours[f]:.2f}x"
                for f in best
            ]
            quality = [
                f"{key} {peers[fastest][key]:.4g} / {ours[key]:.4g}" for key in SHOWN if key in ours
            ]
            rows.append(
                [name, graph, fastest, *cells, rounded(ours["build"] * 1000), *(quality or [""])]
            )
            print(*rows[-1], sep=" | ", file=sys.stderr)
        if ratios:
            means = [
                f"{statistics.geometric_mean(column):.2f}x" for column in zip(*ratios, strict=True)
            ]
            rows.append([name, "geometric mean", "", *means, "", ""])
    print_table(
        [
            [
                "peer / gasket",
                "graph",
                "peer",
                "compute, ms",
                "file to result, ms",
                "build, ms",
                "quality",
            ],
            *rows,
        ]
    )


if __name__ == "__main__":
    with exit_on_failure():
        compare(parse_arguments())

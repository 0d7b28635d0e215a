"""The survey's jobs on graphs, and how to run their peers."""

import math
import re
import statistics
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from case import Case, Job, Words, by_rounds
from cut import ne_figures
from fast_text import numpy
from real_graphs import GraphFiles
from shapes import GRAPH_SHAPES
from timing import Figures, Side

ROUNDS = 20
SAMPLES = 8
PARTS = 8
GAP_DELTAS = (1, 2, 16, 128, 1024, 8192)
PYTHON_PEERS = {
    "networkit": ("degree", "kcore", "scc", "louvain", "diameter"),
    "igraph": ("degree", "kcore", "scc", "color"),
}


def checksum(_: Case, result: Path) -> Figures:
    return {"checksum": zlib.crc32(result.read_bytes())}


def highest_rank(_: Case, result: Path) -> Figures:
    return {"highest_rank": float(numpy.loadtxt(result, usecols=1).max())}


def nothing(_case: Case, _result: Path) -> Figures:
    return {}


@dataclass(frozen=True)
class GraphCommand:
    name: str
    flags: Words = ()
    gap: Words = ()
    """GAP's program and its flags."""
    gap_answers: dict[str, str] = field(default_factory=dict)
    read: Callable[[Case, Path], Figures] = checksum

    def input(self, case: Case) -> tuple[GraphFiles, str, bool]:
        """The graph, its file's ending, and whether that is read as directed."""
        graph = case.graph(self.name in ("pagerank", "bfs", "sssp", "wcc", "scc"))
        ending = ".wel" if self.name == "sssp" else ".el"
        return graph, ending, self.name == "scc" or not graph.undirected

    def arguments(self, case: Case) -> Words:
        graph, ending, directed = self.input(case)
        source = ["--source", graph.source] if self.name in ("bfs", "sssp") else []
        direction = "--directed" if directed else "--undirected"
        return [graph.own_file(ending), direction, *source, *self.flags]

    def run_gap(self, case: Case, flags: Words = ()) -> Figures:
        graph, ending, directed = self.input(case)
        program, *own = self.gap
        if program != "converter":
            own += ["-n", 1, "-a"]
        words = [case.options.gap / program, *own, *flags, "-f", graph.file(ending)]
        finished = case.run(words + ([] if directed else ["-s"]))
        times = re.findall(r"^(\w+) Time: *(\S+)$", finished.output, re.MULTILINE)
        phases = {"Read": "load", "Build": "build", "Trial": "compute"}
        figures = {phases[name]: float(seconds) for name, seconds in times if name in phases}
        # GAP drops the rank of vertices without out-edges.
        if self.name != "pagerank" or not directed:
            for answer, pattern in self.gap_answers.items():
                figures[answer] = float(re.findall(pattern, finished.output, re.MULTILINE)[0])
        return {**figures, "whole": finished.seconds, "memory": finished.peak_bytes}

    def gap_flags(self, case: Case) -> Words:
        if self.name == "convert":
            return ["-b", case.options.work / "result.sg"]
        if self.name != "sssp":
            return []
        best = (math.inf, 0)
        for delta in GAP_DELTAS:
            seconds = self.run_gap(case, ["-d", delta])["compute"]
            if seconds > 1.5 * best[0]:
                break
            best = min(best, (seconds, delta))
        return ["-d", best[1]]

    def run_grape(self, case: Case) -> Figures:
        graph, ending, _ = self.input(case)
        folder = case.options.work / "grape"
        flags = {
            "application": self.name,
            "efile": graph.file(ending),
            "vfile": graph.file(".v"),
            "out_prefix": folder,
            "app_concurrency": case.threads,
            "load_concurrency": case.threads,
            "partitioner_type": "default",
            "idxer_type": "default",
        }
        words = [f"--{flag}={value}" for flag, value in flags.items()]
        log = case.run([case.options.grape, "--opt", *words]).errors
        seconds = {phase: float(time) for phase, time in re.findall(r"- (.*): (\S+) sec", log)}
        values = numpy.loadtxt(folder / "result_frag_0", usecols=1).tolist()
        answer: Figures = (
            {"communities": len(set(values))}
            if self.name == "cdlp"
            else {"mean_clustering": statistics.fmean(values)}
        )
        return {"compute": seconds["run algorithm"], "whole": sum(seconds.values()), **answer}

    def run_ne(self, case: Case) -> Figures:
        file = self.input(case)[0].file(".el")
        words = [case.options.ne, "-method", "ne", "-p", PARTS, "-filename", file]
        figures = ne_figures(case.run(words).errors)
        return {"compute": figures["seconds"], "replication_factor": figures["replication"]}

    def peers(self, case: Case) -> dict[str, Side]:
        if self.gap and case.options.gap:
            return {"GAP": partial(self.run_gap, case, self.gap_flags(case))}
        if self.name in ("cdlp", "lcc") and case.options.grape:
            return {"libgrape-lite": partial(self.run_grape, case)}
        if self.name == "partition" and case.options.ne:
            return {"NE": partial(self.run_ne, case)}
        graph, ending, directed = self.input(case)
        sides: dict[str, Side] = {}
        for module, names in PYTHON_PEERS.items():
            if self.name in names:
                alike = [name for name in names if (name == "scc") == directed]
                sides |= case.python_peer(
                    module, self.name, alike, lambda: [graph.file(ending), str(directed)]
                )
        return sides

    def job(self, shapes: Sequence[str] = tuple(GRAPH_SHAPES)) -> Job:
        return Job(
            shapes,
            self.arguments,
            self.peers,
            self.read,
            ("-o", {"convert": ".gsk", "partition": ".gsc"}.get(self.name, ".tsv")),
            spreads=self.name != "convert",
            work=by_rounds if self.name == "diameter" else Job.work,
        )


def generated_size(case: Case) -> Words:
    scale = int(math.log2(case.size / 16))
    return ["kronecker", "--scale", scale, "--edge-factor", round(case.size / 2**scale)]


EDGES = {"edges": r"and (\d+) (?:un)?directed edges"}
COMMANDS = (
    GraphCommand(
        "pagerank",
        ["--iterations", ROUNDS],
        ["pr_spmv", "-t", 0, "-i", ROUNDS],
        {"highest_rank": r"^\d+:(\S+)$"},
        highest_rank,
    ),
    GraphCommand("degree"),
    GraphCommand("bfs", [], ["bfs", "-r", 1], {"reached": r"Tree has (\d+)"}),
    GraphCommand("sssp", [], ["sssp", "-r", 1], {"reached": r"reaches (\d+)"}),
    GraphCommand("wcc", [], ["cc"], {"components": r"are (\d+) components"}),
    GraphCommand("triangles", [], ["tc"], {"triangles": r"(\d+) triangles"}),
    GraphCommand("betweenness", ["--samples", SAMPLES], ["bc", "-i", SAMPLES], read=nothing),
    *map(GraphCommand, ("cdlp", "lcc", "kcore", "color", "scc", "louvain", "diameter")),
    GraphCommand("info", [], ["converter", "-b", "/dev/null"], EDGES),
    GraphCommand("convert", [], ["converter"], EDGES),
    GraphCommand("partition", ["--parts", PARTS], read=nothing),
)
GRAPH_JOBS = {
    **{command.name: command.job() for command in COMMANDS},
    "generate": Job(["kronecker"], generated_size, read=checksum, spreads=False),
    "keygen": Job(["key"], lambda _: [], spreads=False, sized=False),
}

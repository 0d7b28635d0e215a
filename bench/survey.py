#!/usr/bin/env python3
"""Times every command, through the command line and the library, beside the fastest peer."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from answers import disagreements
from case import Case, Job
from findings import COMMAND, LIBRARY, Row, milliseconds, print_findings, read_rows
from graph_jobs import GRAPH_JOBS
from learning_jobs import LEARNING_JOBS
from programs import DEFAULT_GASKET, commands_in
from real_graphs import GraphFiles, prepare
from recommender_jobs import RECOMMENDER_JOBS
from shapes import GRAPH_SHAPES
from timing import BenchmarkError, Figures, Side, TooSlowError, execute, exit_on_failure

JOBS = GRAPH_JOBS | RECOMMENDER_JOBS | LEARNING_JOBS
SHAPES = list(dict.fromkeys(shape for job in JOBS.values() for shape in job.shapes))
PHASES = ("whole", "load", "partition", "build", "compute", "write", "memory")
OVER_THE_LIMIT = "over the time limit"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, required=True, metavar="FOLDER", help="keeps the inputs")
    add("--rows", type=Path, metavar="FILE", help="is added to (default: FOLDER/rows.jsonl)")
    add("--commands", nargs="+", choices=JOBS, default=list(JOBS), metavar="COMMAND")
    add("--shapes", nargs="*", choices=SHAPES, default=SHAPES)
    add("--sizes", nargs="+", type=lambda text: int(float(text)), default=[10**4, 10**6, 10**8])
    add("--directed", nargs="+", default=[], type=Path, metavar="FILE", help="your own graphs")
    add("--undirected", nargs="+", default=[], type=Path, metavar="FILE")
    add("--workers", nargs="+", type=int, default=[1, 2, 4])
    add("--threads", nargs="+", type=int, default=[len(os.sched_getaffinity(0))], help="in all")
    add("--through", nargs="+", choices=[COMMAND, LIBRARY], default=[COMMAND, LIBRARY])
    add("--repeats", type=int, default=3, help="the most runs of a side (default: 3)")
    add("--enough", type=float, default=2, help="seconds after which a side is not repeated (2)")
    add("--limit", type=float, default=120, help="seconds for one run (default: 120)")
    add("--memory", action="store_true", help="weigh the peers too, with GNU time")
    add("--gasket", type=Path, default=DEFAULT_GASKET, help="the library program lies beside it")
    add = parser.add_argument_group("peers").add_argument
    add("--gap", type=Path, metavar="FOLDER", help="the programs of the GAP benchmark suite")
    add("--grape", type=Path, metavar="PROGRAM", help="run_app of libgrape-lite")
    add("--ne", type=Path, metavar="PROGRAM", help="main of edgepart")
    add("--libmf", type=Path, metavar="FILE", help="LIBMF's shared library")
    add("--lda", type=Path, metavar="PROGRAM", help="tomotopy, as a --peer of lda.py")
    add("--python", nargs="+", type=Path, default=[], help="more interpreters to look for peers in")
    add("--no-peers", action="store_true", help="not even those that this Python has")
    options = parser.parse_args()
    if min(options.sizes) < 1000 or min(*options.workers, *options.threads, options.repeats) < 1:
        parser.error("sizes start at 1000, and workers, threads and repeats at 1")
    options.library = options.gasket.with_name("gasket_bench_library")
    if LIBRARY in options.through and not options.library.exists():
        parser.error(f"build the target {options.library.name}, or add --through {COMMAND}")
    options.rows = options.rows or options.work / "rows.jsonl"
    return options


def run_gasket(case: Case, name: str, side: str, workers: int) -> Figures:
    job, options = JOBS[name], case.options
    flag, ending = job.output
    result, stats_file = options.work / f"result{ending}", options.work / "stats.json"
    # To free an older result's blocks takes time too.
    shutil.rmtree(result) if result.is_dir() else result.unlink(missing_ok=True)
    stats_file.write_text("{}")
    program = options.gasket if side == COMMAND else options.library
    words = [program, name, *job.arguments(case), flag, result]
    if job.sized:
        words += ["--threads", max(1, case.threads // workers)]
        words += ["--stats", stats_file, "--quiet"] if side == COMMAND else []
    finished = case.run(words + (["--workers", workers] if job.spreads else []))

    stats = json.loads(stats_file.read_text() if side == COMMAND else finished.output)
    figures: Figures = {**stats.get("seconds", {}), **stats.get("metrics", {})}
    figures |= {key: stats[key] for key in ("vertices", "edges", "supersteps") if stats.get(key)}
    if name == "partition" and side == COMMAND:
        figures["compute"] = figures.pop("partition")
        figures["replication_factor"] = stats["replication_factor"]
    if case.size == 0 and "vertices" in figures:
        count_loners(figures, case.graph(False).vertex_count)
    if result.exists():
        figures |= job.read(case, result)
    memory = max(stats.get("peak_memory_bytes", [finished.peak_bytes]))
    return {**figures, "whole": finished.seconds, "memory": memory}


def count_loners(figures: Figures, vertex_count: int) -> None:
    """The peers count a vertex that had only a self-loop."""
    for count in figures.keys() & {"components", "communities"}:
        figures[count] += vertex_count - figures["vertices"]
    if "mean_clustering" in figures:
        figures["mean_clustering"] *= figures["vertices"] / vertex_count


def seconds_of(figures: Figures) -> float:
    """Some peers time only their computing."""
    return figures.get("whole", figures.get("compute", 0))


def sides_of(case: Case, name: str) -> dict[tuple[str, int], Side]:
    job, options = JOBS[name], case.options
    sides: dict[tuple[str, int], Side] = {
        (side, workers): partial(run_gasket, case, name, side, workers)
        for workers in options.workers
        for side in options.through
        if job.spreads or workers == 1
    }
    if sides and not options.no_peers:
        sides |= {(peer, 1): side for peer, side in job.peers(case).items()}
    return sides


def measure(case: Case, name: str, first: Figures) -> Iterator[Row]:
    """The sides take turns. `first` gathers gasket's answers, and every run is held to them."""
    sides = sides_of(case, name)
    runs: dict[tuple[str, int], list[Figures]] = {key: [] for key in sides}
    problems: dict[tuple[str, int], str] = {}
    for _ in range(case.options.repeats):
        for key, side in sides.items():
            spent = sum(map(seconds_of, runs[key]))
            if key in problems or spent > case.options.enough:
                continue
            try:
                runs[key].append(side())
            except BenchmarkError as error:
                problems[key] = OVER_THE_LIMIT if isinstance(error, TooSlowError) else str(error)
                continue
            is_peer = key[0] not in (COMMAND, LIBRARY)
            if wrong := disagreements(first, runs[key][-1], is_peer):
                problems[key] = "; ".join(wrong)
            if not is_peer:
                first |= runs[key][-1] | first
    for key, all_runs in runs.items():
        best = {k: min(r[k] for r in all_runs) for k in PHASES if all_runs and k in all_runs[0]}
        if best:
            best = {**all_runs[0], **best, "work": JOBS[name].work(case.size, all_runs[0])}
        yield Row(name, case.shape, case.size, case.threads, *key, best, problems.get(key, ""))


def inputs(
    options: argparse.Namespace,
) -> Iterator[tuple[str, int, Callable[[bool], GraphFiles], Callable[[Job], bool]]]:
    """Each one's name, size and graph, and which jobs run on it."""

    def generated(shape: str, size: int) -> Callable[[bool], GraphFiles]:
        make = GRAPH_SHAPES.get(shape, GraphFiles)
        graph = make(options.work / f"{shape}-{size}", size)
        return lambda _: graph

    def real(file: Path, keeps_direction: bool) -> GraphFiles:
        undirected = file in options.undirected or not keeps_direction
        return prepare(options.gasket, file, options.work, undirected)

    def suits(shape: str, size: int, job: Job) -> bool:
        return shape in job.shapes and (job.sized or size == options.sizes[0])

    for size in options.sizes:
        for shape in options.shapes:
            yield shape, size, generated(shape, size), partial(suits, shape, size)
    for file in options.undirected + options.directed:
        yield file.name.split(".")[0], 0, partial(real, file), partial(suits, "social", 0)


def survey(options: argparse.Namespace) -> None:
    listed = commands_in(execute([options.gasket, "--help"], weigh=False).output)
    if missing := [name for name in listed if name not in JOBS and name != "completion"]:
        raise BenchmarkError(f"the survey has no job for {', '.join(missing)}")
    options.work.mkdir(parents=True, exist_ok=True)
    options.rows.touch()
    failures = 0
    for shape, size, graph, suits in inputs(options):
        cases = [Case(options, shape, size, threads, graph) for threads in options.threads]
        for name in (name for name in options.commands if suits(JOBS[name])):
            first: Figures = {}
            for row in (row for case in cases for row in measure(case, name, first)):
                with options.rows.open("a") as file:
                    print(json.dumps(asdict(row)), file=file)
                outcome = row.problem or f"{milliseconds(seconds_of(row.figures))} ms"
                print(row.place(), row.threads, row.runner(), outcome, sep=" | ", file=sys.stderr)
                failures += row.problem not in ("", OVER_THE_LIMIT)
    print_findings(read_rows(options.rows))
    if failures:
        raise BenchmarkError(f"{failures} of the runs failed, or gave another answer")


if __name__ == "__main__":
    with exit_on_failure():
        survey(parse_arguments())

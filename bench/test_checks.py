"""The harness's own checks have to be able to fail."""

import math
import tempfile
import time
import unittest
from pathlib import Path

from answers import disagreements
from findings import COMMAND, Row, growth
from programs import commands_in, plain_copy
from timing import BenchmarkError, TooSlowError, execute


class ChecksTest(unittest.TestCase):
    def test_counts_must_be_equal(self) -> None:
        self.assertFalse(disagreements({"triangles": 7, "whole": 1}, {"triangles": 7}, True))
        for wrong in (8, math.nan):
            self.assertTrue(disagreements({"triangles": 7}, {"triangles": wrong}, True))

    def test_only_a_peer_may_round_more_coarsely(self) -> None:
        ranks = {"highest_rank": 0.4}, {"highest_rank": 0.4001}
        self.assertFalse(disagreements(*ranks, with_peer=True))
        self.assertTrue(disagreements(*ranks, with_peer=False))

    def test_gasket_may_beat_a_peer_but_not_itself(self) -> None:
        good, poor = {"modularity": 0.8}, {"modularity": 0.6}
        self.assertFalse(disagreements(good, poor, with_peer=True))
        self.assertTrue(disagreements(poor, good, with_peer=True))
        self.assertTrue(disagreements(good, poor, with_peer=False))

    def test_a_phase_that_outgrows_its_work_is_noticed(self) -> None:
        rows = [
            Row("bfs", "mesh", size, 2, COMMAND, 1, {"work": size, "load": size, "build": size**2})
            for size in (1, 10)
        ]
        self.assertEqual([line[1] for line in growth(rows)], ["build"])

    def test_commands_are_read_from_the_help(self) -> None:
        text = (
            "Options:\n  -h,--help    Print this\n\nSubcommands:\n  bfs     Count\n  wcc     Find\n"
        )
        self.assertEqual(commands_in(text), ["bfs", "wcc"])
        self.assertRaises(BenchmarkError, commands_in, "Usage: gasket")

    def test_a_slow_program_is_ended_with_its_children(self) -> None:
        start = time.monotonic()
        with self.assertRaises(TooSlowError):
            execute(["sh", "-c", "sleep 30 & wait"], limit=0.05, weigh=False)
        self.assertLess(time.monotonic() - start, 20)

    def test_all_sides_get_the_edges_without_comments_weights_or_loops(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source, copy = Path(folder, "source"), Path(folder, "copy")
            source.write_text("# 1 2\n1\t12\r\n12 12\n12,1,0.5\n3  4\n")
            plain_copy(source, copy)
            self.assertEqual(copy.read_text(), "1 12\n12 1\n3 4\n")

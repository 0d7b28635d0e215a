"""The checks of agreement have to be able to fail."""

import tempfile
import unittest
from pathlib import Path

from pagerank import check_same, check_top
from programs import plain_copy
from timing import BenchmarkError

OURS = {1: 0.4, 2: 0.3, 3: 0.2, 4: 0.1}


class AgreementTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.first, self.second = Path(folder.name, "first"), Path(folder.name, "second")

    def test_top_ranks_agree_only_up_to_the_right_factor(self) -> None:
        check_top(OURS, {1: 0.2, 2: 0.15}, 2)
        check_top(OURS, {1: 0.2, 2: 0.15}, None)
        self.assertRaises(BenchmarkError, check_top, OURS, {1: 0.2, 2: 0.15}, 2.01)

    def test_a_wrong_or_missing_top_rank_is_noticed(self) -> None:
        for top in ({1: 0.4, 2: 0.301}, {1: 0.4, 3: 0.2}, {1: 0.4, 9: 0.3}):
            self.assertRaises(BenchmarkError, check_top, OURS, top, None)
        self.assertRaises(BenchmarkError, check_top, OURS, {}, None)

    def test_lost_rank_is_noticed(self) -> None:
        self.assertRaises(BenchmarkError, check_top, {1: 0.4, 2: 0.3}, {1: 0.4}, None)

    def test_two_workers_may_differ_only_by_rounding(self) -> None:
        self.first.write_text("1\t0.5\n2\t0.5\n")
        self.second.write_text("1\t0.5000000000001\n2\t0.5\n")
        check_same(self.first, self.second)
        for text in ("1\t0.50001\n2\t0.5\n", "1\t0.5\n"):
            self.second.write_text(text)
            self.assertRaises(BenchmarkError, check_same, self.first, self.second)

    def test_all_sides_get_the_edges_without_comments_weights_or_loops(self) -> None:
        self.first.write_text("# 1 2\n1\t12\r\n12 12\n12,1,0.5\n3  4\n")
        plain_copy(self.first, self.second)
        self.assertEqual(self.second.read_text(), "1 12\n12 1\n3 4\n")

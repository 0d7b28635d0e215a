"""Prints two sides' figures and their ratios as a Markdown table."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from timing import Figures


@dataclass(frozen=True)
class Column:
    title: str
    figure: str
    unit: float = 1


def rounded(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    print()


def print_ratios(
    results: Mapping[str, Mapping[str, Figures]], over: str, under: str, columns: Sequence[Column]
) -> None:
    """One row for each graph in `results`, with side `over` divided by side `under`."""
    printed_columns = [[f"{over} / {under}", *results, "geometric mean"]]
    for column in columns:
        pairs = [
            (sides[over][column.figure] / column.unit, sides[under][column.figure] / column.unit)
            for sides in results.values()
        ]
        cells = [f"{rounded(a)} / {rounded(b)} = {a / b:.2f}x" for a, b in pairs]
        mean = statistics.geometric_mean(a / b for a, b in pairs)
        printed_columns.append([column.title, *cells, f"{mean:.2f}x"])

    print_table(list(zip(*printed_columns, strict=True)))

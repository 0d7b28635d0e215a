#!/usr/bin/env python3
"""Draws docs/ratios.svg from ratios.csv, which it first writes anew if it is given a survey."""

import argparse
import csv
import math
from collections.abc import Iterator
from pathlib import Path

from findings import cells_of, milliseconds, read_rows

TABLE = Path(__file__).with_name("ratios.csv")
PICTURE = TABLE.parents[1] / "docs/ratios.svg"
PANELS = {"compute": "Compute", "whole": "From file to result"}
# A colour and an outline each, so that they can be told apart without colours too.
MARKS = {
    "log": ("#0072b2", "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"),
    "mesh": ("#d55e00", "m-4-4h8v8h-8z"),
    "social": ("#009e73", "m0-5.5l5.5 9.5h-11z"),
    "rows": ("#555", "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z"),
}
TICKS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)
LEFT, TOP, PANEL, GAP, LINE = 200, 84, 300, 36, 20

Table = list[dict[str, str]]


def write_table(rows: Path, size: int) -> None:
    with TABLE.open("w") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["command", "shape", "figure", "peer", "peer_ms", "gasket_ms", "ratio"])
        for cell in cells_of(row for row in read_rows(rows) if row.size == size):
            for figure in PANELS:
                (theirs, peer), ours = cell.fastest_peer(figure), cell.own(figure)
                if theirs and ours:
                    times = [milliseconds(theirs), milliseconds(ours), f"{theirs / ours:.2f}"]
                    table.writerow([cell.rows[0].command, cell.rows[0].shape, figure, peer, *times])


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def mark(shape: str, x: float, y: float) -> str:
    colour, outline = MARKS.get(shape, MARKS["rows"])
    return f'<path d="M{x:.1f} {y:.0f}{outline}" fill="{colour}" fill-opacity=".85"/>'


def panel(table: Table, commands: list[str], figure: str, left: int) -> Iterator[str]:
    def x_of(ratio: float) -> float:
        share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
        return left + 8 + (PANEL - 16) * min(1, max(0, share))

    height = LINE * len(commands)
    yield text(
        left + PANEL / 2, TOP - 10, PANELS[figure], 'text-anchor="middle" font-weight="bold"'
    )
    yield f'<path d="M{left} {TOP}H{x_of(1):.1f}v{height}H{left}z" fill="#fbeee6"/>'
    for i in range(len(commands) + 1):
        yield f'<path d="M{left} {TOP + LINE * i}h{PANEL}" stroke="#e4e4e4"/>'
    for tick in TICKS:
        colour = "#222" if tick == 1 else "#d8d8d8"
        yield f'<path d="M{x_of(tick):.1f} {TOP}v{height}" stroke="{colour}"/>'
        label = f"{tick:.0f}×" if tick >= 1 else f"1/{1 / tick:.0f}"
        yield text(x_of(tick), TOP + height + 16, label, 'text-anchor="middle"')
    for row in (row for row in table if row["figure"] == figure):
        y = TOP + LINE * (commands.index(row["command"]) + 0.5)
        yield mark(row["shape"], x_of(float(row["ratio"])), y)


def picture(table: Table) -> Iterator[str]:
    commands = list(dict.fromkeys(row["command"] for row in table))
    width, height = LEFT + 2 * PANEL + GAP + 16, TOP + LINE * len(commands) + 48
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">'
    )
    yield f'<rect width="{width}" height="{height}" fill="#fff"/>'
    title = "The fastest peer's time over gasket's, on a million edges or values"
    yield text(12, 24, title, 'font-size="15" font-weight="bold"')
    for i, shape in enumerate(MARKS):
        yield mark(shape, 18 + 80 * i, 44) + text(29 + 80 * i, 48, shape)
    for i, command in enumerate(commands):
        peer = next(row["peer"] for row in table if row["command"] == command)
        y = TOP + LINE * i + 14
        yield text(12, y, command, 'font-family="monospace"') + text(106, y, peer, 'fill="#666"')
    for i, figure in enumerate(PANELS):
        yield from panel(table, commands, figure, LEFT + i * (PANEL + GAP))
    note = "In the shaded part gasket is slower. A mark at either end may lie beyond it."
    yield text(LEFT, height - 10, note, 'fill="#666"')
    yield "</svg>\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, nargs="?", help="of survey.py, on one number of threads")
    if rows := parser.parse_args().rows:
        write_table(rows, 10**6)
    with TABLE.open() as lines:
        PICTURE.write_text("\n".join(picture(list(csv.DictReader(lines)))))

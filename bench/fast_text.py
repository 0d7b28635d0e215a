"""Writes columns of whole numbers as text, on all cores: 10^8 rows take seconds."""

import importlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# Imported by name, so that the linter does not need it.
numpy: Any = importlib.import_module("numpy")
Array = Any
Columns = Sequence[bytes | Array]
"""What each row is made of: numbers, pieces of text, or bytes that are the same in every row."""

GROUP = 10_000
# Four digits in a word, where a zero byte stands for nothing: as a number's first digits, as its
# only ones, and as later ones.
FIRST, ONLY, LATER = 0, GROUP, 2 * GROUP
DIGITS = numpy.array(
    [b"", *(b"%d" % i for i in range(1, GROUP))]
    + [b"%d" % i for i in range(GROUP)]
    + [b"%04d" % i for i in range(GROUP)],
    "S4",
)


def groups_of(numbers: Array) -> list[Array]:
    groups: list[Array] = []
    rest = numbers.astype(numpy.uint32)
    while not groups or rest.any():
        higher = rest // GROUP
        kind = numpy.where(higher > 0, LATER, FIRST if groups else ONLY)
        groups.insert(0, DIGITS.take(rest - higher * GROUP + kind))
        rest = higher
    return groups


def as_text(columns: Columns) -> Array:
    fields: list[Array] = []
    for column in columns:
        values = numpy.asarray(column)
        fields += [values] if values.dtype.kind == "S" else groups_of(values)
    rows = numpy.rec.fromarrays(numpy.broadcast_arrays(*fields)).view(numpy.uint8, numpy.ndarray)
    return rows[rows != 0]


def write_once(
    path: Path, block_count: int, block: Callable[[int], Columns], header: bytes = b""
) -> Path:
    """Does nothing if the file is there."""
    if path.exists():
        return path

    def text_of(number: int) -> Array:
        return as_text(block(number))

    draft = path.with_name(path.name + ".draft")
    with draft.open("wb") as file, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        file.write(header)
        for text in pool.map(text_of, range(block_count)):
            file.write(text)
        os.fsync(file)  # or the disk would be busy during the timings
    return draft.rename(path)

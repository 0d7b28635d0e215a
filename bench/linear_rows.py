#!/usr/bin/env python3
"""Writes synthetic sparse rows in LIBSVM's format, with labels from a noisy linear model."""

import argparse
from pathlib import Path

from fast_text import Array, numpy

ROWS_AT_ONCE = 50_000
WORDS, WORDS_IN_A_ROW, TOPICS = 200_000, 40, 50
FIELDS = [round(4 * 1.6**field) for field in range(24)]


def zipf(random: Array, size: int, shape: tuple[int, ...]) -> Array:
    """Ranks from 0, each with a chance of about 1 / (rank + 1)."""
    return ((size + 1) ** random.random(shape)).astype(int) - 1


def documents(random: Array, count: int) -> tuple[Array, Array]:
    """Unit rows of idf. Half of the words are those of the row's topic, so they are correlated."""
    ranks = zipf(random, WORDS, (count, WORDS_IN_A_ROW))
    topics = random.integers(TOPICS, size=(count, 1))
    words = (ranks + 997 * topics * (random.random(ranks.shape) < 0.5)) % WORDS
    words = numpy.sort(words * 7919 % WORDS, axis=1)
    values = numpy.log(words * pow(7919, -1, WORDS) % WORDS + 3.0)
    values[:, 1:] *= words[:, 1:] != words[:, :-1]
    values[:, 1:] *= random.random((count, WORDS_IN_A_ROW - 1)) < random.uniform(0.5, 1, (count, 1))
    return words, values / numpy.linalg.norm(values, axis=1, keepdims=True)


def clicks(random: Array, count: int) -> tuple[Array, Array]:
    """One value of each categorical field."""
    firsts = numpy.cumsum([0, *FIELDS[:-1]])
    features = numpy.stack([zipf(random, size, (count,)) for size in FIELDS], axis=1) + firsts
    return features, numpy.ones(features.shape)


def write(kind: str, rows: int, path: Path) -> None:
    random = numpy.random.default_rng(1)
    draw, size, spread = {"text": (documents, WORDS, 4), "clicks": (clicks, sum(FIELDS), 0.5)}[kind]
    truth = spread * random.standard_normal(size)
    names = numpy.array([f" {feature + 1}:" for feature in range(size)], "S8")
    numbers = numpy.array([f"{thousandths / 1000:g}" for thousandths in range(1001)], "S8")
    with path.open("wb") as file:
        for first in range(0, rows, ROWS_AT_ONCE):
            count = min(ROWS_AT_ONCE, rows - first)
            features, values = draw(random, count)
            scores = (truth[features] * values).sum(axis=1) + random.logistic(size=count)
            pairs = numpy.stack([names[features], numbers[(values * 1000).astype(int)]], axis=2)
            pairs[values == 0] = b""
            labels = numpy.where(scores > 0, b"+1", b"-1")[:, None]
            lines = numpy.hstack([labels, pairs.reshape(count, -1), numpy.full((count, 1), b"\n")])
            file.write(lines.tobytes().replace(b"\0", b""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["text", "clicks"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    write(options.kind, options.rows, options.path)

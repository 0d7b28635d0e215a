"""A corpus with some documents held out, and the one measure of all sides' topics."""

import gzip
import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Imported by name, so that the linter does not need it.
numpy: Any = importlib.import_module("numpy")
Array = Any

HELD_OUT_ONE_IN = 10
MOST_HELD_OUT = 400
FITTING_ROUNDS = 30


def read_documents(path: Path) -> list[Array]:
    """Each document's tokens, from a UCI bag of words or from LDA-C."""
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if b":" in text[:1000]:
        lines = (line.replace(b":", b" ").split()[1:] for line in text.splitlines())
        pairs = [numpy.array(line, dtype=int).reshape(-1, 2) for line in lines]
    else:
        rows = numpy.array(text.split()[3:], dtype=int).reshape(-1, 3)
        pairs = numpy.split(rows[:, 1:], numpy.flatnonzero(numpy.diff(rows[:, 0])) + 1)
    return [numpy.repeat(pair[:, 0], pair[:, 1]) for pair in pairs]


@dataclass(frozen=True)
class Corpus:
    """Words are numbered from 0, and all of them occur in training."""

    words: int
    train: list[Array]
    test: list[Array]

    @staticmethod
    def split(documents: list[Array]) -> "Corpus":
        random = numpy.random.default_rng(1)
        order = random.permutation(len(documents))
        held = min(MOST_HELD_OUT, len(documents) // HELD_OUT_ONE_IN)
        train = [documents[i] for i in sorted(order[held:])]
        known = numpy.unique(numpy.concatenate(train))

        def renumbered(tokens: Array) -> Array:
            return random.permutation(numpy.searchsorted(known, tokens[numpy.isin(tokens, known)]))

        test = [renumbered(documents[i]) for i in order[:held]]
        return Corpus(len(known), [renumbered(tokens) for tokens in train], test)

    def write_tokens(self, path: Path) -> None:
        path.write_text("".join(" ".join(map(str, tokens)) + "\n" for tokens in self.train))

    def write_ldac(self, path: Path) -> None:
        with path.open("w") as file:
            for tokens in self.train:
                words, counts = numpy.unique(tokens, return_counts=True)
                print(len(words), *map("{}:{}".format, words, counts), file=file)

    def perplexity(self, counts: Array, alpha: float, beta: float) -> float:
        """By document completion, from a matrix of words by topics.

        A held-out document's topics are fitted to one half of its tokens, and predict the other.
        """
        chances = ((counts + beta) / (counts.sum(axis=0) + self.words * beta)).astype("float32")
        total = scored = 0.0
        for tokens in self.test:
            seen, unseen = chances[tokens[::2]], chances[tokens[1::2]]
            mixture = numpy.ones(counts.shape[1], dtype="float32")
            for _ in range(FITTING_ROUNDS):
                mixture = alpha + mixture * ((1 / (seen @ mixture)) @ seen)
            total += float(numpy.log(unseen @ (mixture / mixture.sum())).sum())
            scored += len(unseen)
        return float(numpy.exp(-total / scored))

"""One graph in the forms that every contender reads alike: simple, and numbered from 0."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

# Matrix Market numbers the vertices densely, from 1, and has no repeats. An edge without a weight
# gets one from 1 to 255, and an undirected edge gets a direction, both by a hash of its ends.
FROM_MATRIX = r"""
/^%/ { next }
!sized++ { print $1 > (stem ".count"); for (i = 0; i < $1; i++) print i > (stem ".v"); next }
$1 != $2 {
  a = $1 - 1; b = $2 - 1; hash = (a * 7919 + b * 104729 + (a % 1009) * (b % 1013)) % 65521
  edge = orient && hash % 2 ? b " " a : a " " b
  print edge > (stem ".el")
  print edge, (NF > 2 ? $3 : hash % 255 + 1) > (stem ".wel")
}"""


@dataclass(frozen=True)
class GraphFiles:
    """Edges are in `.el`, edges with weights in `.wel`, and vertices in `.v`."""

    stem: Path
    vertex_count: int
    undirected: bool = True
    source: str = "1"
    """How `own_file` spells vertex 1."""

    def file(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)

    def own_file(self, ending: str) -> Path:
        """What gasket reads where a peer reads `file`."""
        return self.file(ending)


def prepare(gasket: Path, source: Path, folder: Path, undirected: bool) -> GraphFiles:
    """Writes the forms of `source` to `folder`, unless they are there."""
    direction = "--undirected" if undirected else "--directed"
    stem = folder / (source.name.split(".")[0] + direction[1:])
    count = stem.with_suffix(".count")
    if not count.exists():
        matrix = stem.with_suffix(".mtx")
        subprocess.run([gasket, "convert", source, direction, "-q", "-o", matrix], check=True)
        variables = ["-v", f"stem={stem}", "-v", f"orient={int(undirected)}"]
        subprocess.run(["awk", *variables, FROM_MATRIX, matrix], check=True)
        matrix.unlink()
        stem.with_suffix(".mtx.ids").unlink(missing_ok=True)
    return GraphFiles(stem, int(count.read_text()), undirected)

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
  print a, b > (stem ".el")
  print a, b, (NF > 2 ? $3 : hash % 255 + 1) > (stem ".wel")
  if (orient) print (hash % 2 ? a " " b : b " " a) > (stem "-oriented.el")
}"""


@dataclass(frozen=True)
class Input:
    stem: Path
    undirected: bool

    def file(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)

    def vertex_count(self) -> int:
        return int(self.file(".count").read_text())


def prepare(gasket: Path, source: Path, folder: Path, undirected: bool) -> Input:
    """Writes the forms of `source` to `folder`, unless they are there."""
    direction = "--undirected" if undirected else "--directed"
    made = Input(folder / (source.name.split(".")[0] + direction[1:]), undirected)
    if not made.file(".count").exists():
        matrix = made.file(".mtx")
        subprocess.run([gasket, "convert", source, direction, "-q", "-o", matrix], check=True)
        variables = ["-v", f"stem={made.stem}", "-v", f"orient={int(undirected)}"]
        subprocess.run(["awk", *variables, FROM_MATRIX, matrix], check=True)
        matrix.unlink()
        made.file(".mtx.ids").unlink(missing_ok=True)
    return made

"""Where gasket is, what commands it has, and input that every contender reads alike."""

import re
import subprocess
from pathlib import Path

from timing import BenchmarkError

DEFAULT_GASKET = Path(__file__).resolve().parents[1] / "build/bin/gasket"


def commands_in(help_text: str) -> list[str]:
    names = re.findall(r"^ {2}([a-z]\w*) {2,}\S", help_text, re.MULTILINE)
    if not names:
        raise BenchmarkError("found no commands in gasket's help")
    return names


def plain_copy(source: Path, copy: Path) -> None:
    """Unpacks an edge list, and drops its comments, further columns and self-loops."""
    script = r"""gzip -cdf -- "$1" | LC_ALL=C tr -s '\t, ' ' ' |
                 LC_ALL=C grep -oP '^(\d+) (?!\1\b)\d+' >"$2" && sync "$2" """
    if subprocess.run(["bash", "-o", "pipefail", "-c", script, "bash", source, copy]).returncode:
        raise BenchmarkError(f"cannot read edges between numeric ids from {source}")

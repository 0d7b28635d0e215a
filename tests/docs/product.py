"""The command under test. GASKET names it, if it is not build/bin/gasket."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GASKET = Path(os.environ.get("GASKET", ROOT / "build/bin/gasket")).resolve()


def gasket(*arguments: str | Path) -> str:
    return subprocess.check_output([GASKET, *arguments]).decode(errors="replace")


@cache
def flags_by_command() -> dict[str, set[str]]:
    """As --help lists them."""
    listed_flag = re.compile(r"^  (?:(-\w), )?(--[\w-]+)", re.MULTILINE)
    return {
        command: {
            name for names in listed_flag.findall(gasket(command, "--help")) for name in names
        }
        - {""}
        for command in re.findall(r"^  ([a-z]+)  ", gasket("--help"), re.MULTILINE)
    }

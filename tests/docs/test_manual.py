"""The manual against the product: its `sh` blocks run, its links lead somewhere, and it names
every command and flag, and no others."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

from product import GASKET, ROOT, flags_by_command

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ALL_PAGES = sorted({*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("*/README.md")})
# It needs gasket installed, so tests/package/run follows it.
TUTORIAL = ROOT / "docs/tutorial.md"
PATIENCE_SECONDS = 120

# One line, so that the script's line numbers are the page's. 141 is a pipe that `head` has closed.
STOP_AT_A_FAILURE = (
    "set -Eo pipefail; "
    """trap 's=$?; ((s == 141)) || { echo "line $LINENO: status $s" >&2; exit $s; }' ERR; """
)


def lines_of(page: Path) -> Iterator[tuple[str | None, str]]:
    """Each line, after the language of its fence: None outside one. A fence's own line is empty."""
    language = None
    for line in page.read_text().splitlines():
        if line.lstrip().startswith("```"):
            language = line.strip("` ") if language is None else None
            line = ""
        yield language, line


def prose_of(page: Path) -> str:
    return "\n".join(line for language, line in lines_of(page) if language is None)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_blocks(page: Path) -> subprocess.CompletedProcess[str] | None:
    """Runs them as one script, in a copy of the checkout that builds nothing."""
    script = "\n".join(line if language == "sh" else "" for language, line in lines_of(page))
    if not script.strip():
        return None
    with tempfile.TemporaryDirectory() as home:
        checkout = Path(home, "gasket")
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build*", "shared"))
        (checkout / "scripts/run").unlink()
        (checkout / "scripts/run").symlink_to(GASKET)
        script = f"{STOP_AT_A_FAILURE}{script}\nexit 0"
        return subprocess.run(
            ["timeout", str(PATIENCE_SECONDS), "bash", "-c", script],
            cwd=checkout,
            env={"PATH": f"{GASKET.parent}:{os.environ['PATH']}", "HOME": home},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )


class ManualTest(unittest.TestCase):
    def test_shell_blocks_succeed(self) -> None:
        for page in MANUAL:
            with self.subTest(page.name):
                if page != TUTORIAL and (ending := run_blocks(page)):
                    self.assertEqual(ending.returncode, 0, ending.stderr[-2000:])

    def test_a_block_that_fails_is_noticed_with_its_line(self) -> None:
        with tempfile.NamedTemporaryFile("w") as page:
            page.write(
                "```text\nfalse\n```\n```sh\nyes | head -1\ngasket info lost | cat\ntrue\n```\n"
            )
            page.flush()
            ending = run_blocks(Path(page.name))
        assert ending is not None
        self.assertEqual(ending.returncode, 2)
        self.assertIn("line 6:", ending.stderr)

    def test_links_lead_somewhere(self) -> None:
        broken = []
        for page in ALL_PAGES:
            for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose_of(page)):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
        self.assertFalse(broken)

    def test_every_command_is_in_the_list(self) -> None:
        listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/commands.md").read_text()))
        self.assertIn("pagerank", flags_by_command())
        self.assertFalse(flags_by_command().keys() - listed)

    def test_every_flag_is_named(self) -> None:
        named = {flag for page in MANUAL for flag in re.findall(r"--?[\w-]+", page.read_text())}
        self.assertIn("--damping", flags_by_command()["pagerank"])
        missing = {command: flags - named for command, flags in flags_by_command().items()}
        self.assertFalse({command: flags for command, flags in missing.items() if flags})

    def test_command_lines_have_only_flags_that_exist(self) -> None:
        """Also those that cannot be run here, as they need other machines or other data."""
        unknown = []
        for page in ALL_PAGES:
            text = page.read_text().replace("\\\n", " ")
            for command, rest in re.findall(r"(?:gasket|scripts/run) (\w+)([^`|#;&)\n]*)", text):
                if flags := flags_by_command().get(command):
                    unknown += [
                        f"{page.relative_to(ROOT)}: {command} {flag}"
                        for flag in re.findall(r" (--[\w-]+)", rest)
                        if flag not in flags
                    ]
        self.assertFalse(unknown)

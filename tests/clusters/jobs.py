"""What the tests of whole jobs share. GASKET names the command, if it is not build/bin/gasket."""

import os
import random
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

GASKET = os.path.abspath(os.environ.get("GASKET", Path(__file__).parents[2] / "build/bin/gasket"))
PATIENCE_SECONDS = 60


def await_that(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the job hangs"
        time.sleep(0.0005)


class Process:
    """A supervisor, in a process group of its own."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stderr=self.log, start_new_session=True
        )

    def messages(self) -> str:
        return os.pread(self.log.fileno(), 1 << 20, 0).decode()

    def has_ended(self) -> bool:
        """It is reaped only by `close`, so that its id cannot go to another process before."""
        return bool(os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def workers(self) -> list[int]:
        """By rank."""
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def signal_all(self, number: int) -> None:
        os.killpg(self.process.pid, number)

    def living(self) -> list[str]:
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
                if int(group) == self.process.pid and state != "Z":
                    found.append(stat.parent.name)
        return found

    def status(self) -> int:
        """Waits until no process of the group is left. A death by signal n gives -n."""
        await_that(lambda: self.has_ended() and not self.living())
        ending = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)
        assert ending
        return ending.si_status if ending.si_code == os.CLD_EXITED else -ending.si_status

    def close(self) -> None:
        if self.process.returncode is None:
            self.signal_all(signal.SIGKILL)
            self.process.wait()
            self.log.close()


class JobTest(unittest.TestCase):
    """Has a folder with a key, the graphs grid.txt and kronecker.txt, and ratings.csv."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.gasket("keygen key")
        self.gasket("generate grid --scale 12 -o grid.txt")
        self.gasket("generate kronecker --scale 9 -o kronecker.txt")
        chance = random.Random(1)
        pairs = {(chance.randrange(300), chance.randrange(100)) for _ in range(5000)}
        rows = [f"{user},{item},{1 + user % 3 + item % 3}\n" for user, item in sorted(pairs)]
        (self.folder / "ratings.csv").write_text("user,item,rating\n" + "".join(rows))

    def start(self, command: Sequence[str]) -> Process:
        process = Process(command, self.folder)
        self.addCleanup(process.close)
        return process

    def gasket(self, words: str) -> None:
        process = self.start([GASKET, *words.split()])
        self.assertEqual(process.status(), 0, process.messages())

    def contents(self, name: str) -> list[bytes]:
        """Of a file, or of a model's arrays."""
        path = self.folder / name
        files = sorted(path.glob("*.npy")) if path.is_dir() else [path]
        self.assertTrue(files)
        return [file.read_bytes() for file in files]

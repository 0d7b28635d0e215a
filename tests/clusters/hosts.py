#!/usr/bin/env python3
"""Runs a gasket command on three hosts that are network namespaces. Needs root."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

RANKS = range(3)


class Hosts:
    """Host r has the address 10.0.0.(r + 1), on its device `wire`. None reaches anything else."""

    def __init__(self) -> None:
        self.hub = f"gasket-{os.getpid()}-hub"
        self.names = [f"gasket-{os.getpid()}-{rank}" for rank in RANKS]

    def ip(self, rank: int, words: str) -> None:
        ip(f"-n {self.names[rank]} {words}")

    def worker(
        self, rank: int, command: Sequence[str], coordinator: str = "10.0.0.1:7000"
    ) -> list[str]:
        place = ["--coordinator", coordinator, "--world-size", "3", "--worker-rank", str(rank)]
        return ["ip", "netns", "exec", self.names[rank], *command, *place]


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


def can_make_hosts() -> bool:
    probe = "ip link add v0 type veth peer name v1 && ip tuntap add mode tun"
    return os.geteuid() == 0 and (
        subprocess.run(f"unshare --net sh -c '{probe}'", shell=True).returncode == 0
    )


@contextmanager
def three_hosts(poor_network: bool = False) -> Iterator[Hosts]:
    """On a poor network, each packet takes 5 ms, and one in a hundred is lost."""
    hosts = Hosts()
    with ExitStack() as undo:
        for name in [hosts.hub, *hosts.names]:
            ip(f"netns add {name}")
            undo.callback(ip, f"netns delete {name}")
        if poor_network:
            command = [sys.executable, str(Path(__file__).with_name("poor_network.py"))]
            router = undo.enter_context(
                subprocess.Popen(
                    ["ip", "netns", "exec", hosts.hub, *command, str(len(RANKS))],
                    stdout=subprocess.PIPE,
                )
            )
            undo.callback(router.kill)
            assert router.stdout and router.stdout.readline(), "the router did not start"
        else:
            ip(f"-n {hosts.hub} link add switch up type bridge")
        for rank in RANKS:
            if not poor_network:
                ip(f"-n {hosts.hub} link add wire{rank} type veth peer name socket{rank}")
                ip(f"-n {hosts.hub} link set socket{rank} master switch up")
            ip(f"-n {hosts.hub} link set wire{rank} netns {hosts.names[rank]} name wire")
            hosts.ip(rank, f"address add 10.0.0.{rank + 1}/24 dev wire")
            hosts.ip(rank, "link set wire up")
            hosts.ip(rank, "link set lo up")
        yield hosts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poor-network", action="store_true", help=three_hosts.__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="with --key or --insecure")
    options = parser.parse_args()
    with three_hosts(options.poor_network) as hosts:
        workers = [subprocess.Popen(hosts.worker(rank, options.command)) for rank in RANKS]
        return max([abs(worker.wait()) for worker in workers])


if __name__ == "__main__":
    sys.exit(main())

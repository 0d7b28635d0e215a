"""Routes among the devices wire0, wire1 and so on, with delay and loss.

This is what `tc netem` does, which not every kernel has.
"""

import fcntl
import os
import random
import select
import struct
import sys
import time
from collections import deque

DELAY_SECONDS = 0.005
LOSS = 0.01

TUNSETIFF = 0x400454CA
IFF_TUN_WITHOUT_HEADER = 0x1001


def open_device(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN_WITHOUT_HEADER))
    return device


def route(devices: list[int]) -> None:
    """An IPv4 packet for an address that ends in n goes to device n - 1."""
    chance = random.Random(1)
    under_way: deque[tuple[float, bytes]] = deque()
    while True:
        patience = max(0, under_way[0][0] - time.monotonic()) if under_way else None
        for device in select.select(devices, [], [], patience)[0]:
            packet = os.read(device, 1 << 16)
            if packet[0] >> 4 == 4 and 1 <= packet[19] <= len(devices) and chance.random() >= LOSS:
                under_way.append((time.monotonic() + DELAY_SECONDS, packet))
        while under_way and under_way[0][0] <= time.monotonic():
            packet = under_way.popleft()[1]
            os.write(devices[packet[19] - 1], packet)


if __name__ == "__main__":
    wires = [open_device(f"wire{rank}") for rank in range(int(sys.argv[1]))]
    print("ready", flush=True)
    route(wires)

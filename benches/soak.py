"""Runs the console for half an hour on 10,000 changing servers, with a tenth of its requests failing.

Its memory must stay flat, and once the changes stop it must show exactly the simulator's servers.
"""

import argparse
import fcntl
import http.client
import json
import re
import statistics
import struct
import sys
import termios
import time
import tomllib
from collections import deque
from pathlib import Path
from typing import Any

from harness import DOWN, console, empty_home, print_table, simulator

SERVERS = "/instance/v1/zones/fr-par-1/servers"
FAILING = 0.1
EFFECTS = [
    "drop-before",
    "drop-after",
    "cut-body",
    {"reply": {"status": 503, "body": "<h1>Service Unavailable</h1>"}},
    {"reply": {"status": 429, "body": "{}", "retry_after": 1}},
]
ALLOWED_GROWTH = 1.1
SECONDS_TO_CATCH_UP = 60
PAGE_DOWN = "\x1b[6~"
ROW = re.compile(r"\b((?:web|guest)-\d{5}) +([a-z]+)")


class Cloud:
    """The simulated Scaleway, reached without fleetdeck."""

    def __init__(self, config: Path) -> None:
        self.account = tomllib.loads(config.read_text())["accounts"]["prod"]
        self.headers = {"X-Auth-Token": Path(self.account["secret"]["file"]).read_text()}
        self.guests: deque[str] = deque()

    def call(self, method: str, target: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection(self.account["endpoint"].removeprefix("http://"))
        connection.request(method, target, None if body is None else json.dumps(body), self.headers)
        reply = connection.getresponse()
        assert reply.status < 300, f"{method} {target}: {reply.read()!r}"
        return json.loads(reply.read() or "null")

    def fail(self, share: float) -> None:
        """Only reads fail, which is all that the console sends here."""
        # Each fault sees only what the ones before it let through.
        each = share / len(EFFECTS)
        faults = [{"method": "GET", "rate": each / (1 - each * n), "effect": it} for n, it in enumerate(EFFECTS)]
        self.call("PUT", "/_sim/faults", faults)

    def come_and_go(self, number: int) -> None:
        """The simulator only stops and starts its servers, so this adds one and deletes an older one."""
        body = {"name": f"guest-{number:05}", "commercial_type": "DEV1-S", "image": "ubuntu_noble"}
        self.guests.append(self.call("POST", SERVERS, body | {"project": self.account["project"]})["server"]["id"])
        if len(self.guests) > 3:
            self.call("DELETE", f"{SERVERS}/{self.guests.popleft()}")

    def states(self) -> dict[str, str]:
        states: dict[str, str] = {}
        while page := self.call("GET", f"{SERVERS}?per_page=100&page={len(states) // 100 + 1}")["servers"]:
            states |= {server["name"]: server["state"] for server in page}
            if len(page) < 100:
                break
        return states


def shown(terminal: Any) -> dict[str, str]:
    """Pages through the whole table."""
    rows: dict[str, str] = {}
    terminal.send("g")
    terminal.settle(3)
    idle_pages = 0
    while idle_pages < 3:
        page = dict(ROW.findall(terminal.text()))
        idle_pages = idle_pages + 1 if page.keys() <= rows.keys() else 0
        rows |= page
        terminal.send(PAGE_DOWN)
        terminal.wait(lambda: True, 2)
        while terminal.wait(lambda: True, 0.5):
            pass
    return rows


def heighten(terminal: Any, rows: int, columns: int) -> None:
    terminal.screen.resize(rows, columns)
    fcntl.ioctl(terminal._fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--servers", type=int, default=10_000)
    options = parser.parse_args()

    with simulator("--servers", options.servers) as sim, empty_home() as env:
        cloud = Cloud(sim.config)
        memory: list[float] = []
        cloud.fail(FAILING)
        with console(sim.config, env, "scaleway.server") as session:
            terminal = session.terminal
            session.since_start("web-00000")
            end = time.monotonic() + options.minutes * 60
            while time.monotonic() < end:
                if len(memory) % 12 == 0:
                    cloud.come_and_go(len(memory) // 12)
                terminal.send(DOWN)
                terminal.settle(5)
                memory.append(terminal.process.memory_info().rss / 2**20)
                print(f"{end - time.monotonic():5.0f} s left, {memory[-1]:.1f} MiB", file=sys.stderr)

            # The requests go on failing while the console catches up.
            cloud.call("PUT", "/_sim/still", True)
            terminal.settle(SECONDS_TO_CATCH_UP)
            requests = cloud.call("GET", "/_sim/requests")
            heighten(terminal, 500, 80)
            on_screen = shown(terminal)
        cloud.fail(0)
        true = cloud.states()

    sixth = len(memory) // 6
    medians = [statistics.median(memory[part * sixth : (part + 1) * sixth]) for part in range(6)]
    wrong = sorted(name for name in true.keys() | on_screen.keys() if true.get(name) != on_screen.get(name))
    lines = [
        ["Requests", f"{requests['total']:,}"],
        ["Of them failed", f"{requests['faulted']:,}"],
        ["Resident MiB, median of each sixth of the run", ", ".join(f"{median:.1f}" for median in medians)],
        ["Resident MiB, highest sample", f"{max(memory):.1f}"],
        ["Servers at the end (stopped)", f"{len(true):,} ({list(true.values()).count('stopped'):,})"],
        ["Rows missing, extra or in another state", str(len(wrong))],
    ]
    print_table(f"Soak of {options.minutes:g} minutes", ["", ""], lines)
    if wrong:
        lines = [[name, f"is {true.get(name)}", f"shown as {on_screen.get(name)}"] for name in wrong[:10]]
        sys.exit(f"the console differs: {lines}")
    if max(medians[3:]) > max(medians[:3]) * ALLOWED_GROWTH:
        sys.exit("its memory grows")


if __name__ == "__main__":
    main()

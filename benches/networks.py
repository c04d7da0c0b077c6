"""Slow networks: round trips to a cloud, what a console at rest costs, and a held key on a slow terminal link."""

import os
import queue
import threading
import time
from contextlib import ExitStack, closing, suppress

from commands import run_once
from harness import ANSWERS, DOWN, PATIENCE, Figures, Terminal, command, console, empty_home, simulator

LATENCY_MS = 100
MAIN_KINDS = {
    "scaleway.server": "servers",
    "upcloud.server-group": "server groups",
    "yandex.instance-group": "instance groups",
    "openstack.volume-attachment": "attachments",
    "vultr.node-pool": "node pools",
}
# Whole periods of every timer: 22 polls of what is in view, one of the rest, and one full sweep.
REST_SECONDS = 308
LINK_BYTES_A_SECOND = 64_000 / 8
KEYS_A_SECOND = 30


def lists(latency: int, seed: int) -> dict[str, tuple[float, int]]:
    """The milliseconds and the requests of each list of the demo's fleet."""
    costs = {}
    with simulator("--still", "--latency", latency, "--seed", seed) as sim, empty_home() as env:
        for kind in [*MAIN_KINDS, "fleet", "attention"]:
            before = sum(sim.requests().values())
            took = run_once(command(sim.config, "list", kind), env)[0]
            costs[f"`list {kind}`"] = took, sum(sim.requests().values()) - before
        with empty_home() as fresh, console(sim.config, fresh) as screen:
            footers = "".join(rf"(?=.*╰ \d+ {noun})" for noun in MAIN_KINDS.values())
            costs["Home, every pane whole"] = screen.since_start(f"(?s)^{footers}(?!.* loading )"), 0
            costs["Home, and its count of findings"] = screen.since_start(r"! \d+ need attention"), 0
    return costs


def round_trips(seed: int) -> dict[str, Figures]:
    near, far = lists(0, seed), lists(LATENCY_MS, seed)
    return {
        "No latency, ms": {name: took for name, (took, _) in near.items()},
        f"{LATENCY_MS} ms of latency, ms": {name: took for name, (took, _) in far.items()},
        "Round trips, with sign-in": {name: round((far[name][0] - near[name][0]) / LATENCY_MS) for name in far},
        "Requests": {name: requests for name, (_, requests) in far.items() if requests},
    }


def at_rest(sizes: list[int]) -> dict[str, Figures]:
    """Home on each fleet, side by side. It counts requests and CPU time, so it needs no quiet machine."""
    fleets = {"The demo's fleet": [], **{f"{rows:,} servers": ["--servers", rows] for rows in sizes}}
    with ExitStack() as stack:
        sims = {name: stack.enter_context(simulator("--still", *options)) for name, options in fleets.items()}
        terminals = {}
        for name, sim in sims.items():
            terminals[name] = stack.enter_context(console(sim.config, stack.enter_context(empty_home()))).terminal
            terminals[name].wait_for(r"(?s)^(?=.*╰ \d+ servers)(?!.* loading )", PATIENCE)
        time.sleep(3)
        before = {name: (sim.requests(), terminals[name].cpu_seconds()) for name, sim in sims.items()}
        time.sleep(REST_SECONDS)

        def cost(name: str) -> Figures:
            sent, cpu = before[name]
            rates = {cloud: (total - sent[cloud]) * 60 / REST_SECONDS for cloud, total in sims[name].requests().items()}
            figures = {f"Requests a minute, {cloud}": rate for cloud, rate in rates.items()}
            return figures | {"CPU, %": (terminals[name].cpu_seconds() - cpu) * 100 / REST_SECONDS}

        return {name: cost(name) for name in sims}


class SlowTerminal(Terminal):  # type: ignore[misc, unused-ignore]
    """At the far end of a slow link that, like ssh, takes all that the program writes and queues it."""

    def _read(self) -> None:
        queued: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._deliver, args=[queued], daemon=True).start()
        with suppress(OSError):
            while chunk := os.read(self._fd, 1 << 16):
                queued.put(chunk)

    def _deliver(self, queued: queue.Queue[bytes]) -> None:
        with suppress(OSError):
            while chunk := queued.get():
                time.sleep(len(chunk) / LINK_BYTES_A_SECOND)
                self._chunks.put((time.perf_counter(), chunk))
                os.write(self._fd, b"".join(answer for question, answer in ANSWERS.items() if question in chunk))


def held_key(seconds: int, seed: int) -> Figures:
    """A backlog would grow with the time for which the key was held."""
    presses = seconds * KEYS_A_SECOND
    with (
        simulator("--still", "--servers", 10_000, "--seed", seed) as sim,
        empty_home() as env,
        closing(SlowTerminal(command(sim.config, "scaleway.server"), env=env)) as terminal,
    ):
        terminal.wait_for(r"(?s)─ (now|\d+s) ╮.*╰ 10000 servers", PATIENCE)
        for _ in range(presses):
            time.sleep(1 / KEYS_A_SECOND)
            released = terminal.send(DOWN)
        arrived = terminal.wait_for(f"▶ ● web-{presses:05}", PATIENCE)
    return {"From letting go to the last row on screen, ms": (arrived - released) * 1000}

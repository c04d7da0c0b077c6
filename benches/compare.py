#!/usr/bin/env python3
"""Measures fleetdeck on N servers and each installed peer on N pods, with one probe, and prints the ratios."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from harness import TOOLS, Figures, Simulator, command, empty_home, figure, print_table, simulator

PEERS = ["sofka", "k9s"]
LARGE = 10_000
# A run that times only the start and the filter.
BRIEF = ["--idle", "0.01", "--presses", "2"]


@dataclass
class Target:
    title: str
    key: str
    # The highest ratio to the best peer that meets it, below `LARGE` rows and from there up.
    small: float | None
    large: float


TARGETS = [
    Target("Start to rows on screen, ms", "ready_ms", 1 / 2, 1 / 2),
    Target("Start to the whole list, ms", "whole_ms", None, 1 / 2),
    Target("Arrow key to screen, p95, ms", "key_p95_ms", 1 / 2, 1 / 2),
    Target("Filter typed to result, ms", "filter_ms", 1 / 2, 1 / 10),
    Target("CPU at rest, %", "idle_cpu_percent", 1 / 2, 1 / 2),
    Target("Peak memory, MiB", "peak_rss_mib", 1 / 2, 1 / 3),
    Target("Bytes per arrow key", "key_bytes", 1, 1),
]


def run_tool(tool: str, *words: str) -> Figures:
    """No figures if the program does not get there within the probe's time-out."""
    with empty_home() as env:
        done = subprocess.run([sys.executable, TOOLS / tool, *words], env=env, capture_output=True, text=True)
    print(*words, done.stdout.strip() or done.stderr.strip().splitlines()[-1], sep=" ", file=sys.stderr)
    return dict(json.loads(done.stdout)) if done.returncode == 0 else {}


def with_medians(probe: Callable[..., Figures], runs: int) -> Figures:
    """One full run. Its start and its filter are single samples, so brief runs add more of those."""
    full = probe()
    if not full:
        return {}
    samples = [full, *filter(None, (probe(*BRIEF) for _ in range(runs - 1)))]
    return full | {key: statistics.median(sample[key] for sample in samples) for key in ("ready_ms", "filter_ms")}


def measure_fleetdeck(sim: Simulator, rows: int, runs: int, *view: str) -> Figures:
    def probe(ready: str, *options: str) -> Figures:
        return run_tool("tui_probe.py", "--ready", ready, *options, "--", *command(sim.config, *view))

    last = f"web-{rows - 1:05}"
    whole = with_medians(
        partial(probe, f" {rows} servers", "--filter", f"/{last}", "--filtered", f"{last}.*running"), runs
    )
    firsts = [probe("web-00000", *BRIEF)["ready_ms"] for _ in range(runs)]
    return whole | {"whole_ms": whole["ready_ms"], "ready_ms": statistics.median(firsts)}


def measure_peer(path: str, rows: int, runs: int) -> Figures:
    """A peer shows no row until it has them all."""
    figures = with_medians(partial(run_tool, "peer_baseline.py", path, str(rows), "--timeout", "30"), runs)
    return figures and figures | {"whole_ms": figures["ready_ms"]}


def verdict(target: Target, rows: int, ours: Figures, peers: list[Figures]) -> str:
    best = min((figures[target.key] for figures in peers if figures), default=None)
    if not best:
        return "-"
    ratio, limit = ours[target.key] / best, target.large if rows >= LARGE else target.small
    return f"{ratio:.2g}" + (" missed" if limit and ratio > limit else "")


def report(rows: int, ours: dict[str, Figures], peers: dict[str, Figures]) -> None:
    def line(target: Target) -> list[str]:
        limit = target.large if rows >= LARGE else target.small
        values = [figure(figures.get(target.key)) for figures in (ours | peers).values()]
        ratios = [verdict(target, rows, figures, list(peers.values())) for figures in ours.values()]
        return [target.title, *values, *ratios, f"{limit:.2g}" if limit else "-"]

    header = ["", *ours, *peers, *(f"Ratio, {name}" for name in ours), "Target"]
    print_table(f"{rows:,} rows", header, map(line, TARGETS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--runs", type=int, default=3, help="samples of each start and filter")
    parser.add_argument("--peers", nargs="*", default=PEERS, help="names on PATH, or paths")
    options = parser.parse_args()
    installed = {path.rsplit("/", 1)[-1]: path for name in options.peers if (path := shutil.which(name))}
    if not installed:
        print("No peer is installed, so there are no ratios.", file=sys.stderr)
    for rows in options.rows:
        with simulator("--still", "--servers", rows) as sim:
            measure = partial(measure_fleetdeck, sim, rows, options.runs)
            ours = {"list": measure("scaleway.server"), "Home": measure()}
        report(rows, ours, {name: measure_peer(path, rows, options.runs) for name, path in installed.items()})


if __name__ == "__main__":
    main()

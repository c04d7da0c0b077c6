"""What the benchmarks share: the binary, a simulator, a console in a pseudo-terminal, and their tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("FLEETDECK_BINARY", ROOT / "target/release/fleetdeck"))
TOOLS = Path(os.environ.get("FLEETDECK_SHARED", ROOT.parent / "shared")) / "tools"

for needed in (BINARY, TOOLS / "tui_probe.py"):
    if not needed.exists():
        sys.exit(f"the benchmarks cannot run: {needed} is missing")
sys.path.append(str(TOOLS))

import tui_probe  # type: ignore[import-not-found, unused-ignore]  # noqa: E402

ANSWERS, Terminal = tui_probe.ANSWERS, tui_probe.Terminal

DOWN, ENTER, ESCAPE, REFRESH = "\x1b[B", "\r", "\x1b", "\x12"
PATIENCE = 40.0

Figures = dict[str, float]


@dataclass
class Simulator:
    config: Path

    def requests(self) -> dict[str, int]:
        """How many each cloud has been sent."""
        accounts = tomllib.loads(self.config.read_text())["accounts"].values()
        return {account["cloud"]: _record(account)["total"] for account in accounts}


def _record(account: dict[str, str]) -> Any:
    origin = "/".join(account.get("endpoint", account.get("auth_url", "")).split("/")[:3])
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{origin}/_sim/requests") as reply:
        return json.load(reply)


@contextmanager
def simulator(*options: object) -> Iterator[Simulator]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.toml")
        command = [str(word) for word in (BINARY, "sim", "--dir", folder, *options)]
        with subprocess.Popen(command, env={}, stderr=subprocess.DEVNULL) as process:
            try:
                while not config.exists():
                    if process.poll() is not None:
                        sys.exit(f"{command} ended with status {process.returncode}")
                    time.sleep(0.02)
                yield Simulator(config)
            finally:
                process.kill()


@contextmanager
def empty_home() -> Iterator[dict[str, str]]:
    """The environment of a user who has no config, cache or history."""
    with tempfile.TemporaryDirectory() as home:
        yield {"HOME": home, "LANG": "C.UTF-8"}


def command(config: Path, *words: str) -> list[str]:
    return [str(BINARY), "--config", str(config), *words]


class Console:
    """fleetdeck on a screen of 160 by 48. Times are milliseconds."""

    def __init__(self, terminal: Any) -> None:
        self.terminal = terminal

    def since_start(self, pattern: str) -> float:
        return float(self.terminal.wait_for(pattern, PATIENCE) - self.terminal.started) * 1000

    def time(self, keys: str, pattern: str) -> float:
        """From typing `keys` to the bytes that put `pattern` on the screen."""
        self.terminal.settle(0.05)
        sent = self.terminal.send(keys)
        return float(self.terminal.wait_for(pattern, PATIENCE) - sent) * 1000


@contextmanager
def console(config: Path, env: dict[str, str], *view: str) -> Iterator[Console]:
    terminal = Terminal(command(config, *view), env=env)
    try:
        yield Console(terminal)
    finally:
        terminal.close()


def figure(value: float | None) -> str:
    """To three digits or so."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_table(title: str, header: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    """In Markdown, as docs/performance.md holds it."""
    print(f"\n### {title}\n")
    for line in (header, ["---"] * len(header), *lines):
        print("|", " | ".join(line), "|", flush=True)


def print_figures(title: str, columns: dict[str, Figures]) -> None:
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    lines = ([name, *(figure(figures.get(name)) for figures in columns.values())] for name in names)
    print_table(title, ["", *columns], lines)

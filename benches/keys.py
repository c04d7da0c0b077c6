"""The console on a large fleet: how long each screen takes to fill, and the slowest key of each thing done in it."""

import itertools
import random
import re
import statistics
import time

from harness import DOWN, ENTER, ESCAPE, REFRESH, Console, Figures, Simulator, console, empty_home, simulator

UP, MARK_ALL, STOP = "\x1b[A", "\x01", "D"
# Longer than the time between two polls.
CHURN_SECONDS = 16
PLANNED = 1_000


def slowest_key(screen: Console, prompt: str, text: str) -> float:
    """Types `text` a key at a time. The frame that echoes a key also holds its result."""
    return max(screen.time(key, re.escape(prompt + text[: at + 1])) for at, key in enumerate(text))


def filters(screen: Console, rows: int, rng: random.Random) -> Figures:
    number, host = f"{rng.randrange(rows):05}", rng.randrange(1, 255)
    forms = {
        "word": f"web-{number}",
        "negation": f"!{number[-3:]}",
        "field": "status=stopped,running",
        "glob": f"name=*{number[-2:]}",
        "regular expression": f"name~^w.b-\\d+{number[-1]}$",
        "number": f"cost>{rng.randrange(10, 40)}",
        "age": f"age<{rng.randrange(2, 29)}d",
        "tag": "tag=prod",
        "label": "label.env=prod",
        "address": f"198.51.100.{host}",
        "network": f"203.0.113.{host}/28",
    }
    figures = {}
    for form, text in forms.items():
        screen.time("/", "keep the filter")
        figures[f"Key: filter by {form}"] = slowest_key(screen, "\n /", text)
        screen.time(ESCAPE, f"╰ {rows} servers")
    return figures


def sort_by(screen: Console, column: str) -> float:
    screen.time("o", "Sort by")
    screen.time(column, f"› {column}")
    return screen.time(ENTER, f"{column.upper()}[↑↓]")


def server_list(sim: Simulator, rows: int, rng: random.Random) -> Figures:
    with empty_home() as env:
        with console(sim.config, env, "scaleway.server") as screen:
            figures = {"Open the servers": screen.since_start(f"╰ {rows} servers")}
            screen.terminal.settle(0.5)
            figures |= filters(screen, rows, rng)
            columns = ["status", "type", "address", "cost", "age", "labels", "name", "name"]
            figures["Key: sort"] = max(sort_by(screen, column) for column in columns)
            figures["Key: mark all"] = screen.time(MARK_ALL, f"{rows} marked")
            figures["Key: actions of all marked"] = screen.time("a", f"{rows} marked rows")
            screen.time(ESCAPE, "unmark")
            screen.time(ESCAPE, f"╰ {rows} servers · €")
            opening = screen.time(":", "Go to")
            figures["Key: palette"] = max(opening, slowest_key(screen, "› ", f"wb{rng.randrange(rows):05}"))
            screen.time(ESCAPE, "enter open")
            screen.time("/name~^web-00\\d{3}$" + ENTER + MARK_ALL, f"{min(rows, PLANNED)} marked")
            figures[f"Plan a stop of {PLANNED:,}"] = screen.time(STOP, "y apply")
            figures["Key: scroll that plan"] = screen.time("\x1b[6~", "y apply")
            figures["Peak memory after all of these, MiB"] = screen.terminal.peak_rss_mib()
        with console(sim.config, env, "scaleway.server") as screen:
            return figures | {"Open the servers from the cache": screen.since_start(f"╰ {rows} servers")}


def gathered_views(sim: Simulator, rows: int) -> Figures:
    whole = r"─ (now|\d+s) ╮"
    with empty_home() as env, console(sim.config, env, "fleet") as screen:
        figures = {"Open Fleet": screen.since_start(f"(?s){whole}.*scaleway {rows} ")}
        screen.time("0", "tab pane")
        figures["Key: from Home to Fleet"] = screen.time("F", f"scaleway {rows} ")
    with empty_home() as env, console(sim.config, env, "attention") as screen:
        return figures | {"Open Attention": screen.since_start(whole)}


def forms(sim: Simulator, rows: int) -> Figures:
    with empty_home() as env, console(sim.config, env, "scaleway.snapshot") as screen:
        screen.since_start("0 snapshots")
        screen.time("n", "New snapshot")
        screen.time(DOWN, "▶  volumeId")
        figures = {"Open a picker with a choice a row": screen.time(ENTER, rf"› +({rows}|{rows + 1}) │")}
        figures["Key: picker"] = max(slowest_key(screen, "› ", "nobsbs"), slowest_key(screen, "› nobsbs", "qz"))
    with empty_home() as env, console(sim.config, env, "yandex.instance-group") as screen:
        screen.since_start(r"╰ \d+ instance groups")
        figures["Open the Yandex form"] = screen.time("e", "Edit instance group")
        return figures | {"Key: Yandex form": max(screen.time(key, "") for key in [DOWN, ENTER] + [DOWN] * 12)}


def moves(screen: Console, seconds: float) -> list[float]:
    """Down and up, fast enough that some key meets whatever else the console is doing."""
    terminal, times, end = screen.terminal, [], time.monotonic() + seconds

    def cursor() -> int | None:
        return next((y for y, line in terminal.screen.buffer.items() if line[1].data == "▶"), None)

    for key in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle([DOWN, UP])):
        before, sent = cursor(), terminal.send(key)
        # At either end of a list that has just changed, a key moves nothing.
        if arrived := terminal.wait(lambda: cursor() not in (before, None), 2):  # noqa: B023
            times.append((arrived - sent) * 1000)
    return times


def under_churn(rows: int, seed: int) -> Figures:
    with (
        simulator("--servers", rows, "--seed", seed) as sim,
        empty_home() as env,
        console(sim.config, env, "scaleway.server") as screen,
    ):
        screen.since_start(f"╰ {rows} servers")
        sort_by(screen, "address")
        screen.time("/tag=prod" + ENTER, "/tag=prod")
        churning = moves(screen, CHURN_SECONDS)
        screen.terminal.send(REFRESH)
        refreshing = moves(screen, 2)
    return {
        "Key: arrow under churn, median": statistics.median(churning),
        "Key: arrow under churn, slowest": max(churning),
        "Key: arrow during a full refresh, slowest": max(refreshing),
    }


def measure(rows: int, seed: int) -> Figures:
    with simulator("--still", "--servers", rows, "--seed", seed) as sim:
        figures = server_list(sim, rows, random.Random(seed)) | gathered_views(sim, rows) | forms(sim, rows)
    return figures | under_churn(rows, seed)

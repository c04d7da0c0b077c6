"""The command line: each output on a large fleet, and a full history."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from harness import Figures, command, console, empty_home, simulator

RUNS = 3


def run_once(words: Sequence[str], env: dict[str, str]) -> tuple[float, float]:
    """Milliseconds, and peak MiB. Linux counts that peak from this script's own size up."""
    began = time.perf_counter()
    with subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return (time.perf_counter() - began) * 1000, usage.ru_maxrss / 1024


def median_ms(words: Sequence[str], env: dict[str, str]) -> float:
    return statistics.median(run_once(words, env)[0] for _ in range(RUNS))


def outputs(rows: int, seed: int) -> Figures:
    servers = "list scaleway.server"
    lines = [f"{servers} -o {output}" for output in ("table", "csv", "json", "yaml")]
    lines += [f"{servers} --filter tag=prod --sort address", "list fleet", "list attention"]
    lines += ["get scaleway.server web-00042"]
    with simulator("--still", "--servers", rows, "--seed", seed) as sim, empty_home() as env:
        runs = {line: [run_once(command(sim.config, *line.split()), env) for _ in range(RUNS)] for line in lines}
    figures = {f"`{line}`": statistics.median(ms for ms, _ in runs[line]) for line in runs}
    return figures | {"Peak memory of any, MiB": max(mib for samples in runs.values() for _, mib in samples)}


def history(jobs: int) -> Figures:
    """One real job, copied until the history has `jobs` of them."""
    with simulator("--still", "--speed", 100, "--servers", 1) as sim, empty_home() as env:
        stop = command(sim.config, "run", "stop", "scaleway.server", "web-00000", "--yes")
        subprocess.run(stop, env=env, check=True, capture_output=True)
        (file,) = Path(env["HOME"]).rglob("jobs/*.json")
        job = json.loads(file.read_text())
        for copy in (f"{job['id']}{number}" for number in range(1, jobs)):
            file.with_stem(copy).write_text(json.dumps(job | {"id": copy}))
        figures = {f"`jobs -o {to}`": median_ms(command(sim.config, "jobs", "-o", to), env) for to in ("table", "json")}
        with console(sim.config, env) as screen:
            screen.since_start("need attention")
            figures["Open Jobs"] = screen.time("J", f"╰ {jobs} jobs")
            return figures | {"Key: filter": screen.time("/stop", "\n /stop")}

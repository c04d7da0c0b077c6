#!/usr/bin/env python3
"""Times what the comparison with the peers leaves out, at small and large sizes."""

import argparse
import random
import sys
from pathlib import Path

import against_curl
import commands
import keys
import networks
from harness import print_figures

PARTS = ["console", "commands", "history", "latency", "link", "rest"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 10_000, 100_000], help="from 1,000 to 100,000")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 16), help="of the fleet and of what is typed")
    parser.add_argument("--lab", type=Path, help="the folder of a running, seeded OpenStack lab")
    options = parser.parse_args()
    sizes, seed = {f"{rows:,} rows": rows for rows in options.rows}, options.seed
    # The thread that stamps the console's output must not wait for the one that draws it.
    sys.setswitchinterval(0.0002)
    print(f"Seed {seed}.")

    if "console" in options.only:
        print_figures("The console, ms", {size: keys.measure(rows, seed) for size, rows in sizes.items()})
    if "commands" in options.only:
        print_figures("The command line, ms", {size: commands.outputs(rows, seed) for size, rows in sizes.items()})
    if "history" in options.only:
        print_figures("The history, ms", {f"{jobs:,} jobs": commands.history(jobs) for jobs in (200, 2_000)})
    if "latency" in options.only:
        print_figures("Round trips", networks.round_trips(seed))
    if "link" in options.only:
        print_figures("A 64 kbit/s link", {f"Held for {held} s": networks.held_key(held, seed) for held in (3, 9, 27)})
    if options.lab:
        print_figures("The OpenStack lab, ms", against_curl.measure(options.lab))
    if "rest" in options.only:
        print_figures(f"Home at rest for {networks.REST_SECONDS} s", networks.at_rest(options.rows))


if __name__ == "__main__":
    main()

"""Fixtures of the witness suite: the binary, a simulator, and the folder of references and recordings."""

import os
import subprocess
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FLEETDECK_BINARY", ROOT / "target/debug/fleetdeck"))
SHARED = Path(os.environ.get("FLEETDECK_SHARED", ROOT.parent / "shared"))


def pytest_sessionstart() -> None:
    for needed in (BINARY, SHARED / "recordings"):
        if not needed.exists():
            pytest.exit(f"THE WITNESS SUITE CANNOT RUN: {needed} is missing", returncode=1)


@dataclass
class Sim:
    config: Path

    def account(self, name: str) -> dict[str, str]:
        """The keys of `[accounts.NAME]`, with the secret read from its file."""
        keys = tomllib.loads(self.config.read_text())["accounts"][name]
        return keys | {"secret": Path(keys["secret"]["file"]).read_text()}


@pytest.fixture(scope="session")
def shared() -> Path:
    return SHARED


@pytest.fixture
def sim(tmp_path: Path) -> Iterator[Sim]:
    config = tmp_path / "sim/config.toml"
    with subprocess.Popen([BINARY, "sim", "--dir", config.parent, "--still", "--speed", "20"], env={}) as process:
        try:
            while not config.exists():
                assert process.poll() is None, "the simulator exited"
                time.sleep(0.01)
            yield Sim(config)
        finally:
            process.kill()

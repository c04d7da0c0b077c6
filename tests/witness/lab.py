"""A real OpenStack on loopback, with its official client."""

import json
import os
import subprocess
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import yaml


@dataclass
class Lab:
    directory: Path

    def openstack(self, *words: str) -> str:
        """Runs the official client, as the lab's member unless `--os-cloud` says otherwise."""
        env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.directory / "home"),
            "OS_CLIENT_CONFIG_FILE": str(self.directory / "clouds.yaml"),
            "OS_CLOUD": "lab",
        }
        command = ["openstack", "--os-compute-api-version", "2.79", *words]
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"openstack {words}\n{done.stdout}{done.stderr}"
        return done.stdout

    def json(self, *words: str) -> Any:
        return json.loads(self.openstack(*words, "-f", "json"))

    def await_compute(self) -> None:
        """A lab that was down for long finds no host for a server until Nova's next heartbeat."""
        deadline = time.monotonic() + 300
        services = ("--os-cloud", "lab-admin", "compute", "service", "list", "--service", "nova-compute")
        while not any(service["State"] == "up" for service in self.json(*services)):
            assert time.monotonic() < deadline, "the lab's nova-compute does not come up"

    def account(self) -> dict[str, str]:
        """The keys of a fleetdeck account for the same member, as `Fleetdeck.configure` takes them."""
        auth = yaml.safe_load((self.directory / "clouds.yaml").read_text())["clouds"]["lab"]["auth"]
        return {
            "cloud": "openstack",
            "auth_url": auth["auth_url"],
            "username": auth["username"],
            "project": auth["project_name"],
            "secret": auth["password"],
        }

    @staticmethod
    def unique(name: str) -> str:
        """A name that nothing else in the lab has, since it outlives a run."""
        return f"witness-{name}-{uuid.uuid4().hex[:6]}"


@pytest.fixture(scope="session")
def lab(shared: Path) -> Lab:
    """Starts the lab unless it runs, and leaves it running: a start takes from half a minute to five."""
    directory = Path(os.environ.get("FLEETDECK_LAB", "/tmp/openstack-lab"))
    up = subprocess.run([shared / "tools/openstack-lab", "up", directory], capture_output=True, text=True)
    if up.returncode != 0:
        pytest.fail(f"THE OPENSTACK LAB CANNOT START:\n{up.stderr}", pytrace=False)
    started = Lab(directory)
    started.await_compute()
    return started

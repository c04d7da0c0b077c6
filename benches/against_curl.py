"""The command line against curl, on a real OpenStack lab."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
from commands import run_once
from harness import BINARY, Figures, empty_home

RUNS = 11
CURL = ["/usr/bin/curl", "--silent", "--fail"]
# The kind, its service, and the microversion that fleetdeck asks for.
LISTS = {
    "servers": ("openstack.server", "compute", "compute 2.79"),
    "volumes": ("openstack.volume", "volumev3", "volume 3.42"),
}


def sign_in_request(auth: dict[str, str]) -> list[str]:
    user = {"name": auth["username"], "password": auth["password"], "domain": {"name": auth["user_domain_name"]}}
    project = {"name": auth["project_name"], "domain": {"name": auth["project_domain_name"]}}
    body = {"auth": {"identity": {"methods": ["password"], "password": {"user": user}}, "scope": {"project": project}}}
    return [*CURL, "--json", json.dumps(body), f"{auth['auth_url']}/auth/tokens"]


def public_url(catalog: list[Any], service: str) -> str:
    endpoints = next(entry["endpoints"] for entry in catalog if entry["type"] == service)
    return str(next(endpoint["url"] for endpoint in endpoints if endpoint["interface"] == "public"))


def measure(lab: Path) -> dict[str, Figures]:
    """fleetdeck keeps no token on disk, so each of its runs signs in. The programs take turns."""
    clouds = lab / "clouds.yaml"
    sign_in = sign_in_request(yaml.safe_load(clouds.read_text())["clouds"]["lab"]["auth"])
    answer = subprocess.check_output([*sign_in, "--write-out", "\n%header{x-subject-token}"], env={}, text=True)
    body, token = answer.rsplit("\n", 1)
    catalog, columns = json.loads(body)["token"]["catalog"], {}
    with empty_home() as env:
        config = Path(env["HOME"], "config.toml")
        config.write_text('discover = false\n[accounts.lab]\ncloud = "openstack"\nprofile = "lab"\n')
        env |= {"OS_CLIENT_CONFIG_FILE": str(clouds)}
        for name, (kind, service, version) in LISTS.items():
            headers = ["--header", f"x-auth-token: {token}", "--header", f"openstack-api-version: {version}"]
            programs = {
                "fleetdeck, sign-in and list": [str(BINARY), "--config", str(config), "list", kind, "-o", "json"],
                "curl, list": [*CURL, *headers, f"{public_url(catalog, service)}/{name}/detail"],
                "curl, sign-in": sign_in,
            }
            turns = [{title: run_once(words, env)[0] for title, words in programs.items()} for _ in range(RUNS)]
            figures = {title: statistics.median(turn[title] for turn in turns) for title in programs}
            listed = json.loads(subprocess.check_output(programs["fleetdeck, sign-in and list"], env=env))
            columns[f"{len(listed)} {name}"] = figures | {
                "Target: curl's list + 15% + 20": figures["curl, list"] * 1.15 + 20
            }
    return columns

"""Discovery and renewal against a real Keystone, in a lab of its own whose tokens last a few seconds."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY
from lab import Lab

TOKEN_SECONDS = 8
PATIENCE = 120


@pytest.fixture(scope="module")
def hasty_lab(shared):
    directory = Path(os.environ.get("FLEETDECK_LAB", "/tmp/openstack-lab") + "-short-tokens")
    tool = shared / "tools/openstack-lab"
    env = os.environ | {"OPENSTACK_LAB_PORT": "15100", "OPENSTACK_LAB_TOKEN_TTL": str(TOKEN_SECONDS)}
    try:
        up = subprocess.run([tool, "up", directory], env=env, capture_output=True, text=True)
        if up.returncode != 0:
            pytest.fail(f"THE OPENSTACK LAB CANNOT START:\n{up.stderr}", pytrace=False)
        yield Lab(directory)
    finally:
        subprocess.run([tool, "down", directory], capture_output=True)


def openrc(lab):
    return dict(shlex.split(line)[1].split("=", 1) for line in (lab.directory / "openrc").read_text().splitlines())


def servers(operator, account):
    return {
        row["name"] for row in json.loads(operator.run("list", "openstack.server", "--account", account, "-o", "json"))
    }


def states(operator):
    return {report["name"]: report["state"] for report in json.loads(operator.run("accounts", "-o", "json"))}


def test_each_entry_of_clouds_yaml_works_and_the_openrc_is_one_of_them(operator, hasty_lab):
    operator.env |= openrc(hasty_lab) | {"OS_CLIENT_CONFIG_FILE": str(hasty_lab.directory / "clouds.yaml")}
    assert states(operator) == {"lab": "works", "lab-admin": "works", "lab-appcred": "works"}
    assert servers(operator, "lab") == servers(operator, "lab-appcred") >= {"app-1", "app-2", "store-1"}
    assert servers(operator, "lab-admin") == set()


@pytest.mark.parametrize("ending", ["", "/", "/v3", "/v3/"])
def test_the_openrc_alone(operator, hasty_lab, ending):
    operator.env |= openrc(hasty_lab)
    operator.env["OS_AUTH_URL"] = operator.env["OS_AUTH_URL"].removesuffix("/v3") + ending
    assert "app-1" in servers(operator, "openstack-env")


def test_a_token_works_until_it_expires(operator, hasty_lab):
    variables = openrc(hasty_lab)
    del variables["OS_PASSWORD"], variables["OS_USERNAME"]
    token = hasty_lab.json("token", "issue")["id"]
    operator.env |= variables | {"OS_AUTH_TYPE": "token", "OS_TOKEN": token}
    assert states(operator) == {"openstack-env": "works"}
    time.sleep(TOKEN_SECONDS + 1)
    assert "Put a valid secret in the variable OS_TOKEN" in operator.run("accounts", status=1)


def test_a_console_outlives_several_tokens(operator, hasty_lab, terminal):
    log, volume = operator.home / "requests.log", hasty_lab.unique("volume")
    console = terminal([str(BINARY), "--log", str(log), "openstack.volume"], operator.env | openrc(hasty_lab))
    console.wait_for("data-1", PATIENCE)
    assert console.wait(lambda: log.read_text().count("/auth/tokens -> 201") >= 4, PATIENCE)
    hasty_lab.openstack("volume", "create", "--size", "1", volume)
    console.wait_for(volume, PATIENCE)
    hasty_lab.openstack("volume", "delete", volume)
    assert "-> 401" not in log.read_text(), "a token was not renewed in time"

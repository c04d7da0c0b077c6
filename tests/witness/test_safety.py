"""A real SSH connection is cut under a job, and a real Nova is stopped under a console."""

import json
import os
import shlex
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from conftest import BINARY

SERVER = "scaleway.server"
PATIENCE = 120


def until(done):
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def switch(sim, method, name, body=None):
    url = f"{sim.account('prod')['endpoint']}/_sim/{name}"
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.loads(reply.read() or "null")


def process_state(pid):
    """The fields of /proc/PID/stat after the name, or None if the process has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()
    except FileNotFoundError:
        return None
    return None if fields[0] == "Z" else fields


@pytest.mark.parametrize("through", ["console", "command line"])
def test_a_type_change_outlives_its_ssh_connection(through, sim, sshd, fleetdeck, terminal):
    def writes():
        return [seen["body"] for seen in switch(sim, "GET", "requests")["latest"] if seen["method"] != "GET"]

    # The reply to the power-off is held back, so the cut comes before the type is changed.
    switch(sim, "PUT", "faults", [{"method": "POST", "times": 1, "effect": {"delay-ms": 5000}}])
    words = [SERVER] if through == "console" else ["update", SERVER, "web-1", "--set", "type=PRO2-XS"]
    variables = [f"HOME={fleetdeck.home}", "TERM=xterm-256color", "EDITOR=/bin/sed -i s/PRO2-XXS/PRO2-XS/"]
    program = shlex.join(["env", "-i", *variables, str(BINARY), "--config", str(sim.config), *words])
    pid_file = fleetdeck.home / "pid"
    ssh = terminal(sshd.command(f"echo $$ >{shlex.quote(str(pid_file))}; exec {program}"), fleetdeck.env)
    dialogue = [("web-1", "/web-1\re"), ("review", "\x0f"), ("PRO2-XS", "\x13"), ("y apply", "y")]
    for pattern, keys in dialogue if through == "console" else [(r"Apply\?", "y\r")]:
        ssh.wait_for(pattern, PATIENCE)
        ssh.send(keys)
    until(writes)
    ssh.process.kill()
    ssh.process.wait()
    assert writes() == ['{"action":"poweroff"}']

    until(lambda: process_state(int(pid_file.read_text())) is None)
    server = fleetdeck.json(sim.config, "get", SERVER, "web-1")
    assert (server["status"], server["type"]) == ("running", "PRO2-XS")
    assert [job["outcome"] for job in fleetdeck.json(sim.config, "jobs")] == ["done"]


def test_the_console_keeps_its_rows_while_nova_is_down_and_recovers(lab, shared, fleetdeck, terminal):
    config = fleetdeck.configure(**lab.account())
    name = min(row["name"] for row in fleetdeck.json(config, "list", "openstack.server"))
    console = terminal([str(BINARY), "--config", str(config), "openstack.server"], fleetdeck.env)
    console.wait_for(name, PATIENCE)

    pid, started = (lab.directory / "run/nova-api.pid").read_text().split()
    assert process_state(pid)[19] == started.rsplit("/", 1)[1], "the pid file names another process"
    try:
        os.killpg(int(pid), signal.SIGKILL)
        until(lambda: process_state(pid) is None)
        console.wait_for("cannot connect", PATIENCE)
        assert name in console.text() and "old, incomplete" in console.text()
        assert "cannot connect" in fleetdeck.run(config, "list", "openstack.server", status=3).stderr
        assert fleetdeck.json(config, "list", "openstack.volume")
    finally:
        subprocess.run([shared / "tools/openstack-lab", "up", lab.directory], check=True, capture_output=True)

    assert console.wait(lambda: "incomplete" not in console.text() and name in console.text(), PATIENCE)

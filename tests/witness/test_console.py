"""The console in a pseudo-terminal, against a real OpenStack and inside a real SSH login."""

import re
import shlex
import shutil

from conftest import BINARY
from test_openstack_lab import bench as bench

PATIENCE = 120


def play(console, *steps):
    """Each step is a pattern to wait for, and then the keys to press."""
    for pattern, keys in steps:
        console.settle(0.05)
        if not re.search(pattern, console.text()):
            console.wait_for(pattern, PATIENCE)
        console.send(keys)


def test_the_form_attaches_and_detaches_on_the_lab(bench, terminal):
    servers = [bench.server(), bench.server()]
    plain, tagged, shared = bench.volume(), bench.volume(), bench.volume("--type", "multiattach")
    console = terminal([str(BINARY), "--config", str(bench.config)], bench.fleetdeck.env)

    def attach(server, volume, rest=""):
        play(
            console,
            ("n new", "n"),
            ("New attachment", f"{server}\r"),
            (rf"instanceId\* +{server}", f"{volume}\r"),
            (rf"volumeId\* +{volume}", f"{rest}\x13"),
            ("y apply", "y"),
            (rf"{volume}: done[\s\S]*n new", ""),
            (rf"{volume} +in-use +{server}", ""),
        )

    def tags(server):
        return {bench.show("volume", disk["Volume ID"])["name"]: disk["Tag"] for disk in bench.disks(server)}

    attach(servers[0], plain)
    attach(servers[0], tagged, "\tlogs")
    for server in servers:
        attach(server, shared, "\t\t ")
    assert tags(servers[0]) == {plain: None, tagged: "logs", shared: None}
    assert tags(servers[1]) == {shared: None}

    play(console, ("n new", f"/{plain}\r\x04"), ("enter apply", f"{plain}\r"), (f"Delete attachment {plain}: done", ""))
    assert bench.show("volume", plain)["status"] == "available"
    play(
        console,
        ("Nothing matches", f"/\x15server={','.join(servers)}\x01"),
        ("3 marked", "\x04"),
        ("enter apply", "3\r"),
        ("All 3 are done", "q"),
    )
    assert [bench.disks(server) for server in servers] == [[], []]


def test_inside_an_ssh_login_its_ssh_action_opens_a_shell_and_comes_back(sshd, fleetdeck, replay, terminal):
    machine = {"id": "1", "label": "-oProxyCommand=x", "main_ip": "127.0.0.1", "power_status": "running"}
    origin = replay(lambda *_: (200, {}, {"instances": [machine], "plans": []}))
    config = fleetdeck.configure(cloud="vultr", endpoint=origin)
    config.write_text(f'{config.read_text()}\nssh = {{ user = "{sshd.user}", port = {sshd.port} }}\n')
    # The user's own ssh, which knows this server's keys.
    own_ssh = fleetdeck.home / "ssh"
    own_ssh.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {sshd.client_config} "$@"\n')
    own_ssh.chmod(0o755)
    remote = ["env", f"PATH={fleetdeck.home}", str(BINARY), "--config", str(config), "vultr.instance"]
    console = terminal(sshd.command(shlex.join(remote)), fleetdeck.env)

    play(console, ("1 instance", "S"), (r"[#$] ", "clear; echo shell-$((6*7)) on $SSH_CONNECTION\r"))
    play(console, (rf"shell-42 on 127.0.0.1 \d+ 127.0.0.1 {sshd.port}", "clear; exit 0\r"), ("1 instance", "?"))
    console.wait_for("Help: type to search", PATIENCE)
    assert "shell-42" not in console.text()
    assert (sshd.directory / "log").read_text().count("Accepted publickey") == 2

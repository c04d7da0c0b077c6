"""A real sshd on loopback, with a config, a port and keys of its own."""

import getpass
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Sshd:
    directory: Path
    port: int
    user: str

    @property
    def client_config(self) -> Path:
        """For `ssh -F`: it gives 127.0.0.1 this server's port, user and keys."""
        return self.directory / "ssh_config"

    def command(self, *words: str) -> list[str]:
        """An `ssh` to this server, with a terminal at the far end. A shell there reads `words`."""
        return ["ssh", "-F", str(self.client_config), "-tt", "127.0.0.1", *words]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@pytest.fixture
def sshd(tmp_path: Path) -> Iterator[Sshd]:
    program = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin")
    if program is None:
        pytest.fail("SSHD IS MISSING: install openssh-server", pytrace=False)
    server = Sshd(tmp_path / "sshd", free_port(), getpass.getuser())
    here = server.directory
    here.mkdir()
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", here / key], check=True)
    (here / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {(here / 'host.pub').read_text()}")
    server.client_config.write_text(
        f"Port {server.port}\nUser {server.user}\nIdentityFile {here}/client\nIdentitiesOnly yes\n"
        f"IdentityAgent none\nUserKnownHostsFile {here}/known_hosts\nBatchMode yes\nEscapeChar none\n"
    )
    (here / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{server.port}\nHostKey {here}/host\nAuthorizedKeysFile {here}/client.pub\n"
        f"PidFile {here}/pid\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPrintMotd no\n"
        f"PrintLastLog no\nPermitUserRC no\nDisableForwarding yes\nSetEnv HOME={here}\n"
    )
    if server.user == "root":
        # Run as root, sshd insists on the empty folder that its service would have made.
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    with subprocess.Popen([program, "-D", "-f", here / "sshd_config", "-E", here / "log"], env={}) as process:
        try:
            while not (here / "pid").exists():
                assert process.poll() is None, (here / "log").read_text()
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()

"""`login` and `logout` with a real Secret Service, a locked one, and none. `secret-tool` checks what is stored."""

import base64
import os
import pty
import shutil
import subprocess
import termios
import time

import pytest
from conftest import BINARY

CONFIG = ".config/fleetdeck/config.toml"
BEFORE = '# my settings\ntheme = "auto"  # for now\n'


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} IS MISSING: install gnome-keyring, dbus and libsecret-tools")


class Desktop:
    """A session bus of the operator's own, with an unlocked gnome-keyring on it."""

    def __init__(self, operator):
        self.operator = operator

    def run(self, name, *words, typed=""):
        command = [program(name), *words]
        return subprocess.run(command, env=self.operator.env, input=typed, capture_output=True, text=True).stdout

    def call(self, service, path, method, *words):
        return self.run("dbus-send", "--print-reply", f"--dest={service}", path, method, *words)

    def has_keyring(self):
        bus = "org.freedesktop.DBus"
        return "true" in self.call(bus, "/", f"{bus}.NameHasOwner", "string:org.freedesktop.secrets")

    def lock(self):
        path = "/org/freedesktop/secrets"
        collection = f"array:objpath:{path}/collection/login"
        assert "login" in self.call("org.freedesktop.secrets", path, "org.freedesktop.Secret.Service.Lock", collection)

    def stored(self):
        return self.run("secret-tool", "lookup", "service", "fleetdeck")


@pytest.fixture
def desktop(operator):
    env = operator.env | {"PATH": "/usr/bin:/bin", "XDG_RUNTIME_DIR": str(operator.home)}
    keyring = f"printf made-up | {program('gnome-keyring-daemon')} --foreground --unlock --components=secrets"
    script = f'echo "$DBUS_SESSION_BUS_ADDRESS"; {keyring} >/dev/null & read -r _; kill $!'
    command = [program("dbus-run-session"), "--", "sh", "-c", script]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
        operator.env["DBUS_SESSION_BUS_ADDRESS"] = session.stdout.readline().strip()
        desktop, deadline = Desktop(operator), time.monotonic() + 30
        while not desktop.has_keyring():
            assert time.monotonic() < deadline, "gnome-keyring did not start"
            time.sleep(0.05)
        yield desktop


def login(operator, sim, *words, status=0):
    vultr = sim.account("k8s")
    words = words or ("--set", f"endpoint={vultr['endpoint']}")
    return operator.run("login", "vultr", *words, typed=vultr["secret"] + "\n", status=status)


def use_and_log_out(operator, sim):
    assert "workers" in operator.run("list", "vultr.node-pool")
    assert "is taken" in login(operator, sim, status=2)
    secret = sim.account("k8s")["secret"].encode()
    assert not [path for path in operator.home.rglob("*") if path.is_file() and secret in path.read_bytes()]
    assert "is deleted" in operator.run("logout", "vultr")


def test_with_a_secret_service(operator, sim, desktop):
    config = operator.write(CONFIG, BEFORE)
    assert "in the system keyring" in login(operator, sim)
    assert desktop.stored() == sim.account("k8s")["secret"]
    assert config.read_text().startswith(BEFORE)

    desktop.run("secret-tool", "clear", "service", "fleetdeck")
    assert "fleetdeck login vultr --account vultr" in operator.run("accounts", status=1)
    login(operator, sim, "--account", "vultr")

    use_and_log_out(operator, sim)
    assert (desktop.stored(), config.read_text()) == ("", BEFORE)


def test_the_first_screens_form_adds_an_account(operator, sim, desktop, terminal):
    vultr = sim.account("k8s")
    console = terminal([str(BINARY)], operator.env)
    for pattern, keys in [
        ("press n", "nvultr\r"),
        ("New Vultr account", f"\t{vultr['secret']}\t\t{vultr['endpoint']}\x13"),
        ("in the system keyring", "\r"),
        ("4 node pools", "q"),
    ]:
        console.wait_for(pattern, 60)
        assert vultr["secret"] not in console.text()
        console.send(keys)
    assert desktop.stored() == vultr["secret"]
    use_and_log_out(operator, sim)


def test_with_none(operator, sim):
    assert "does not outlive a reboot" in login(operator, sim)
    use_and_log_out(operator, sim)
    assert "There is no account" in operator.run("accounts")


def test_a_typed_secret_is_not_echoed(operator, sim, desktop):
    vultr = sim.account("k8s")
    process, terminal = pty.fork()
    if process == 0:
        os.execve(BINARY, [BINARY, "login", "vultr", "--set", f"endpoint={vultr['endpoint']}"], operator.env)
    shown, deadline = b"", time.monotonic() + 30
    while termios.tcgetattr(terminal)[3] & termios.ECHO:
        assert time.monotonic() < deadline, "echo was not turned off"
        time.sleep(0.02)
    os.write(terminal, vultr["secret"].encode() + b"\n")
    while b"system keyring" not in shown:
        shown += os.read(terminal, 4096)
    assert os.waitpid(process, 0)[1] == 0
    assert vultr["secret"].encode() not in shown
    assert desktop.stored() == vultr["secret"]


def test_a_locked_store_is_named_and_gone_around(operator, sim, desktop):
    login(operator, sim)
    desktop.lock()
    assert "locked" in operator.run("accounts", status=1)
    assert "kernel's key store" in login(operator, sim, "--account", "vultr")
    use_and_log_out(operator, sim)


def test_upctl_s_own_entry(operator, sim, desktop):
    upcloud = sim.account("main")
    stored = "go-keyring-base64:" + base64.b64encode(upcloud["secret"].encode()).decode()
    desktop.run("secret-tool", "store", "--label=upctl", "service", "UpCloud", "username", "", typed=stored)
    operator.write("bin/upctl", "")
    operator.env["UPCLOUD_DEBUG_API_BASE_URL"] = upcloud["endpoint"]
    assert "upctl's keyring" in operator.run("accounts")

"""Fixtures of the witness suite: the binary, a simulator, and the folder of references and recordings."""

import importlib
import json
import os
import subprocess
import threading
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from lab import lab as lab
from sshd import sshd as sshd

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


class Fleetdeck:
    """The command line, with an empty home."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}

    def configure(self, **keys: object) -> Path:
        """Writes a config with the one account `witness`; `secret` is the secret itself."""
        secret = self.home / "secret"
        secret.write_text(str(keys.pop("secret", "made-up-secret")))
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        config = self.home / "config.toml"
        config.write_text("\n".join(["discover = false", "[accounts.witness]", *lines, 'secret = {file = "secret"}']))
        return config

    def run(self, config: Path, *words: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [str(BINARY), "--config", str(config), *words]
        done = subprocess.run(
            command, env=self.env, cwd=self.home, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, f"{words}\n{done.stdout}{done.stderr}"
        return done

    def json(self, config: Path, *words: str, status: int = 0) -> Any:
        return json.loads(self.run(config, *words, "-o", "json", status=status).stdout)


@pytest.fixture
def fleetdeck(tmp_path: Path) -> Fleetdeck:
    home = tmp_path / "home"
    home.mkdir()
    return Fleetdeck(home)


class Operator:
    """Someone with a home of their own, in which discovery is on. It finds nothing of this machine's."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = {"HOME": str(home), "PATH": str(home / "bin"), "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/bus"}
        for name in ("clouds", "secure"):
            self.write(f".config/openstack/{name}.yaml", "clouds: {}")

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def run(self, *words: str, typed: str = "", status: int = 0) -> str:
        """Gives all that it printed."""
        done = subprocess.run(
            [BINARY, *words], env=self.env, cwd=self.home, input=typed, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, f"{words}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr


@pytest.fixture
def operator(tmp_path: Path) -> Operator:
    return Operator(tmp_path / "operator")


Answer = Callable[[str, str, bytes], tuple[int, dict[str, str], Any]]


@pytest.fixture
def replay() -> Iterator[Callable[..., str]]:
    """Serves `answer(method, target, body) -> (status, headers, JSON or text)` on loopback, and gives its origin."""
    servers: list[ThreadingHTTPServer] = []

    def serve(answer: Answer, headers_heard: list[Any] | None = None) -> str:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if headers_heard is not None:
                    headers_heard.append(self.headers)
                status, headers, body = answer(self.command, self.path, sent)
                content = b"" if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in headers.items():
                    if name.lower() not in ("content-length", "transfer-encoding", "content-encoding"):
                        self.send_header(name, value)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        servers.append(Server(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_address[1]}"

    yield serve
    for server in servers:
        server.shutdown()


@pytest.fixture
def terminal(shared: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[..., Any]]:
    """Starts a command in a pseudo-terminal, as the probe does."""
    monkeypatch.syspath_prepend(shared / "tools")
    started = []

    def start(command: list[str], env: dict[str, str]) -> Any:
        started.append(importlib.import_module("tui_probe").Terminal(command, env=env))
        return started[-1]

    yield start
    for each in started:
        each.close()

"""A private CA, against OpenSSL's own TLS server."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class NoClusters(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"vke_clusters": [], "plans": []}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def origin(tmp_path):
    def certificate(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    certificate("ca")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    certificate("server", "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    server = HTTPServer(("127.0.0.1", 0), NoClusters)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield f"https://127.0.0.1:{server.server_address[1]}"
    server.shutdown()


def test_a_private_ca_is_trusted_only_when_named(origin, fleetdeck, tmp_path):
    def listing(status, **keys):
        config = fleetdeck.configure(cloud="vultr", endpoint=origin, **keys)
        return fleetdeck.run(config, "list", "vultr.cluster", status=status).stderr

    assert "TLS with 127.0.0.1 failed" in listing(3)
    assert listing(0, cacert=str(tmp_path / "ca.pem")) == ""
    assert listing(0, insecure=True) == ""

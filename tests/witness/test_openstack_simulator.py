"""The requests recorded on a real OpenStack get the same answers from the simulated one.

Same means: the status, the microversion header, the keys and JSON types, the form of dates, the states, and the text
of a refusal. Line numbers of a recording count from 1.
"""

import json
import re
import subprocess
import time
from datetime import UTC, datetime

import pytest
import requests
from conftest import BINARY, Sim

# Who plays whom: the lab's ids, and the names of the demo's resources.
CAST = {
    "83524b90-b9d4-48b6-9153-200caef00b9c": "db-2",
    "b6540b26-20ad-46bf-a171-dafc259180ee": "app-1",
    "de0fcf9d-bf84-43b7-99d7-b5761587e416": "app-2",
    "9529ccfa-4fd0-4f25-bb09-9e3e241bf194": "db-1",
    "46f0ebea-548e-4968-a906-1dc4fbe09fc2": "data-2",
    "00217aa4-216c-4215-afaa-7b7358888107": "scratch-1",
    "5f7daae9-a5a5-477e-a63d-141c02f13906": "scratch-2",
    "6b10fd6e-f2a5-4e5b-9fdb-e66913385c1a": "shared-1",
    "69e6fb6a-1bcc-4bc5-af73-30d9b379a5dc": "db-1-root",
}
LAB_CREDENTIAL = "ac2473edbf554ab883055b256784fe55"
LAB_PROJECT = "c0fedb2092df44f082545ecd6db189ea"

FREE_FORM = {"metadata", "extra_specs"}
TEXT_OR_NULL = {"description"}
# Absent on the lab's server that boots from a volume, which has no network.
NEEDS_A_NETWORK = {"security_groups"}
SAME_VALUE = {"status", "OS-EXT-STS:task_state", "OS-EXT-STS:power_state", "bootable", "multiattach", "tag", "result"}
SAME_LENGTH = {"attachments", "volumeAttachments", "servers", "volumes"}
PASSING = re.compile(r'"status": "(reserved|\w+ing)"|task_state": "')


def form(text):
    return re.sub(r"\d", "0", text) if re.match(r"\d{4}-\d\d-\d\dT", text) else "text"


def gist(message):
    """Without request ids, and without the echo of the body, which the cloud prints as Python does."""
    return re.sub(r"req-[\w-]+|Value: \{.*\}", "", message)


def differences(real, ours, key="", path=""):
    if key in TEXT_OR_NULL and None in (real, ours):
        return []
    if type(real) is not type(ours):
        return [f"{path}: {ours!r} for {real!r}"]
    if key == "addresses":
        return differences(*(sum(networks.values(), []) for networks in (real, ours)), path=path)
    if isinstance(real, dict) and key not in FREE_FORM:
        odd = (real.keys() ^ ours.keys()) - (NEEDS_A_NETWORK if real.get("addresses") == {} else set())
        found = [differences(real[name], ours[name], name, f"{path}.{name}") for name in real.keys() & ours.keys()]
        return sum(found, [f"{path}.{name} is on one side only" for name in odd])
    if isinstance(real, list):
        if key in SAME_LENGTH and len(real) != len(ours) or key == "messages" and not ours:
            return [f"{path}: {len(ours)} items for {len(real)}"]
        closest = [
            min((differences(model, item, path=f"{path}[]") for model in real), key=len) for item in ours if real
        ]
        return sum(closest, [])
    if key == "message" and real:
        same = gist(real) == gist(ours)
    elif key in SAME_VALUE:
        same = real == ours
    else:
        same = not isinstance(real, str) or form(real) == form(ours)
    return [] if same else [f"{path}: {ours!r} for {real!r}"]


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cloud:
    def __init__(self, sim, shared, region="RegionOne"):
        account = sim.account("private")
        self.recordings = shared / "recordings/openstack"
        self.keystone, self.secret, self.token = account["auth_url"], account["secret"], None
        user = {"name": account["username"], "domain": {"id": "default"}}
        credential = {"name": "console", "user": user, "secret": self.secret}
        identity = {"methods": ["application_credential"], "application_credential": credential}
        reply = self.send("POST", self.keystone + "/auth/tokens", {"auth": {"identity": identity}})
        self.token, token = reply.headers["x-subject-token"], reply.json()["token"]
        urls = {
            (service["type"], endpoint["region"]): endpoint["url"]
            for service in token["catalog"]
            for endpoint in service["endpoints"]
        }
        self.nova, self.cinder = urls["compute", region], urls["volumev3", region]
        listed = self.get(self.nova + "/servers")["servers"] + self.get(self.cinder + "/volumes")["volumes"]
        self.ids = {item["name"]: item["id"] for item in listed}
        self.words = {lab_id: self.ids[name] for lab_id, name in CAST.items() if name in self.ids} | {
            "http://127.0.0.1:15000": self.keystone.removesuffix("/v3"),
            "http://127.0.0.1:15001": self.nova.split("/v2.1")[0],
            "http://127.0.0.1:15002": self.cinder.split("/v3")[0],
            LAB_PROJECT: token["project"]["id"],
            LAB_CREDENTIAL: token["application_credential"]["id"],
            '"user": {"name": "demo"': f'"user": {{"name": "{account["username"]}"',
            '"project": {"name": "demo"': f'"project": {{"name": "{account["project"]}"',
            "/dev/sd": "/dev/vd",
            "lab_fail": "sim_fail",
        }
        self.next_pages = {}

    def send(self, method, url, body=None, version="compute 2.79"):
        headers = {"x-auth-token": self.token, "x-subject-token": self.token, "openstack-api-version": version}
        return requests.request(method, url, json=body, headers=headers, allow_redirects=False, timeout=10)

    def call(self, *request):
        reply = self.send(*request)
        assert reply.ok, reply.text
        return reply

    def get(self, url):
        return self.call("GET", url).json()

    def server(self, name):
        return f"{self.nova}/servers/{self.ids[name]}"

    def volume(self, name):
        return f"{self.cinder}/volumes/{self.ids[name]}"

    def wait_for(self, volume, status):
        until(lambda: self.get(self.volume(volume))["volume"]["status"] == status)

    def attach(self, server, volume):
        body = {"volumeAttachment": {"volumeId": self.ids[volume]}}
        return self.call("POST", self.server(server) + "/os-volume_attachments", body)

    def detach(self, server, volume):
        self.call("DELETE", f"{self.server(server)}/os-volume_attachments/{self.ids[volume]}")

    def delete(self, url):
        self.call("DELETE", url)
        until(lambda: self.send("GET", url).status_code == 404)

    def set_to_fail(self, server, step):
        self.call("POST", self.server(server) + "/metadata", {"metadata": {"sim_fail": step}})

    def replay(self, name, lines, passing=False, version=None):
        """States that pass are left out unless asked for, since a fast simulator may be through them already."""
        recorded = (self.recordings / f"{name}.jsonl").read_text().splitlines()
        for line in lines:
            text = json.dumps(json.loads(recorded[line - 1]))
            secrets = {'"id": "REDACTED"': f'"id": "{self.token}"', "REDACTED": self.secret}
            for theirs, ours in (self.words | secrets).items():
                text = text.replace(theirs, ours)
            exchange = json.loads(text)
            if passing or exchange["method"] != "GET" or not PASSING.search(text):
                assert self.repeat(exchange, version) == [], f"{name}.jsonl, line {line}"

    def repeat(self, exchange, version):
        """A read is repeated until it agrees, as the recording's were."""
        method, real, headers = exchange["method"], exchange["response_body"], exchange["response_headers"]
        echo = headers.get("openstack-api-version")
        url = self.next_pages.get(exchange["url"], exchange["url"])
        deadline = time.monotonic() + 5
        while True:
            reply = self.send(method, url, exchange["request_body"], echo if version is None else version)
            is_json = "json" in reply.headers.get("content-type", "")
            ours = reply.json() if is_json else reply.text or None
            found = differences(exchange["status"], reply.status_code, "status", "status") + differences(real, ours)
            found += differences(echo, reply.headers.get("openstack-api-version"), "status", "version") if echo else []
            if not found or method != "GET" or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        if not found:
            self.learn(exchange, reply, ours)
        return found

    def learn(self, exchange, reply, ours):
        """Notes what later requests of the recording refer to."""
        real, headers = exchange["response_body"], exchange["response_headers"]
        if exchange["method"] != "GET":
            self.words[headers["x-openstack-request-id"]] = reply.headers["x-openstack-request-id"]
        if exchange["method"] == "POST" and exchange["url"].endswith("/volumes") and reply.ok:
            self.words[real["volume"]["id"]] = self.ids["created"] = ours["volume"]["id"]
        for key in {"servers_links", "volumes_links"}.intersection(real or ()):
            self.next_pages[real[key][0]["href"]] = ours[key][0]["href"]


@pytest.fixture
def cloud(sim, shared):
    return Cloud(sim, shared)


@pytest.fixture
def cloud_at_speed(tmp_path, shared):
    config, processes = tmp_path / "config.toml", []

    def start(speed):
        processes.append(subprocess.Popen([BINARY, "sim", "--dir", tmp_path, "--speed", str(speed)], env={}))
        until(config.exists)
        return Cloud(Sim(config), shared)

    yield start
    for process in processes:
        process.kill()
        process.wait()


def span(first, last):
    return range(first, last + 1)


def test_discovery_and_microversions(cloud):
    cloud.replay("discovery", span(8, 11))
    cloud.replay("discovery", [12], version="compute 2.x")
    cloud.replay("discovery", [13], version="")
    cloud.replay("discovery", [14], version="compute latest")
    cloud.token = None
    cloud.replay("discovery", span(1, 7), version="")


def test_signing_in_and_its_refusals(cloud):
    cloud.replay("auth", span(1, 5))
    cloud.replay("auth_errors", [2, 3, 4, 6, 7])
    cloud.secret = "wrong"
    cloud.replay("auth_errors", [1, 5])
    cloud.replay("auth_errors", [10, 11, 8, 9])


def test_a_token_expires(cloud_at_speed):
    cloud = cloud_at_speed(1500)
    until(lambda: cloud.send("GET", cloud.nova + "/servers").status_code == 401)
    cloud.words |= {f"http://127.0.0.1:1510{port}": cloud.words[f"http://127.0.0.1:1500{port}"] for port in range(3)}
    cloud.replay("token_expiry", span(3, 5))


def test_lists_page_to_their_end(cloud):
    # Down to the lab's three servers and four volumes.
    for server in ("legacy-1", "db-1"):
        cloud.delete(cloud.server(server))
    for volume in ("data-1", "wal-1", "restore-1"):
        cloud.delete(cloud.volume(volume))
    until(lambda: cloud.send("GET", cloud.volume("db-1-root")).status_code == 404)
    # Line 10 is `/attachments/detail`, which can hold passwords and is not simulated.
    cloud.replay("lists", [*span(1, 9), *span(11, 13)])


def test_attach_and_detach(cloud):
    cloud.replay("attach_detach", [*span(1, 14), *span(17, 20)])


def test_refused_attachments(cloud):
    cloud.replay("attach_errors", span(1, 19))


def test_multiattach(cloud):
    cloud.replay("multiattach", [1, 2, *span(4, 16)])


def test_an_attach_and_a_detach_fail_after_acceptance(cloud):
    cloud.set_to_fail("app-2", "attach")
    cloud.replay("attach_fails_later", [1, *span(3, 9)])
    cloud.set_to_fail("app-2", "detach")
    cloud.attach("app-2", "scratch-2")
    cloud.wait_for("scratch-2", "in-use")
    cloud.replay("attach_fails_later", span(10, 14))


def test_power(cloud):
    cloud.replay("power", [1, 2, *span(4, 18)])


def test_a_volume_from_creation_to_deletion(cloud):
    cloud.replay("volume_lifecycle", [1, *span(3, 9)])
    cloud.attach("app-1", "created")
    cloud.wait_for("created", "in-use")
    cloud.replay("volume_lifecycle", span(10, 13))
    cloud.detach("app-1", "created")
    cloud.wait_for("created", "available")
    cloud.replay("volume_lifecycle", span(14, 21))


def test_a_boot_volume_and_what_changed_since(cloud):
    for volume in ("data-1", "wal-1"):
        cloud.detach("db-1", volume)
        cloud.wait_for(volume, "available")
    cloud.words["since=2027-01-02T18:23:59Z"] = f"since={next_second()}"
    cloud.replay("boot_volume", span(3, 7))
    cloud.replay("changes_since", [1])
    until(lambda: cloud.send("GET", cloud.volume("db-1-root")).status_code == 404)

    cloud.words["2027-01-02T18:24:06Z"] = second = next_second()
    cloud.replay("changes_since", span(2, 5))
    cloud.call("POST", cloud.server("app-2") + "/action", {"os-stop": None})
    assert [server["name"] for server in cloud.get(f"{cloud.nova}/servers?changes-since={second}")["servers"]] == [
        "app-2"
    ]


def next_second():
    """Waits for it, since the cloud's filters know nothing finer."""
    time.sleep(1.01 - time.time() % 1)
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("attach_detach", [1, 2, 3]),
        ("power", [2, 3, 4]),
        ("power", [11, 12, 15, 16]),
        ("volume_lifecycle", [1, 2]),
    ],
)
def test_work_under_way(cloud_at_speed, name, lines):
    cloud_at_speed(0.01).replay(name, lines, passing=True)


def test_a_detach_under_way(cloud_at_speed):
    cloud = cloud_at_speed(0.01)
    stand_ins = {"app-1": "db-2", "scratch-1": "data-2"}
    cloud.words |= {lab_id: cloud.ids[stand_ins[name]] for lab_id, name in CAST.items() if name in stand_ins}
    cloud.replay("attach_detach", [14, 16, 17], passing=True)


def test_an_attach_to_the_legacy_server_fails(cloud):
    request_id = cloud.attach("legacy-1", "scratch-1").headers["x-openstack-request-id"]
    cloud.wait_for("scratch-1", "available")
    action = cloud.get(f"{cloud.server('legacy-1')}/os-instance-actions/{request_id}")["instanceAction"]
    assert action["message"] == "Error"


def test_a_server_of_the_second_region_is_renamed_tagged_and_read(sim, shared):
    cloud = Cloud(sim, shared, "RegionTwo")
    assert cloud.ids.keys() == {"dr-1", "dr-data"}
    url = cloud.server("dr-1")
    cloud.call("PUT", url, {"server": {"name": "standby-1"}})
    cloud.call("PUT", url + "/tags", {"tags": ["cold"]})
    assert cloud.call("PUT", url + "/tags/audited").status_code == 201
    server = cloud.get(url)["server"]
    assert (server["name"], server["tags"]) == ("standby-1", ["audited", "cold"])
    assert cloud.send("GET", url + "/tags", version="compute 2.25").status_code == 404
    assert cloud.send("PUT", url, {"server": {"flavor": "m1.small"}}).status_code == 400
    assert cloud.call("POST", url + "/action", {"os-getConsoleOutput": {"length": 1}}).json() == {
        "output": "dr-1 login:"
    }

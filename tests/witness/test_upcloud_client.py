"""The UpCloud client against recorded traffic: replies decode, and our requests do what the recorded ones did."""

import ipaddress
import json
import re
from urllib.parse import urlsplit

import pytest
import requests

GROUP, SERVER = "upcloud.server-group", "upcloud.server"
SERVER_SCENARIOS = [
    "ip_addresses",
    "server_delete_with_storages",
    "server_groups",
    "server_list_filtered",
    "server_modify_delete",
    "server_restart",
    "server_start_avoid_host",
    "server_stop_2025",
    "server_stop_start",
]


@pytest.fixture
def recorded(shared):
    def calls(name, method="", path=""):
        lines = map(json.loads, (shared / f"recordings/upcloud/{name}.jsonl").read_text().splitlines())
        return [call for call in lines if method in call["method"] and re.search(path, urlsplit(call["url"]).path)]

    return calls


@pytest.fixture
def serving(fleetdeck, replay):
    """A config for a cloud that gives these bodies by path, and refuses everything else."""

    def serve(bodies):
        def answer(method, target, sent):
            body = bodies.get(target.removeprefix("/1.3/"))
            return (200, {}, body) if body else (403, {}, None)

        return fleetdeck.configure(cloud="upcloud", endpoint=replay(answer))

    return serve


def labels_of(resource):
    return {label["key"]: label["value"] for label in resource["labels"]["label"]}


def policy_of(group):
    return {1: "yes", 0: "no"}.get(group["anti_affinity"], group["anti_affinity"])


def server_list(*servers):
    return {"servers": {"server": servers}}


def assert_row_is(row, server):
    assert (row["id"], row["name"], row["status"]) == (server["uuid"], server["title"], server["state"])
    assert (row["type"], row["zone"], row["cores"]) == (server["plan"], server["zone"], int(server["core_number"]))
    assert row["memory"] * 1024 == int(server["memory_amount"])
    assert row.get("host") == (str(server["host"]) if "host" in server else None)
    assert row["health"] == {"started": "ok", "stopped": "off", "maintenance": "busy"}[server["state"]]


@pytest.mark.parametrize("name", ["server_groups", "server_groups_2022"])
def test_every_recorded_group_decodes(name, recorded, serving, fleetdeck):
    bodies = [call["response_body"] for call in recorded(name, path="/server-group") if call["response_body"]]
    assert len(bodies) == 8
    for body in bodies:
        [group] = body["server_groups"]["server_group"] if "server_groups" in body else [body["server_group"]]
        listed, one = {"server_groups": {"server_group": [group]}}, {"server_group": group}
        config = serving({"server-group": listed, f"server-group/{group['uuid']}": one})
        read = fleetdeck.json(config, "get", GROUP, group["title"])
        assert read["id"] == read["importId"] == group["uuid"]
        assert read["args"].get("members", []) == group["servers"]["server"]
        assert (read["args"]["antiAffinityPolicy"], read["args"]["labels"]) == (policy_of(group), labels_of(group))
        statuses = {entry["uuid"]: entry["status"] for entry in group["anti_affinity_status"] or []}
        assert {
            member["id"]: member["status"] for member in read["outputs"]["placement"] if member["status"]
        } == statuses


@pytest.mark.parametrize("name", SERVER_SCENARIOS)
def test_every_recorded_server_decodes(name, recorded, serving, fleetdeck):
    bodies = [call["response_body"] for call in recorded(name) if "server" in (call["response_body"] or {})]
    assert bodies
    for body in bodies:
        server = body["server"]
        config = serving({"server": server_list(server), f"server/{server['uuid']}": body})
        read = fleetdeck.json(config, "get", SERVER, server["uuid"])
        assert_row_is(read, server)
        assert read["args"].get("labels", {}) == labels_of(server)
        assert set(read["addresses"]) == {
            str(ipaddress.ip_address(ip["address"])) for ip in server["ip_addresses"]["ip_address"] if "address" in ip
        }
        assert [disk["id"] for disk in read["outputs"]["disks"]] == [
            disk["storage"] for disk in server["storage_devices"]["storage_device"]
        ]
        assert "REDACTED" not in (read["raw"].get("remote_access_password"), read["raw"].get("password"))


@pytest.mark.parametrize("name", ["server_list_filtered", "examples"])
def test_recorded_lists_decode(name, recorded, serving, fleetdeck):
    [call] = recorded(name, "GET", "/server/?$")
    rows = {row["id"]: row for row in fleetdeck.json(serving({"server": call["response_body"]}), "list", SERVER)}
    assert len(rows) == 2
    for server in call["response_body"]["servers"]["server"]:
        assert_row_is(rows[server["uuid"]], server)


def test_recorded_addresses_and_prices_are_joined(recorded, serving, fleetdeck):
    addresses = recorded("ip_addresses", "GET", "/ip_address$")[0]["response_body"]
    detached = recorded("ip_floating", "PATCH")[-1]["response_body"]["ip_address"]
    addresses["ip_addresses"]["ip_address"].append(detached)
    server = recorded("ip_addresses", "GET", "/server/")[0]["response_body"]["server"]
    on_plan = server | {"uuid": "other", "title": "z", "plan": "1xCPU-1GB", "zone": "de-fra1"}
    servers = server_list(server | {"zone": "de-fra1"}, on_plan, on_plan | {"uuid": "third", "plan": "unpriced"})
    config = serving({"server": servers, "ip_address": addresses, "price": recorded("prices")[0]["response_body"]})
    custom, planned, unpriced = fleetdeck.json(config, "list", SERVER)
    assert [address.split(":")[0][:5] for address in custom["addresses"]] == ["94.23", "2a04", "10.6."]
    assert set(custom["addresses"]) == {ip["address"] for ip in server["ip_addresses"]["ip_address"]}
    assert custom["cost"]["amount"] == round((1.12 + 4 * 0.14) * 6.72, 2)
    assert (planned["cost"]["amount"], planned["addresses"], unpriced.get("cost")) == (5.0, [], None)


def test_recorded_errors_keep_the_clouds_words(recorded, fleetdeck, replay):
    words = ["SERVER_INVALID", "STORAGE_NOT_FOUND", "does not exist", "termination protection", "AUTHENTICATION_FAILED"]
    for call, wanted in zip(recorded("errors") + recorded("examples", path="/zone"), words, strict=True):
        origin = replay(lambda *_, call=call: (call["status"], call["response_headers"], call["response_body"]))
        config = fleetdeck.configure(cloud="upcloud", endpoint=origin)
        assert wanted in fleetdeck.run(config, "list", GROUP, status=3).stderr


def test_system_labels_are_put_back_by_a_cloud_that_drops_them(recorded, fleetdeck, replay):
    group = recorded("server_groups", "POST", "/server-group")[0]["response_body"]["server_group"]
    group["labels"]["label"].append({"key": "_owner", "value": "uks"})

    def answer(method, target, sent):
        if method == "PATCH":
            group.update(json.loads(sent)["server_group"])
        return 200, {}, {"server_group": group, "server_groups": {"server_group": [group]}, **server_list()}

    config = fleetdeck.configure(cloud="upcloud", endpoint=replay(answer))
    fleetdeck.run(config, "update", GROUP, group["uuid"], "--set", "labels={env: test}", "--yes")
    assert labels_of(group) == {"_owner": "uks", "env": "test"}


class Scene:
    """The simulator, holding the server that a recording begins by creating."""

    def __init__(self, sim, fleetdeck, create):
        account = sim.account("main")
        self.origin, self.headers = account["endpoint"], {"Authorization": f"Bearer {account['secret']}"}
        self.config, self.fleetdeck = sim.config, fleetdeck
        self.server = self.call("POST", "/1.3/server", create["request_body"]).json()["server"]["uuid"]
        fleetdeck.run(self.config, "wait", SERVER, self.server)

    def call(self, method, path, body=None):
        return requests.request(method, self.origin + path, json=body, headers=self.headers, timeout=10)

    def details(self):
        return self.call("GET", f"/1.3/server/{self.server}").json()["server"]

    def run(self, *words):
        """Runs a command, and gives its writes."""
        before = self.call("GET", "/_sim/requests").json()["total"]
        self.subject = self.fleetdeck.json(self.config, *words, "--yes")["id"]
        seen = self.call("GET", "/_sim/requests").json()["latest"][before:]
        writes = [call for call in seen if call["method"] != "GET"]
        return [shape(call["method"], call["target"], json.loads(call["body"] or "null")) for call in writes]


def shape(method, url, body):
    """A request without what differs from account to account: the origin and the ids."""
    text = json.dumps([method, url.split("/1.3")[1].replace("/?", "?"), body])
    return json.loads(re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID", text))


def as_sent(call):
    return shape(call["method"], call["url"], call["request_body"])


def as_we_send(call):
    """A recorded write of a server, with our differences."""
    method, path, body = as_sent(call)
    for power in ("stop_server", "restart_server"):
        # The SDK's tests pull the plug. We let the guest shut down, and give it two minutes.
        if power in (body or {}):
            body[power] |= {"stop_type": "soft", "timeout": "120"}
    if method == "PUT":
        # The SDK sent these two unasked, by a bug that it has since fixed.
        del body["server"]["metadata"], body["server"]["remote_access_enabled"]
    return [method, path, body]


@pytest.fixture
def scene(sim, fleetdeck, recorded):
    return lambda name: Scene(sim, fleetdeck, recorded(name, "POST", "/server$")[0])


@pytest.mark.parametrize("name", ["server_groups", "server_groups_2022"])
def test_the_life_of_a_group(name, scene, recorded, fleetdeck):
    scene = scene("server_groups")
    create, empty, refill, relabel, loosen, delete = (
        call for call in recorded(name, path="/server-group") if call["method"] != "GET"
    )
    # We edit members with the add and remove calls, since a whole list would undo a colleague's change.
    remove = ["DELETE", "/server-group/ID/servers/ID", None]
    add = ["POST", "/server-group/ID/servers", {"server": {"uuid": "ID"}}]
    rename = ["PATCH", "/server-group/ID", {"server_group": {"title": "test-title-edit"}}]

    for call, ours in [(create, None), (empty, [remove, rename]), (refill, [add]), (relabel, None), (loosen, None)]:
        asked, result = call["request_body"]["server_group"], call["response_body"]["server_group"]
        args = {
            "title": asked.get("title"),
            "antiAffinityPolicy": asked.get("anti_affinity"),
            "labels": labels_of(asked) if "labels" in asked else None,
            "members": [scene.server for _ in asked["servers"]["server"]] if "servers" in asked else None,
        }
        file = fleetdeck.home / "args.json"
        file.write_text(json.dumps({key: value for key, value in args.items() if value is not None}))
        command = ["create", GROUP] if call is create else ["update", GROUP, scene.subject]
        assert scene.run(*command, "-f", str(file)) == (ours or [as_sent(call)])

        now = scene.call("GET", f"/1.3/server-group/{scene.subject}").json()["server_group"]
        assert (now["title"], policy_of(now), labels_of(now)) == (result["title"], policy_of(result), labels_of(result))
        assert len(now["servers"]["server"]) == len(result["servers"]["server"])

    assert scene.run("delete", GROUP, scene.subject) == [as_sent(delete)]
    assert scene.details()["server_group"] is None


@pytest.mark.parametrize(
    ("name", "actions", "keeps_host"),
    [
        ("server_stop_start", ["stop", "start"], None),
        ("server_restart", ["reboot"], True),
        ("server_stop_2025", ["stop"], False),
    ],
)
def test_power(name, actions, keeps_host, scene, recorded):
    scene = scene(name)
    host = scene.details()["host"]
    ours = [write for action in actions for write in scene.run("run", action, SERVER, scene.server)]
    # The recording of 2025 goes on to move the server to another zone, which we do not offer.
    assert ours == [as_we_send(call) for call in recorded(name, "POST", "/(stop|start|restart)$")]
    assert scene.details()["state"] == recorded(name)[-1]["response_body"]["server"]["state"]
    assert keeps_host in (None, scene.details().get("host") == host)


def test_a_start_on_another_host(scene, recorded):
    scene = scene("server_start_avoid_host")
    host = scene.details()["host"]
    stop, start = map(as_we_send, recorded("server_start_avoid_host", "POST", "/(stop|start)$"))
    start[2]["server"]["avoid_host"] = host
    assert scene.run("run", "rehost", SERVER, scene.server) == [stop, start]
    assert scene.details()["host"] != host


def test_an_edit_of_a_server(scene, recorded):
    scene = scene("server_modify_delete")
    [call] = recorded("server_modify_delete", "PUT")
    sets = ["--set", "title=Modified server", "--set", "labels.title=Modified server"]
    assert scene.run("update", SERVER, scene.server, *sets) == [as_we_send(call)]
    now, result = scene.details(), call["response_body"]["server"]
    assert (now["title"], labels_of(now), now["state"]) == (result["title"], labels_of(result), result["state"])


@pytest.mark.parametrize(
    ("name", "with_disks"), [("server_modify_delete", False), ("server_delete_with_storages", True)]
)
def test_a_delete(name, with_disks, scene, recorded):
    scene = scene(name)
    disk = scene.details()["storage_devices"]["storage_device"][0]["storage"]
    ours = scene.run("delete", SERVER, scene.server, "--set", f"deleteDisks={json.dumps(with_disks)}")
    assert ours == [as_we_send(call) for call in recorded(name)[-2:]]
    assert scene.call("GET", f"/1.3/server/{scene.server}").status_code == 404
    assert scene.call("GET", f"/1.3/storage/{disk}").status_code == (404 if with_disks else 200)

"""The client against the replies that a real OpenStack gave."""

import json
from urllib.parse import unquote, urlsplit

import pytest

ATTACHMENT, SERVER, VOLUME = "openstack.volume-attachment", "openstack.server", "openstack.volume"
NOT_FOUND = {"itemNotFound": {"code": 404, "message": "It could not be found."}}
HEALTH = {"available": "ok", "in-use": "ok", "error": "error", "ACTIVE": "ok", "SHUTOFF": "off"}


class Recorded:
    """Answers each GET from `replies`, by the end of its target. `endpoint` brings all three services here."""

    def __init__(self, shared, replay, fleetdeck):
        self.folder, self.fleetdeck = shared / "recordings/openstack", fleetdeck
        self.replies, self.asked = {}, []
        self.sign_in = self.exchanges("auth")[0]
        self.sign_in["response_body"]["token"]["expires_at"] = "2999-01-01T00:00:00.000000Z"
        account = {"auth_url": "http://127.0.0.1:15000", "username": "demo", "project": "demo"}
        self.config = fleetdeck.configure(cloud="openstack", endpoint=replay(self.answer), **account)

    def exchanges(self, name="*"):
        files = sorted(self.folder.glob(f"{name}.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def objects(self, key):
        """Every object of this kind in any reply, alone or in a list."""
        bodies = [exchange["response_body"] for exchange in self.exchanges() if exchange["status"] < 300]
        bodies = [body for body in bodies if isinstance(body, dict)]
        return [item for body in bodies for item in ([body[key]] if key in body else body.get(f"{key}s", []))]

    def answer(self, method, target, _body):
        self.asked.append(unquote(target))
        if (method, target) == ("POST", "/v3/auth/tokens"):
            return self.sign_in["status"], self.sign_in["response_headers"], self.sign_in["response_body"]
        found = [body for end, body in self.replies.items() if unquote(target).endswith(end)]
        return (200, {}, found[0]) if found else (404, {}, NOT_FOUND)

    def read(self, *words, status=0):
        return self.fleetdeck.json(self.config, *words, status=status)

    def serve(self, key, item):
        self.replies |= {f"/{key}s/detail": {f"{key}s": [item]}, f"/{key}s/{item['id']}": {key: item}}

    def serve_the_pages(self):
        for exchange in self.exchanges("lists")[:5]:
            url = urlsplit(exchange["url"])
            self.replies[f"{url.path}?{url.query}".removesuffix("?limit=2")] = exchange["response_body"]


@pytest.fixture
def cloud(shared, replay, fleetdeck):
    return Recorded(shared, replay, fleetdeck)


def test_every_recorded_server_decodes(cloud):
    servers = [server for server in cloud.objects("server") if server.get("status") not in (None, "DELETED")]
    assert len(servers) >= 15
    for server in servers:
        cloud.serve("server", server)
        task, flavor = server["OS-EXT-STS:task_state"], server["flavor"]
        wanted = {
            "id": server["id"],
            "name": server["name"],
            "status": server["status"],
            "health": "busy" if task else HEALTH.get(server["status"], "busy"),
            "type": flavor.get("original_name") or flavor["id"],
            "zone": "RegionOne",
            "created": server["created"],
            "addresses": [address["addr"] for network in server["addresses"].values() for address in network],
        }
        (listed,), got = cloud.read("list", SERVER), cloud.read("get", SERVER, server["id"])
        for row in (listed, got):
            assert {key: row[key] for key in wanted} == wanted
            assert row.get("task") == task
        assert got["outputs"]["bootsFromVolume"] == (server["image"] == "")


def test_every_recorded_volume_decodes(cloud):
    volumes = [volume for volume in cloud.objects("volume") if "status" in volume]
    assert len(volumes) >= 30
    for volume in volumes:
        # Left as recorded, a passing state would by now count as stuck.
        cloud.serve("volume", volume | {"updated_at": "2999-01-01T00:00:00.000000"})
        wanted = {
            "id": volume["id"],
            "name": volume["name"] or volume["id"],
            "status": volume["status"],
            "health": HEALTH.get(volume["status"], "busy"),
            "size": volume["size"],
            "type": volume["volume_type"],
            "servers": len(volume["attachments"]),
            "created": volume["created_at"].removesuffix(".000000") + "Z",
        }
        (listed,), got = cloud.read("list", VOLUME), cloud.read("get", VOLUME, volume["id"])
        for row in (listed, got):
            assert {key: row[key] for key in wanted} == wanted
        assert got["outputs"]["bootable"] == (volume["bootable"] == "true")
        assert got["outputs"]["multiattach"] == volume["multiattach"]


def test_every_recorded_attachment_decodes_at_each_microversion(cloud):
    entries, servers = cloud.objects("volumeAttachment"), {server["id"]: server for server in cloud.objects("server")}
    assert len(entries) >= 15
    for entry in entries:
        server, volume = entry["serverId"], entry["volumeId"]
        cloud.replies = {"/volumes/detail": {"volumes": []}, f"_attachments/{volume}": {"volumeAttachment": entry}}
        cloud.serve("server", servers[server] | {"os-extended-volumes:volumes_attached": [{"id": volume}]})
        args = cloud.read("get", ATTACHMENT, f"{server}/{volume}")["args"]
        assert (args["instanceId"], args["volumeId"], args["device"]) == (server, volume, entry["device"])
        assert args.get("tag") == entry.get("tag")


def test_the_recorded_pages_are_followed_at_the_catalogs_address(cloud):
    cloud.serve_the_pages()
    assert [row["name"] for row in cloud.read("list", SERVER)] == ["app-1", "app-2", "store-1"]
    assert len(cloud.asked) == 3, "a sign-in and two pages"
    assert [row["name"] for row in cloud.read("list", VOLUME)] == ["data-1", "data-2", "shared-1", "store-data"]
    (row,) = cloud.read("list", ATTACHMENT)
    wanted = {"name": "store-data", "server": "store-1", "device": "/dev/sdb", "status": "in-use", "size": 100}
    assert {key: row[key] for key in wanted} == wanted


def test_a_deleted_server_is_no_row_and_a_stub_is_one(cloud):
    (deleted,) = cloud.exchanges("changes_since")[0]["response_body"]["servers"]
    cloud.replies["/servers/detail"] = {"servers": [deleted, {"id": "stub", "status": "UNKNOWN"}]}
    assert [(row["name"], row["health"]) for row in cloud.read("list", SERVER)] == [("stub", "unknown")]


def test_a_volume_in_error_gives_cinders_reason_and_one_left_attaching_is_stuck(cloud):
    *_, volume, messages = [exchange["response_body"] for exchange in cloud.exchanges("volume_lifecycle")]
    volume = volume["volume"]
    cloud.serve("volume", volume)
    cloud.replies[f"/messages?resource_uuid={volume['id']}"] = messages
    assert cloud.read("get", VOLUME, volume["id"])["outputs"]["error"] == messages["messages"][0]["user_message"]

    cloud.serve("volume", volume | {"status": "attaching", "updated_at": "2020-01-01T00:00:00.000000"})
    cloud.replies["/servers/detail"] = {"servers": []}
    assert "has been attaching for" in json.dumps(cloud.read("list", "attention"))


def test_a_refused_password_is_sent_once(cloud):
    cloud.sign_in = cloud.exchanges("auth_errors")[0]
    refused = cloud.fleetdeck.run(cloud.config, "list", "fleet", status=3)
    assert cloud.sign_in["response_body"]["error"]["message"] in refused.stderr
    assert cloud.sign_in["response_headers"]["x-openstack-request-id"] in refused.stderr
    assert cloud.asked == ["/v3/auth/tokens"]

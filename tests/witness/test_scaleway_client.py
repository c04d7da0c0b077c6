"""The Scaleway client against traffic recorded from the real API by Scaleway's own test suites."""

import json
import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import SHARED

RECORDINGS = SHARED / "recordings/scaleway"
NAMES = sorted(path.stem for path in RECORDINGS.glob("*.jsonl"))
ID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
KINDS = {
    "servers": "server",
    "ips": "ip",
    "volumes": "volume",
    "security_groups": "security-group",
    "placement_groups": "placement-group",
    "private-networks": "private-network",
}
COLLECTION = rf"/(?:instance/v1|block/v1|vpc/v2)/(?:zones|regions)/([^/]+)/({'|'.join(KINDS)})"
Json = Any


@cache
def recorded(name: str) -> list[Json]:
    """Scaleway's CLI calls Block `v1alpha1`, which has the same objects as the `v1` that we call."""
    lines = [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]
    for line in lines:
        url = urlsplit(line["url"].replace("/block/v1alpha1/", "/block/v1/"))
        line |= {"path": url.path, "query": dict(parse_qsl(url.query))}
    return lines


def unwrapped(body: Json) -> Json:
    return next(iter(body.values())) if len(body) == 1 else body


def objects_in(line: Json) -> dict[str, Json]:
    """The resources that a reply shows, by their paths."""
    found = re.fullmatch(rf"({COLLECTION})(/{ID})?", line["path"])
    if not found or line["status"] >= 300 or not line["response_body"]:
        return {}
    is_list = line["method"] == "GET" and not found[4]
    items = line["response_body"][found[3].replace("-", "_")] if is_list else [unwrapped(line["response_body"])]
    return {f"{found[1]}/{item['id']}": item for item in items}


class Moment:
    """The cloud as a recording shows it before one of its lines. What it has not shown yet comes from later lines."""

    def __init__(self, lines: list[Json], index: int) -> None:
        self.lines = lines[:index][::-1] + lines[index:] + recorded("catalog-server-types")
        self.objects: dict[str, Json] = {}
        for line in lines[:index]:
            self.objects |= objects_in(line)
            if line["method"] == "DELETE" or line["status"] == 404:
                self.objects.pop(line["path"], None)

    def __call__(self, method: str, target: str, _: bytes) -> tuple[int, dict[str, str], Json]:
        assert method == "GET"
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if found := re.fullmatch(COLLECTION, path):
            items = [item for at, item in self.objects.items() if at.startswith(f"{path}/")]
            return 200, {"x-total-count": str(len(items))}, {found[2].replace("-", "_"): items}
        if item := self.objects.get(path):
            return 200, {}, {path.split("/")[-2][:-1]: item} if path.startswith("/instance") else item
        for line in self.lines:
            agrees = all(line["query"].get(key, value) == value for key, value in query.items())
            if (line["method"], line["path"]) == ("GET", path) and agrees:
                return line["status"], line["response_headers"], line["response_body"]
        return 404, {}, None


@dataclass
class Stage:
    """Runs commands against one origin whose answers can be changed."""

    fleetdeck: Any
    origin: str = ""
    answer: Any = None

    def config(self, zone: str, **keys: str) -> Path:
        zone = zone if zone[-1].isdigit() else f"{zone}-1"
        return self.fleetdeck.configure(cloud="scaleway", endpoint=self.origin, zones=[zone], **keys)

    def json(self, zone: str, *words: str, **keys: str) -> Json:
        return self.fleetdeck.json(self.config(zone, **keys), *words)


@pytest.fixture
def stage(fleetdeck: Any, replay: Any) -> Stage:
    stage = Stage(fleetdeck)
    stage.origin = replay(lambda *request: stage.answer(*request))
    return stage


def as_recorded(line: Json, otherwise: Moment) -> Any:
    reply = (line["status"], line["response_headers"], line["response_body"])
    return lambda method, target, body: (
        reply if urlsplit(target).path == line["path"] else otherwise(method, target, body)
    )


def assert_row(row: Json, item: Json) -> None:
    assert row["id"] == item["id"]
    assert row["name"] == (item.get("name") or item["address"] or item["prefix"])
    assert list(row["labels"]) == (item["tags"] or [])
    assert row["health"] != "unknown"
    if status := item.get("state", item.get("status")):
        assert row["status"] == status
    if "commercial_type" in item:
        assert (row["type"], row["zone"]) == (item["commercial_type"], item["zone"])
        public = [ip["address"] for ip in item["public_ips"]]
        assert sorted(row["addresses"][: len(public)]) == sorted(public)
    if "size" in item:
        assert row["size"] == item["size"] / 1e9


def assert_server(got: Json, server: Json) -> None:
    args, outputs = got["args"], got["outputs"]
    volumes = [server["volumes"][slot] for slot in sorted(server["volumes"])]
    disks = [volume["id"] for volume in volumes if volume["volume_type"] != "scratch"]
    assert [volume["volumeId"] for volume in outputs["volumes"]] == disks
    assert args.get("additionalVolumeIds", []) == disks[1:]
    assert args["rootVolume"].get("volumeType") == (volumes[0]["volume_type"] if volumes else None)
    assert args.get("ipIds", []) == [ip["id"] for ip in server["public_ips"] if not ip["dynamic"]]
    assert args["enableDynamicIp"] == server["dynamic_ip_required"]
    assert args["securityGroupId"] == server["security_group"]["id"]
    assert args.get("placementGroupId") == (server["placement_group"] or {}).get("id")
    assert args.get("image") == (server["image"] or {}).get("id")
    assert args.get("privateNetworks", []) == [{"pnId": nic["private_network_id"]} for nic in server["private_nics"]]
    assert (args["projectId"], outputs["organizationId"]) == (server["project"], server["organization"])
    for output, family in (("publicIp", "inet"), ("ipv6Address", "inet6")):
        assert outputs[output] == next((ip["address"] for ip in server["public_ips"] if ip["family"] == family), None)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith(("catalog", "error"))])
def test_every_list_and_get_reply_decodes(stage: Stage, name: str) -> None:
    lines, seen = recorded(name), set()
    for index, line in enumerate(lines):
        found = re.fullmatch(rf"{COLLECTION}(?:/({ID}))?", line["path"])
        reply = json.dumps(line["response_body"])
        if not found or (line["method"], line["status"]) != ("GET", 200) or reply in seen:
            continue
        seen.add(reply)
        zone, kind, items = found[1], f"scaleway.{KINDS[found[2]]}", list(objects_in(line).values())
        stage.answer = as_recorded(line, Moment(lines, index if found[3] else 0))
        rows = [stage.json(zone, "get", kind, found[3])] if found[3] else stage.json(zone, "list", kind)
        assert len(rows) == len(items)
        for item in items:
            assert_row(next(row for row in rows if row["id"] == item["id"]), item)
        if found[3] and found[2] == "servers":
            assert_server(rows[0], items[0])
    assert seen


def get_after(stage: Stage, name: str, path_part: str) -> tuple[Json, Json]:
    """The last reply to a GET whose path has `path_part`, and the server as we read it just then."""
    lines = recorded(name)
    index = max(at for at, line in enumerate(lines) if line["method"] == "GET" and path_part in line["path"])
    stage.answer = Moment(lines, index + 1)
    server = next(item for at, item in stage.answer.objects.items() if "/servers/" in at)
    got = stage.json(server["zone"], "get", "scaleway.server", server["id"], "--show-secrets")
    return lines[index]["response_body"], got


def test_user_data_private_addresses_and_prices_join_a_server(stage: Stage) -> None:
    text, server = get_after(stage, "create-user-data", "/user_data/cloud-init")
    assert server["args"]["userData"] == {"cloud-init": text, "foo": "bar"}
    pages = [line["response_body"]["servers"] for line in recorded("catalog-server-types")[:3]]
    price = next(page["DEV1-S"]["monthly_price"] for page in pages if "DEV1-S" in page)
    assert server["cost"] == {"amount": pytest.approx(price, abs=0.01), "currency": "EUR"}

    ipam, server = get_after(stage, "update-private-networks", "/ipam/")
    assert {ip["address"].split("/")[0] for ip in ipam["ips"]} <= set(server["addresses"])
    assert "." in server["outputs"]["privateIp"]


def test_the_recorded_catalogs_decode(stage: Stage) -> None:
    pages = [line["response_body"]["servers"] for line in recorded("catalog-server-types")]
    types, stock = ({name: entry for page in half for name, entry in page.items()} for half in (pages[:3], pages[3:]))
    lines = recorded("catalog-marketplace-images") + recorded("list-projects-block-volumes-429")
    stage.answer = Moment(lines + recorded("create-minimal"), 0)
    at = "/instance/v1/zones/fr-par-1/servers"
    for names in (list(types)[:60], list(types)[60:]):
        stage.answer.objects = {
            f"{at}/{name}": {"id": name, "state": "running", "commercial_type": name} for name in names
        }
        prices = {row["type"]: row["cost"]["amount"] for row in stage.json("fr-par-1", "list", "scaleway.server")}
        assert prices == pytest.approx({name: types[name]["hourly_price"] * 730 for name in names}, abs=0.006)

    stage.answer.objects = {}
    project = next(line for line in lines if "/projects" in line["path"])["response_body"]["projects"][0]
    create = ["create", "scaleway.server", "--dry-run", f"--set=projectId={project['name']}", "--set=type=DEV1-S"]
    plan = stage.json("fr-par-1", *create, "--set=image=ubuntu_focal")
    assert plan["steps"][0]["request"]["body"]["project"] == project["id"]
    sold_out = next(name for name, entry in stock.items() if entry["availability"] == "shortage")
    last_label = lines[1]["response_body"]["images"][-1]["label"]
    for bad, words in ((f"type={sold_out}", "out of stock"), (f"image={last_label}x", f"did you mean {last_label}?")):
        assert words in stage.fleetdeck.run(stage.config("fr-par-1"), *create, f"--set={bad}", status=2).stderr


def test_every_field_of_pulumis_interfaces_is_there(stage: Stage, shared: Path) -> None:
    source = (shared / "pulumi/scaleway-InstanceServer.txt").read_text()
    inputs = set(re.findall(r"^(\w+)\??: pulumi\.Input", source.split("interface InstanceServerArgs")[1], re.M))
    outputs = set(re.findall(r"^readonly (\w+):", source, re.M))
    _, server = get_after(stage, "create-user-data", "/user_data/cloud-init")
    assert len(inputs) == 23
    assert outputs - inputs <= set(server["outputs"])
    (stage.fleetdeck.home / "args.json").write_text(json.dumps({field: server["args"].get(field) for field in inputs}))
    assert (
        stage.json("fr-par-1", "update", "scaleway.server", server["id"], "-f", "args.json", "--dry-run")["steps"] == []
    )


def test_recorded_errors_name_their_cause(stage: Stage) -> None:
    throttled = next(line for line in recorded("list-projects-block-volumes-429") if line["status"] == 429)
    for line, words in (
        (recorded("error-401")[0], "api key not found"),
        (recorded("error-400-create")[0], "commercial_type: required key not provided"),
        (throttled, "429"),
    ):
        stage.answer = lambda *_, line=line: (line["status"], line["response_headers"], line["response_body"])
        assert words in stage.fleetdeck.run(stage.config("fr-par-1"), "list", "scaleway.ip", status=3).stderr


@dataclass
class Scenario:
    """A command that is to do what these writes of a recording did. `<abcd>` is the recorded id that starts so."""

    recording: str
    writes: list[int]
    command: str
    reordered: str = ""
    """Why our order differs."""
    needless: tuple[int, ...] = ()
    """Recorded writes among `writes` that we leave out, with the reason beside them."""


NEW = "create server type=DEV1-S image=ubuntu_focal"
ROOT_TOO = "rootVolume.deleteOnTermination=true"
SCENARIOS = [
    Scenario("create-minimal", [0, 1], NEW),
    Scenario("create-minimal", [2, 3], f"delete server <5f5a> {ROOT_TOO}"),
    Scenario("create-ipv6-dynamic-ip-then-delete", [0], "create ip type=routed_ipv6"),
    Scenario(
        "create-ipv6-dynamic-ip-then-delete", [1, 2], f"{NEW} image=ubuntu_jammy ipId=<a81b> enableDynamicIp=true"
    ),
    Scenario("create-ipv6-dynamic-ip-then-delete", [3], "update server <33f8> state=stopped"),
    Scenario(
        "create-ipv6-dynamic-ip-then-delete",
        [4, 5, 6],
        f"delete server <33f8> deleteIps=<a81b> {ROOT_TOO}",
        reordered="volumes go before IPs; neither depends on the other",
    ),
    Scenario("create-placement-group", [2, 3], f"{NEW} type=PLAY2-PICO placementGroupId=<d519>"),
    Scenario("create-placement-group", [9], "update server <2dfb> placementGroupId=null"),
    Scenario(
        "create-user-data",
        [0, 1, 2, 3],
        f"{NEW} userData.foo=bar 'cloudInit=#cloud-config\napt_update: true\napt_upgrade: true\n'",
        reordered="keys are written in alphabetical order",
    ),
    Scenario("delete-keeps-volumes", [0], "create volume sizeInGb=10"),
    Scenario(
        "delete-keeps-volumes",
        [1],
        f"{NEW} image=ubuntu_jammy rootVolume.volumeType=l_ssd additionalVolumeIds=<0e0f> state=stopped",
    ),
    Scenario("delete-keeps-volumes", [2], "delete server <6dde>"),
    Scenario("list-projects-block-volumes-429", [0], "create volume sizeInGb=10 iops=5000"),
    Scenario("list-servers-with-ips", [1], "create ip"),
    Scenario("terminate-destroys-local-volume", [0], "create volume type=l_ssd sizeInGb=10"),
    Scenario("terminate-destroys-local-volume", [1, 2], "create server type=DEV1-S rootVolume.volumeId=<3479>"),
    Scenario("terminate-destroys-local-volume", [4], f"delete server <344e> {ROOT_TOO}"),
    Scenario("update-flexible-ip", [1, 2], f"{NEW} ipId=<60e8>"),
    Scenario("update-flexible-ip", [4, 5, 6], "update server <ce52> ipId=<be2a> tags-=step1 tags+=step2"),
    Scenario("update-flexible-ip", [7], "update server <ce52> ipId=null tags-=step2 tags+=step4"),
    Scenario("update-flexible-ip", [8], "update server <ce52> enableDynamicIp=true tags-=step4 tags+=step5"),
    Scenario("update-flexible-ip", [9], "delete ip <60e8>"),
    Scenario("update-power-states", [2], "update server <113b> state=standby"),
    # The provider boots a server in standby in order to power it off. Its recorded `allowed_actions` has poweroff.
    Scenario("update-power-states", [3, 4], "update server <113b> state=stopped", needless=(3,)),
    Scenario("update-private-networks", [1], "create private-network vpcId=<3ec9>"),
    Scenario(
        "update-private-networks",
        [10, 11, 12],
        f"{NEW} privateNetworks=pnId=<f788>",
        reordered="the NIC comes before the first boot, so that cloud-init finds it",
    ),
    Scenario("update-private-networks", [14, 15], "update server <e6ca> privateNetworks=pnId=<a3ad>"),
    Scenario("update-private-networks", [16], "update server <e6ca> privateNetworks+=pnId=<f788>"),
    Scenario(
        "update-private-networks",
        [17, 18],
        "update server <e6ca> privateNetworks=null",
        reordered="NICs go in the order that the server lists them",
    ),
    # The provider sets the IOPS that the volume already has.
    Scenario(
        "update-root-volume", [0, 1, 2, 3], f"{NEW} rootVolume.sizeInGb=10 rootVolume.name=named-volume", needless=(1,)
    ),
    Scenario("update-root-volume", [4, 5, 7], "update server <56a7> rootVolume.sizeInGb=20 rootVolume.name=renamed"),
    Scenario("update-root-volume", [6], "update volume <2488> iops=15000"),
    Scenario("update-security-group", [0], "create security-group"),
    Scenario("update-security-group", [2], f"{NEW} image=ubuntu_jammy securityGroupId=<7e1d> state=stopped"),
    Scenario("update-security-group", [3], "update server <ffb6> securityGroupId=<9104>"),
    Scenario("update-security-group", [6], "delete security-group <7e1d>"),
    Scenario("update-type", [2, 3, 4], "update server <3cae> type=PRO2-XS"),
    Scenario("update-type", [5, 6, 7], "update server <3cae> type=PRO2-XXS"),
    Scenario("update-volumes", [1], f"{NEW} rootVolume.sizeInGb=15 additionalVolumeIds=<67f4> state=stopped"),
    Scenario("update-volumes", [3], "update server <016f> additionalVolumeIds+=<c287>"),
    Scenario("update-volumes", [4], "update server <016f> additionalVolumeIds=null"),
    Scenario("update-volumes", [7], "update server <016f> additionalVolumeIds=<c287>,<4ff8>"),
]

# What a create means by leaving a field out, as the recorded replies show.
IMPLIED = {
    "boot": False,
    "enable_ipv6": False,
    "default_route_propagation_enabled": False,
    "enable_default_security": True,
    "description": "",
    "tags": [],
    "perf_iops": 5000,
    "volume_type": "sbs_volume",
}


def explicit(body: Json) -> Json:
    if not isinstance(body, dict):
        return body
    # Beside the id of an existing volume a name is ignored: the provider makes one up, and we send the real one.
    body = {key: value for key, value in body.items() if key != "name" or "id" not in body}
    fields = {key: explicit(value) for key, value in body.items() if value != IMPLIED.get(key)}
    return {key: value for key, value in fields.items() if value not in (None, {})}


def effects(requests: list[Json], moment: Moment) -> list[tuple[str, str, Json]]:
    """Spells requests so that those with the same effect are equal. Each branch is one way in which ours differ."""
    done: list[tuple[str, str, Json]] = []
    for method, path, body in requests:
        zone = "/".join(path.split("/")[:5]).replace("v2alpha1", "v1")
        if "/private-network-interfaces" in path:
            # We add and remove NICs through v1, since the alpha API is reported to refuse the delete.
            nic = path.split("/")[6:]
            server = (
                next(at for at in moment.objects if "/servers/" in at) if nic else f"{zone}/servers/{body['server_id']}"
            )
            body = body and {"private_network_id": body["private_network_id"]}
            done.append((method, "/".join([server, "private_nics", *nic]), body))
        elif path.endswith("tach-volume"):
            done.append((method, path, {"volume_id": body["volume_id"]}))
        elif method == "POST":
            done.append((method, path, explicit(body)))
        elif method == "PATCH" and isinstance(body, dict):
            body, had = dict(body), moment.objects.get(path, {})
            # A whole map or list detaches whatever it leaves out, so we name each volume and IP that comes or goes.
            if "volumes" in body:
                old, new = ([volume["id"] for volume in of.values()] for of in (had["volumes"], body.pop("volumes")))
                done += [("POST", f"{path}/detach-volume", {"volume_id": id}) for id in old if id not in new]
                done += [("POST", f"{path}/attach-volume", {"volume_id": id}) for id in new if id not in old]
            if body.pop("public_ips", None) == []:
                done += [("PATCH", f"{zone}/ips/{ip['id']}", {"server": None}) for ip in had["public_ips"]]
            # We change several fields of one object in one request.
            if done and done[-1][:2] == (method, path):
                body = done.pop()[2] | body
            done += [(method, path, body)] if body else []
        # We delete a local volume that terminate has destroyed already, which answers 404, in case that it has not.
        elif not ("/instance/" in path and "/volumes/" in path and done and done[-1][2] == {"action": "terminate"}):
            done.append((method, path, body))
    return done


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: f"{scenario.recording}{scenario.writes}")
def test_our_requests_have_the_effect_of_the_recorded_ones(stage: Stage, scenario: Scenario) -> None:
    lines = recorded(scenario.recording)
    writes = [index for index, line in enumerate(lines) if line["method"] != "GET"]
    first, moment = lines[writes[scenario.writes[0]]], Moment(lines, writes[scenario.writes[0]])
    ids = {id[:4]: id for id in re.findall(ID, json.dumps(lines))}
    verb, kind, *rest = shlex.split(re.sub(r"<(\w{4})>", lambda short: ids[short[1]], scenario.command))
    words = [verb, f"scaleway.{kind}", *([] if verb == "create" else [rest.pop(0)])]
    made = {}
    if verb == "create":
        sent, made = first["request_body"], unwrapped(first["response_body"])
        rest += [
            f"{key}={json.dumps(sent[key]) if key == 'tags' else sent[key]}"
            for key in ("name", "tags")
            if sent.get(key)
        ]
        rest += [f"projectId={sent.get('project', sent.get('project_id'))}"]
    stage.answer = moment
    plan = stage.json(
        first["path"].split("/")[4], *words, *(f"--set={each}" for each in rest), "--dry-run", "--show-secrets"
    )

    shown = json.dumps([step["request"] for step in plan["steps"] if "request" in step])
    shown = shown.replace("{server.id}", made.get("id", "")).replace(
        "{root.id}", made.get("volumes", {}).get("0", {}).get("id", "")
    )
    ours = effects([(sent["method"], urlsplit(sent["url"]).path, sent["body"]) for sent in json.loads(shown)], moment)
    kept = [lines[writes[number]] for number in scenario.writes if number not in scenario.needless]
    theirs = effects([(line["method"], line["path"], line["request_body"]) for line in kept], moment)
    if scenario.reordered:
        assert ours != theirs
        ours, theirs = (sorted(each, key=lambda effect: effect[:2]) for each in (ours, theirs))
    assert ours == theirs

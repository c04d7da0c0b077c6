"""Drives every route of the simulated Yandex Cloud, and checks each exchange against the maker's protobuf messages."""

import base64
import json
import re
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import pytest
import requests
from conftest import Sim
from yandex_messages import Messages

GROUPS = "/compute/v1/instanceGroups"
MACHINES = "/compute/v1/instances"
GIB = 2**30
Json = dict[str, Any]
T = TypeVar("T")


class Api:
    def __init__(self, account: dict[str, str], messages: Messages) -> None:
        self.endpoint, self.folder, self.token = account["endpoint"], account["folder"], account["secret"]
        self.messages = messages
        self.session = requests.Session()
        self.session.trust_env = False

    def call(self, method: str, target: str, body: Json | None = None, status: int = 200, key: str = "") -> Json:
        headers = {"Authorization": f"Bearer {self.token}"} | ({"Idempotency-Key": key} if key else {})
        reply = self.session.request(method, self.endpoint + target, json=body, headers=headers, timeout=10)
        assert reply.status_code == status, reply.text
        assert self.messages.check_reply(method, target, status, reply.json()) == []
        if status == 200:
            assert self.messages.check_request(method, target, body) == []
        return dict(reply.json())

    def get(self, path: str, status: int = 200, **query: object) -> Json:
        return self.call("GET", f"{path}?{urlencode(query)}", status=status)

    def finish(self, operation: Json) -> Json:
        return until(lambda: self.get(f"/operations/{operation['id']}"), lambda polled: polled["done"])

    def change(self, method: str, path: str, body: Json | None = None) -> Json:
        """Follows a change to its end, and gives its response."""
        accepted = self.call(method, path, body)
        assert accepted["done"] is False
        ended, route = self.finish(accepted), self.messages.route(method, path)
        assert route and self.messages.check_packed(route, ended) == []
        assert "error" not in ended
        return dict(ended["response"])

    def update(self, path: str, **fields: Any) -> Json:
        return self.change("PATCH", path, {"updateMask": ",".join(fields)} | fields)

    def named(self, collection: str, name: str) -> str:
        [[found]] = self.get(collection, folderId=self.folder, filter=f'name="{name}"').values()
        return f"{collection}/{found['id']}"

    def members(self, group: str) -> list[Json]:
        return list(self.get(f"{group}/instances").get("instances", []))

    def machine_ids(self, group: str) -> set[str]:
        return {member["instanceId"] for member in self.members(group)}

    def log(self, group: str) -> list[str]:
        return [record["message"] for record in reversed(self.get(f"{group}:logs", pageSize=1000)["logRecords"])]

    def edit_template(self, group: str, **fields: Any) -> Json:
        return self.update(group, instanceTemplate=self.get(group, view="FULL")["instanceTemplate"] | fields)


def until(read: Callable[[], T], holds: Callable[[T], object]) -> T:
    deadline = time.monotonic() + 30
    while not holds(value := read()):
        assert time.monotonic() < deadline, value
        time.sleep(0.01)
    return value


def settled(size: int) -> Json:
    return {"targetSize": str(size), "runningActualCount": str(size)}


@pytest.fixture(scope="session")
def messages(shared: Path) -> Messages:
    return Messages(shared)


@pytest.fixture
def api(sim: Sim, messages: Messages) -> Api:
    return Api(sim.account("ya"), messages)


def localized(text: str, api: Api) -> Json:
    """A sample, with the simulator's ids in place of the sample's."""
    lists = {"vpc": ["networks", "subnets", "securityGroups"], "iam": ["serviceAccounts"]}
    networks, subnets, security_groups, accounts = (
        [item["id"] for item in api.get(f"/{service}/v1/{name}", folderId=api.folder)[name]]
        for service, names in lists.items()
        for name in names
    )
    image = api.get("/compute/v1/images:latestByFamily", folderId="standard-images", family="ubuntu-2404-lts")
    ids = {
        "b1g": [api.folder],
        "enp": [networks[0], security_groups[0]],
        "e9b": subnets[:1],
        "e2l": subnets[1:2],
        "aje": accounts,
        "fd8": [image["id"]],
    }
    for prefix, ours in ids.items():
        for number, own in enumerate(ours, 1):
            text = text.replace(f"{prefix}example{number:010}", own)
    return dict(json.loads(text))


@pytest.fixture
def example(api: Api, shared: Path) -> Json:
    return localized((shared / "recordings/yandex/pulumi_example_create_request.json").read_text(), api)


def test_the_checks_find_faults(messages: Messages) -> None:
    assert messages.check_request("GET", f"{GROUPS}/a/logs")
    assert messages.check_request("GET", f"{GROUPS}?folder_id=a")
    assert messages.check_request("PATCH", f"{GROUPS}/a", {"updateMask": "name", "name": "Upper"})
    assert messages.check_reply("GET", f"{GROUPS}/a", 200, {"status": "RUNNING"})
    assert messages.check_recorded({"method": "POST", "target": f"{GROUPS}/a:stopInstances", "body": "{}"})


def test_the_demo_starts_settled(api: Api) -> None:
    groups = api.get(GROUPS, folderId=api.folder)["instanceGroups"]
    assert {group["name"]: (group["status"], group["managedInstancesState"]) for group in groups} == {
        "api": ("ACTIVE", settled(3)),
        "frontend": ("ACTIVE", settled(4)),
        "ingest": ("ACTIVE", settled(2)),
        "reports": ("STOPPED", {}),
    }
    managed = set().union(*(api.machine_ids(f"{GROUPS}/{group['id']}") for group in groups))
    machines = api.get(MACHINES, folderId=api.folder)["instances"]
    assert [machine["name"] for machine in machines if machine["id"] not in managed] == ["bastion", "ci-runner"]
    assert len(machines) == len(managed) + 2

    recorded = api.session.get(f"{api.endpoint}/_sim/requests").json()["latest"]
    assert [api.messages.check_recorded(seen) for seen in recorded] == [[]] * 6


def test_pickers(api: Api) -> None:
    [cloud] = api.get("/resource-manager/v1/clouds")["clouds"]
    own, other = api.get("/resource-manager/v1/folders", cloudId=cloud["id"])["folders"]
    assert api.get(f"/resource-manager/v1/folders/{api.folder}") == own
    assert [group["name"] for group in api.get(GROUPS, folderId=other["id"])["instanceGroups"]] == ["preview"]
    assert {zone["status"] for zone in api.get("/compute/v1/zones")["zones"]} == {"UP", "DOWN"}
    assert len(api.get("/compute/v1/diskTypes")["diskTypes"]) == 4
    assert api.get("/compute/v1/images", folderId=api.folder) == {}
    images = api.get("/compute/v1/images", folderId="standard-images")["images"]
    assert api.get(f"/compute/v1/images/{images[0]['id']}") == images[0]
    api.get("/compute/v1/images:latestByFamily", 404, folderId="standard-images", family="none")
    api.get("/vpc/v1/subnets", 400)
    assert api.get(GROUPS, 403, folderId="misspelt")["code"] == 7


def test_pages_and_views(api: Api) -> None:
    first = api.get(GROUPS, folderId=api.folder, pageSize=3)
    second = api.get(GROUPS, folderId=api.folder, pageSize=3, pageToken=first["nextPageToken"], view="FULL")
    assert ["metadata" in group["instanceTemplate"] for group in first["instanceGroups"]] == [False] * 3
    assert ["metadata" in group["instanceTemplate"] for group in second["instanceGroups"]] == [True]
    assert "nextPageToken" not in second
    api.call("GET", f"{GROUPS}?folderId={api.folder}&pageToken={first['nextPageToken']}", status=400)
    api.get(GROUPS, 400, folderId=api.folder, pageSize=1001)


def test_every_field_reads_back(api: Api, shared: Path) -> None:
    line = (shared / "recordings/yandex/generated_groups.jsonl").read_text().splitlines()[0]
    accepted = api.messages.checker.find_message("yandex.cloud.compute.v1.instancegroup.CreateInstanceGroupRequest")
    sample = localized(line, api)["response_body"]
    request = {key: value for key, value in sample.items() if key in accepted.fields_by_camelcase_name}
    assert len(request) == len(accepted.fields)

    group = f"{GROUPS}/{api.change('POST', GROUPS, request)['id']}"
    read = api.get(group, view="FULL")
    assert {key: read[key] for key in request} == request
    assert read["managedInstancesState"] == settled(4)
    first = api.members(group)[0]
    assert (first["name"], first["instanceTag"]) == ("web-1", "a-one")
    assert first["networkInterfaces"][0]["primaryV4Address"]["oneToOneNat"]["address"] == "203.0.113.11"


def test_a_group_is_made_once_and_protected(api: Api, example: Json) -> None:
    key = str(uuid.uuid4())
    ended = api.finish(api.call("POST", GROUPS, example, key=key))
    assert api.call("POST", GROUPS, example, key=key) == ended
    assert api.call("POST", GROUPS, example, 409)["code"] == 6

    group = api.named(GROUPS, "group1")
    machines = api.machine_ids(group)
    assert api.call("DELETE", group, status=400)["code"] == 9
    api.change("PATCH", group, {"updateMask": "deletionProtection"})
    operations = api.get(f"{group}/operations")["operations"]
    assert [operation["description"] for operation in operations] == ["Update instance group", "Create instance group"]
    api.change("DELETE", group)
    for gone in [group, *(f"{MACHINES}/{machine}" for machine in machines)]:
        assert api.get(gone, 404)["code"] == 5


def test_defaults_are_left_out(api: Api, example: Json) -> None:
    policy = {"maxUnavailable": 1, "maxExpansion": "0", "startupDuration": "0s", "strategy": "STRATEGY_UNSPECIFIED"}
    defaults = {"deployPolicy": policy, "description": "", "labels": {}, "variables": [], "deletionProtection": False}
    group = api.change("POST", GROUPS, example | defaults)
    assert {key: group[key] for key in defaults if key in group} == {
        "deployPolicy": {"maxUnavailable": "1", "startupDuration": "0s"}
    }


def test_bad_requests_name_their_cause(api: Api, example: Json) -> None:
    template = example["instanceTemplate"]
    small_disk = {"mode": "READ_WRITE", "diskSpec": template["bootDiskSpec"]["diskSpec"] | {"size": str(GIB)}}
    cases: list[tuple[Json, str]] = [
        ({"colour": "red"}, 'unknown field "colour"'),
        ({"name": "Upper"}, "name: does not match"),
        ({"serviceAccountId": ""}, "service_account_id: is required"),
        ({"serviceAccountId": "nobody"}, "not found"),
        ({"scalePolicy": {}}, "set one of"),
        ({"scalePolicy": {"fixedScale": {"size": "101"}}}, "scale_policy.fixed_scale.size"),
        ({"scalePolicy": {"autoScale": {"initialSize": "3", "maxSize": "2"}}}, "max_size"),
        ({"deployPolicy": {}}, "cannot both be 0"),
        ({"deployPolicy": {"maxExpansion": "1", "startupDuration": "1m"}}, "startup_duration"),
        ({"deployPolicy": {"maxExpansion": "1", "strategy": "proactive"}}, "PROACTIVE"),
        ({"allocationPolicy": {"zones": [{"zoneId": "ru-central1-b"}]}}, "no subnet in zone"),
        ({"allocationPolicy": {"zones": [{"zoneId": "ru-central1-c"}]}}, "not available"),
        ({"healthChecksSpec": {"healthCheckSpecs": [{"timeout": "2s", "tcpOptions": {"port": "22"}}]}}, "interval"),
        ({"instanceTemplate": template | {"name": "same"}}, "placeholder"),
        ({"instanceTemplate": template | {"bootDiskSpec": small_disk}}, "at least the image's"),
    ]
    for fields, cause in cases:
        assert cause in api.call("POST", GROUPS, example | fields, 400)["message"]
    assert api.get(GROUPS, folderId=api.folder, filter='name="group1"') == {}


def test_update_masks(api: Api) -> None:
    group = api.named(GROUPS, "ingest")
    before = api.get(group, view="FULL")
    api.change("PATCH", group, {"updateMask": "labels,description", "labels": {"a": ""}, "name": "ignored"})
    assert api.get(group, view="FULL") == {key: before[key] for key in before.keys() - {"description"}} | {
        "labels": {"a": ""}
    }
    for mask in ("scale_policy", "folderId", "labels.a", "scalePolicy", ["name"]):
        api.call("PATCH", group, {"updateMask": mask}, 400)

    basic = api.get(group)
    required = ("instanceTemplate", "scalePolicy", "deployPolicy", "allocationPolicy", "serviceAccountId")
    api.change("PATCH", group, {key: basic[key] for key in required})
    after = api.get(group, view="FULL")
    assert not after.keys() & {"name", "labels", "deletionProtection"}
    assert "metadata" not in after["instanceTemplate"]


def test_scaling(api: Api) -> None:
    group = api.named(GROUPS, "ingest")
    automatic = {"initialSize": "3", "minZoneSize": "1", "maxSize": "6"}
    for policy, size in [
        ({"fixedScale": {"size": "6"}}, 6),
        ({"autoScale": automatic}, 3),
        ({"autoScale": automatic | {"minZoneSize": "2"}}, 4),
    ]:
        assert api.update(group, scalePolicy=policy)["managedInstancesState"] == settled(size)
    assert sorted(member["zoneId"][-1] for member in api.members(group)) == ["a", "a", "b", "b"]
    api.update(group, allocationPolicy={"zones": [{"zoneId": "ru-central1-b"}]})
    assert [member["zoneId"][-1] for member in api.members(group)] == ["b"] * 4


def test_an_operation_fails_over_quota(api: Api, example: Json) -> None:
    group, huge = api.named(GROUPS, "ingest"), {"scalePolicy": {"fixedScale": {"size": "100"}}}
    ended = api.finish(api.call("PATCH", group, {"updateMask": "scalePolicy"} | huge))
    assert ended["error"]["code"] == 8 and "response" not in ended
    assert api.get(group)["managedInstancesState"] == settled(2)
    assert "Quota limit" in api.call("POST", GROUPS, example | huge, 429)["message"]


@pytest.mark.parametrize(("unavailable", "expansion"), [(1, 0), (0, 1), (2, 2)])
@pytest.mark.parametrize("recreates", [False, True])
def test_a_roll_keeps_to_the_deploy_policy(api: Api, unavailable: int, expansion: int, recreates: bool) -> None:
    group = api.named(GROUPS, "frontend")
    api.update(group, deployPolicy={"maxUnavailable": str(unavailable), "maxExpansion": str(expansion)})
    before, logged = api.machine_ids(group), len(api.log(group))
    edit = {"schedulingPolicy": {"preemptible": True}} if recreates else {"metadata": {"release": "2"}}
    assert api.edit_template(group, **edit)["managedInstancesState"] == settled(4)
    assert api.machine_ids(group) & before == (set() if recreates else before)
    for machine in api.machine_ids(group):
        assert api.get(f"{MACHINES}/{machine}", view="FULL").items() >= edit.items()

    statuses = {f"frontend-{index}": "RUNNING" for index in range(1, 5)}
    running, existing = [], []
    for name, status in re.findall(r"(frontend-\d+): ([A-Z]+)", "\n".join(api.log(group)[logged:])):
        statuses[name] = status
        running.append(sum(status == "RUNNING" for status in statuses.values()))
        existing.append(sum(status != "DELETED" for status in statuses.values()))
    assert min(running) == 4 - unavailable
    assert max(existing) <= 4 + expansion


def test_paused_and_opportunistic_groups_hold_back(api: Api) -> None:
    group, outdated = api.named(GROUPS, "ingest"), {"targetSize": "2", "runningOutdatedCount": "2"}
    api.call("POST", f"{group}:resumeProcesses", {}, 400)
    assert api.change("POST", f"{group}:pauseProcesses", {})["status"] == "PAUSED"
    assert api.edit_template(group, metadata={"release": "2"})["managedInstancesState"] == outdated
    assert {member["status"] for member in api.members(group)} == {"RUNNING_OUTDATED"}
    assert api.change("POST", f"{group}:resumeProcesses", {})["status"] == "ACTIVE"
    until(lambda: api.get(group)["managedInstancesState"], settled(2).__eq__)

    api.update(group, deployPolicy={"maxUnavailable": "1", "strategy": "OPPORTUNISTIC"})
    assert api.edit_template(group, metadata={"release": "3"})["managedInstancesState"] == outdated
    stopped = api.change("POST", f"{group}:stop")
    assert stopped["status"] == "STOPPED"
    api.call("POST", f"{group}:stop", status=400)
    started = api.change("POST", f"{group}:start")
    assert (started["status"], started["managedInstancesState"]) == ("ACTIVE", settled(2))


def test_actions_on_members(api: Api) -> None:
    group = api.named(GROUPS, "frontend")

    def act(verb: str, **more: bool) -> Json:
        first = api.members(group)[0]
        api.call("POST", f"{group}:{verb}", {"managedInstanceIds": [first["instanceId"]]}, 404)
        api.change("POST", f"{group}:{verb}", {"managedInstanceIds": [first["id"]]} | more)
        return first

    assert act("stopInstances")["id"] == api.members(group)[0]["id"]
    assert [member["status"] for member in api.members(group)] == ["STOPPED"] + ["RUNNING_ACTUAL"] * 3
    assert act("rollingRestart")["instanceId"] in api.machine_ids(group)
    assert api.get(group)["managedInstancesState"] == settled(4)
    assert act("rollingRecreate")["instanceId"] not in api.machine_ids(group)
    act("deleteInstances", createAnother=True)
    until(lambda: api.get(group)["managedInstancesState"], settled(4).__eq__)
    assert act("deleteInstances")["instanceId"] not in api.machine_ids(group)
    shrunk = api.get(group)
    assert (shrunk["scalePolicy"], shrunk["managedInstancesState"]) == ({"fixedScale": {"size": "3"}}, settled(3))
    everyone = [member["id"] for member in api.members(group)]
    api.call("POST", f"{group}:deleteInstances", {"managedInstanceIds": everyone}, 400)


def test_machines(api: Api) -> None:
    machine = api.named(MACHINES, "bastion")
    assert "metadata" not in api.get(machine) and "ssh-keys" in api.get(machine, view="FULL")["metadata"]
    api.call("POST", f"{machine}:start", status=400)
    for verb, status in [("restart", "RUNNING"), ("stop", "STOPPED"), ("start", "RUNNING")]:
        api.change("POST", f"{machine}:{verb}")
        read = api.get(machine)
        nat = read["networkInterfaces"][0]["primaryV4Address"]["oneToOneNat"]
        assert (read["status"], "address" in nat) == (status, status == "RUNNING")
    renamed = api.update(machine, name="jump_host", labels={"role": "ssh"})
    assert (renamed["name"], renamed["labels"]) == ("jump_host", {"role": "ssh"})
    api.call("PATCH", machine, {"updateMask": "name", "name": "ci-runner"}, 409)
    assert len(api.get(f"{machine}/operations")["operations"]) == 4
    api.change("DELETE", machine)
    api.get(machine, 404)


def test_a_group_heals_its_machines(api: Api) -> None:
    group = api.named(GROUPS, "ingest")
    stopped, deleted = api.machine_ids(group)
    api.change("POST", f"{MACHINES}/{stopped}:stop")
    until(lambda: api.get(f"{MACHINES}/{stopped}")["status"], "RUNNING".__eq__)
    api.change("DELETE", f"{MACHINES}/{deleted}")
    until(lambda: api.members(group), lambda members: sum("instanceId" in member for member in members) == 2)
    until(lambda: api.get(group)["managedInstancesState"], settled(2).__eq__)
    assert api.machine_ids(group) & {stopped, deleted} == {stopped}


def test_tokens(api: Api) -> None:
    now = int(time.time())
    header = {"typ": "JWT", "alg": "PS256", "kid": "key"}
    claims = {"iss": "robot", "aud": "https://iam.api.cloud.yandex.net/iam/v1/tokens", "iat": now, "exp": now + 3600}

    def exchange(header: Json, claims: Json, status: int) -> Json:
        parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in (header, claims, "signed"))
        return api.call("POST", "/iam/v1/tokens", {"jwt": ".".join(parts).replace("=", "")}, status)

    api.token = "t1.not.issued"
    assert api.get("/compute/v1/zones", 401)["code"] == 16
    exchange(header | {"alg": "RS256"}, claims, 400)
    exchange(header, claims | {"aud": "elsewhere"}, 400)
    exchange(header, claims | {"exp": now + 3601}, 400)
    exchange(header, claims | {"iat": now - 100, "exp": now - 10}, 401)
    api.call("POST", "/iam/v1/tokens", {"yandexPassportOauthToken": "y0_token"}, 400)
    api.token = exchange(header, claims, 200)["iamToken"]
    assert api.get("/compute/v1/zones")["zones"]

"""The Yandex client against the maker's protobuf messages, and against published and generated replies."""

import copy
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from conftest import ROOT, Answer, Fleetdeck, Sim
from yandex_messages import Messages

GROUP, INSTANCE = "yandex.instance-group", "yandex.instance"
EXAMPLES = ROOT / "assets/examples" / GROUP
FOLDER, GROUP1, WEB = "b1gexample0000000001", "cl1example0000000001", "cl1example0000000002"
CONSENT = ("--yes", "--allow", "destroy,downtime")
Json = dict[str, Any]


def sets(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


@pytest.fixture(scope="module")
def messages(shared: Path) -> Messages:
    return Messages(shared)


def test_every_request_fits_the_protos(sim: Sim, fleetdeck: Fleetdeck, messages: Messages) -> None:
    account = sim.account("ya")
    config = fleetdeck.configure(**account)
    seen: list[Json] = []

    def run(*words: str) -> None:
        fleetdeck.run(config, *words)
        record = requests.get(account["endpoint"] + "/_sim/requests", timeout=10).json()
        seen.extend(record["latest"][len(record["latest"]) - (record["total"] - len(seen)) :])

    for example in sorted(EXAMPLES.iterdir()):
        run("create", GROUP, "-f", str(example), "--yes")
    interface = "instanceTemplate.networkInterfaces.0"
    for group, *assignments in [
        ("workers", "name=crew", "description=x", "labels.a=b", "variables=null", "serviceAccountId=app-node"),
        (
            "crew",
            "scalePolicy.fixedScale.size=1",
            "scalePolicy.testAutoScale={initialSize: 1, cpuUtilizationTarget: 50}",
        ),
        ("crew", "loadBalancer={}", "healthChecks+={tcpOptions: {port: 22}}", "deployPolicy.maxExpansion=0"),
        ("crew", "instanceTemplate.placementPolicy.placementGroupId=fd8placement00000001", f"{interface}.ipv6=true"),
        ("crew", f"{interface}.nat=true", f"{interface}.natDnsRecords+=fqdn=a.example.com.,ttl=60"),
        ("crew", "instanceTemplate.secondaryDisks+={diskId: '{data}', mode: READ_ONLY}", "variables.data=disk"),
        ("shop", "healthChecks=null", "maxCheckingHealthDuration=null", "applicationLoadBalancer=null"),
        ("shop", "instanceTemplate={metadata: null, secondaryDisks: null, schedulingPolicy: null}"),
        ("shop", "scalePolicy.autoScale.cpuUtilizationTarget=null", "allocationPolicy.zones-=ru-central1-b"),
        ("ingest", "deletionProtection=false"),
    ]:
        run("update", GROUP, group, *sets(*assignments), *CONSENT)
    for action in ("pause", "resume", "stop", "start", "rolling-restart", "rolling-recreate", "log", "operations"):
        run("run", action, GROUP, "crew", "--yes")
    run("delete", GROUP, "crew", "--yes")
    run("update", INSTANCE, "bastion", *sets("name=jump_1", "labels=null", "description=x"), "--yes")
    for action in ("stop", "start", "reboot", "delete"):
        run("run", action, INSTANCE, "jump_1", "--yes")
    config = fleetdeck.configure(**{key: value for key, value in account.items() if key != "folder"})
    run("list", GROUP)

    assert [(request["target"], faults) for request in seen if (faults := messages.check_recorded(request))] == []
    routes = [messages.route(request["method"], request["target"]) for request in seen]
    calls = {route.request.rpartition(".")[2].removesuffix("Request") for route in routes if route}
    of_group = "Create Get Update Delete Start Stop"
    of_instance = "Get Update Delete Start Stop Restart"
    lists = "InstanceGroups InstanceGroupInstances InstanceGroupLogRecords InstanceGroupOperations Instances"
    pickers = "Clouds Folders Zones DiskTypes Images Networks Subnets SecurityGroups ServiceAccounts"
    assert calls == {
        *(f"{verb}InstanceGroup" for verb in of_group.split()),
        *(f"{verb}Instance" for verb in of_instance.split()),
        *(f"List{noun}" for noun in f"{lists} {pickers}".split()),
        *("PauseInstanceGroupProcesses", "ResumeInstanceGroupProcesses", "RollingRestart", "RollingRecreate"),
        *("GetOperation", "GetImage", "GetImageLatestByFamily"),
    }


def key(method: str, url: str) -> tuple[str, str, frozenset[tuple[str, str]]]:
    parts = urlsplit(url)
    return method, parts.path, frozenset(pair for pair in parse_qsl(parts.query) if pair[0] != "pageSize")


class Recorded:
    """Answers with the lines that are put in, each in turn and the last for good. Anything else is not found."""

    def __init__(self, shared: Path, fleetdeck: Fleetdeck, serve: Callable[[Answer], str]) -> None:
        self.folder, self.fleetdeck = shared / "recordings/yandex", fleetdeck
        self.replies: dict[Any, list[Json]] = {}
        self.writes: list[Json] = []
        self.origin = serve(self.answer)
        self.enter(FOLDER)

    def enter(self, folder: str | None) -> None:
        keys = {"folder": folder} if folder else {}
        self.config = self.fleetdeck.configure(cloud="yandex", endpoint=self.origin, **keys)

    def line(self, file: str, number: int) -> Json:
        name = file if file == "published" else f"generated_{file}"
        return dict(json.loads((self.folder / f"{name}.jsonl").read_text().splitlines()[number - 1]))

    def put(self, file: str, *numbers: int, url: str = "") -> None:
        for line in (self.line(file, number) for number in numbers):
            self.replies.setdefault(key(line["method"], url or line["url"]), []).append(line)

    def invent(self, url: str, body: Json) -> None:
        self.replies[key("GET", url)] = [{"status": 200, "response_body": body}]

    def answer(self, method: str, target: str, body: bytes) -> tuple[int, dict[str, str], Any]:
        if method != "GET":
            self.writes.append(json.loads(body or "null"))
        lines = self.replies.get(key(method, target)) or [self.line("errors", 7)]
        line = lines.pop(0) if len(lines) > 1 else lines[0]
        return line["status"], {"content-type": "application/json"}, line["response_body"]

    def run(self, *words: str, status: int = 0) -> str:
        done = self.fleetdeck.run(self.config, *words, status=status)
        return done.stdout + done.stderr

    def json(self, *words: str) -> Any:
        return self.fleetdeck.json(self.config, *words)

    def request(self, *words: str) -> Json:
        return dict(self.json(*words, "--dry-run", "--show-secrets")["steps"][0]["request"])


@pytest.fixture
def cloud(shared: Path, fleetdeck: Fleetdeck, replay: Callable[[Answer], str]) -> Recorded:
    cloud = Recorded(shared, fleetdeck, replay)
    cloud.put("groups", *range(1, 8))
    cloud.put("instances_pickers", *range(1, 14))
    # The recordings have the first group only in a list.
    group1 = cloud.line("groups", 3)["response_body"]["instanceGroups"][0]
    for view in ("", "?view=FULL"):
        cloud.invent(f"/compute/v1/instanceGroups/{GROUP1}{view}", group1)
    cloud.invent(f"/compute/v1/instanceGroups/{GROUP1}/instances", {})
    return cloud


def pick(row: Json, *keys: str) -> list[Any]:
    return [row.get(key) for key in keys]


def test_the_list_of_groups_decodes_over_both_pages(cloud: Recorded) -> None:
    rows = cloud.json("list", GROUP)
    assert [pick(row, "name", "status", "health", "instances", "outdated", "auto", "type") for row in rows] == [
        ["batch", "STOPPED", "off", {"ready": 0, "wanted": 0}, None, None, "2c@5%-0.5gb"],
        ["group1", "ACTIVE", "ok", {"ready": 3, "wanted": 3}, None, None, "2c-1gb"],
        # Its third instance has been failing its health checks since the recording's date.
        ["web", "ACTIVE", "error", {"ready": 1, "wanted": 4}, 2, "auto 2-8", "4c-8gb"],
    ]
    assert re.search(
        r"3 of 4: web-3 has been CHECKING_HEALTH for \d+d: Example: health", json.dumps(rows[2]["findings"])
    )
    cloud.enter("b1gexample0000000002")
    assert cloud.json("list", GROUP) == []
    cloud.enter(None)
    assert len(cloud.json("list", GROUP)) == 3


def test_a_full_group_decodes_to_pulumis_shapes(cloud: Recorded) -> None:
    group = cloud.json("get", GROUP, "web", "--show-secrets")

    def records(prefix: str) -> list[Json]:
        fqdn = f"{prefix}-{{instance.index}}.example.com."
        return [{"fqdn": fqdn, "dnsZoneId": "dnsexample0000000001", "ttl": 300, "ptr": True}]

    def balancer(name: str) -> Json:
        group = {"targetGroupName": name, "targetGroupDescription": "Web targets", "targetGroupLabels": {"tier": "web"}}
        return group | {"maxOpeningTrafficDuration": 600}

    assert group["args"].pop("instanceTemplate") == {
        "name": "web-{instance.index}",
        "hostname": "web-{instance.index}",
        "description": "Web node",
        "labels": {"role": "web"},
        "serviceAccountId": "ajeexample0000000002",
        "platformId": "standard-v3",
        "resources": {"cores": 4, "memory": 8, "coreFraction": 100, "gpus": 0},
        "metadata": cloud.line("groups", 1)["response_body"]["instanceTemplate"]["metadata"],
        "bootDisk": {
            "mode": "READ_WRITE",
            "deviceName": "boot",
            "initializeParams": {
                "description": "System",
                "type": "network-ssd",
                "size": 20,
                "imageId": "fd8example0000000001",
            },
        },
        "secondaryDisks": [
            {
                "mode": "READ_WRITE",
                "deviceName": "data",
                "initializeParams": {"type": "network-hdd", "size": 100, "snapshotId": "fd8example0000000002"},
            },
            {"mode": "READ_ONLY", "deviceName": "assets", "diskId": "{assets_{instance.zone_id}}"},
        ],
        "networkInterfaces": [
            {
                "networkId": "enpexample0000000001",
                "subnetIds": ["e2lexample0000000001", "e9bexample0000000001"],
                "securityGroupIds": ["enpexample0000000002"],
                "ipv4": True,
                "ipAddress": "{ip_{instance.index}}",
                "dnsRecords": records("int"),
                "nat": True,
                "natIpAddress": "{nat_{instance.index}}",
                "natDnsRecords": records("web"),
                "ipv6": True,
                "ipv6DnsRecords": records("v6"),
            }
        ],
        "networkSettings": [{"type": "SOFTWARE_ACCELERATED"}],
        "schedulingPolicy": {"preemptible": True},
        "placementPolicy": {"placementGroupId": "fd8example0000000003"},
    }
    rule = {"ruleType": "WORKLOAD", "metricType": "GAUGE", "metricName": "queue.depth", "target": 12.5}
    sizes = {"initialSize": 4, "minZoneSize": 1, "maxSize": 8, "cpuUtilizationTarget": 75}
    times = {"measurementDuration": 60, "warmupDuration": 120, "stabilizationDuration": 300}
    rules = {"customRules": [rule | {"labels": {"queue": "jobs"}, "folderId": FOLDER, "service": "custom"}]}
    limits = {"maxUnavailable": 1, "maxExpansion": 1, "maxCreating": 2, "maxDeleting": 2}
    http, tcp = {"httpOptions": [{"port": 80, "path": "/healthz"}]}, {"tcpOptions": {"port": 22}}
    assert group["args"] == {
        "name": "web",
        "folderId": FOLDER,
        "description": "Front-end pool",
        "labels": {"team": "web", "env": "prod"},
        "serviceAccountId": "ajeexample0000000001",
        "deletionProtection": True,
        "variables": {"ip_1": "10.128.0.11", "nat_1": "203.0.113.11", "assets_ru-central1-a": "fhmexample0000000093"},
        "scalePolicy": {"autoScale": sizes | times | rules},
        "deployPolicy": limits | {"startupDuration": 30, "strategy": "proactive"},
        "allocationPolicy": {"zones": ["ru-central1-a", "ru-central1-b"]},
        "healthChecks": [
            http | {"interval": 10, "timeout": 5, "healthyThreshold": 2, "unhealthyThreshold": 3},
            tcp | {"interval": 2, "timeout": 1, "healthyThreshold": 2, "unhealthyThreshold": 2},
        ],
        "maxCheckingHealthDuration": 300,
        "loadBalancer": balancer("web-nlb"),
        "applicationLoadBalancer": balancer("web-alb"),
    }

    outputs = group["outputs"]
    assert pick(outputs, "status", "createdAt") == ["ACTIVE", "2026-03-02T09:15:00.120Z"]
    assert outputs["applicationLoadBalancer"]["targetGroupId"] == "ds7example0000000001"
    assert [pick(instance, "name", "status", "instanceId") for instance in outputs["instances"][3:]] == [
        ["web-4", "RUNNING_OUTDATED", "epdexample0000000004"],
        ["web-5", "CREATING_INSTANCE", ""],
    ]
    interface = outputs["instances"][0]["networkInterfaces"][0]
    assert pick(interface, "ipAddress", "nat", "natIpAddress", "ipv6") == ["10.128.0.11", True, "203.0.113.11", False]


def test_every_field_of_pulumis_interfaces_is_there(cloud: Recorded, shared: Path) -> None:
    source = (shared / "pulumi/yandex-ComputeInstanceGroup.txt").read_text()
    inputs = set(re.findall(r"^(\w+)\??: pulumi\.Input", source.split("interface ComputeInstanceGroupArgs")[1], re.M))
    outputs = set(re.findall(r"^readonly (\w+):", source, re.M))
    group = cloud.json("get", GROUP, "web")
    assert set(group["args"]) == inputs
    assert outputs - inputs == {"createdAt", "instances", "status"} <= set(group["outputs"])


def test_an_edit_of_a_full_group_changes_nothing_else(cloud: Recorded, messages: Messages) -> None:
    wanted = copy.deepcopy(cloud.line("groups", 1)["response_body"])
    changes = sets(
        "instanceTemplate.secondaryDisks.0.initializeParams.size=200",
        "instanceTemplate.placementPolicy=null",
        "scalePolicy.autoScale.maxSize=6",
        "deployPolicy.maxCreating=0",
        "loadBalancer.targetGroupLabels=null",
        "healthChecks.1.timeout=2",
        "healthChecks.1.interval=3",
        "allocationPolicy.zones-=ru-central1-a",
    )
    body = cloud.request("update", GROUP, "web", *changes)["body"]
    assert messages.check_request("PATCH", f"/compute/v1/instanceGroups/{WEB}", body) == []
    assert body.pop("updateMask").split(",") == [
        *("allocationPolicy", "deployPolicy", "healthChecksSpec"),
        *("instanceTemplate.placementPolicy", "instanceTemplate.secondaryDiskSpecs"),
        *("loadBalancerSpec", "scalePolicy"),
    ]
    wanted["instanceTemplate"]["secondaryDiskSpecs"][0]["diskSpec"]["size"] = str(200 << 30)
    wanted["scalePolicy"]["autoScale"]["maxSize"] = "6"
    wanted["healthChecksSpec"]["healthCheckSpecs"][1] |= {"timeout": "2s", "interval": "3s"}
    del wanted["instanceTemplate"]["placementPolicy"]["placementGroupId"]
    del wanted["deployPolicy"]["maxCreating"]
    del wanted["loadBalancerSpec"]["targetGroupSpec"]["labels"]
    del wanted["allocationPolicy"]["zones"][0]
    assert body == {field: wanted[field] for field in body}


def pulumi_example(cloud: Recorded) -> list[str]:
    """Our example with the values of Pulumi's, by the names in the recorded lists."""
    cloud.invent(f"/compute/v1/instanceGroups?folderId={FOLDER}", {})
    recorded = cloud.line("operations", 1)["request_body"]["instanceTemplate"]
    template = {"labels": recorded["labels"], "metadata": recorded["metadata"], "resources": {"coreFraction": 100}}
    changes = sets("name=group1", "variables=test_key1=test_value1,test_key2=test_value2", "deletionProtection=true")
    return [
        "create",
        GROUP,
        "-f",
        str(EXAMPLES / "fixed-size.yaml"),
        *changes,
        "--set",
        f"instanceTemplate={json.dumps(template)}",
    ]


def test_pulumis_example_makes_the_recorded_request(cloud: Recorded) -> None:
    cloud.put("operations", 1, 2, 3)
    assert "nearest memory for 2 cores of standard-v1 at 100% is 2 GB" in cloud.run(*pulumi_example(cloud), "--dry-run")
    assert cloud.json(*pulumi_example(cloud), "--yes")["id"] == GROUP1
    wanted = json.loads((cloud.folder / "pulumi_example_create_request.json").read_text())
    # The one difference: we name the strategy that is the default.
    wanted["deployPolicy"]["strategy"] = "PROACTIVE"
    assert cloud.writes == [wanted]


def test_a_failing_operation_is_followed_through_its_rollback(cloud: Recorded) -> None:
    cloud.put("operations", 4, 5, 6, 7)
    said = cloud.run("update", GROUP, "group1", *sets("scalePolicy.fixedScale.size=8"), "--yes", status=1)
    quota = "Quota limit compute.instanceCores.count exceeded; the limit is 32 and this needs 40"
    assert f"rolling back: {quota}" in said and f"wait until it is applied: {quota}" in said
    assert cloud.line("operations", 4)["request_body"].items() <= cloud.writes[0].items()
    assert cloud.run("run", "operations", GROUP, "group1").splitlines() == [
        f"2026-09-01T10:00:00Z  cl1example0000000102  Update instance group  by ajeexample0000000001  failed: {quota}",
        "2026-09-01T10:00:00Z  cl1example0000000101  Create instance group  by ajeexample0000000001  done",
    ]


def test_the_log_is_shown_oldest_first(cloud: Recorded) -> None:
    assert cloud.run("run", "log", GROUP, "web").splitlines() == [
        "2026-09-01T10:03:00Z  Example: web-3 awaits health checks",
        "2026-09-01T10:05:00Z  Example: web-5 is being created",
    ]


@pytest.mark.parametrize(
    ("action", "number"), [("stop", 11), ("pause", 13), ("rolling-restart", 15), ("rolling-recreate", 16)]
)
def test_an_action_makes_the_recorded_request(cloud: Recorded, action: str, number: int) -> None:
    chosen = sets("instances=web-2") if action.startswith("rolling") else []
    request, line = cloud.request("run", action, GROUP, "web", *chosen), cloud.line("operations", number)
    assert (key(request["method"], request["url"]), request["body"]) == (
        key(line["method"], line["url"]),
        line["request_body"],
    )


def test_instances_decode(cloud: Recorded) -> None:
    assert [
        pick(row, "name", "status", "health", "type", "zone", "addresses") for row in cloud.json("list", INSTANCE)
    ] == [
        ["bastion", "RUNNING", "ok", "2c@20%-2gb", "ru-central1-a", ["203.0.113.17", "10.128.0.17"]],
        ["fhmexample0000000008", "STOPPED", "off", "2c@20%-2gb", "ru-central1-a", ["10.128.0.18"]],
    ]
    bastion = cloud.json("get", INSTANCE, "bastion")
    assert bastion["args"] == {"name": "bastion", "labels": {"env": "prod"}}
    assert pick(bastion["outputs"], "fqdn", "preemptible") == ["bastion.ru-central1.internal", False]
    assert "AAAA" not in json.dumps(bastion)
    # The recording also masks the labels, which it does not change.
    assert cloud.request("update", INSTANCE, "bastion", *sets("name=jump"))["body"] == {
        "updateMask": "name",
        "name": "jump",
    }


def test_published_images_subnets_and_folders_decode(cloud: Recorded) -> None:
    cloud.put("published", 3, 5)
    cloud.put("published", 4, url="/vpc/v1/subnets?folderId=b1g66mft1vopnevbn57j")
    cloud.invent("/resource-manager/v1/clouds", {"clouds": [{"id": "b1gg8sgd16g7qca5onqs"}]})
    cloud.invent("/compute/v1/zones", {"zones": [{"id": "ru-central1-c", "status": "UP"}]})
    cloud.invent("/compute/v1/instanceGroups?folderId=b1g66mft1vopnevbn57j", {})
    changes = sets(
        "folderId=my-folder",
        "serviceAccountId=ajeexample0000000001",
        "allocationPolicy.zones=ru-central1-c",
        "instanceTemplate.networkInterfaces=[{subnetIds: [default-ru-central1-c]}]",
        "instanceTemplate.bootDisk.initializeParams={imageId: windows-2016-gvlk, size: null}",
    )
    body = cloud.request(*pulumi_example(cloud), *changes)["body"]
    assert body["folderId"] == "b1g66mft1vopnevbn57j"
    assert body["instanceTemplate"]["networkInterfaceSpecs"][0]["subnetIds"] == ["b0c6n43ftldh30l0vfg2"]
    assert pick(body["instanceTemplate"]["bootDiskSpec"]["diskSpec"], "imageId", "size") == [
        "fd85s1nlcavgdpc16hj3",
        "26843545600",
    ]


def test_published_operations_decode(cloud: Recorded) -> None:
    running, finished = (cloud.line("published", number)["response_body"] for number in (1, 2))
    listed = cloud.line("published", 6)["response_body"]["operations"]
    cloud.invent(f"/compute/v1/instanceGroups/{WEB}/operations", {"operations": [running, finished, *listed]})
    lines = [line.split("  ") for line in cloud.run("run", "operations", GROUP, "web").splitlines()]
    assert [(line[0], line[2], line[-1]) for line in lines] == [
        ("2018-08-29T18:31:15Z", "", "done"),
        ("2023-11-02T10:40:52Z", "Relocate subnet to other zone", "done"),
        ("2025-12-05T20:37:44Z", "Create instance", "running"),
    ]


def test_errors_decode(cloud: Recorded) -> None:
    cloud.put("errors", 4, 6)
    assert "exceeded; the limit is 32 and this needs 40" in cloud.run(*pulumi_example(cloud), "--yes", status=1)
    assert len(cloud.writes) == 1
    cloud.enter("b1gexample0000000003")
    assert "Permission denied" in cloud.run("list", GROUP, status=3)
    cloud.replies.clear()
    cloud.put("published", 7)
    cloud.enter(FOLDER)
    assert "Token is invalid or has expired" in cloud.run("list", GROUP, status=3)

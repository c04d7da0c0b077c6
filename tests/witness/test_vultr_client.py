"""The Vultr client against the maker's documents: published replies decode, and our requests fit the schema."""

import base64
import ipaddress
import json
import re
from urllib.parse import parse_qs, urlsplit

import jsonschema
import pytest
import requests

POOL, NODE, INSTANCE = "vultr.node-pool", "vultr.node", "vultr.instance"
EXAMPLES = "openapi_2023_examples"


@pytest.fixture
def published(shared):
    def bodies(name, key):
        lines = map(json.loads, (shared / f"recordings/vultr/{name}.jsonl").read_text().splitlines())
        return [call["response_body"] for call in lines if key in (call["response_body"] or {})]

    return bodies


@pytest.fixture
def serving(fleetdeck, replay):
    """A config for a cloud that gives these bodies by path, and has nothing else."""

    def serve(bodies):
        def answer(method, target, sent):
            body = bodies.get(urlsplit(target).path.removeprefix("/v2/"))
            return (200, {}, body) if body else (404, {}, None)

        return fleetdeck.configure(cloud="vultr", endpoint=replay(answer))

    return serve


def items(published, name, singular):
    """Every such object of a file, from single replies and from lists."""
    listed = [item for body in published(name, singular + "s") for item in body[singular + "s"]]
    return [body[singular] for body in published(name, singular)] + listed


def paths_of(cluster):
    path = f"kubernetes/clusters/{cluster['id']}"
    pools = {f"{path}/node-pools/{pool['id']}": {"node_pool": pool} for pool in cluster["node_pools"]}
    return {"kubernetes/clusters": {"vke_clusters": [cluster]}, path: {"vke_cluster": cluster}, **pools}


@pytest.mark.parametrize("name", [EXAMPLES, "openapi_2026_node_pools", "sdk_node_pool_labels"])
def test_every_published_pool_decodes(name, published, serving, fleetdeck):
    pools = items(published, name, "node_pool")
    assert pools
    for pool in pools:
        cluster = items(published, EXAMPLES, "vke_cluster")[0] | {"node_pools": [pool]}
        config = serving(paths_of(cluster) | {"plans": published("catalog", "plans")[0]})
        read = fleetdeck.json(config, "get", POOL, f"{cluster['id']} {pool['id']}")
        wanted = {
            "clusterId": cluster["id"],
            "label": pool["label"],
            "plan": pool["plan"],
            "nodeQuantity": pool["node_quantity"],
            "autoScaler": pool.get("auto_scaler", False),
            "minNodes": pool.get("min_nodes", 1),
            "maxNodes": pool.get("max_nodes", 1),
        }
        assert read["args"] == wanted | {key: pool[key] for key in ("tag", "labels", "taints") if pool.get(key)}
        assert (read["status"], read["outputs"]["dateCreated"]) == (pool["status"], pool["date_created"])
        assert (pool["plan"], read["cost"]["amount"]) == ("vc2-1c-2gb", 10 * pool["node_quantity"])
        nodes = {
            row["id"]: (row["name"], row["status"], row["addresses"]) for row in fleetdeck.json(config, "list", NODE)
        }
        assert nodes == {
            node["id"]: (node["label"], node["status"], [node["private_ip"]] if node.get("private_ip") else [])
            for node in pool["nodes"]
        }


def test_every_published_cluster_decodes(published, serving, fleetdeck):
    clusters, [kubeconfig] = items(published, EXAMPLES, "vke_cluster"), published(EXAMPLES, "kube_config")
    assert len(clusters) == 4
    for cluster in clusters:
        config = serving(paths_of(cluster) | {f"kubernetes/clusters/{cluster['id']}/config": kubeconfig})
        read = fleetdeck.json(config, "get", "vultr.cluster", cluster["label"])
        assert all(read[key] == cluster[key] for key in ("id", "status", "region", "version"))
        assert read["addresses"] == [ip for ip in [cluster["ip"]] if ip != "0.0.0.0"]
        assert read["nodes"] == sum(len(pool["nodes"]) for pool in cluster["node_pools"])
    saved = fleetdeck.home / fleetdeck.run(config, "run", "kubeconfig", "vultr.cluster", cluster["id"]).stdout.strip()
    assert saved.read_bytes() == base64.b64decode(kubeconfig["kube_config"])


@pytest.mark.parametrize("name", [EXAMPLES, "instances"])
def test_every_published_instance_decodes(name, published, serving, fleetdeck):
    instances = items(published, name, "instance")
    assert len(instances) >= 4
    for instance in instances:
        config = serving(
            {"instances": {"instances": [instance]}, f"instances/{instance['id']}": {"instance": instance}}
        )
        read = fleetdeck.json(config, "get", INSTANCE, instance["id"])
        assert (read["type"], read["zone"]) == (instance["plan"], instance["region"])
        assert read["name"] == (instance["label"] or instance["id"])
        assert read["args"].get("tags", []) == instance.get("tags", [instance["tag"]] if instance.get("tag") else [])
        settled = (instance["status"], instance["server_status"]) == ("active", "ok")
        assert read["health"] == ("ok" if settled else "busy")
        assert read["status"] == instance["power_status" if instance["status"] == "active" else "status"]
        addresses = [instance[key] for key in ("main_ip", "v6_main_ip", "internal_ip")]
        assert read["addresses"] == [str(ipaddress.ip_address(ip)) for ip in addresses if ip not in ("", "0.0.0.0")]
        assert "REDACTED" not in json.dumps(read)


def test_published_cursors_are_followed(published, fleetdeck, replay):
    pages = published("pagination", "os")
    by_cursor = dict(zip(["", *(page["meta"]["links"]["next"] for page in pages[:-1])], pages, strict=True))

    def answer(method, target, sent):
        # The pages list operating systems; only their ids and their cursors matter here.
        page = by_cursor[parse_qs(urlsplit(target).query).get("cursor", [""])[0]]
        return 200, {}, {"instances": [{"id": str(item["id"])} for item in page["os"]], "meta": page["meta"]}

    rows = fleetdeck.json(fleetdeck.configure(cloud="vultr", endpoint=replay(answer)), "list", INSTANCE)
    assert {row["id"] for row in rows} == {str(item["id"]) for page in pages for item in page["os"]}


def test_quoted_errors_keep_the_clouds_words(published, fleetdeck, replay):
    errors = published("errors", "error")
    assert len(errors) == 5
    for error in errors:
        config = fleetdeck.configure(
            cloud="vultr", endpoint=replay(lambda *_, error=error: (error["status"], {}, error))
        )
        assert error["error"] in fleetdeck.run(config, "list", POOL, status=3).stderr


def test_our_requests_fit_the_published_schema(sim, shared, fleetdeck):
    def run(line):
        fleetdeck.run(sim.config, *line.split(), "--yes")

    pool = "--set clusterId=prod --set label=new --set plan=vc2-1c-2gb --set nodeQuantity=3 --set tag=a"
    run(f"create {POOL} {pool} --set autoScaler=true --set maxNodes=4 --set labels.role=x")
    run(f"update {POOL} new --set nodeQuantity=2 --set minNodes=2 --set maxNodes=3 --set tag=null --set labels=null")
    run(f"update {POOL} new --set autoScaler=false --set taints+=key=a,effect=NoSchedule")
    first, second = fleetdeck.json(sim.config, "get", POOL, "new")["outputs"]["nodes"]
    run(f"run recycle {NODE} {first['id']}")
    run(f"delete {NODE} {second['id']}")
    run(f"delete {POOL} new")
    run("run kubeconfig vultr.cluster prod")
    for action in ("reboot", "stop", "start"):
        run(f"run {action} {INSTANCE} vpn-1")
    run(f"update {INSTANCE} vpn-1 --set label=vpn-2 --set tags+=edge")
    run(f"delete {INSTANCE} vpn-2")

    document = json.loads((shared / "recordings/vultr/openapi_2023_trimmed.json").read_text())
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    # In the document of 2026.
    document["components"]["schemas"]["create_nodepools_request"]["properties"]["labels"] = {"type": "object"}
    writes = set()
    for call in requests.get(sim.account("k8s")["endpoint"] + "/_sim/requests", timeout=10).json()["latest"]:
        path = urlsplit(call["target"]).path.removeprefix("/v2")
        # The document predates labels and taints.
        if re.search("/(labels|taints)", path):
            continue
        [template] = [known for known in document["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", known), path)]
        operation = document["paths"][template][call["method"].lower()]
        assert bool(call["body"]) == ("requestBody" in operation)
        if call["body"]:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            jsonschema.Draft4Validator({**schema, "components": document["components"]}).validate(
                json.loads(call["body"])
            )
        if call["method"] != "GET":
            writes.add((call["method"], template))
    assert len(writes) == 10

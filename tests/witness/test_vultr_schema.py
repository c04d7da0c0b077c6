"""The simulated Vultr answers as the maker's OpenAPI document of 2023 says, wherever that document covers a call."""

import json

import jsonschema
import pytest
import requests

CLUSTERS = "/kubernetes/clusters"
CLUSTER = CLUSTERS + "/{vke-id}"
POOLS = CLUSTER + "/node-pools"
POOL = POOLS + "/{nodepool-id}"
NODE = POOL + "/nodes/{node-id}"
INSTANCE = "/instances/{instance-id}"

# Fields that we send and the document's schemas lack. Any other unknown field fails.
LATER_FIELDS = {
    # In the document's own examples.
    "list_kubernetes_clusters_200_response": ["meta"],
    "get_nodepools_200_response": ["meta"],
    # `status` is in its examples, `private_ip` in the document of 2026.
    "nodepool-instances": ["status", "private_ip"],
    # In the document of 2026.
    "nodepools": ["labels", "taints", "vpc_only", "allow_forced_replacement"],
    # The flat IPv6 fields are in its examples, the others in the document of 2026.
    "instance": ["v6_network", "v6_main_ip", "v6_network_size", "vpc_only", "vke_cluster_id"],
    # Reported from the live API.
    "plans": ["hourly_cost"],
}


class CheckedApi:
    """Calls the simulator, and holds each reply against the document."""

    def __init__(self, account, document):
        self.root = account["endpoint"] + "/v2"
        self.headers = {"Authorization": f"Bearer {account['secret']}"}
        self.document = document
        self.ids = {}

    def call(self, method, path, status, body=None, **query):
        url = self.root + path.format_map(self.ids)
        reply = requests.request(method, url, json=body, params=query, headers=self.headers, timeout=10)
        assert reply.status_code == status, reply.text
        declared = self.document["paths"][path][method.lower()]["responses"][str(status)]
        if status >= 400:
            # The document gives errors a status and no body.
            return reply.json()
        if "content" not in declared:
            assert reply.text == ""
            return None
        schema = declared["content"]["application/json"]["schema"]
        jsonschema.Draft4Validator({**schema, "components": self.document["components"]}).validate(reply.json())
        return reply.json()


@pytest.fixture
def document(shared):
    document = json.loads((shared / "recordings/vultr/openapi_2023_trimmed.json").read_text())
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        schema["additionalProperties"] = False
        schema["properties"].update({field: {} for field in LATER_FIELDS.get(name, [])})
    # The document says integer, but the cloud sells a plan at 2.5.
    schemas["plans"]["properties"]["monthly_cost"]["type"] = "number"
    return document


@pytest.fixture
def api(sim, document):
    return CheckedApi(sim.account("k8s"), document)


def choose_cluster(api, label):
    clusters = api.call("GET", CLUSTERS, 200)["vke_clusters"]
    api.ids["vke-id"] = next(cluster["id"] for cluster in clusters if cluster["label"] == label)


def test_the_catalogue_pages_to_its_end(api):
    first = api.call("GET", "/plans", 200)
    second = api.call("GET", "/plans", 200, cursor=first["meta"]["links"]["next"])
    plans = {plan["id"] for plan in first["plans"] + second["plans"]}
    assert second["meta"]["links"]["next"] == ""
    assert len(plans) == first["meta"]["total"] > 100

    api.ids["region-id"] = api.call("GET", "/regions", 200)["regions"][0]["id"]
    assert set(api.call("GET", "/regions/{region-id}/availability", 200)["available_plans"]) < plans
    assert api.call("GET", "/kubernetes/versions", 200)["versions"]


def test_a_cluster_is_read_renamed_and_deleted(api):
    choose_cluster(api, "staging")
    assert api.call("GET", CLUSTER + "/config", 200)["kube_config"]
    api.call("PUT", CLUSTER, 204, {"label": "preview"})
    assert api.call("GET", CLUSTER, 200)["vke_cluster"]["label"] == "preview"
    api.call("DELETE", CLUSTER, 204)
    api.call("GET", CLUSTER, 404)


def test_a_pool_from_creation_to_deletion(api):
    choose_cluster(api, "prod")
    wanted = {"label": "extra", "plan": "vc2-1c-2gb", "node_quantity": 2}
    pool = api.call("POST", POOLS, 201, wanted)["node_pool"]
    assert pool["status"] == "pending"
    api.call("POST", POOLS, 400, wanted)
    api.ids["nodepool-id"] = pool["id"]
    assert pool["id"] in [pool["id"] for pool in api.call("GET", POOLS, 200)["node_pools"]]

    api.call("PATCH", POOL, 202, {"node_quantity": 3, "auto_scaler": True, "min_nodes": 1, "max_nodes": 4})
    api.ids["node-id"] = pool["nodes"][0]["id"]
    api.call("POST", NODE + "/recycle", 204)
    api.ids["node-id"] = pool["nodes"][1]["id"]
    api.call("DELETE", NODE, 204)
    assert api.call("GET", POOL, 200)["node_pool"]["node_quantity"] == 2

    api.call("DELETE", POOL, 204)
    api.call("GET", POOL, 400)


def test_instances_are_edited_switched_and_deleted(api):
    ids = {instance["label"]: instance["id"] for instance in api.call("GET", "/instances", 200)["instances"]}
    api.call("POST", "/instances/reboot", 204, {"instance_ids": [ids["registry-1"]]})

    api.ids["instance-id"] = ids["vpn-1"]
    api.call("PATCH", INSTANCE, 202, {"tags": ["edge"]})
    assert api.call("GET", INSTANCE, 200)["instance"]["tags"] == ["edge"]
    api.call("POST", INSTANCE + "/halt", 204)

    api.ids["instance-id"] = ids["loadtest-1"]
    api.call("DELETE", INSTANCE, 204)
    api.call("GET", INSTANCE, 404)

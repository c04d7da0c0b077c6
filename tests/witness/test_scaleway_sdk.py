"""The simulated Scaleway, judged by the maker's Python SDK and by recorded traffic."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest
import requests
from conftest import Sim
from scaleway import Client, ScalewayException
from scaleway.account.v3 import AccountV3ProjectAPI
from scaleway.block.v1 import BlockV1API, CreateVolumeRequestFromEmpty
from scaleway.instance.v1 import SetSecurityGroupRulesRequestRule, VolumeServerTemplate
from scaleway.instance.v1.custom_api import InstanceUtilsV1API
from scaleway.ipam.v1 import IpamV1API
from scaleway.marketplace.v2 import MarketplaceV2API
from scaleway.vpc.v2 import VpcV2API

GB = 10**9
INSTANCE = "/instance/v1/zones/fr-par-1"
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@pytest.fixture
def client(sim: Sim) -> Client:
    account = sim.account("prod")
    return Client(
        access_key="SCW" + "X" * 17,
        secret_key=account["secret"],
        api_url=account["endpoint"],
        default_project_id=account["project"],
        default_region="fr-par",
        default_zone="fr-par-1",
    )


@pytest.fixture
def instance(client: Client) -> InstanceUtilsV1API:
    return InstanceUtilsV1API(client)


def call(client: Client, method: str, path: str, body: Any = None) -> requests.Response:
    return requests.request(method, client.api_url + path, json=body, headers={"X-Auth-Token": client.secret_key})


def until(is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 10
    while not is_done():
        assert time.monotonic() < deadline, "the change did not finish"
        time.sleep(0.02)


def refusal(attempt: Callable[[], object]) -> tuple[int, str]:
    with pytest.raises(ScalewayException) as caught:
        attempt()
    return caught.value.status_code, caught.value.response.json()["type"]


def power(instance: InstanceUtilsV1API, server_id: str, action: str, state: str) -> Any:
    until(lambda: action in instance.get_server(server_id=server_id).server.allowed_actions)
    instance.server_action(server_id=server_id, action=action)
    until(lambda: instance.get_server(server_id=server_id).server.state == state)
    return instance.get_server(server_id=server_id).server


def named(instance: InstanceUtilsV1API, name: str) -> Any:
    (server,) = instance.list_servers_all(name=name)
    return server


def test_a_server_lives_and_leaves_its_block_volumes_and_ip(client: Client, instance: InstanceUtilsV1API) -> None:
    block = BlockV1API(client)
    images = MarketplaceV2API(client).list_local_images_all(image_label="ubuntu_noble", type_="instance_sbs")
    assert images[0].arch == "arm64"
    image = next(image for image in images if "DEV1-S" in image.compatible_commercial_types)
    ip = instance.create_ip(type_="routed_ipv6").ip
    data = block.create_volume(name="data", perf_iops=5000, from_empty=CreateVolumeRequestFromEmpty(size=20 * GB))
    assert data.status == "creating"
    until(lambda: block.get_volume(volume_id=data.id).status == "available")

    volumes = {"1": VolumeServerTemplate(id=data.id, volume_type="sbs_volume")}
    server = instance.create_server(
        name="fresh", commercial_type="DEV1-S", image=image.id, public_ips=[ip.id], volumes=volumes
    ).server
    assert (server.state, server.dynamic_ip_required) == ("stopped", True)
    instance.set_server_user_data(server.id, "cloud-init", b"#cloud-config\n")
    assert instance.get_all_server_user_data(server.id).user_data == {"cloud-init": b"#cloud-config\n"}

    running = power(instance, server.id, "poweron", "running")
    assert [(ip.family, ip.dynamic) for ip in running.public_ips] == [("inet6", False), ("inet", True)]
    assert instance.list_servers(order="modification_date_desc").servers[0].id == server.id
    assert refusal(lambda: instance.delete_server(server_id=server.id)) == (400, "invalid_request_error")
    assert refusal(lambda: block.delete_volume(volume_id=data.id)) == (412, "precondition_failed")

    assert [ip.dynamic for ip in power(instance, server.id, "poweroff", "stopped").public_ips] == [False]
    instance.delete_server(server_id=server.id)
    assert refusal(lambda: instance.get_server(server_id=server.id)) == (404, "not_found")
    assert instance.get_ip(ip=ip.id).ip.state == "detached"
    instance.delete_ip(ip=ip.id)
    until(lambda: not block.list_volumes_all(product_resource_id=server.id, include_deleted=False))
    for volume in server.volumes.values():
        block.delete_volume(volume_id=volume.id)


def test_terminate_destroys_a_local_root_but_not_its_snapshot(instance: InstanceUtilsV1API) -> None:
    root = VolumeServerTemplate(volume_type="l_ssd", size=20 * GB)
    server = instance.create_server(commercial_type="DEV1-S", image="debian_bookworm", volumes={"0": root}).server
    volume_id = server.volumes["0"].id
    snapshot = instance.create_snapshot(name="kept", volume_id=volume_id).snapshot
    assert refusal(lambda: instance.server_action(server_id=server.id, action="terminate"))[0] == 400
    power(instance, server.id, "poweron", "running")
    instance.server_action(server_id=server.id, action="terminate")
    until(lambda: not instance.list_servers(servers=[server.id]).servers)

    assert refusal(lambda: instance.get_volume(volume_id=volume_id)) == (404, "not_found")
    assert instance.get_snapshot(snapshot_id=snapshot.id).snapshot.base_volume is None
    restored = instance.create_volume(name="restored", base_snapshot=snapshot.id).volume
    assert restored.size == 20 * GB
    instance.delete_volume(volume_id=restored.id)
    instance.delete_snapshot(snapshot_id=snapshot.id)


def test_patch_replaces_whole_lists(instance: InstanceUtilsV1API) -> None:
    web = named(instance, "web-1")
    assert web.tags and web.public_ips and web.volumes
    bare = instance._update_server(server_id=web.id, tags=[], public_ips=[], volumes={}).server
    assert (bare.name, bare.tags, bare.public_ips, bare.volumes) == ("web-1", [], [], {})


def test_a_type_changes_only_while_stopped_and_outside_a_placement_group(instance: InstanceUtilsV1API) -> None:
    api, batch = named(instance, "api-1"), named(instance, "batch-1")

    def grow(server: Any) -> Any:
        return instance._update_server(server_id=server.id, commercial_type="PRO2-S").server

    assert refusal(lambda: grow(named(instance, "web-1")))[0] == 400
    power(instance, api.id, "poweroff", "stopped")
    assert refusal(lambda: grow(api))[0] == 400
    instance.delete_placement_group(placement_group_id=api.placement_group.id)
    assert grow(api).commercial_type == "PRO2-S"
    compatible = instance.get_server_compatible_types(server_id=batch.id).compatible_types
    assert "PRO2-S" in compatible and "COPARM1-2C-8G" not in compatible


def test_a_volume_attaches_grows_and_is_snapshotted(client: Client, instance: InstanceUtilsV1API) -> None:
    block, web = BlockV1API(client), named(instance, "web-1")
    (volume,) = block.list_volumes_all(name="old-uploads", include_deleted=False)
    attached = instance.attach_server_volume(server_id=web.id, volume_id=volume.id, volume_type="sbs_volume").server
    assert (attached.volumes["1"].id, attached.allowed_actions) == (volume.id, [])
    growing = block.update_volume(volume_id=volume.id, size=150 * GB)
    assert (growing.status, growing.size) == ("updating", 100 * GB)
    until(lambda: block.get_volume(volume_id=volume.id).size == 150 * GB)

    snapshot = block.create_snapshot(volume_id=volume.id, name="before", public=False)
    until(lambda: block.get_snapshot(snapshot_id=snapshot.id).status == "available")
    assert block.update_snapshot(snapshot_id=snapshot.id, name="after").name == "after"
    block.delete_snapshot(snapshot_id=snapshot.id)
    assert list(instance.detach_server_volume(server_id=web.id, volume_id=volume.id).server.volumes) == ["0"]


def test_security_group_rules_are_replaced_beside_the_mail_blocks(instance: InstanceUtilsV1API) -> None:
    group = instance.create_security_group(name="edge", description="", stateful=True).security_group
    for port in (22, 443):
        rule = SetSecurityGroupRulesRequestRule(
            action="accept",
            protocol="TCP",
            direction="inbound",
            ip_range="0.0.0.0/0",
            position=1,
            dest_port_from=port,
            editable=True,
        )
        instance.set_security_group_rules(security_group_id=group.id, rules=[rule])
    rules = instance.list_security_group_rules_all(security_group_id=group.id)
    assert [rule.dest_port_from for rule in rules if rule.editable] == [443]
    assert {rule.dest_port_from for rule in rules if not rule.editable} == {25, 465, 587}
    instance.delete_security_group(security_group_id=group.id)

    in_use = named(instance, "web-1").security_group.id
    assert refusal(lambda: instance.delete_security_group(security_group_id=in_use))[0] == 412
    instance.update_security_group(security_group_id=in_use, name="front")
    assert named(instance, "web-1").security_group.name == "front"


def test_ipam_tells_the_address_of_a_nic(client: Client, instance: InstanceUtilsV1API) -> None:
    vpc, server = VpcV2API(client), named(instance, "batch-1")
    network = vpc.create_private_network(name="jobs", subnets=["10.7.0.0/24"], default_route_propagation_enabled=False)
    nic = instance.create_private_nic(server_id=server.id, private_network_id=network.id).private_nic
    (address,) = IpamV1API(client).list_i_ps_all(resource_id=nic.id, is_ipv6=False)
    assert (address.address, address.resource.mac_address) == ("10.7.0.2/24", nic.mac_address.upper())
    assert refusal(lambda: vpc.delete_private_network(private_network_id=network.id))[0] == 412
    instance.delete_private_nic(server_id=server.id, private_nic_id=nic.id)
    until(lambda: not named(instance, "batch-1").private_nics)
    vpc.delete_private_network(private_network_id=network.id)


def test_lists_page_in_every_order(client: Client, instance: InstanceUtilsV1API) -> None:
    power(instance, named(instance, "web-2").id, "reboot", "running")
    for date in ("creation_date", "modification_date"):
        rising = instance.list_servers_all(order=f"{date}_asc", per_page=3)
        assert len(rising) > 6 and rising == sorted(rising, key=lambda server: getattr(server, date))
        assert instance.list_servers_all(order=f"{date}_desc", per_page=2) == rising[::-1]
    types = instance.list_servers_types(per_page=100)
    assert len(types.servers) == 100 < int(types.total_count)
    projects = AccountV3ProjectAPI(client).list_projects_all(organization_id=rising[0].organization, page_size=1)
    counts = [len(instance.list_servers_all(zone="nl-ams-1", project=project.id)) for project in projects]
    assert counts == [2, 1]


def test_bad_requests_are_refused_as_recorded(client: Client, shared: Path) -> None:
    (incomplete,) = recorded(shared, "error-400-create")
    reply = call(client, "POST", f"{INSTANCE}/servers", {"name": "incomplete"})
    assert (reply.status_code, reply.json()) == (incomplete["status"], incomplete["response_body"])

    (detail,) = call(client, "POST", f"{INSTANCE}/ips", {"project_id": client.default_project_id}).json()["details"]
    assert (detail["argument_name"], detail["reason"]) == ("project_id", "unknown")

    (denied,) = recorded(shared, "error-401")
    client.secret_key = client.default_project_id
    reply = call(client, "GET", f"{INSTANCE}/servers")
    assert (reply.status_code, reply.json()) == (denied["status"], denied["response_body"])


def recorded(shared: Path, name: str = "*") -> list[Any]:
    files = sorted((shared / "recordings/scaleway").glob(f"{name}.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def route(url: str) -> str:
    return re.sub(r"/(zones|regions)/[^/]+", "", re.sub(UUID, "ID", urlsplit(url).path))


def objects(value: Any, place: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every JSON object in a reply, with its place. A server has the same place in every reply."""
    if isinstance(value, list):
        for item in value:
            yield from objects(item, place)
    elif isinstance(value, dict):
        place = "server" if "commercial_type" in value else place
        is_map = bool(value) and all(re.fullmatch(r"[A-Z0-9-]+", key) for key in value)
        if value and not is_map:
            yield place, value
        for key, item in value.items():
            yield from objects(item, place if is_map else f"{place}.{key}")


def json_types(value: Any) -> set[str]:
    """Empty for null, since few recordings show both sides of a nullable field."""
    return set() if value is None else {type(value).__name__.replace("int", "float")}


def tour(client: Client) -> Iterator[requests.Response]:
    """Makes one call or more on each recorded route that the simulator serves."""
    for zone in ("fr-par-1", "fr-par-2", "nl-ams-1"):
        yield call(client, "GET", f"/instance/v1/zones/{zone}/servers")
    for path in ("products/servers", "products/servers/availability", "security_groups"):
        yield call(client, "GET", f"{INSTANCE}/{path}")
    for path in ("/account/v3/projects", "/ipam/v1/regions/fr-par/ips", "/marketplace/v2/images"):
        yield call(client, "GET", path)
    yield call(client, "GET", "/marketplace/v2/local-images?image_label=ubuntu_jammy")
    yield call(client, "GET", "/block/v1/zones/fr-par-1/volumes")
    for path, key in (
        (f"{INSTANCE}/ips", "ips"),
        (f"{INSTANCE}/images", "images"),
        (f"{INSTANCE}/volumes", "volumes"),
        (f"{INSTANCE}/placement_groups", "placement_groups"),
        ("/block/v1/zones/fr-par-1/volumes", "volumes"),
        ("/vpc/v2/regions/fr-par/private-networks", "private_networks"),
    ):
        for item in call(client, "GET", path).json()[key]:
            yield call(client, "GET", f"{path}/{item['id']}")
    (web,) = call(client, "GET", f"{INSTANCE}/servers?name=web-1").json()["servers"]
    for path in ("", "/user_data", "/private_nics", f"/private_nics/{web['private_nics'][0]['id']}"):
        yield call(client, "GET", f"{INSTANCE}/servers/{web['id']}{path}")
    yield call(client, "POST", f"{INSTANCE}/servers/{web['id']}/action", {"action": "reboot"})
    yield call(client, "POST", f"{INSTANCE}/servers", {"commercial_type": "DEV1-S", "image": "ubuntu_jammy"})
    yield call(client, "GET", f"{INSTANCE}/servers/{client.default_project_id}")


def test_replies_have_the_recorded_keys_and_types(client: Client, shared: Path) -> None:
    key_sets: dict[str, set[frozenset[str]]] = defaultdict(set)
    types: dict[tuple[str, str], set[str]] = defaultdict(set)
    for line in recorded(shared):
        for place, found in objects(line["response_body"], f"{line['status']} {route(line['url'])}"):
            key_sets[place].add(frozenset(found))
            for key, value in found.items():
                types[place, key] |= json_types(value)

    unrecorded = set()
    for reply in tour(client):
        for place, found in objects(reply.json(), f"{reply.status_code} {route(reply.url)}"):
            if place not in key_sets:
                unrecorded.add(place)
                continue
            assert frozenset(found) in key_sets[place], place
            for key, value in found.items():
                assert json_types(value) <= types[place, key] or not types[place, key], f"{place}.{key}"
    # These lists are empty in every recording of their route.
    assert {place.rsplit(".", 1)[-1] for place in unrecorded} == {"maintenances", "references", "servers"}

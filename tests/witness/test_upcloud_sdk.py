"""The maker's Python SDK works against the simulated UpCloud."""

import time

import pytest
from upcloud_api import CloudManager, Label, Server, ServerGroup, Storage
from upcloud_api.errors import UpCloudAPIError

DEBIAN_TEMPLATE = "01000000-0000-4000-8000-000020070100"


def connect(account, **credentials):
    manager = CloudManager(**credentials)
    manager.api.api_root = account["endpoint"] + "/1.3"
    return manager


@pytest.fixture
def cloud(sim):
    account = sim.account("main")
    return connect(account, token=account["secret"])


def create_server(cloud, name, **fields):
    disks = [Storage(os=DEBIAN_TEMPLATE, size=25), Storage(size=100, tier="hdd")]
    wanted = Server(hostname=f"{name}.example.com", zone="uk-lon1", plan="1xCPU-1GB", storage_devices=disks, **fields)
    return cloud.create_server(wanted)


def wait_for(server, state):
    deadline = time.monotonic() + 10
    while server.populate().state != state:
        assert time.monotonic() < deadline, f"still {server.state}"
        time.sleep(0.02)


def refusal(call, *arguments, **fields):
    with pytest.raises(UpCloudAPIError) as caught:
        call(*arguments, **fields)
    return caught.value.error_code


def test_a_password_signs_in_as_a_token_does(sim):
    account = sim.account("main")
    assert connect(account, username="demo", password=account["secret"]).get_account()["account"]["username"] == "demo"
    assert refusal(connect(account, token="ucat_wrong").get_account) == "AUTHENTICATION_FAILED"


def test_a_server_from_creation_to_deletion(cloud):
    server = create_server(cloud, "sdk-1", labels=[Label("env", "test")])
    assert server.state == "maintenance"
    wait_for(server, "started")
    assert server.uuid in [listed.uuid for listed in cloud.get_servers()]
    assert server.get_public_ip() in [ip.address for ip in cloud.get_ips(True) if ip.server == server.uuid]
    assert cloud.modify_server(server.uuid, title="renamed").labels == {"label": [{"key": "env", "value": "test"}]}
    assert refusal(server.destroy) == "SERVER_STATE_ILLEGAL"

    server.stop()
    wait_for(server, "stopped")
    server.start()
    assert server.populate().state == "started"
    server.stop()
    wait_for(server, "stopped")

    disks = {disk.uuid for disk in server.storage_devices}
    server.destroy(delete_storages=True)
    assert refusal(cloud.get_server, server.uuid) == "SERVER_NOT_FOUND"
    assert len(disks) == 2
    assert disks.isdisjoint(disk.uuid for disk in cloud.get_storages())


def test_disks_outlive_their_server(cloud):
    server = next(server for server in cloud.get_servers(populate=True) if server.state == "stopped")
    [disk] = server.storage_devices
    assert refusal(disk.destroy) == "STORAGE_ATTACHED"
    server.destroy()
    assert cloud.get_storage(disk.uuid).servers == {"server": []}
    disk.destroy()
    assert refusal(cloud.get_storage, disk.uuid) == "STORAGE_NOT_FOUND"


def test_a_strict_group_spreads_its_members_until_the_hosts_run_out(cloud):
    # The policy is a string, since on Python 3.11 and later the SDK sends its enum's name for the value.
    group = cloud.create_server_group(ServerGroup(title="sdk", anti_affinity="strict", labels=[Label("env", "test")]))
    members = [create_server(cloud, f"sdk-{number}", server_group=group) for number in range(4)]
    assert len({member.host for member in members}) == 4
    assert refusal(create_server, cloud, "sdk-4", server_group=group) == "STRICT_ANTI_AFFINITY_NOT_MET"

    status = cloud.get_server_group(group.uuid).anti_affinity_status
    assert {entry["uuid"]: entry["status"] for entry in status} == {member.uuid: "met" for member in members}
    # The SDK has no call of its own that lists groups.
    listed = cloud.api.get_request("/server-group", params={"label": "env=test"})["server_groups"]["server_group"]
    assert [entry["uuid"] for entry in listed] == [group.uuid]

    cloud.delete_server_group(group.uuid)
    assert refusal(cloud.get_server_group, group.uuid) == "GROUP_NOT_FOUND"
    assert members[0].populate().server_group is None


def test_a_stop_and_start_repairs_the_unmet_group(cloud):
    def statuses():
        groups = cloud.api.get_request("/server-group")["server_groups"]["server_group"]
        return {group["title"]: {entry["status"] for entry in group["anti_affinity_status"] or []} for group in groups}

    assert statuses() == {"web": {"met"}, "db": {"unmet"}, "tools": set()}
    server = next(server for server in cloud.get_servers() if server.title == "db-2")
    server.stop()
    wait_for(server, "stopped")
    server.start()
    assert statuses()["db"] == {"met"}

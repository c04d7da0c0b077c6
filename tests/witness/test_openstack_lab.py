"""The command line against a real OpenStack. The official client checks each result."""

from concurrent.futures import ThreadPoolExecutor

import pytest

ATTACHMENT, SERVER, VOLUME = "openstack.volume-attachment", "openstack.server", "openstack.volume"


class Bench:
    """Servers and volumes of the test's own, so that the lab's stay as they are."""

    def __init__(self, lab, fleetdeck):
        self.lab, self.fleetdeck, self.config = lab, fleetdeck, fleetdeck.configure(**lab.account())
        self.made = {"server": [], "volume": []}

    def read(self, *words):
        return self.fleetdeck.json(self.config, *words)

    def write(self, *words, status=0, **fields):
        sets = [word for field, value in fields.items() for word in ("--set", f"{field}={value}")]
        return self.fleetdeck.run(self.config, *words, *sets, "--yes", status=status)

    def make(self, kind, *options):
        name = self.lab.unique(kind)
        self.lab.openstack(kind, "create", *options, name)
        self.made[kind].append(name)
        self.fleetdeck.run(self.config, "wait", f"openstack.{kind}", name)
        return name

    def server(self, *options):
        return self.make("server", "--flavor", "m1.tiny", "--image", "lab-image", "--nic", "none", *options)

    def volume(self, *options):
        return self.make("volume", "--size", "1", *options)

    def disks(self, server):
        return self.lab.json("server", "volume", "list", server)

    def show(self, kind, name):
        return self.lab.json(kind, "show", name)

    def clean_up(self):
        if self.made["server"]:
            self.lab.openstack("server", "delete", "--wait", *self.made["server"])
        if self.made["volume"]:
            self.lab.openstack("volume", "delete", *self.made["volume"])


@pytest.fixture
def bench(lab, fleetdeck):
    bench = Bench(lab, fleetdeck)
    yield bench
    bench.clean_up()


def test_lists_agree_with_the_official_client(bench):
    for kind, words in [(SERVER, ("server", "list", "-n")), (VOLUME, ("volume", "list"))]:
        theirs = {(row["ID"], row["Name"] or row["ID"], row["Status"]) for row in bench.lab.json(*words)}
        assert theirs
        assert {(row["id"], row["name"], row["status"]) for row in bench.read("list", kind)} == theirs
    (disk,) = bench.disks("store-1")
    attachment = bench.read("get", ATTACHMENT, "store-1/store-data")
    assert attachment["id"] == f"{disk['Server ID']}/{disk['Volume ID']}"
    assert (attachment["args"]["device"], attachment["args"]["tag"]) == (disk["Device"], disk["Tag"])


def test_attach_plain_then_tagged_and_detach(bench):
    server, volume = bench.server(), bench.volume()
    bench.write("create", ATTACHMENT, instanceId=server, volumeId=volume)
    shown = bench.show("volume", volume)
    assert shown["status"] == "in-use"
    assert [(disk["Volume ID"], disk["Tag"]) for disk in bench.disks(server)] == [(shown["id"], None)]

    edit = ("update", ATTACHMENT, volume, "--allow", "destroy")
    bench.write(*edit, tag="logs", device="/dev/vdz")
    assert [(disk["Device"], disk["Tag"]) for disk in bench.disks(server)] == [("/dev/sdz", "logs")]
    assert "nothing to do" in bench.write(*edit, tag="logs", device="/dev/vdz").stdout

    bench.write("delete", ATTACHMENT, f"{server}/{volume}")
    assert bench.show("volume", volume)["status"] == "available"
    assert bench.disks(server) == []


def test_two_processes_attach_and_detach_one_multiattach_volume(bench):
    servers = [bench.server("--property", "lab_delay=2") for _ in range(2)]
    volume = bench.volume("--type", "multiattach")

    def attach(server):
        bench.write("create", ATTACHMENT, instanceId=server, volumeId=volume, multiattach="true", tag="quorum")

    with ThreadPoolExecutor() as pool:
        list(pool.map(attach, servers))
        assert len(bench.show("volume", volume)["attachments"]) == 2
        assert [disk["Tag"] for server in servers for disk in bench.disks(server)] == ["quorum", "quorum"]
        list(pool.map(lambda server: bench.write("delete", ATTACHMENT, f"{server}/{volume}"), servers))
    assert bench.show("volume", volume)["status"] == "available"


def test_an_attach_and_a_detach_that_fail_after_acceptance(bench):
    server, volume = bench.server("--property", "lab_fail=attach", "--property", "lab_delay=1"), bench.volume()
    failed = bench.write("create", ATTACHMENT, instanceId=server, volumeId=volume, status=1)
    assert "accepted the attach, which then failed" in failed.stderr
    assert bench.disks(server) == []

    bench.lab.openstack("server", "set", "--property", "lab_fail=detach", server)
    bench.write("create", ATTACHMENT, instanceId=server, volumeId=volume)
    assert "accepted the detach, which then failed" in bench.write("delete", ATTACHMENT, volume, status=1).stderr
    assert bench.show("volume", volume)["status"] == "in-use"
    bench.lab.openstack("server", "unset", "--property", "lab_fail", server)


def test_a_boot_volume_is_freed_only_by_deleting_its_server(bench):
    server = bench.server("--boot-from-volume", "1")
    (disk,) = bench.disks(server)
    bench.made["volume"].append(disk["Volume ID"])
    assert "boot volume" in bench.write("delete", ATTACHMENT, disk["Volume ID"], status=2).stderr
    assert f"Volume {disk['Volume ID']} is detached, and stays" in bench.write("delete", SERVER, server).stderr
    bench.made["server"].remove(server)
    assert bench.lab.json("server", "list", "-n", "--name", server) == []
    assert bench.show("volume", disk["Volume ID"])["status"] == "available"


def test_a_volume_is_created_edited_extended_and_deleted(bench):
    server, name = bench.server(), bench.lab.unique("volume")
    bench.write("create", VOLUME, name=name, size=1, volumeType="standard", description="first")
    shown = bench.show("volume", name)
    bench.made["volume"].append(shown["id"])
    assert [shown[key] for key in ("status", "size", "type", "description")] == ["available", 1, "standard", "first"]

    bench.write("update", VOLUME, name, size=2, name=name + "-b", description="second")
    bench.write("create", ATTACHMENT, instanceId=server, volumeId=shown["id"])
    bench.write("update", VOLUME, shown["id"], size=3)
    shown = bench.show("volume", shown["id"])
    assert [shown[key] for key in ("status", "size", "name", "description")] == ["in-use", 3, name + "-b", "second"]

    bench.write("delete", ATTACHMENT, shown["name"])
    bench.write("delete", VOLUME, shown["name"])
    bench.made["volume"].clear()
    assert bench.lab.json("volume", "list", "--name", shown["name"]) == []


def test_an_extend_that_fails_after_acceptance(bench):
    volume = bench.volume("--property", "lab_fail=extend")
    assert "error_extending" in bench.write("update", VOLUME, volume, size=2, status=1).stderr
    assert bench.show("volume", volume)["status"] == "error_extending"


def test_power_actions_a_rename_tags_and_the_console_log(bench):
    server = bench.server()
    for action, status in [("stop", "SHUTOFF"), ("start", "ACTIVE"), ("reboot", "ACTIVE"), ("hard-reboot", "ACTIVE")]:
        bench.write("run", action, SERVER, server)
        shown = bench.show("server", server)
        assert (shown["status"], shown["OS-EXT-STS:task_state"]) == (status, None)
    events = [event["Action"] for event in bench.lab.json("server", "event", "list", server)]
    assert events == ["reboot", "reboot", "start", "stop", "create"]

    log = bench.fleetdeck.run(bench.config, "run", "console-log", SERVER, server, "--read-only").stdout
    assert log.strip() == bench.lab.openstack("console", "log", "show", server).strip() != ""

    bench.made["server"] = [shown["id"]]
    bench.write("update", SERVER, server, "--set", "tags+=blue", "--set", "tags+=2024", name=server + "-b")
    shown = bench.show("server", shown["id"])
    assert (shown["name"], sorted(shown["tags"])) == (server + "-b", ["2024", "blue"])


def test_a_stop_that_fails_after_acceptance(bench):
    server = bench.server("--property", "lab_fail=stop")
    assert "the stop failed, and it is ACTIVE" in bench.write("run", "stop", SERVER, server, status=1).stderr
    latest = bench.lab.json("server", "event", "list", "--long", server)[0]
    assert (latest["Action"], latest["Message"]) == ("stop", "Error")

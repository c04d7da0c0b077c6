"""Args, outputs and exported programs against Pulumi's own declarations: the reference files, and npm's packages."""

import json
import re
import shutil
import subprocess

import pytest
import requests
import yaml
from conftest import ROOT

REFERENCES = {
    "scaleway.server": "scaleway-InstanceServer",
    "upcloud.server-group": "upcloud-ServerGroup",
    "yandex.instance-group": "yandex-ComputeInstanceGroup",
    "openstack.volume-attachment": "openstack-VolumeAttach",
    "vultr.node-pool": "vultr-KubernetesNodePools",
}
EXPORTED = [*REFERENCES, "scaleway.security-group", "scaleway.placement-group"]

PACKAGES = {
    "@ediri/vultr": "2.21.0",
    "@lbrlabs/pulumi-scaleway": "1.8.1",
    "@pulumi/openstack": "3.15.2",
    "@pulumi/pulumi": "3.248.0",
    "typescript": "6.0.3",
}
# These releases predate the reference files. The fields that they lack are declared from those, in these modules.
OLDER_MODULES = {
    "scaleway.server": "@lbrlabs/pulumi-scaleway/instanceServer",
    "openstack.volume-attachment": "@pulumi/openstack/compute/volumeAttach",
    "vultr.node-pool": "@ediri/vultr/kubernetesNodePools",
}

HOSTILE = "a\"b'c`${process.exit(7)}`*/\\ \u2028é\x9b"
# Runs a compiled program with packages that only print what they are given.
PRINT_ARGS = """
const Resource = class { constructor(name, args) { console.log(JSON.stringify(args)) } };
const code = require("fs").readFileSync(process.argv[1], "utf8");
const classes = { InstanceServer: Resource, ServerGroup: Resource };
new Function("exports", "require", code)({}, () => classes);
"""


class Reference:
    """A file of `shared/pulumi`: the package's name, a few lines about it, and then one class's declarations."""

    def __init__(self, shared, kind):
        text = (shared / f"pulumi/{REFERENCES[kind]}.txt").read_text()
        self.package, self.name = text.split()[0], REFERENCES[kind].split("-")[1]
        self.code = re.sub(r"/\*\*.*?\*/", "", text[text.index("import * as pulumi") :], flags=re.S)
        self.args = fields_of(self.code, f"{self.name}Args")
        self.outputs = set(re.findall(r"readonly (\w+): pulumi\.Output", self.code))


def fields_of(code, interface):
    """Each field's declaration, by its name."""
    body = re.search(rf"export interface {interface} \{{(.*?)\n\}}(?!>)", code, re.S)[1]
    return {found[1]: found[0] for found in re.finditer(r"(\w+)\??: pulumi\.Input<(?:\{[^}]*\}|[^;])*;", body)}


def schema(kind):
    return json.loads((ROOT / f"assets/schemas/{kind}.json").read_text())


@pytest.mark.parametrize("kind", REFERENCES)
def test_every_field_of_the_args_has_a_counterpart(shared, kind):
    """The schema stands for the struct: a test of the first suite keeps it current."""
    reference = Reference(shared, kind)
    assert len(reference.args) >= 5
    assert set(reference.args) == set(schema(kind)["properties"])


@pytest.mark.parametrize("kind", REFERENCES)
def test_every_output_is_in_get(shared, sim, fleetdeck, kind):
    outputs = Reference(shared, kind).outputs
    got = fleetdeck.json(sim.config, "get", kind, fleetdeck.json(sim.config, "list", kind)[0]["id"])
    assert len(outputs) >= 5
    # An output that is also an input shows among the Args, where it is set.
    assert outputs - set(schema(kind)["properties"]) - set(got["outputs"]) == set()


@pytest.fixture(scope="session")
def node_modules():
    npm = shutil.which("npm") or pytest.fail("NPM IS MISSING: install Node.js")
    prefix = ROOT / "target/npm"
    prefix.mkdir(parents=True, exist_ok=True)
    (prefix / "package.json").write_text(json.dumps({"private": True, "dependencies": PACKAGES}))
    subprocess.run([npm, "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=prefix, check=True)
    return prefix / "node_modules"


class Project:
    """A Pulumi project of exported programs."""

    def __init__(self, folder, shared, node_modules, run):
        self.folder, self.shared, self.run, self.programs = folder, shared, run, []
        folder.mkdir()
        (folder / "node_modules").symlink_to(node_modules)

    def export(self, kind, target):
        self.programs.append(self.folder / f"{kind}-{len(self.programs)}.ts")
        self.programs[-1].write_text(self.run("export", kind, target, "--as", "pulumi", "--show-secrets"))
        return self.programs[-1]

    def declare_newer_fields(self):
        for kind, module in OLDER_MODULES.items():
            reference = Reference(self.shared, kind)
            older = fields_of((self.folder / f"node_modules/{module}.d.ts").read_text(), f"{reference.name}Args")
            newer = "\n".join(text for name, text in reference.args.items() if name not in older)
            (self.folder / f"newer-{kind}.ts").write_text(
                f'import * as pulumi from "@pulumi/pulumi";\nimport "{module}";\n'
                f'declare module "{module}" {{ interface {reference.name}Args {{\n'
                + re.sub(r"inputs\.\w+", "object", newer)
                + "\n} }\n"
            )

    def compile(self):
        """What `tsc` objects to. For a package that is not installed the reference file stands, less nested types."""
        paths = {}
        for kind in REFERENCES.keys() - OLDER_MODULES.keys():
            reference = Reference(self.shared, kind)
            (self.folder / f"{kind}.d.ts").write_text(reference.code)
            paths[reference.package] = [f"./{kind}.d.ts"]
        options = {"strict": True, "skipLibCheck": True, "module": "node16", "paths": paths, "types": []}
        (self.folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
        done = subprocess.run(["node_modules/.bin/tsc"], cwd=self.folder, capture_output=True, text=True)
        assert bool(done.returncode) == bool(done.stdout), done.stderr
        return done.stdout


@pytest.fixture
def project(tmp_path, shared, node_modules, sim, fleetdeck):
    return Project(tmp_path / "project", shared, node_modules, lambda *words: fleetdeck.run(sim.config, *words).stdout)


def test_the_whole_demo_compiles(project, sim, fleetdeck):
    for kind in EXPORTED:
        for row in fleetdeck.json(sim.config, "list", kind):
            project.export(kind, row["id"])
    project.declare_newer_fields()
    assert len(project.programs) > 25
    assert project.compile() == ""


def test_the_examples_compile(project, sim, fleetdeck):
    for kind in EXPORTED:
        for example in sorted((ROOT / "assets/examples" / kind).iterdir()):
            made = fleetdeck.json(sim.config, "create", kind, "-f", str(example), "--yes")["id"]
            project.export(kind, made)
            fleetdeck.run(sim.config, "delete", kind, made, "--yes")
    project.declare_newer_fields()
    assert len(project.programs) > 15
    assert project.compile() == ""


def test_plain_resources_need_no_newer_field(project):
    project.export("scaleway.server", "api-1")
    project.export("openstack.volume-attachment", "data-1")
    project.export("vultr.node-pool", "default")
    assert project.compile() == ""


def test_the_compiler_would_notice_a_wrong_field(project, sim, fleetdeck):
    for kind in REFERENCES:
        program = project.export(kind, fleetdeck.json(sim.config, "list", kind)[0]["id"])
        program.write_text(program.read_text().replace(", {\n", ", {\n    misspelt: 1,\n", 1))
    project.declare_newer_fields()
    assert project.compile().count("'misspelt' does not exist") == len(REFERENCES)


def test_hostile_text_stays_text(project, sim, fleetdeck):
    """The names are set past fleetdeck, which refuses control characters."""
    server = fleetdeck.json(sim.config, "get", "scaleway.server", "api-1")
    group = fleetdeck.json(sim.config, "get", "upcloud.server-group", "db")
    scaleway, upcloud = sim.account(server["account"]), sim.account(group["account"])
    requests.patch(
        f"{scaleway['endpoint']}/instance/v1/zones/{server['zone']}/servers/{server['id']}",
        headers={"X-Auth-Token": scaleway["secret"]},
        json={"name": f"9\n{HOSTILE}", "tags": [HOSTILE, "</script>\r"]},
    ).raise_for_status()
    labels = [{"key": key, "value": HOSTILE} for key in ('a"]: 1, ["b', "constructor", "a-b", "9a")]
    requests.patch(
        f"{upcloud['endpoint']}/1.3/server-group/{group['id']}",
        headers={"Authorization": f"Bearer {upcloud['secret']}"},
        json={"server_group": {"title": HOSTILE, "labels": {"label": labels}}},
    ).raise_for_status()

    programs = [project.export(row["kind"], row["id"]) for row in (server, group)]
    assert project.compile() == ""
    for row, program, texts in zip((server, group), programs, (("name", "tags"), ("title", "labels")), strict=True):
        ran = subprocess.run(["node", "-e", PRINT_ARGS, program.with_suffix(".js")], capture_output=True, check=True)
        given, args = json.loads(ran.stdout), yaml.safe_load(project.run("export", row["kind"], row["id"]))
        assert HOSTILE in given[texts[0]]
        assert [given[name] for name in texts] == [args[name] for name in texts]

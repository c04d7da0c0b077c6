"""The schemas, completions and man page, read by the programs that they are made for."""

import json
import re
import shutil
import subprocess
import tomllib

import pytest
import yaml
from conftest import BINARY, ROOT
from jsonschema import Draft202012Validator

EXAMPLES = sorted((ROOT / "assets/examples").glob("*/*.yaml"))


def errors(schema_name, document):
    schema = json.loads((ROOT / f"assets/schemas/{schema_name}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return [f"{error.json_path}: {error.message}" for error in Draft202012Validator(schema).iter_errors(document)]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_example_fits_its_schema_and_a_misspelt_field_does_not(example):
    args = yaml.safe_load(example.read_text())
    assert errors(example.parent.name, args) == []
    assert "misspelt" in errors(example.parent.name, args | {"misspelt": 1})[0]


def test_the_sample_config_fits_its_schema():
    sample = (ROOT / "assets/config.toml").read_text()
    assert errors("config", tomllib.loads(re.sub(r"(?m)^#(\S)", r"\1", sample))) == []
    assert errors("config", {"accounts": {"a": {"cloud": "vultr", "readonly": True}}}) != []


def run(name, *words):
    program = shutil.which(name) or pytest.fail(f"{name} IS MISSING: install zsh, fish and man-db")
    done = subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def printed(path, *words):
    path.write_text(run(BINARY, *words))
    return path


def test_bash_completes_a_kind(tmp_path):
    script = printed(tmp_path / "fleetdeck", "completions", "bash")
    complete = "COMP_WORDS=(fleetdeck list vultr.c); COMP_CWORD=2; _fleetdeck fleetdeck vultr.c list"
    assert run("bash", "-c", f'source {script}; {complete}; echo "${{COMPREPLY[@]}}"') == "vultr.cluster\n"


def test_fish_completes_an_option(tmp_path):
    script = printed(tmp_path / "fleetdeck.fish", "completions", "fish")
    assert run("fish", "--no-config", "-c", f"source {script}; complete -C 'fleetdeck update --dry'").startswith(
        "--dry-run"
    )


def test_zsh_registers_the_completion(tmp_path):
    script = printed(tmp_path / "_fleetdeck", "completions", "zsh")
    load = f"autoload compinit; compinit -u -D; source {script}; echo $_comps[fleetdeck]"
    assert run("zsh", "-f", "-c", load) == "_fleetdeck\n"


def test_man_renders_the_page_with_no_warning(tmp_path):
    page = run("man", "--warnings", "--local-file", printed(tmp_path / "fleetdeck.1", "man"))
    assert "fleetdeck update" in page and "Exit status" in page

"""The makers' own loaders read the same files and variables as we do, and send the same secret to the same place."""

import json
import subprocess
import sys
import time

import jwt
import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa


class Listener:
    """Stands for any cloud, and keeps what it is sent. As Keystone, its catalog's paths tell the endpoints apart."""

    def __init__(self, replay):
        self.requests, self.headers = [], []
        self.origin = replay(self.answer, self.headers)

    def answer(self, method, target, body):
        self.requests.append({"path": target.split("?")[0], "body": json.loads(body or "null")})
        endpoints = [
            {"interface": side, "region": region, "region_id": region, "url": f"{self.origin}/{region}/{side}/v2.1"}
            for region in ("north", "south")
            for side in ("public", "internal")
        ]
        catalog = [{"type": "compute", "endpoints": endpoints}]
        token = {"expires_at": "2999-01-01T00:00:00Z", "methods": [], "catalog": catalog}
        content = {"token": token, "iamToken": "t1.made.up", "servers": [], "total_count": 0}
        if target.rstrip("/").endswith("/v3"):
            links = [{"rel": "self", "href": self.origin + target}]
            content = {"version": {"id": "v3.14", "status": "stable", "links": links}}
        return 200, {"X-Subject-Token": "made-up", "Content-Type": "application/json"}, content


@pytest.fixture
def listener(replay):
    return Listener(replay)


def makers(operator, script):
    """Runs a maker's loader with the operator's home and variables, and gives what it prints."""
    done = subprocess.run(
        [sys.executable, "-c", script], env=operator.env, cwd=operator.home, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


CLOUDS = """\ufeff
shared: &user
  auth_url: ORIGIN/identity/v3/
  username: ops
  user_domain_name: Staff
clouds:
  plain:
    auth: {<<: *user, password: 123456, project_name: db, project_domain_id: d1}
    region_name: south
  by-ids:
    auth: {auth_url: ORIGIN/identity/v3, user_id: u1, password: pw, project_id: p1, project_name: ignored}
    region_name: north
    interface: internal
    unknown_key: [1, 2]
  old-names:
    auth-url: ORIGIN/identity/v3
    username: old
    password: pw
    tenant-name: db
    domain_name: Both
    regions: [south, north]
    compute_interface: internal
  split:
    auth: {<<: *user, password: stale, project_name: split, project_domain_name: Work}
    region_name: north
    compute_endpoint_override: ORIGIN/elsewhere/v2.1
  vendor:
    profile: acme
    auth: {username: guest, password: pw, project_name: db}
    region_name: south
  credential:
    auth_type: v3applicationcredential
    auth: {auth_url: ORIGIN/identity/v3, application_credential_id: c1, application_credential_secret: s}
    region_name: north
  named-credential:
    auth_type: v3applicationcredential
    auth: {<<: *user, application_credential_name: console, application_credential_secret: s}
    region_name: north
  token:
    auth_type: v3token
    auth: {auth_url: ORIGIN/identity/v3, token: t0ken, project_id: p2}
    region_name: south
"""
VENDORS = """
public-clouds:
  acme:
    auth: {auth_url: "ORIGIN/{region_name}/v3", user_domain_id: acme, project_domain_id: acme}
    interface: internal
"""
OPENRC = {
    "OS_USERNAME": "rc",
    "OS_PASSWORD": "from-rc",
    "OS_PROJECT_NAME": "db",
    "OS_USER_DOMAIN_NAME": "Default",
    "OS_PROJECT_DOMAIN_ID": "default",
    "OS_REGION_NAME": "south",
}
SDK = """
import openstack.config
cloud = openstack.config.OpenStackConfig().get_one({cloud!r})
session = cloud.get_session()
session.get_token()
print(cloud.get_endpoint("compute") or session.get_endpoint(
    service_type="compute", interface=cloud.get_interface("compute"), region_name=cloud.get_region_name("compute")))
"""


@pytest.mark.parametrize("cloud", [*yaml.safe_load(CLOUDS)["clouds"], "envvars"])
def test_openstacksdk(operator, listener, cloud):
    secure = "clouds: {split: {auth: {password: fresh}}}"
    for name, text in {"clouds": CLOUDS, "secure": secure, "clouds-public": VENDORS}.items():
        operator.write(f".config/openstack/{name}.yaml", text.replace("ORIGIN", listener.origin).replace("\n", "\r\n"))
    if cloud == "envvars":
        operator.env |= OPENRC | {"OS_AUTH_URL": f"{listener.origin}/identity/v3"}

    [nova] = makers(operator, SDK.format(cloud=cloud))
    [theirs] = [request for request in listener.requests if request["body"]]
    listener.requests.clear()
    operator.run("accounts", "--account", cloud.replace("envvars", "openstack-env"))
    sign_in, ping = listener.requests
    assert sign_in == theirs
    assert listener.origin + ping["path"] == f"{nova}/servers"


@pytest.mark.parametrize(
    ("profile", "account", "variables"),
    [
        ("default", "scaleway", {}),
        ("prod", "prod", {}),
        ("prod", "prod", {"SCW_API_URL": "ORIGIN/moved", "SCW_DEFAULT_ZONE": "pl-waw-2"}),
        ("prod", "scaleway-env", {"SCW_SECRET_KEY": "key-env", "SCW_PROFILE": "prod"}),
    ],
)
def test_scaleway_sdk(operator, listener, profile, account, variables):
    prod = {"secret_key": "key-prod", "api_url": f"{listener.origin}/prod"}
    top = {"secret_key": "key-top", "api_url": listener.origin, "default_zone": "nl-ams-1", "send_telemetry": False}
    operator.write(".config/scw/config.yaml", yaml.safe_dump(top | {"profiles": {"prod": prod}}))
    operator.env |= {name: value.replace("ORIGIN", listener.origin) for name, value in variables.items()}

    load = f"from scaleway import Profile; p = Profile.from_config_file_and_env(profile_name={profile!r})"
    url, zone, key = makers(operator, f"{load}; print(p.api_url, p.default_zone, p.secret_key)")
    operator.run("accounts", "--account", account)
    assert listener.origin + listener.requests[0]["path"] == f"{url}/instance/v1/zones/{zone}/servers"
    assert listener.headers[0]["X-Auth-Token"] == key


UPCLOUD_PAIR = {"UPCLOUD_USERNAME": "ann", "UPCLOUD_PASSWORD": "pä:ss 007"}


@pytest.mark.parametrize("variables", [UPCLOUD_PAIR, UPCLOUD_PAIR | {"UPCLOUD_TOKEN": "ucat_made_up"}])
def test_upcloud_sdk(operator, listener, variables):
    operator.env |= variables | {"UPCLOUD_DEBUG_API_BASE_URL": listener.origin}
    theirs = makers(operator, "from upcloud_api import Credentials; print(Credentials.parse().authorization)")
    operator.run("accounts")
    assert {headers["Authorization"] for headers in listener.headers} == {" ".join(theirs)}
    assert listener.requests[0]["path"] == "/1.3/account"


@pytest.mark.parametrize("place", ["yc profile", "path in a variable", "JSON in a variable", "Kazakhstan"])
def test_a_jwt_verifies_with_pyjwt(operator, listener, place):
    private = rsa.generate_private_key(65537, 2048)
    pem = private.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    notice = "PLEASE DO NOT REMOVE THIS LINE! Yandex.Cloud SA Key ID <key1>\n"
    key = {"id": "key1", "service_account_id": "robot", "private_key": notice + pem.decode()}
    key_file = operator.write("key.json", "\ufeff" + json.dumps(key, indent=2))
    domain = "api.cloud.yandex.net"
    if place == "yc profile":
        profile = {"service-account-key": key, "endpoint": listener.origin}
        operator.write(".config/yandex-cloud/config.yaml", yaml.safe_dump({"profiles": {"robot": profile}}))
    elif place == "Kazakhstan":
        domain = "api.yandexcloud.kz"
        keys = f"cloud = 'yandex'\napi_domain = '{domain}'\nendpoint = '{listener.origin}'"
        operator.write(".config/fleetdeck/config.toml", f"[accounts.kz]\n{keys}\nsecret = {{file = '{key_file}'}}")
    else:
        value = str(key_file) if place == "path in a variable" else json.dumps(key)
        operator.env |= {"YC_SERVICE_ACCOUNT_KEY_FILE": value, "YC_ENDPOINT": listener.origin}

    operator.run("accounts")
    signed = listener.requests[0]["body"]["jwt"]
    audience = f"https://iam.{domain}/iam/v1/tokens"
    claims = jwt.decode(
        signed, jwt.Key.load(private.public_key(), "PS256"), algorithms=["PS256"], audience=audience, issuer="robot"
    )
    assert claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
    assert jwt.get_unverified_header(signed) == {"typ": "JWT", "alg": "PS256", "kid": "key1"}
    assert listener.headers[1]["Authorization"] == "Bearer t1.made.up"


def test_a_federated_profile_asks_yc(operator, listener):
    profile = {"federation-id": "f1", "endpoint": listener.origin}
    operator.write(".config/yandex-cloud/config.yaml", yaml.safe_dump({"profiles": {"corp": profile}}))
    operator.write("bin/yc", '#!/bin/sh\necho "$@" >> "$HOME/calls"\necho t1.from.yc\n').chmod(0o700)
    operator.run("jobs")
    assert not (operator.home / "calls").exists(), "discovery ran a program"
    operator.run("accounts")
    assert (operator.home / "calls").read_text() == "iam create-token --profile corp\n"
    assert listener.headers[0]["Authorization"] == "Bearer t1.from.yc"

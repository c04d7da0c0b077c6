"""Checks Yandex Cloud requests and replies against the maker's protobuf messages.

Routes come from the HTTP bindings of the maker's services, so a path that they lack is a fault too.
"""

import importlib
import importlib.util
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, urlsplit

SERVICES = {
    "compute.v1.instancegroup": ["instance_group"],
    "compute.v1": ["instance", "image", "zone", "disk_type"],
    "operation": ["operation"],
    "iam.v1": ["iam_token", "service_account"],
    "vpc.v1": ["network", "subnet", "security_group"],
    "resourcemanager.v1": ["cloud", "folder"],
}


@dataclass(frozen=True)
class Route:
    method: str
    path: re.Pattern[str]
    takes_body: bool
    request: str
    reply: str
    # Short names of the messages packed in the operation, where the reply is one.
    metadata: str
    response: str


def load_checker(shared: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("yandex_proto_check", shared / "tools/yandex_proto_check.py")
    assert spec and spec.loader
    checker = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(checker)
    return checker


def route_of(call: Any) -> Route | None:
    extensions = {field.name: value for field, value in call.GetOptions().ListFields()}
    if "http" not in extensions:
        return None
    http, operation = extensions["http"], extensions.get("operation")
    method = http.WhichOneof("pattern")
    return Route(
        method=method.upper(),
        path=re.compile(re.sub(r"\{\w+\}", "[^/:]+", getattr(http, method))),
        takes_body=bool(http.body),
        request=call.input_type.full_name,
        reply=call.output_type.full_name,
        metadata=operation.metadata if operation else "",
        response=operation.response if operation else "",
    )


class Messages:
    """Each check returns its faults, one a line. `target` is a path with its query."""

    def __init__(self, shared: Path) -> None:
        self.checker = load_checker(shared)
        files = [
            importlib.import_module(f"yandex.cloud.{package}.{name}_service_pb2").DESCRIPTOR
            for package, names in SERVICES.items()
            for name in names
        ]
        calls = [call for file in files for service in file.services_by_name.values() for call in service.methods]
        self.routes = [route for call in calls if (route := route_of(call))]

    def route(self, method: str, target: str) -> Route | None:
        path = urlsplit(target).path
        return next((route for route in self.routes if route.method == method and route.path.fullmatch(path)), None)

    def check_request(self, method: str, target: str, body: Any = None) -> list[str]:
        route = self.route(method, target)
        if route is None:
            return [f"no call is bound to {method} {target}"]
        query = dict(parse_qsl(urlsplit(target).query))
        if route.takes_body and query:
            return [f"{method} {target} takes its fields in the body, not the query"]
        if not route.takes_body and body:
            return [f"{method} {target} takes no body"]
        return self.check(route.request, body or query)

    def check_recorded(self, seen: dict[str, str]) -> list[str]:
        """Checks one entry of the simulator's `GET /_sim/requests`."""
        return self.check_request(seen["method"], seen["target"], self.checker.load(seen["body"] or "null"))

    def check_reply(self, method: str, target: str, status: int, body: Any) -> list[str]:
        if status != 200:
            return self.check("google.rpc.Status", body)
        route = self.route(method, target)
        if route is None:
            return [f"no call is bound to {method} {target}"]
        return self.check(route.reply, body) + self.check_packed(route, body)

    def check_packed(self, route: Route, operation: dict[str, Any]) -> list[str]:
        """Checks that an operation holds the messages which the call that began it declares."""
        return [
            f"{field} is {operation[field]['@type']}, not {declared}"
            for field, declared in (("metadata", route.metadata), ("response", route.response))
            if declared
            and field in operation
            and not operation[field]["@type"].endswith((f".{declared}", f"/{declared}"))
        ]

    def check(self, message: str, body: Any) -> list[str]:
        return list(self.checker.check(message, json.dumps(body), literal=False))

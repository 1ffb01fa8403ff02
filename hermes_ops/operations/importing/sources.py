"""The hosts to import, before there is an inventory that declares them."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hermes_ops.connection.target import Target
from hermes_ops.hermes.names import DEFAULT_PROFILE, slug
from hermes_ops.inventory.declared import Host, Install, Inventory, Profile, Serve
from hermes_ops.inventory.files import read_text
from hermes_ops.inventory.mistakes import InventoryError, Mistake, Unusable

# The first that is there counts. Only their non-secret fields are read.
REGISTRIES = (
    "~/.hermes/gateway-connections.json",
    "~/Library/Application Support/Hermes/connections.json",
    "~/.config/Hermes/connections.json",
)
_WORD = r"[\w.][\w.-]*"


def named(text: str) -> Host:
    """`local`, `vps` or `ops@vps:2222`."""
    if text in ("local", "localhost"):
        return _host(text, Target(text, "local"))
    found = re.fullmatch(rf"(?:({_WORD})@)?(?:({_WORD})|\[([0-9a-fA-F:]+)\])(?::([0-9]{{1,5}}))?", text)
    if found is None:
        raise _mistake(text, "expected local, HOST or USER@HOST:PORT.")
    host = found[2] or found[3]
    return _host(
        found[2] or slug(host), Target(host, user=found[1], port=int(found[4]) if found[4] else None)
    )


def from_desktop() -> list[Host]:
    path = next(filter(os.path.isfile, map(os.path.expanduser, REGISTRIES)), None)
    if path is None:
        raise _mistake(
            "import",
            "Desktop has no connection registry here. Name the hosts: `hermes-ops import local vps`.",
        )
    try:
        return [_of_connection(entry) for entry in json.loads(read_text(Path(path), path))["connections"]]
    except (Unusable, ValueError, TypeError, KeyError, AttributeError):
        raise _mistake(
            path, "is not a connection registry that can be read. Name the hosts instead."
        ) from None


def inventory_of(hosts: list[Host]) -> Inventory:
    """Only the ways in are kept, and the names are made distinct."""
    distinct: dict[str, Host] = {}
    for host in hosts:
        names = (
            host.name,
            f"{host.name}-{host.target.user or host.target.port}",
            f"{host.name}-{len(distinct)}",
        )
        name = next(name for name in names if name not in distinct and not name.endswith("-None"))
        kept = {
            key: getattr(host, key) for key in ("home", "bin", "container", "address", "sleeps", "machine")
        }
        by_url = {"serve": host.serve, "install": host.install} if host.target.kind == "http" else {}
        distinct[name] = _host(name, host.target, **kept, **by_url)
    return Inventory(Path.cwd(), distinct, {"all": tuple(distinct)}, ())


def _of_connection(entry: dict[str, Any]) -> Host:
    name, kind = slug(str(entry.get("label") or entry["id"])) or "host", entry["kind"]
    if kind == "local":
        return _host(name, Target(name, "local"))
    if kind == "ssh":
        way_in = named(entry["host"]).target
        port = int(entry["port"]) if entry.get("port") else way_in.port
        target = Target(
            way_in.host,
            user=entry.get("user") or way_in.user,
            port=port,
            key_file=entry.get("keyPath") or None,
        )
        return _host(name, target, bin=entry.get("remoteHermesPath") or None)
    parts = urlsplit(entry["url"])
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return _host(
        name,
        Target(name, "http"),
        serve=Serve(url=url),
        install=Install("cloud") if kind == "cloud" else None,
    )


def _host(name: str, target: Target, **fields: Any) -> Host:
    return Host(
        name, target, {DEFAULT_PROFILE: Profile(DEFAULT_PROFILE, allow=frozenset({"other_fleet"}))}, **fields
    )


def _mistake(where: str, message: str) -> InventoryError:
    return InventoryError([Mistake(where, 0, "", message)])

"""What to enter in Desktop's Settings → Gateways to reach a host."""

from typing import NamedTuple

from hermes_ops.hermes import api, serve
from hermes_ops.inventory.addresses import TAILSCALE
from hermes_ops.inventory.declared import Host
from hermes_ops.model.address import Address, is_wildcard
from hermes_ops.model.facts import ServeFacts


class Entry(NamedTuple):
    kind: str
    fields: dict[str, str]

    def __str__(self) -> str:
        fields = "".join(f", {name.replace('_', ' ')} {value}" for name, value in self.fields.items())
        return f"In Desktop's Settings → Gateways: {self.kind}{fields}"


def listener(host: Host, found: ServeFacts | None) -> Address | None:
    """Where its serve is called, if the host has one."""
    address = found and next(iter(found.listeners), found.address)
    if address and is_wildcard(address.host):
        named = host.address if host.address != TAILSCALE else None
        return address._replace(host=named) if named else address.from_inside
    return address or None


def entry(host: Host, found: ServeFacts | None) -> Entry:
    declared, target = host.serve, host.target
    address = listener(host, found)
    direct = api.url(*address) if address and address.host not in serve.TOKEN_BINDS else None
    if declared and declared.enabled and (url := declared.url or direct):
        by_token = declared.token or (address and not direct and found and found.ours)
        sign_in = {"username": declared.username} if declared.username and not by_token else {}
        kind = "Cloud" if host.install and host.install.method == "cloud" else "Remote"
        return Entry(kind, {"url": url, "auth": "token" if by_token else "sign-in", **sign_in})
    if target.kind == "local":
        return Entry("Local", {})
    if target.kind in ("http", "docker"):
        return Entry("None", {"needs": "serve.url"})
    # Desktop starts a backend of its own over SSH.
    fields = {
        "host": target.host,
        "user": target.become or target.user,
        "port": target.port,
        "key": target.key_file,
        "hermes_path": host.bin,
    }
    return Entry("SSH", {name: str(value) for name, value in fields.items() if value})

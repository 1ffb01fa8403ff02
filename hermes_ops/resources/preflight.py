"""May this API server be opened here? It is a shell behind a bearer key, so each doubt has a named check."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass

from hermes_ops.hermes import api
from hermes_ops.inventory.declared import ApiServer, Host, Profile
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.facts import Address
from hermes_ops.model.secret import Secret
from hermes_ops.resources import api_server, listener
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.setting import looked_up

# `apply` mends this one by itself, so it does not stop it.
WEAK_KEY_ON_HOST = "weak_key"


@dataclass(frozen=True)
class Subject:
    host: Host
    profile: Profile
    declared: ApiServer
    observed: Observed

    @property
    def address(self) -> Address:
        return api_server.wanted_address(self.declared, self.observed)

    @property
    def now(self) -> listener.Listener:
        return listener.effective(self.observed, self.profile.name)


@dataclass(frozen=True)
class Finding:
    status: CheckStatus
    detail: str
    fix: str | None = None
    reason: str | None = None


def run(subject: Subject) -> list[Check]:
    findings = {name: look(subject) for name, look in CHECKS.items()}
    return [
        Check(name, f.status, f.detail, f.fix, f.reason, subject.profile.name) for name, f in findings.items()
    ]


def _bind(subject: Subject) -> Finding:
    bind, allow = subject.declared.bind, subject.profile.allow
    if bind not in subject.observed.facts.addresses:
        if bind == "tailscale":
            return Finding(
                "fail",
                "`tailscale ip -4` gave no address of this host.",
                "Run `tailscale up` there.",
                "no_address",
            )
        fix = "Set hermes.address to an address that it has, or bring up the network that gives it this one."
        return Finding("fail", f"This host does not have the address {bind}.", fix, "no_address")
    host = subject.address.host
    if api_server.is_private(host):
        return Finding("pass", f"{host} is a private address of this host")
    guard = "wildcard_bind" if ipaddress.ip_address(host).is_unspecified else "public_bind"
    detail = (
        f"{host} {'is every address of this host' if guard == 'wildcard_bind' else 'is a public address'}."
    )
    if guard in allow:
        return Finding("warn", detail, "Keep a firewall in front of it.", guard)
    return Finding(
        "fail", detail, f"Bind a private or overlay address, or declare `allow: [{guard}]`.", guard
    )


def _port(subject: Subject) -> Finding:
    address, facts = subject.address, subject.observed.facts
    holders = [
        name
        for name, found in facts.profiles.items()
        if found.gateway.process
        and any(held.port == address.port for held in found.gateway.process.listeners)
    ]
    if subject.profile.name in holders:
        return Finding("pass", f"port {address.port} is this gateway's own")
    if address not in facts.busy_ports:
        return Finding("pass", f"{address} is free")
    holder = f"the gateway of profile {holders[0]}" if holders else "another process"
    return Finding(
        "fail",
        f"{address} is taken by {holder}.",
        "Free it, or declare another api_server.port.",
        "port_in_use",
    )


def _key(subject: Subject) -> Finding:
    declared, key = looked_up(subject.declared.key), subject.now.key
    if isinstance(declared, Secret):
        if fault := api.key_fault(declared.reveal()):
            return Finding(
                "fail",
                f"The declared key {fault}.",
                "Drop api_server.key, and one is made on the host.",
                "bad_key",
            )
        return Finding("pass", "the declared key is strong")
    if key is None:
        return Finding("pass", "a key will be made on the host")
    if key.fault:
        return Finding(
            "fail", f"{api.KEY} in {key.source} {key.fault}.", "Apply, which replaces it.", WEAK_KEY_ON_HOST
        )
    return Finding("pass", f"the key in {key.source} is strong, and is kept")


def _aiohttp(subject: Subject) -> Finding:
    installation = subject.observed.facts.installation
    if installation is None or installation.has_aiohttp is None:
        return Finding(
            "skip", "Hermes's Python environment was not found. The listener is proved after it starts."
        )
    if installation.has_aiohttp:
        return Finding("pass", "aiohttp is installed")
    fix = f"Run `{installation.python} -m pip install aiohttp` on the host."
    return Finding(
        "fail", "Hermes's environment lacks aiohttp, so its gateway would not listen.", fix, "no_aiohttp"
    )


def _overrides(subject: Subject) -> Finding:
    now, declared = subject.now, subject.declared
    if declared.enabled:
        key = now.key.fingerprint if now.key and now.opens else ""
        differs = {
            api.HOST: now.address.host != subject.address.host,
            api.PORT: now.address.port != subject.address.port,
            api.KEY: key != api_server.planned_key(subject.profile, subject.observed),
            api.CORS: declared.cors_origins not in (None, now.cors_origins),
        }
    else:
        differs = {api.KEY: True}
    names = [name for name, wrong in differs.items() if wrong and now.sources.get(name) == listener.MANAGED]
    if names:
        detail = f"{', '.join(names)} in {listener.MANAGED} would override the declared value."
        return Finding("fail", detail, "Remove it there, or declare the same.", "overridden")
    return Finding("pass", "nothing overrides the declared settings")


def _firewall(subject: Subject) -> Finding:
    address = subject.address
    if address.host.startswith("127.") or address.host == "::1":
        return Finding("pass", "loopback needs no firewall")
    if subject.declared.firewall == "external":
        return Finding("skip", "firewall: external")
    detail = f"This release manages no firewall, so anything that can route to {address} may try its key."
    return Finding(
        "warn", detail, "Limit the port to its callers, then declare `firewall: external`.", "no_firewall"
    )


CHECKS: dict[str, Callable[[Subject], Finding]] = {
    "bind": _bind,
    "port": _port,
    "key": _key,
    "aiohttp": _aiohttp,
    "overrides": _overrides,
    "firewall": _firewall,
}


def before_apply(subject: Subject) -> list[Check]:
    """What stands in the way of opening, moving or closing a listener, or is worth a warning."""
    checks = run(subject) if subject.declared.enabled else [c for c in run(subject) if c.name == "overrides"]
    return [
        check for check in checks if check.status in ("warn", "fail") and check.reason != WEAK_KEY_ON_HOST
    ]

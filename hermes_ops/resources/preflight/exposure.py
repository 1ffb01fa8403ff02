"""Who could use the listener, and what could they do with it?"""

import ipaddress
from urllib.parse import urlsplit

from hermes_ops.hermes import serve
from hermes_ops.resources import api_server, firewall, peers, published
from hermes_ops.resources import approvals as bypassing
from hermes_ops.resources.preflight.subject import Finding, Subject


def _is_loopback(subject: Subject) -> bool:
    return subject.declared.bind != "tailscale" and ipaddress.ip_address(subject.declared.bind).is_loopback


def gate(subject: Subject) -> Finding:
    if _is_loopback(subject):
        return Finding("pass", "loopback needs no firewall")
    if subject.declared.firewall == "external":
        return Finding("skip", "firewall: external")
    wanted = firewall.gate(subject.profile.name, subject.declared, subject.callers, subject.observed)
    if why := firewall.obstacle(subject.observed):
        check = firewall.unmanageable(wanted, why)
        return Finding("fail", check.detail, check.fix, check.reason)
    found = subject.observed.facts.firewall
    if found and not found.boots:
        fix = f"Have the boot run `nft -f /etc/hermes-ops/{found.table}.nft`."
        return Finding(
            "warn", "Without systemd, nothing brings the rules back after a reboot.", fix, "no_boot"
        )
    admitted = ", ".join(source.network for source in wanted.sources) or "no other machine"
    return Finding("pass", f"nftables admits {admitted}")


def consumers(subject: Subject) -> Finding:
    if users := [*subject.callers.get(subject.profile.name, ()), *subject.declared.allow_from]:
        return Finding("pass", f"used by {', '.join(users[:5])}" + ", and more" * (len(users) > 5))
    if _is_loopback(subject) or subject.declared.url:
        return Finding("pass", "for programs on this machine, or behind its proxy")
    detail = "No peer calls this port, and allow_from is empty."
    return subject.guard("no_callers", detail, "Keep it closed until something needs it.", "warn")


def cors(subject: Subject) -> Finding:
    declared = subject.declared.cors_origins
    origins = subject.now.cors_origins if declared is None else declared
    if "*" in origins:
        detail = "CORS is open to every origin, so any web page may call it."
        return subject.guard("open_cors", detail, "Declare api_server.cors_origins, empty or as a list.")
    return Finding("pass", f"CORS allows {', '.join(origins)}" if origins else "CORS is off")


def approvals(subject: Subject) -> Finding:
    found = bypassing.bypasses(subject.observed, subject.profile.name, subject.profile)
    if not found:
        return Finding("pass", "dangerous commands need approval")
    worst = min(found, key=lambda bypass: bool(bypass.only))
    return subject.guard("bypassed_approvals", f"{worst}.", worst.fix, "warn" if worst.only else "fail")


def supervisor(subject: Subject) -> Finding:
    supervision, _, conflict = subject.observed.facts.profiles[subject.profile.name].gateway
    if conflict:
        return Finding("fail", conflict.detail, conflict.fix, conflict.reason)
    if supervision.kind == "external":
        return Finding("skip", "supervisor: external")
    if supervision.kind == "process" and subject.profile.gateway.supervisor != "process":
        detail = "The gateway was started by hand, and will not come back after a reboot."
        return subject.guard("unsupervised", detail, "Declare gateway.supervisor.", "warn")
    if supervision.kind == "systemd" and not supervision.system and not subject.observed.facts.lingers:
        fix = f"Apply tries this. Else, as root: loginctl enable-linger {subject.observed.facts.user}"
        return Finding("warn", "Linger is off, so the gateway would stop at logout.", fix, "no_linger")
    return Finding("pass", f"one supervisor: the {supervision}")


def published_ports(subject: Subject) -> Finding | None:
    facts = subject.observed.facts
    if facts.engine is None:
        return None
    ports = published.ports(subject.declared, facts)
    if wide := [f"{each.host}:{each.host_port}" for each in ports if not api_server.is_private(each.host)]:
        detail = f"Docker publishes it on {', '.join(wide)}, ahead of ufw."
        return subject.guard("published_port", detail, "Publish it on one private address.")
    return Finding("pass", "published on private addresses only" if ports else "not published")


def peer_urls(subject: Subject) -> Finding:
    ports = {serve.DEFAULT_PORT, *([subject.host.serve.port] if subject.host.serve else [])}
    fix = "Peers need the API server, on 8642 by default."
    if (subject.declared.url and _port_of(subject.declared.url) in ports) or subject.declared.port in ports:
        return subject.guard("serve_port", "Callers would be sent to the port of `hermes serve`.", fix)
    stored = peers.stored(subject.observed, subject.profile.name)
    if wrong := [name for name, url in stored.items() if _port_of(url) == serve.DEFAULT_PORT]:
        detail = f"The peer {', '.join(wrong)} points at :{serve.DEFAULT_PORT}, which is `hermes serve`."
        return subject.guard("serve_port", detail, fix, "warn")
    return Finding("pass", f"no peer points at :{serve.DEFAULT_PORT}")


def _port_of(url: str) -> int | None:
    try:
        return urlsplit(url).port
    except ValueError:
        return None

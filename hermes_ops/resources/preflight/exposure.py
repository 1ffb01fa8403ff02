"""Who could use the listener, and what could they do with it?"""

from urllib.parse import urlsplit

from hermes_ops.hermes import serve
from hermes_ops.inventory.addresses import is_loopback, is_private
from hermes_ops.resources import approvals as bypassing
from hermes_ops.resources import firewall, peers, published
from hermes_ops.resources.preflight.proposal import Finding, Proposal


def gate(proposal: Proposal) -> Finding:
    if is_loopback(proposal.declared.bind):
        return Finding("pass", "loopback needs no firewall")
    if proposal.declared.firewall == "external":
        return Finding("skip", "firewall: external")
    wanted = firewall.gate(proposal.profile.name, proposal.declared, proposal.callers, proposal.observed)
    if why := firewall.obstacle(proposal.observed):
        check = firewall.unmanageable(wanted, why)
        return Finding("fail", check.detail, check.fix, check.reason)
    found = proposal.observed.facts.firewall
    if found and not found.boots:
        fix = f"Have the boot run `nft -f /etc/hermes-ops/{found.table}.nft`."
        return Finding(
            "warn", "Without systemd, nothing brings the rules back after a reboot.", fix, "no_boot"
        )
    admitted = ", ".join(source.network for source in wanted.sources) or "no other machine"
    return Finding("pass", f"nftables admits {admitted}")


def consumers(proposal: Proposal) -> Finding:
    if users := [*proposal.callers.get(proposal.profile.name, ()), *proposal.declared.allow_from]:
        return Finding("pass", f"used by {', '.join(users[:5])}" + ", and more" * (len(users) > 5))
    if is_loopback(proposal.declared.bind) or proposal.declared.url:
        return Finding("pass", "for programs on this machine, or behind its proxy")
    detail = "No peer calls this port, and allow_from is empty."
    return proposal.guard("no_callers", detail, "Keep it closed until something needs it.", "warn")


def cors(proposal: Proposal) -> Finding:
    declared = proposal.declared.cors_origins
    origins = proposal.now.cors_origins if declared is None else declared
    if "*" in origins:
        detail = "CORS is open to every origin, so any web page may call it."
        return proposal.guard("open_cors", detail, "Declare api_server.cors_origins, empty or as a list.")
    return Finding("pass", f"CORS allows {', '.join(origins)}" if origins else "CORS is off")


def approvals(proposal: Proposal) -> Finding:
    found = bypassing.bypasses(proposal.observed, proposal.profile.name, proposal.profile)
    if not found:
        return Finding("pass", "dangerous commands need approval")
    worst = min(found, key=lambda bypass: bool(bypass.only))
    return proposal.guard("bypassed_approvals", f"{worst}.", worst.fix, "warn" if worst.only else "fail")


def supervisor(proposal: Proposal) -> Finding:
    supervision, _, conflict = proposal.observed.facts.profiles[proposal.profile.name].gateway
    if conflict:
        return Finding("fail", conflict.detail, conflict.fix, conflict.reason)
    if supervision.kind == "external":
        return Finding("skip", "supervisor: external")
    if supervision.kind == "process" and proposal.profile.gateway.supervisor != "process":
        detail = "The gateway was started by hand, and will not come back after a reboot."
        return proposal.guard("unsupervised", detail, "Declare gateway.supervisor.", "warn")
    if supervision.kind == "systemd" and not supervision.system and not proposal.observed.facts.lingers:
        fix = f"Apply tries this. Else, as root: loginctl enable-linger {proposal.observed.facts.user}"
        return Finding("warn", "Linger is off, so the gateway would stop at logout.", fix, "no_linger")
    return Finding("pass", f"one supervisor: the {supervision}")


def published_ports(proposal: Proposal) -> Finding | None:
    facts = proposal.observed.facts
    if facts.engine is None:
        return None
    ports = published.ports(proposal.declared, facts)
    if wide := [f"{each.host}:{each.host_port}" for each in ports if not is_private(each.host)]:
        detail = f"Docker publishes it on {', '.join(wide)}, ahead of ufw."
        return proposal.guard("published_port", detail, "Publish it on one private address.")
    return Finding("pass", "published on private addresses only" if ports else "not published")


def peer_urls(proposal: Proposal) -> Finding:
    ports = {serve.DEFAULT_PORT, *([proposal.host.serve.port] if proposal.host.serve else [])}
    fix = "Peers need the API server, on 8642 by default."
    if (
        proposal.declared.url and _port_of(proposal.declared.url) in ports
    ) or proposal.declared.port in ports:
        return proposal.guard("serve_port", "Callers would be sent to the port of `hermes serve`.", fix)
    stored = peers.stored(proposal.observed, proposal.profile.name)
    if wrong := [name for name, url in stored.items() if _port_of(url) == serve.DEFAULT_PORT]:
        detail = f"The peer {', '.join(wrong)} points at :{serve.DEFAULT_PORT}, which is `hermes serve`."
        return proposal.guard("serve_port", detail, fix, "warn")
    return Finding("pass", f"no peer points at :{serve.DEFAULT_PORT}")


def _port_of(url: str) -> int | None:
    try:
        return urlsplit(url).port
    except ValueError:
        return None

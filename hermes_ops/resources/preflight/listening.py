"""Would the listener come up as declared?"""

from hermes_ops.hermes import api
from hermes_ops.inventory.addresses import TAILSCALE, is_private
from hermes_ops.model.address import is_wildcard
from hermes_ops.model.errors import Refused
from hermes_ops.model.secret import Secret
from hermes_ops.resources import api_server, listener, published
from hermes_ops.resources.preflight.proposal import Finding, Proposal
from hermes_ops.resources.setting import looked_up

# `apply` mends this one by itself, so it does not stop it.
WEAK_KEY_ON_HOST = "weak_key"


def bind(proposal: Proposal) -> Finding:
    declared, facts, host = proposal.declared, proposal.observed.facts, proposal.address.host
    if published.is_behind_engine(declared, facts):
        try:
            published.front(proposal.host, declared, facts)
        except Refused as refusal:
            return Finding("fail", refusal.check.detail, refusal.check.fix, refusal.check.reason)
        host = published.widest(declared, facts)
    elif declared.bind == TAILSCALE and declared.bind not in facts.addresses:
        detail = "`tailscale ip -4` gave no address of this host."
        return Finding("fail", detail, "Run `tailscale up` there.", "no_address")
    elif declared.bind not in facts.addresses:
        fix = "Set hermes.address to an address that it has, or bring up the network that gives it this one."
        return Finding("fail", f"This host does not have the address {declared.bind}.", fix, "no_address")
    if is_private(host):
        return Finding("pass", f"{host} is a private address of this host")
    if overlay := dict(facts.overlays).get(host):
        return Finding("pass", f"{host} is on the overlay network {overlay}")
    fix = "Bind a private or overlay address, or loopback with HTTPS in front and api_server.url."
    if is_wildcard(host):
        return proposal.guard("wildcard_bind", f"{host} is every address of this host.", fix)
    if (declared.url or "").startswith("https:") and declared.firewall == "auto":
        return Finding("pass", f"{host} is public, with HTTPS in front and the port firewalled")
    return proposal.guard("public_bind", f"{host} is a public address.", fix)


def clashes(proposal: Proposal) -> Finding:
    """With the profiles that the inventory says nothing of, which take their ports from their own files."""
    address, facts = proposal.address, proposal.observed.facts
    for name, found in facts.profiles.items():
        declared = proposal.host.profiles.get(name)
        if name == proposal.profile.name or not found.exists or (declared and declared.api_server):
            continue
        other = listener.effective(proposal.observed, name)
        hosts = {other.address.host, address.host}
        if (
            other.opens
            and other.address.port == address.port
            and (len(hosts) == 1 or any(map(is_wildcard, hosts)))
        ):
            detail = (
                f"Profile {name} would bind {other.address} too: it has a key in {other.sources[api.KEY]}."
            )
            return proposal.guard("port_clash", detail, "Declare its api_server, closed or on another port.")
    return Finding("pass", f"no other profile would bind {address}")


def port(proposal: Proposal) -> Finding:
    address, facts = proposal.address, proposal.observed.facts
    holders = [
        name
        for name, found in facts.profiles.items()
        if found.gateway.process
        and any(held.port == address.port for held in found.gateway.process.listeners)
    ]
    leaving = (proposal.host.profiles.get(name) for name in holders)
    if holders and all(profile and profile.served for profile in leaving):
        return Finding("pass", f"port {address.port} passes to the multiplexed gateway")
    if proposal.profile.name in holders:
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


def key(proposal: Proposal) -> Finding:
    declared, held = looked_up(proposal.declared.key), proposal.now.key
    if isinstance(declared, Secret):
        if fault := api.key_fault(declared.reveal()):
            return Finding(
                "fail",
                f"The declared key {fault}.",
                "Drop api_server.key, and one is made on the host.",
                "bad_key",
            )
        return Finding("pass", "the declared key is strong")
    if held is None:
        return Finding("pass", "a key will be made on the host")
    if held.fault:
        return Finding(
            "fail", f"{api.KEY} in {held.source} {held.fault}.", "Apply, which replaces it.", WEAK_KEY_ON_HOST
        )
    return Finding("pass", f"the key in {held.source} is strong, and is kept")


def aiohttp(proposal: Proposal) -> Finding:
    installation = proposal.observed.facts.installation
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


def overrides(proposal: Proposal) -> Finding:
    now, declared = proposal.now, proposal.declared
    if declared.enabled:
        held = now.key.fingerprint if now.key and now.opens else ""
        differs = {
            api.HOST: now.address.host != proposal.address.host,
            api.PORT: now.address.port != proposal.address.port,
            api.KEY: held != api_server.planned_key(proposal.profile, proposal.observed),
            api.CORS: declared.cors_origins not in (None, now.cors_origins),
        }
    else:
        differs = {api.KEY: True}
    names = [name for name, wrong in differs.items() if wrong and now.sources.get(name) == listener.MANAGED]
    if names:
        detail = f"{', '.join(names)} in {listener.MANAGED} would override the declared value."
        return Finding("fail", detail, "Remove it there, or declare the same.", "overridden")
    return Finding("pass", "nothing overrides the declared settings")

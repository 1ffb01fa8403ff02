"""The gates as last applied, and whether the machine still has them."""

from __future__ import annotations

import os
import sys

from hermes_ops.model.digest import digest
from hermes_ops.model.firewall import FirewallFacts, Gate, Source
from hermes_ops.onhost import account, files, stored
from hermes_ops.onhost.firewall import rules, ufw
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import systemd


def table_of(home: Home) -> str:
    """One for each home, so that homes which share a machine never edit each other's."""
    return f"hermes_ops_{digest(os.path.realpath(home.root))[:12]}"


def load(home: Home) -> tuple[list[Gate], str | None]:
    """With a digest of how nft listed them, which is None if a change was cut short."""
    document = stored.load(home, stored.FIREWALL) or {"gates": [], "listing": None}
    gates = [
        Gate(profile, host, port, [Source(*source) for source in sources])
        for profile, host, port, sources in document["gates"]
    ]
    return gates, document["listing"]


def save(home: Home, gates: list[Gate], listing: str | None) -> None:
    stored.save(home, stored.FIREWALL, {"gates": gates, "listing": listing})


def nft() -> str | None:
    # Root runs it at boot, so never one from the account's PATH.
    paths = ("/usr/sbin/nft", "/sbin/nft", "/usr/bin/nft", "/usr/local/sbin/nft")
    return next(filter(os.path.exists, paths), None)


def list_table(table: str) -> account.Output:
    command = [nft() or "nft", "list", "table", "inet", table]
    return account.run(command, env=account.environment(LC_ALL="C"), as_root=True)


def observe(home: Home) -> FirewallFacts:
    table = table_of(home)
    gates, listing = load(home)
    facts = FirewallFacts(table, gates, ufw=ufw.is_active(), boots=systemd.is_present())
    if sys.platform == "darwin":
        return facts._replace(obstacle="macOS has no nftables")
    if nft() is None:
        return facts._replace(obstacle="nftables is not installed")
    listed = list_table(table)
    if listed.code != 0 and "Error: No such file or directory" not in listed.err:
        if listed.err.startswith("sudo") or "sudo" in listed.last_line:
            return facts._replace(obstacle=f"{account.name()} is not root and has no passwordless sudo")
        return facts._replace(obstacle=f"nft failed with: {listed.last_line[:200]}")
    return facts._replace(drift=_drift(facts, listing, listed.out))


def _drift(facts: FirewallFacts, recorded: str | None, listed: str) -> str | None:
    table, gates = facts.table, facts.gates
    if not gates:
        return None
    if not listed:
        return f"the nftables table {table} is gone"
    if digest(listed) != recorded:
        return f"the nftables table {table} is not as it was applied"
    for path, text in rules.boot_files(table, gates, nft() or "nft").items():
        if files.peek(path) != text:
            return f"{path}, which brings the rules back after a reboot, was changed or removed"
    if not all(map(os.path.exists, rules.links_of(table))):
        return f"{rules.unit_of(table)} is disabled"
    return "ufw's rules do not match the callers" if facts.ufw and ufw.commands(table, gates) else None

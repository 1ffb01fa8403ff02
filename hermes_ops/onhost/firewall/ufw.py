"""Letting callers through ufw. Our rules are known by their comment, which is the table's name."""

from __future__ import annotations

import re
from typing import NamedTuple

from hermes_ops.model.firewall import Gate
from hermes_ops.onhost import account, files
from hermes_ops.onhost.firewall import rules

_RULE_FILES = ("/etc/ufw/user.rules", "/etc/ufw/user6.rules")
# ufw's own note of each rule, which it keeps whether it is active or not.
_ALLOW = r"(?m)^### tuple ### allow tcp (\d+) (\S+) any (\S+) in(?: comment=(\w+))?$"


class Rule(NamedTuple):
    port: str
    to: str
    source: str

    @property
    def words(self) -> list[str]:
        return ["allow", "from", self.source, "to", self.to, "port", self.port, "proto", "tcp"]


def executable() -> str | None:
    return account.which("ufw", "/usr/sbin", "/sbin")


def is_active() -> bool:
    """As it will be after a reboot too, which `ufw status` does not tell."""
    enabled = re.search(r"""(?mi)^ENABLED=["']?yes""", files.peek("/etc/ufw/ufw.conf"))
    return bool(enabled and executable())


def needed(gates: list[Gate]) -> list[Rule]:
    return [
        Rule(str(gate.port), rules.destination(gate) or ("::/0" if ":" in source else "0.0.0.0/0"), source)
        for gate in gates
        for source in rules.networks(gate)
    ]


def commands(table: str, gates: list[Gate]) -> list[list[str]]:
    """The arguments that bring ufw in line. A rule that someone else made is used, and never touched."""
    listing = account.run(["cat", *_RULE_FILES], as_root=True).out
    present = {Rule(port, to, source): comment for port, to, source, comment in re.findall(_ALLOW, listing)}
    wanted = needed(gates)
    missing = [rule for rule in wanted if rule not in present] if is_active() else []
    surplus = [rule for rule in present if present[rule] == table.encode().hex() and rule not in wanted]
    # In front, because the first rule that matches decides.
    return [
        *(["prepend", *rule.words, "comment", table] for rule in missing),
        *(["delete", *rule.words] for rule in surplus),
    ]

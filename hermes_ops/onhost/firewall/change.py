"""Changing the gates around a transaction, so that no port is ever open without its rules."""

from __future__ import annotations

import os

from hermes_ops.model.address import Address
from hermes_ops.model.digest import digest
from hermes_ops.model.errors import HostError
from hermes_ops.model.firewall import FirewallStep, Gate
from hermes_ops.onhost import account, files, network, progress, stored
from hermes_ops.onhost.firewall import rules, state, ufw
from hermes_ops.onhost.home import Home

_WRITE = 'umask 022 && mkdir -p "${1%/*}" && cat >"$1.draft" && sync "$1.draft" && mv -f "$1.draft" "$1"'
_LINK = 'umask 022 && for link; do mkdir -p "${link%/*}" && ln -sf "../${link##*/}" "$link" || exit; done'


class Firewall:
    """Call `before`, change the listeners, then call `after`; or `undo` once they are put back."""

    def __init__(self, home: Home, step: FirewallStep) -> None:
        self._home, self._step = home, step
        self._old = state.load(home)[0]
        self._now: list[Gate] = []
        self._were_closed: list[Gate] = []
        self._touched = False

    def before(self) -> None:
        self._were_closed = [gate for gate in self._step.gates if not _is_open(gate)]
        # The old ones stay until their ports have closed, or the change is sure to last.
        self._enforce(_joined(self._step.gates, self._old))

    def after(self) -> None:
        gates = _joined(self._step.gates, [gate for gate in self._step.closing if _is_open(gate)])
        if gates != self._now:
            self._enforce(gates)

    def undo(self) -> str:
        """Returns a sentence, with a space before it, if that failed."""
        try:
            if self._touched:
                self._enforce(_joined(self._old, [gate for gate in self._were_closed if _is_open(gate)]))
        except (HostError, OSError) as error:
            return f" The firewall may not be as it was: {error}"
        return ""

    def _enforce(self, gates: list[Gate]) -> None:
        progress.say("setting the firewall")
        home, table, nft = self._home, state.table_of(self._home), state.nft() or "nft"
        self._touched = True
        # First, so that the next run knows of whatever a crash leaves behind.
        state.save(home, gates or self._now or self._old, None)
        _as_root([nft, "-f", "-"], rules.script(table, gates))
        (_persist if gates else _forget)(table, rules.boot_files(table, gates, nft))
        if program := ufw.executable():
            for arguments in ufw.commands(table, gates):
                _as_root([program, *arguments])
        self._now = gates
        if gates:
            state.save(home, gates, digest(state.list_table(table).out))
        else:
            stored.discard(home, stored.FIREWALL)


def _joined(gates: list[Gate], others: list[Gate]) -> list[Gate]:
    sockets = {gate.socket for gate in gates}
    return [*gates, *(gate for gate in others if gate.socket not in sockets)]


def _is_open(gate: Gate) -> bool:
    return network.is_busy(Address(*gate.socket))


def _persist(table: str, contents: dict[str, str]) -> None:
    stale = [path for path, text in contents.items() if files.peek(path) != text]
    for path in stale:
        _as_root(["sh", "-c", _WRITE, "sh", path], contents[path])
    unlinked = [link for link in rules.links_of(table) if not os.path.exists(link)]
    if unlinked:
        _as_root(["sh", "-c", _LINK, "sh", *unlinked])
    if unlinked or set(stale) - {rules.file_of(table)}:
        _tell_systemd("daemon-reload")
        _tell_systemd("start", rules.unit_of(table))


def _forget(table: str, contents: dict[str, str]) -> None:
    _tell_systemd("stop", rules.unit_of(table))
    _as_root(["rm", "-f", *rules.links_of(table), *contents])
    _tell_systemd("daemon-reload")


def _tell_systemd(*arguments: str) -> None:
    """The rules are loaded and the files are there for the next boot, whether or not it answers."""
    account.run(["systemctl", *arguments], as_root=True)


def _as_root(command: list[str], stdin: str = "") -> None:
    done = account.run(command, stdin=stdin, as_root=True)
    if done.code != 0:
        said = " ".join((done.err or done.out).split())[:300]
        detail = f"The firewall could not be set: {os.path.basename(command[0])} said: {said}."
        fix = "Mend that, or limit the port yourself and declare `firewall: external`."
        raise HostError("firewall", detail, fix, "firewall_failed")

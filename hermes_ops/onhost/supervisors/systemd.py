"""A systemd user or system unit."""

from __future__ import annotations

import os
import re

from hermes_ops.hermes import services
from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, processes
from hermes_ops.onhost.supervisors import units
from hermes_ops.onhost.supervisors.base import SERVICE_PATH, STOP_TIMEOUT, Supervisor

_UNIT = """\
[Unit]
Description=Hermes Agent {name} ({profile})
After=network-online.target
Wants=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart={command}
WorkingDirectory=~
Environment={hermes_home} {path}{secrets}
Restart=always
RestartSec=5
RestartForceExitStatus={restart_code}
RestartPreventExitStatus={bad_config_code}
KillMode=mixed
TimeoutStopSec=60

[Install]
WantedBy=default.target
"""


def is_present() -> bool:
    return os.path.isdir("/run/systemd/system")


def lingers() -> bool:
    return os.path.exists(f"/var/lib/systemd/linger/{account.name()}")


def systemctl(system: bool, *arguments: str, as_root: bool = False) -> account.Output:
    # Logins through sudo, or without logind, are not told where the user's manager is.
    env = account.environment(XDG_RUNTIME_DIR=_runtime_folder())
    command = ["systemctl", *([] if system else ["--user"]), *arguments]
    return account.run(command, env=env, timeout=STOP_TIMEOUT + 30, as_root=as_root)


def _runtime_folder() -> str:
    usual = f"/run/user/{os.geteuid()}"
    return usual if os.path.isdir(usual) else os.environ.get("XDG_RUNTIME_DIR", usual)


def show(unit: Supervision) -> dict[str, str]:
    """Empty if the manager cannot be asked."""
    properties = "--property=LoadState,ActiveState,SubState,MainPID,NRestarts"
    answer = systemctl(unit.system, "show", properties, "--", unit.unit or "")
    return dict(line.partition("=")[::2] for line in answer.out.splitlines())


def _quote(word: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _pattern(path: str) -> str:
    """EnvironmentFile takes a glob, and knows no quotes."""
    return re.sub(r"[\x00-\x1f\\*\[]", "?", path).replace("%", "%%")


class Systemd(Supervisor):
    _restarts_before = "0"

    def prepare(self, persist: bool) -> list[Check]:
        if self.supervision.system:
            self._require_root()
            return []
        warnings = self._require_linger() if persist else []
        if not processes.wait_until(lambda: show(self.supervision), 3):
            raise self._needs_linger("The account's systemd manager cannot be reached.")
        return warnings

    def _require_root(self) -> None:
        command = ["systemctl", "restart", self._unit]
        if os.getuid() != 0 and account.run(["sudo", "-n", "-l", *command]).code != 0:
            raise Refused(
                self.program.name,
                f"{self._unit} is a system unit, and {account.name()} may not control it.",
                f"Let {account.name()} run `sudo {' '.join(command)}` without a password, or log in as root.",
                "not_permitted",
                self.profile,
            )

    def _require_linger(self) -> list[Check]:
        user = account.name()
        if lingers():
            return []
        command = ["loginctl", "--no-ask-password", "enable-linger", user]
        if account.run(command).code == 0 or account.run(command, as_root=True).code == 0:
            return []
        refusal = self._needs_linger(
            f"Linger is off, so the {self.program.name} would stop at logout and stay down after a reboot."
        )
        if os.path.isdir("/run/systemd/seats"):
            raise refusal
        # Without logind no logout ends the manager, and whatever started it may do so again.
        detail = (
            f"Linger is off and there is no logind: the {self.program.name} may stay down after a reboot."
        )
        return [refusal.check._replace(name="linger", status="warn", detail=detail)]

    def _needs_linger(self, detail: str) -> Refused:
        fix = f"As root, run: loginctl enable-linger {account.name()}"
        return Refused(self.program.name, detail, fix, "no_linger", self.profile)

    def definition(self) -> dict[str, bytes]:
        executable, *arguments = self.program.command(self.home)
        secrets = self.program.secrets_file(self.home)
        text = _UNIT.format(
            name=self.program.name,
            profile=self.profile,
            secrets=f"\nEnvironmentFile=-{_pattern(secrets)}" if secrets else "",
            command=" ".join([_quote(executable), *arguments]),
            hermes_home=_quote(f"HERMES_HOME={self.home.path(self.profile)}"),
            path=_quote("PATH=" + ":".join(map(os.path.expanduser, SERVICE_PATH))),
            restart_code=services.RESTART_EXIT_CODE,
            bad_config_code=services.BAD_CONFIG_EXIT_CODE,
        )
        return {f"{units.folder_of(system=False)}/{self._unit}": text.encode()}

    def reload(self) -> None:
        systemctl(self.supervision.system, "daemon-reload", as_root=self.supervision.system)

    def set_enabled(self, enabled: bool) -> None:
        self._control("enable" if enabled else "disable")

    def restart(self) -> None:
        self._control("restart")
        self._restarts_before = show(self.supervision).get("NRestarts", "0")

    def stop(self) -> None:
        self._control("stop")
        # Hermes exits 1 on SIGTERM, which would leave the unit marked as failed.
        systemctl(self.supervision.system, "reset-failed", self._unit, as_root=self.supervision.system)

    def gave_up(self) -> bool:
        now = show(self.supervision)
        ended = now.get("ActiveState") in ("failed", "inactive") or now.get("SubState") == "auto-restart"
        return ended or now.get("NRestarts", "0") != self._restarts_before

    def log_hint(self) -> str:
        return f"`journalctl {'' if self.supervision.system else '--user '}-u {self._unit}`"

    @property
    def _unit(self) -> str:
        return self.supervision.unit or ""

    def _control(self, verb: str) -> None:
        system = self.supervision.system
        done = systemctl(system, verb, self._unit, as_root=system)
        if done.code != 0:
            command = f"{'sudo systemctl' if system else 'systemctl --user'} {verb} {self._unit}"
            raise self._failed(command, done.last_line)

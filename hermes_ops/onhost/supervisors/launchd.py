"""A launchd agent or daemon."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, files, network, processes
from hermes_ops.onhost.supervisors.base import SERVICE_PATH, STOP_TIMEOUT, Supervisor
from hermes_ops.onhost.supervisors.program import ANY_GATEWAY, Program

AGENTS = "~/Library/LaunchAgents"
DAEMONS = "/Library/LaunchDaemons"
_IN_PROGRESS = 36


def is_present() -> bool:
    return account.which("launchctl") is not None


def by_served_folder(program: Program = ANY_GATEWAY) -> dict[str, list[Supervision]]:
    found: dict[str, list[Supervision]] = {}
    for job, (_, served) in _jobs(program).items():
        found.setdefault(served, []).append(job._replace(enabled=not _is_disabled(job)))
    return found


def _is_disabled(job: Supervision) -> bool:
    """An account's two domains share this list."""
    listing = account.run(["launchctl", "print-disabled", _domains(job)[-1]]).out
    return bool(re.search(rf'"{re.escape(job.unit or "")}" => (disabled|true)', listing))


def _jobs(program: Program) -> dict[Supervision, tuple[str, str]]:
    """Each job that runs such a program, with its plist and the folder that it serves."""
    jobs = {}
    for system, folder in ((False, os.path.expanduser(AGENTS)), (True, DAEMONS)):
        for name in files.names_in(folder):
            path = f"{folder}/{name}"
            if not name.endswith(".plist") or "hermes" not in files.peek(path):
                continue
            plist = _parse(path)
            own_home = os.path.expanduser(f"~{plist.get('UserName', 'root')}" if system else "~")
            hermes_home = plist.get("EnvironmentVariables", {}).get("HERMES_HOME", f"{own_home}/.hermes")
            served = program.served_folder(" ".join(plist.get("ProgramArguments", [])).split(), hermes_home)
            if served and "Label" in plist:
                jobs[Supervision("launchd", plist["Label"], system)] = path, os.path.realpath(served)
    return jobs


def _parse(path: str) -> dict[str, Any]:
    """Empty for a file that launchd could not load either."""
    import plistlib
    from xml.parsers.expat import ExpatError

    try:
        plist = plistlib.loads(files.read(path) or b"")
    except (ValueError, ExpatError):
        return {}
    return plist if isinstance(plist, dict) else {}


def _domains(job: Supervision) -> list[str]:
    return ["system"] if job.system else [f"gui/{os.geteuid()}", f"user/{os.geteuid()}"]


class Loaded(NamedTuple):
    domain: str
    pid: int | None
    runs: int


def loaded(job: Supervision) -> Loaded | None:
    """The domain that holds the job, and its process. An account reached only by SSH has no gui domain."""
    for domain in _domains(job):
        answer = account.run(["launchctl", "print", f"{domain}/{job.unit}"])
        if answer.code == 0:
            pid, runs = (re.search(rf"(?m)^\s*{name} = (\d+)", answer.out) for name in ("pid", "runs"))
            return Loaded(domain, int(pid[1]) if pid else None, int(runs[1]) if runs else 0)
    return None


class Launchd(Supervisor):
    _runs_before = 0
    _held_by: str | None = None

    def prepare(self, persist: bool) -> list[Check]:
        if self.supervision.system and account.run(["launchctl", "version"], as_root=True).code != 0:
            detail = f"{self.supervision.unit} is a system job, and {account.name()} may not control it."
            fix = f"Let {account.name()} run `sudo launchctl` without a password, or log in as root."
            raise Refused(self.program.name, detail, fix, "not_permitted", self.profile)
        if persist and self._domain().startswith("user/"):
            detail = (
                f"After a reboot, launchd starts {self.supervision.unit} only once {account.name()} logs in."
            )
            fix = "Turn on automatic login for that account, or run it as a launch daemon."
            return [Check("login", "warn", detail, fix, "needs_login", self.profile)]
        return []

    def definition(self) -> dict[str, bytes]:
        import plistlib

        plist = {
            "Label": self.supervision.unit,
            "ProgramArguments": self.program.command(self.home),
            "WorkingDirectory": self.home.path(self.profile),
            "EnvironmentVariables": {
                "HERMES_HOME": self.home.path(self.profile),
                "PATH": ":".join(map(os.path.expanduser, SERVICE_PATH)),
                **self._secrets(),
            },
            "LimitLoadToSessionType": ["Aqua", "Background"],
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 30,
            "ExitTimeOut": 25,
            "StandardOutPath": self.home.path(self.profile, "logs", f"{self.program.name}.log"),
            "StandardErrorPath": self._error_log,
        }
        return {os.path.expanduser(f"{AGENTS}/{self.supervision.unit}.plist"): plistlib.dumps(plist)}

    def reload(self) -> None:
        self.stop()  # launchd reads a plist only as it loads the job

    def set_enabled(self, enabled: bool) -> None:
        self._control("enable" if enabled else "disable", f"{self._domain()}/{self.supervision.unit}")

    def restart(self) -> None:
        job, old = loaded(self.supervision), self.program.live(self.home)
        listeners = network.sockets(old.pid) if old else []
        if job and not listeners:
            self._runs_before = job.runs
            self._control("kickstart", "-k", f"{job.domain}/{self.supervision.unit}")
            return
        plists = _jobs(self.program)
        plist, _ = plists[Supervision("launchd", self.supervision.unit, self.supervision.system)]
        # Not by a kickstart: macOS holds a closed port for half a minute, and Hermes tries it only once.
        self.stop()
        processes.wait_until(lambda: not any(map(network.is_busy, listeners)), 35)
        os.makedirs(os.path.dirname(self._error_log), exist_ok=True)
        self.set_enabled(True)  # a disabled job cannot be loaded
        self._runs_before = 0
        self._control("bootstrap", self._domain(), plist)

    def stop(self) -> None:
        if loaded(self.supervision):
            # It may return before the job has gone, and even fail for that reason.
            done = self._run("bootout", target := f"{self._domain()}/{self.supervision.unit}")
            patience = STOP_TIMEOUT if done.code in (0, _IN_PROGRESS) else 1
            if not processes.wait_until(lambda: not loaded(self.supervision), patience):
                raise self._failed(f"launchctl bootout {target}", done.last_line)

    def gave_up(self) -> bool:
        job = loaded(self.supervision)
        return job is None or job.runs > self._runs_before + (job.pid is not None)

    def log_hint(self) -> str:
        return self._error_log

    @property
    def _error_log(self) -> str:
        return self.home.path(self.profile, "logs", f"{self.program.name}.error.log")

    def _domain(self) -> str:
        """The one that holds the job, or last did."""
        if holder := loaded(self.supervision):
            self._held_by = holder.domain
        if self._held_by:
            return self._held_by
        *preferred, last = _domains(self.supervision)
        return next((name for name in preferred if account.run(["launchctl", "print", name]).code == 0), last)

    def _control(self, *arguments: str) -> None:
        done = self._run(*arguments)
        if done.code != 0:
            raise self._failed(f"launchctl {' '.join(arguments)}", done.last_line)

    def _run(self, *arguments: str) -> account.Output:
        return account.run(["launchctl", *arguments], timeout=STOP_TIMEOUT, as_root=self.supervision.system)

"""A launchd agent or daemon."""

from __future__ import annotations

import os
import re

from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, files, processes
from hermes_ops.onhost.supervisors.base import SERVICE_PATH, STOP_TIMEOUT, Supervisor
from hermes_ops.onhost.supervisors.program import ANY_GATEWAY, Program

AGENTS = "~/Library/LaunchAgents"
DAEMONS = "/Library/LaunchDaemons"


def is_present() -> bool:
    return account.which("launchctl") is not None


def by_served_folder(program: Program = ANY_GATEWAY) -> dict[str, list[Supervision]]:
    found: dict[str, list[Supervision]] = {}
    for job, (_, served) in _jobs(program).items():
        found.setdefault(served, []).append(job)
    return found


def _jobs(program: Program) -> dict[Supervision, tuple[str, str]]:
    """Each job that runs such a program, with its plist and the folder that it serves."""
    jobs = {}
    for system, folder in ((False, os.path.expanduser(AGENTS)), (True, DAEMONS)):
        for name in files.names_in(folder):
            path = f"{folder}/{name}"
            if not name.endswith(".plist") or "hermes" not in files.peek(path):
                continue
            import plistlib

            plist = plistlib.loads(files.read(path) or b"")
            own_home = os.path.expanduser(f"~{plist.get('UserName', 'root')}" if system else "~")
            hermes_home = plist.get("EnvironmentVariables", {}).get("HERMES_HOME", f"{own_home}/.hermes")
            served = program.served_folder(" ".join(plist.get("ProgramArguments", [])).split(), hermes_home)
            if served:
                jobs[Supervision("launchd", plist["Label"], system)] = path, os.path.realpath(served)
    return jobs


def _domains(job: Supervision) -> list[str]:
    return ["system"] if job.system else [f"gui/{os.geteuid()}", f"user/{os.geteuid()}"]


def loaded(job: Supervision) -> tuple[str, int | None] | None:
    """The domain that holds the job, and its process. An account reached only by SSH has no gui domain."""
    for domain in _domains(job):
        answer = account.run(["launchctl", "print", f"{domain}/{job.unit}"])
        if answer.code == 0:
            pid = re.search(r"(?m)^\s*pid = (\d+)", answer.out)
            return domain, int(pid[1]) if pid else None
    return None


class Launchd(Supervisor):
    def prepare(self, persist: bool) -> list[Check]:
        if self.supervision.system and account.run(["launchctl", "version"], as_root=True).code != 0:
            detail = f"{self.supervision.unit} is a system job, and {account.name()} may not control it."
            fix = f"Let {account.name()} run `sudo launchctl` without a password, or log in as root."
            raise Refused(self.program.name, detail, fix, "not_permitted", self.profile)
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
        if loaded(self.supervision):
            self._control("kickstart", "-k", f"{self._domain()}/{self.supervision.unit}")
            return
        os.makedirs(os.path.dirname(self._error_log), exist_ok=True)
        self.set_enabled(True)  # a disabled job cannot be loaded
        plist, _ = _jobs(self.program)[Supervision("launchd", self.supervision.unit, self.supervision.system)]
        self._control("bootstrap", self._domain(), plist)

    def stop(self) -> None:
        if loaded(self.supervision):
            self._control("bootout", f"{self._domain()}/{self.supervision.unit}")
            processes.wait_until(lambda: not loaded(self.supervision), STOP_TIMEOUT)

    def gave_up(self) -> bool:
        # launchd throttles restarts and macOS holds a closed port for a while, so only time can tell.
        return False

    def log_hint(self) -> str:
        return self._error_log

    @property
    def _error_log(self) -> str:
        return self.home.path(self.profile, "logs", f"{self.program.name}.error.log")

    def _domain(self) -> str:
        holder = loaded(self.supervision)
        if holder:
            return holder[0]
        *preferred, last = _domains(self.supervision)
        return next((name for name in preferred if account.run(["launchctl", "print", name]).code == 0), last)

    def _control(self, *arguments: str) -> None:
        done = account.run(["launchctl", *arguments], timeout=STOP_TIMEOUT, as_root=self.supervision.system)
        if done.code != 0:
            raise self._failed(f"launchctl {' '.join(arguments)}", done.last_line)

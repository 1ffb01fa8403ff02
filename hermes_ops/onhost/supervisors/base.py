"""What every kind of supervisor offers."""

from __future__ import annotations

from abc import ABC, abstractmethod

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import files
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.installation import USUAL_FOLDERS
from hermes_ops.onhost.supervisors.program import Gateway, Program

STOP_TIMEOUT = 90
# The bot's tools run with this.
SERVICE_PATH = (*USUAL_FOLDERS[:3], "/usr/local/sbin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


class Supervisor(ABC):
    def __init__(
        self, home: Home, profile: str, supervision: Supervision, program: Program | None = None
    ) -> None:
        self.home = home
        self.profile = profile
        self.supervision = supervision
        self.program = program or Gateway(profile)

    def of(self, program: Program) -> Supervisor:
        """The same supervision, of something other than the gateway."""
        return type(self)(self.home, self.profile, self.supervision, program)

    def prepare(self, persist: bool) -> list[Check]:
        """Refuse, before anything changes, if it cannot be controlled. Returns warnings."""
        return []

    def definition(self) -> dict[str, bytes]:
        """The files that install it, by path."""
        return {}

    def reload(self) -> None:  # noqa: B027 (not every kind has a definition)
        """Take in a definition that has been rewritten or removed. Follow it with `restart`, if at all."""

    def set_enabled(self, enabled: bool) -> None:  # noqa: B027 (not every kind outlives a reboot)
        """Whether it starts after a reboot."""

    @abstractmethod
    def restart(self) -> None:
        """Leave a new process starting, whether or not there is an old one."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def gave_up(self) -> bool:
        """Whether the process that `restart` began has died."""

    @abstractmethod
    def log_hint(self) -> str: ...

    def _secrets(self) -> dict[str, str]:
        path = self.program.secrets_file(self.home)
        return dict(line.partition("=")[::2] for line in files.peek(path).split()) if path else {}

    def _failed(self, command: str, said: str) -> HostError:
        detail = f"`{command}` failed: {self.home.redact(said)}"
        return HostError(
            self.program.name, detail, f"Read {self.log_hint()}.", "supervisor_failed", self.profile
        )

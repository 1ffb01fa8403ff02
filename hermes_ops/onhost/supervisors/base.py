"""What every kind of supervisor offers."""

from __future__ import annotations

from abc import ABC, abstractmethod

from hermes_ops.model.check import Check
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.installation import USUAL_FOLDERS

STOP_TIMEOUT = 90
# The bot's tools run with this.
SERVICE_PATH = (*USUAL_FOLDERS[:3], "/usr/local/sbin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


class Supervisor(ABC):
    def __init__(self, home: Home, profile: str, supervision: Supervision) -> None:
        self.home = home
        self.profile = profile
        self.supervision = supervision

    def prepare(self, persist: bool) -> list[Check]:
        """Refuse, before anything changes, if it cannot be controlled. Returns warnings."""
        return []

    def definition(self) -> dict[str, bytes]:
        """The files that install it, by path."""
        return {}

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

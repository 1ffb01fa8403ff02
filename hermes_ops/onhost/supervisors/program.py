"""What a supervisor keeps running."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from hermes_ops.hermes import services
from hermes_ops.onhost import gateway, processes
from hermes_ops.onhost.home import Home


class Program(ABC):
    name: ClassVar[str]  # of its checks and its logs
    profile: str
    unit: str  # its usual names under systemd and launchd
    label: str

    @abstractmethod
    def command(self, home: Home) -> list[str]: ...

    @abstractmethod
    def live(self, home: Home) -> processes.Entry | None: ...

    @staticmethod
    @abstractmethod
    def may_be_in(definition: str) -> bool:
        """A quick look that spares parsing most of a machine's services."""

    @abstractmethod
    def served_folder(self, words: list[str], hermes_home: str) -> str | None:
        """The profile folder for which this command line runs such a program, if it does."""

    def secrets_file(self, home: Home) -> str | None:
        """A private file of NAME=value lines, which it gets in its environment."""
        return None


class Gateway(Program):
    name = "gateway"

    def __init__(self, profile: str = "default") -> None:
        self.profile = profile
        self.unit, self.label = services.unit_name(profile), services.launchd_label(profile)

    def command(self, home: Home) -> list[str]:
        return services.gateway_command(home.executable(), self.profile)

    def live(self, home: Home) -> processes.Entry | None:
        return gateway.live(home, self.profile)

    @staticmethod
    def may_be_in(definition: str) -> bool:
        return "gateway" in definition

    def served_folder(self, words: list[str], hermes_home: str) -> str | None:
        return services.served_folder(words, hermes_home)


ANY_GATEWAY = Gateway()

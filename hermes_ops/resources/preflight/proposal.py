"""What a preflight check looks at, and what it answers."""

from msgspec import Struct

from hermes_ops.inventory.declared import ApiServer, Guard, Host, Profile
from hermes_ops.model.address import Address
from hermes_ops.model.check import CheckStatus
from hermes_ops.resources import api_server, listener
from hermes_ops.resources.firewall import Callers
from hermes_ops.resources.observed import Observed


class Finding(Struct, frozen=True):
    status: CheckStatus
    detail: str
    fix: str | None = None
    reason: str | None = None


class Proposal(Struct, frozen=True):
    host: Host
    profile: Profile
    declared: ApiServer
    observed: Observed
    callers: Callers

    @property
    def address(self) -> Address:
        return api_server.wanted_address(self.declared, self.observed)

    @property
    def now(self) -> listener.Listener:
        return listener.effective(self.observed, self.profile.name)

    def guard(self, name: Guard, detail: str, fix: str, status: CheckStatus = "fail") -> Finding:
        """Naming it under `allow` takes it down one step."""
        if name in self.profile.allow:
            return Finding("warn" if status == "fail" else "pass", detail, fix, name)
        return Finding(status, detail, f"{fix} Or declare `allow: [{name}]`.", name)

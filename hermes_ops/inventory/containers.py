"""Which container a host's Hermes is in, from the supervision of its gateways."""

from typing import TYPE_CHECKING

from hermes_ops.inventory import scalars
from hermes_ops.inventory.kinds import Kind, Reader, Section, valid
from hermes_ops.inventory.mistakes import Mistakes
from hermes_ops.inventory.values import Layers
from hermes_ops.model.container import Compose, ContainerName

if TYPE_CHECKING:
    from hermes_ops.inventory.hosts import HostDraft

NAME = scalars.matching("a name of letters, digits and _ . -", r"[A-Za-z0-9][A-Za-z0-9_.-]*")


class ComposeService(Kind):
    section = Section(
        {"file": scalars.LINE, "service": NAME},
        required={"file": "`file: PATH`, on the host", "service": "`service: NAME`"},
    )

    def read(self, layers: Layers, reader: Reader) -> Compose | None:
        fields = valid(self.section.read(layers, reader))
        return Compose(**fields) if fields.keys() == set(Compose._fields) else None


def wanted(draft: "HostDraft", mistakes: Mistakes) -> ContainerName | None:
    """One home is in one container, so what any profile names holds for all."""
    host = draft.host
    name, compose = host.target.host if host.target.kind == "docker" else None, None
    for profile in host.profiles.values():
        gateway = profile.gateway
        name, compose = name or gateway.container, compose or gateway.compose
        if gateway.container not in (None, name) or gateway.compose not in (None, compose):
            message = "this host's Hermes is in another container. Make each container a host of its own."
            mistakes.add(draft.place(profile.name, "gateway"), message)
        elif (gateway.container or gateway.compose) and gateway.supervisor in ("systemd", "launchd"):
            message = f"a container's gateway is not under {gateway.supervisor}. Declare supervisor: docker."
            mistakes.add(draft.place(profile.name, "gateway", "supervisor"), message)
    by_home = any(profile.gateway.supervisor == "docker" for profile in host.profiles.values())
    return ContainerName(name, compose, host.home) if name or compose or by_home else None

"""What an inventory declares, after merging, rendering and checking."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from hermes_ops.connection.target import Target
from hermes_ops.hermes import api, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import is_loopback
from hermes_ops.inventory.declared_bots import BotMode, Creation, Routine, Skills
from hermes_ops.model.container import Compose, ContainerName
from hermes_ops.model.secret import Secret

Supervisor = Literal["auto", "systemd", "launchd", "docker", "process", "external"]
InstallMethod = Literal["git", "pip", "docker", "nix", "desktop", "cloud"]
# Each guard is lifted by naming it under `allow`.
Guard = Literal[
    "wildcard_bind",
    "public_bind",
    "bypassed_approvals",
    "open_cors",
    "port_clash",
    "no_callers",
    "unsupervised",
    "published_port",
    "serve_port",
    "no_route",
    "shared_key",
    "other_fleet",
    "stale_checkout",
    "edited_soul",
    "edited_skill",
    "edited_script",
    "serve_wildcard_bind",
    "serve_public_bind",
    "serve_token_only",
]


class LookupFailed(Exception):
    """Says which file, line and lookup, and never what the lookup printed."""

    fix = "Make that secret available on this machine."


class Lookup:
    """Text that holds a `lookup()`: rendered on first use, once, and secret as a whole."""

    def secret(self) -> Secret:
        """Raises LookupFailed if a lookup fails or gives nothing."""
        raise NotImplementedError


class Required(Struct, frozen=True):
    """A `.env` name that must be on the host already."""


class Soul(Struct, frozen=True):
    text: str | Lookup
    once: bool = False


class Gateway(Struct, frozen=True):
    state: Literal["running", "stopped"] | None = None  # None: neither started nor stopped
    supervisor: Supervisor = "auto"
    unit: str | None = None
    container: str | None = None
    compose: Compose | None = None
    multiplex: bool | None = None


class ApiServer(Struct, frozen=True):
    enabled: bool
    port: int = api.DEFAULT_PORT
    bind: str = api.DEFAULT_BIND  # an IP address, or "tailscale" to ask the host
    url: str | None = None
    key: Secret | Lookup | None = None
    allow_from: tuple[str, ...] = ()
    cors_origins: tuple[str, ...] | None = None
    firewall: Literal["auto", "external"] = "auto"


class Serve(Struct, frozen=True):
    enabled: bool = True
    port: int = serve.DEFAULT_PORT
    bind: str | None = None  # None: the host's address if there is a login, else loopback
    url: str | None = None
    username: str | None = None
    password: Secret | Lookup | None = None
    token: Secret | Lookup | None = None
    supervisor: Supervisor = "auto"
    unit: str | None = None


class Profile(Struct, frozen=True):
    name: str
    config: Mapping[str | int, Any] = field(default_factory=dict)  # a leaf may be a Lookup; None removes
    env: Mapping[str, Secret | Lookup | Required | None] = field(default_factory=dict)
    description: str | None = None
    soul: Soul | None = None
    gateway: Gateway = Gateway()
    api_server: ApiServer | None = None
    allow: frozenset[Guard] = frozenset()
    create: Creation = Creation()
    skills: Skills = Skills()
    routines: Mapping[str, Routine] = field(default_factory=dict)
    bot: BotMode | None = None
    served: bool = False  # by the default profile's multiplexed gateway
    serves: tuple[str, ...] = ()  # the profiles that its gateway is to serve besides

    @property
    def is_gated(self) -> bool:
        """Whether its port is for us to firewall."""
        server = self.api_server
        if not (server and server.enabled and server.firewall == "auto") or self.served:
            return False
        return not is_loopback(server.bind)

    @property
    def cwd(self) -> str | None:
        """None also for a relative one, which depends on where Hermes is started."""
        terminal = self.config.get("terminal")
        cwd = terminal.get("cwd") if isinstance(terminal, dict) else None
        return cwd if isinstance(cwd, str) and cwd.startswith(("/", "~")) and "${" not in cwd else None


class Install(Struct, frozen=True):
    method: InstallMethod | None = None
    version: str | None = None
    source: str | None = None  # the git repository to install from

    @property
    def pin(self) -> str | None:
        return None if self.version == "latest" else self.version


class Rollout(Struct, frozen=True):
    canary: int | None = None
    serial: tuple[int | str, ...] = ()  # sizes, or percentages such as "25%"
    max_fail_percentage: float | None = None
    drain_timeout: float = 300.0


class Host(Struct, frozen=True):
    name: str
    target: Target
    profiles: Mapping[str, Profile]  # `default` is always there, and first
    absent: Mapping[str, Profile] = field(default_factory=dict)  # these are not among `profiles`
    home: str = "~/.hermes"
    bin: str | None = None
    address: str | None = None  # an IP address, or "tailscale"
    machine: str | None = None
    sleeps: bool = False
    container: ContainerName | None = None
    fleet: str | None = None
    install: Install | None = None
    rollout: Rollout = Rollout()
    serve: Serve | None = None

    @property
    def api_servers(self) -> list[ApiServer]:
        """First what `api_server: {enabled: true}` would mean here, then those that are declared."""
        declared = (profile.api_server for profile in self.profiles.values())
        return [ApiServer(enabled=True, bind=self.address or api.DEFAULT_BIND), *filter(None, declared)]


class Bot(Struct, frozen=True):
    host: str
    profile: str = DEFAULT_PROFILE

    def __str__(self) -> str:
        return self.host if self.profile == DEFAULT_PROFILE else f"{self.host}/{self.profile}"


class Link(Struct, frozen=True):
    """One direction of a peering: `caller` knows `destination` as `name`."""

    caller: Bot
    destination: Bot
    name: str
    note: str | None = None


class Inventory(Struct, frozen=True):
    folder: Path
    hosts: Mapping[str, Host]
    groups: Mapping[str, tuple[str, ...]]
    links: tuple[Link, ...]

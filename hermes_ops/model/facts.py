"""What the controller asks of a host, and what the host has seen."""

from __future__ import annotations

from typing import Literal, NamedTuple

from hermes_ops.model.address import Address
from hermes_ops.model.belongings import Belongings, Sought
from hermes_ops.model.container import Engine
from hermes_ops.model.firewall import FirewallFacts
from hermes_ops.model.record import Record


class Site(NamedTuple):
    """Where Hermes lives on a host, as declared."""

    home: str = "~/.hermes"
    bin: str | None = None
    user: str | None = None


class Supervision(NamedTuple):
    kind: Literal["auto", "systemd", "launchd", "docker", "process", "external"] = "auto"
    unit: str | None = None
    system: bool = False  # the machine's service, and not the account's
    installed: bool = True
    enabled: bool = True  # it starts by itself after a reboot, as far as its kind can

    def __str__(self) -> str:
        if self.kind == "systemd":
            return f"systemd {'system' if self.system else 'user'} unit {self.unit}"
        if self.kind == "docker":
            return f"container's s6 service {self.unit}" if self.unit else "container itself"
        if self.kind == "launchd":
            return f"launchd job {self.unit}"
        return "detached process" if self.kind == "process" else f"{self.kind} supervisor"

    @property
    def manner(self) -> str:
        return "as a detached process" if self.kind == "process" else f"through the {self}"


class ServeQuery(NamedTuple):
    binds: list[str]  # where it is wanted, then where one that something else runs might be
    port: int
    supervision: Supervision


class Query(NamedTuple):
    site: Site
    salt: str
    supervision: dict[str, Supervision]  # by declared profile
    addresses: list[str]  # does the host have these?
    ports: list[Address]  # are these free?
    wanted: dict[str, Sought]  # by declared profile
    serve: ServeQuery | None = None
    firewall: bool = False  # could we run one?
    public: tuple[str, ...] = ()  # are these an overlay network's all the same?
    pin: str | None = None  # is this what is installed?


class File(NamedTuple):
    text: str | None = None  # None: absent, unreadable, or a .env, whose text stays on the host
    unreadable: str | None = None
    unwritable: str | None = None


class Env(NamedTuple):
    fingerprints: dict[str, str]
    plain: dict[str, str]  # the API server's variables that are no secret
    key_fault: str | None = None  # what is wrong with API_SERVER_KEY
    stale: tuple[str, ...] = ()  # names that an earlier line assigns another value
    bom: bool = False
    exposed: bool = False  # other accounts can read it


class Platform(NamedTuple):
    state: str
    error: str | None


class Process(NamedTuple):
    """A gateway that is alive."""

    pid: int
    identity: str  # differs for every start, even if the pid is used again
    started: float
    state: str
    platforms: dict[str, Platform]
    served_profiles: list[str]
    code_sha: str | None
    listeners: list[Address]
    env: Env  # the API server's variables in its environment
    api_status: int | None  # how its listener answered the key on disk


class Conflict(NamedTuple):
    reason: str
    detail: str
    fix: str


class GatewayFacts(NamedTuple):
    supervision: Supervision
    process: Process | None
    conflict: Conflict | None = None  # why the gateway cannot safely be started or restarted


class ProfileFacts(NamedTuple):
    path: str
    exists: bool
    stamp: str  # changes with any of its files, and with its gateway's process
    files: dict[str, File]
    env: Env
    gateway: GatewayFacts


class Installation(NamedTuple):
    bin: str
    method: str
    code: str | None = None
    python: str | None = None
    version: str | None = None
    commit: str | None = None
    has_aiohttp: bool | None = None  # None: the environment could not be found
    features: tuple[str, ...] = ()
    changed: float = 0  # when its code last did

    def __str__(self) -> str:
        commit = self.commit and self.commit[:10]
        return (
            f"{self.version} ({commit})" if self.version and commit else self.version or commit or "unknown"
        )


class ServeFacts(NamedTuple):
    supervision: Supervision
    conflict: Conflict | None
    address: Address | None  # the declared one, if the host has it
    pid: int | None  # None also for one in a container
    listeners: list[Address]
    recorded: bool  # an apply set it up
    ours: bool  # that, or it is yet to be set up
    outdated: bool  # its service is not as an apply would write it
    migrated: bool
    hash_salt: str | None
    inherited: list[str]  # the names of the login settings in its environment
    began: float = 0


class Facts(NamedTuple):
    hostname: str
    user: str
    installation: Installation | None
    profiles: dict[str, ProfileFacts]
    belongings: dict[str, Belongings]
    managed_env: Env  # /etc/hermes, which overrides every profile
    managed_config: File
    addresses: dict[str, str]  # of those asked about, the ones that the host has, as IP addresses
    busy_ports: list[Address]
    record: Record
    record_stamp: str
    interrupted: bool  # a journal is there: an apply is under way, or crashed
    serve: ServeFacts | None = None  # None: not declared, now or before
    engine: Engine | None = None  # for a container. The controller adds it, from outside
    firewall: FirewallFacts | None = None  # None: not asked about, and never applied
    overlays: tuple[tuple[str, str], ...] = ()  # address and interface
    on_pin: bool = True
    updating: bool = False
    restoring: bool = False  # a restore is under way, or crashed
    is_root: bool = False  # the login was root's, whichever account the program then took on
    own_folder: str = "~"  # the account's home
    lingers: bool = True  # systemd runs the account's services with nobody logged in

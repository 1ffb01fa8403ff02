"""One host's variables, read through the schema into what it declares."""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hermes_ops.connection.target import Target
from hermes_ops.hermes import api
from hermes_ops.hermes.names import DEFAULT_PROFILE, RESERVED_PROFILES, is_name
from hermes_ops.inventory import bots, containers, http_hosts, multiplex, scalars, schema, serve
from hermes_ops.inventory.declared import ApiServer, Bot, Gateway, Host, Install, Profile, Rollout, Serve
from hermes_ops.inventory.kinds import INVALID, Gathered, Reader, Results, valid
from hermes_ops.inventory.mistakes import Mistakes, Place
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.scope import OURS, Member, Scope
from hermes_ops.inventory.values import locate


class HostDraft(Struct):
    """A host, with what the checks across hosts need besides."""

    host: Host
    member: Member
    written: dict[str, Gathered] = field(default_factory=dict)  # by profile
    peers: dict[str, tuple[dict[str, Any], ...]] = field(default_factory=dict)  # by profile
    doubtful: bool = False  # a mistake hides where it is or listens, so checks of that would mislead

    def place(self, profile: str, key: str, *path: str) -> Place:
        layers = self.written[profile].get(key)
        return locate(layers, *path) if layers else self.member.place


class HostReader:
    def __init__(self, outside: Outside, mistakes: Mistakes) -> None:
        self._outside = outside
        self._mistakes = mistakes
        self._shared: Results = {}

    def read(self, member: Member) -> HostDraft:
        reader = self._reader(member, DEFAULT_PROFILE)
        written = schema.HOST.gather(reader.scope.layers(OURS), reader)
        connection = _connection(member, reader)
        if by_url := connection.get("kind") == "http":
            written = http_hosts.narrowed(written, member, self._mistakes)
        host_only = {key: layers for key, layers in written.items() if key not in schema.PROFILE.keys}
        read = schema.HOST.fields(host_only, reader, member.place)
        fields = valid(read)
        defaults, named = fields.pop("profile_defaults", {}), fields.pop("profiles", {})
        for key, declared in (("install", Install), ("rollout", Rollout), ("serve", Serve)):
            if key in fields:
                fields[key] = declared(**valid(fields[key]))
        target = Target(**{"host": member.name, **valid(connection)}, become=fields.pop("user", None))
        profiles: dict[str, Profile] = {}
        absent: dict[str, Profile] = {}
        draft = HostDraft(Host(member.name, target, profiles, absent, **fields), member)
        whereabouts = (*connection.values(), *map(read.get, ("address", "home", "user", "machine")))
        draft.doubtful = INVALID in (*whereabouts, read.get("serve"), *serve.values(read))
        if by_url:
            defaults = http_hosts.narrowed(defaults, member, self._mistakes)

        profiles[DEFAULT_PROFILE] = self._profile(draft, DEFAULT_PROFILE, defaults, written, reader)
        for name, layers in named.items():
            if fault := _name_fault(name):
                self._mistakes.add(layers[-1].place, fault)
            if name != DEFAULT_PROFILE:
                reader = self._reader(member, name)
                own = schema.NAMED_PROFILE.gather(layers, reader)
                own = http_hosts.narrowed(own, member, self._mistakes) if by_url else own
                profile = self._profile(draft, name, defaults, own, reader)
                (profiles if name in draft.peers else absent)[name] = profile
        profiles |= multiplex.arranged(profiles, draft.place, self._mistakes)
        draft.host = replace(draft.host, container=containers.wanted(draft, self._mistakes))
        bots.check(profiles, draft.place, self._mistakes)
        serve.check_login(draft, read.get("serve"), self._mistakes)
        if by_url:
            http_hosts.check(draft, self._mistakes)
        return draft

    def _reader(self, member: Member, profile: str) -> Reader:
        scope = Scope(member, profile, self._outside)
        return Reader(scope, str(Bot(member.name, profile)), self._mistakes, self._shared)

    def _profile(
        self, draft: HostDraft, name: str, defaults: Gathered, own: Gathered, reader: Reader
    ) -> Profile:
        draft.written[name] = written = {
            key: defaults.get(key, []) + own.get(key, []) for key in defaults | own
        }
        ours = {key: layers for key, layers in written.items() if key in schema.NAMED_PROFILE.keys}
        read = schema.NAMED_PROFILE.fields(ours, reader, draft.member.place)
        fields = valid(read)
        if name == DEFAULT_PROFILE:
            fields.pop("create", None)  # from `profile_defaults`, and meant for the others
        if fields.pop("state", None) == "absent":
            if name != DEFAULT_PROFILE:
                return Profile(name, gateway=Gateway(**valid(fields.get("gateway"))))
            self._mistakes.add(draft.place(name, "state"), bots.DEFAULT_STAYS)
        draft.peers[name] = fields.pop("peers", ())
        fields["allow"] = frozenset(fields.get("allow", ()))
        gateway = Gateway(**valid(fields.pop("gateway", None)))
        server = read.get("api_server")
        if server is INVALID or INVALID in (server or {}).values():
            draft.doubtful = True
        if "api_server" in fields:
            bind = draft.host.address or api.DEFAULT_BIND
            fields["api_server"] = ApiServer(**{"enabled": False, "bind": bind, **valid(server)})
            if fields["api_server"].enabled:
                if gateway.state == "stopped":
                    message = (
                        "the API server runs in the gateway. Remove this, or set api_server.enabled: false."
                    )
                    self._mistakes.add(draft.place(name, "gateway", "state"), message)
                gateway = replace(gateway, state="running")
        return Profile(name, gateway=gateway, **fields)


def _name_fault(name: str) -> str | None:
    if name == DEFAULT_PROFILE:
        return "the host itself is the default profile. Move these keys up, directly under `hermes`."
    if name in RESERVED_PROFILES:
        return "Hermes reserves this name. Choose another."
    return None if is_name(name) else f"not a profile's name. Use {scalars.NAME.wanted}."


def _connection(member: Member, reader: Reader) -> dict[str, Any]:
    """The fields of the host's Target."""
    named = {
        name
        for variables in member.inherited + member.own
        for name in variables.keys() & schema.CONNECTION.keys()
    }
    fields: dict[str, Any] = {}
    for name, (target_field, kind) in schema.CONNECTION.items():
        value = reader.read(kind, reader.scope.layers(name)) if name in named else None
        if value is None or not target_field:
            continue
        if target_field != "ssh_args":
            fields[target_field] = value
        elif value is not INVALID:
            fields["ssh_args"] = fields.get("ssh_args", ()) + value
    if isinstance(fields.get("kind"), str):
        fields["kind"] = schema.CONNECTIONS.get(fields["kind"])
    if fields.get("python") in ("auto", "auto_silent", "auto_legacy", "auto_legacy_silent"):
        del fields["python"]
    return fields

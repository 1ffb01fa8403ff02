"""Observing a host: one request that only reads, and never starts Hermes."""

from __future__ import annotations

import os

from hermes_ops.hermes import envfile, layout
from hermes_ops.model.address import Address
from hermes_ops.model.container import INSIDE
from hermes_ops.model.digest import fingerprint
from hermes_ops.model.facts import (
    Env,
    Facts,
    File,
    GatewayFacts,
    ProfileFacts,
    Query,
    ServeFacts,
    Supervision,
)
from hermes_ops.model.firewall import FirewallFacts
from hermes_ops.onhost import account, belongings, files, gateway, installation, network, record, stored
from hermes_ops.onhost.home import Home, open_home, parse_env, peek_env
from hermes_ops.onhost.supervisors import choose, systemd


def observe(query: Query) -> Facts:
    home = open_home(query.site)
    document = record.load(home)
    services = choose.installed_services()
    addresses = {declared: own for declared in query.addresses if (own := network.own_address(declared))}
    ports = [Address(addresses[host], port) for host, port in query.ports if host in addresses]
    names = dict.fromkeys([*home.profiles(), *query.supervision])
    recorded = record.describe(document, query.salt)
    found = home.installation()
    return Facts(
        hostname=os.uname().nodename,
        user=account.name(),
        installation=found,
        lingers=systemd.lingers(),
        own_folder=os.path.expanduser("~"),
        is_root=os.getuid() == 0,
        restoring=stored.exists(home, stored.RESTORE),
        updating=stored.exists(home, stored.UPDATE),
        on_pin=not (found and query.pin) or installation.is_at(found, query.pin),
        profiles={
            name: _profile(home, name, query, services.get(os.path.realpath(home.path(name)), []))
            for name in names
        },
        belongings={
            name: belongings.survey(home, name, query.wanted.get(name), recorded.claims) for name in names
        },
        managed_env=gateway.describe_env(peek_env(layout.MANAGED_SCOPE), query.salt),
        managed_config=File(files.peek(f"{layout.MANAGED_SCOPE}/{layout.CONFIG}")),
        addresses=addresses,
        busy_ports=[port for port in ports if network.is_busy(port)],
        record=recorded,
        record_stamp=record.stamp(document),
        interrupted=stored.exists(home, stored.JOURNAL),
        firewall=_firewall(home) if query.firewall or stored.exists(home, stored.FIREWALL) else None,
        overlays=_overlays(query.public) if query.public else (),
        serve=_serve(home, query),
    )


def _firewall(home: Home) -> FirewallFacts:
    from hermes_ops.onhost.firewall import state

    return state.observe(home)


def _overlays(addresses: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    from hermes_ops.onhost.routes import overlays

    return tuple(overlays(list(addresses)).items())


def stamp(home: Home, profile: str, salt: str) -> str:
    """Changes whenever anything that a plan for this profile rests on does."""
    contents = [files.peek(home.path(profile, name)) for name in layout.MANAGED_FILES]
    return fingerprint(salt, "\0".join([*contents, gateway.identity(gateway.live(home, profile))]))


def _serve(home: Home, query: Query) -> ServeFacts | None:
    if not (query.serve or stored.exists(home, stored.SERVE)):
        return None
    from hermes_ops.onhost.serve_state import DeclaredServe

    return DeclaredServe(home, query.serve).facts()


def _profile(home: Home, name: str, query: Query, services: list[Supervision]) -> ProfileFacts:
    # Stamped first, so that an edit made while we read makes the plan stale and not wrong.
    stamped = stamp(home, name, query.salt)
    env_file, env = _env(home.path(name, layout.ENV), query.salt)
    texts = {file: _text(home.path(name, file)) for file in layout.MANAGED_FILES if file != layout.ENV}
    entry = gateway.live(home, name)
    declared = query.supervision.get(name, Supervision())
    if INSIDE in os.environ and declared.kind in ("auto", "docker"):
        from hermes_ops.onhost.supervisors import docker

        supervision, conflict = docker.verdict(home.path(name), name, entry, services)
    else:
        supervision, conflict = choose.identify(name, declared, entry, services)
    process = gateway.describe(home, name, entry, query.salt) if entry else None
    return ProfileFacts(
        path=home.path(name),
        exists=os.path.isdir(home.path(name)),
        stamp=stamped,
        files={**texts, layout.ENV: env_file},
        env=env,
        gateway=GatewayFacts(supervision, process, conflict),
    )


def _text(path: str) -> File:
    try:
        content = files.read(path)
        return File(None if content is None else content.decode(), unwritable=files.write_obstacle(path))
    except OSError as error:
        return _unreadable(path, error)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return File(unreadable=f"{path}:{line}: not UTF-8 text")


def _env(path: str, salt: str) -> tuple[File, Env]:
    try:
        content = files.read(path)
        parsed = parse_env(content or b"")
    except OSError as error:
        return _unreadable(path, error), Env({}, {})
    except envfile.EnvError as error:
        return File(unreadable=f"{path}:{error.line}: {error.cause}"), Env({}, {})
    env = gateway.describe_env(parsed.values, salt)
    exposed = content is not None and _open_to_others(os.path.realpath(path))
    return File(unwritable=files.write_obstacle(path)), env._replace(
        stale=tuple(parsed.stale), bom=parsed.bom, exposed=exposed
    )


def _open_to_others(path: str) -> bool:
    folder = os.path.dirname(path)
    return bool(os.stat(path).st_mode & 0o004 and os.stat(folder).st_mode & 0o001)


def _unreadable(path: str, error: OSError) -> File:
    owner = files.write_obstacle(path) if isinstance(error, PermissionError) else None
    return File(unreadable=f"{path}: {error.strerror}" + (f": it {owner}" if owner else ""))

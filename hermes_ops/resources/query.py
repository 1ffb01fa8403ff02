"""What has to be seen of a host, given what it declares."""

from hermes_ops.hermes import cron, serve
from hermes_ops.inventory.addresses import is_public
from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.address import Address
from hermes_ops.model.belongings import Sought
from hermes_ops.model.container import Engine
from hermes_ops.model.facts import Query, ServeQuery, Site, Supervision
from hermes_ops.resources import published


def of(host: Host, salt: str, engine: Engine | None) -> Query:
    servers = host.api_servers
    query = Query(
        site=Site(host.home, host.bin, host.target.become),
        salt=salt,
        supervision={
            name: Supervision(p.gateway.supervisor, p.gateway.unit)
            for name, p in {**host.profiles, **host.absent}.items()
        },
        addresses=list({server.bind for server in servers}),
        wanted={name: _sought(profile) for name, profile in host.profiles.items()},
        ports=list({Address(server.bind, server.port) for server in servers}),
        serve=_serve(host),
        firewall=any(profile.is_gated for profile in host.profiles.values()),
        public=tuple({server.bind for server in servers if is_public(server.bind)}),
        pin=host.install.pin if host.install else None,
    )
    return published.asked_inside(query, host, engine)


def _sought(profile: Profile) -> Sought:
    return Sought(
        skills={skill.name: skill.digest for skill in profile.skills.install},
        scripts=[cron.SCRIPTS + it.script.name for it in profile.routines.values() if it.script],
        cwd=profile.cwd,
    )


def _serve(host: Host) -> ServeQuery | None:
    declared = host.serve
    if declared is None:
        return None
    usual = [host.address, serve.DEFAULT_BIND] if declared.username else [serve.DEFAULT_BIND, host.address]
    binds = [declared.bind] if declared.bind else list(dict.fromkeys(filter(None, usual)))
    return ServeQuery(binds, declared.port, Supervision(declared.supervisor, declared.unit))

"""What has to be seen of a host, given what it declares."""

from hermes_ops.inventory.declared import Host
from hermes_ops.model.container import Engine
from hermes_ops.model.facts import Address, Query, Site, Supervision
from hermes_ops.resources import api_server, bots, firewall, published, serve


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
        wanted={name: bots.wanted(profile) for name, profile in host.profiles.items()},
        ports=list({Address(server.bind, server.port) for server in servers}),
        serve=serve.query(host),
        firewall=any(map(firewall.is_managed, host.profiles.values())),
        public=tuple({server.bind for server in servers if api_server.is_public(server.bind)}),
        pin=host.install.pin if host.install else None,
    )
    return published.asked_inside(query, host, engine)

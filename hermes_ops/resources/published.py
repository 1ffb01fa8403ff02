"""An API server in a container with a network of its own, which callers reach through a published port.

It listens on every address of the container, which has a new one at each start. `bind` is then the machine's
address that the port is published on.
"""

import ipaddress

from hermes_ops.inventory.declared import ApiServer, Host
from hermes_ops.model.address import Address, is_wildcard
from hermes_ops.model.container import Engine, Published
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Facts, Query

EVERY_ADDRESS = "0.0.0.0"


def asked_inside(query: Query, host: Host, engine: Engine | None) -> Query:
    if engine is None:
        return query
    # Over SSH, `user` is the account that may run `docker`. Inside, the home's owner is taken on.
    site = query.site._replace(
        home=engine.home, user=query.site.user if host.target.kind == "docker" else None
    )
    ports = {*query.ports, *(Address(EVERY_ADDRESS, each.port) for each in query.ports)}
    return query._replace(site=site, addresses=[*query.addresses, EVERY_ADDRESS], ports=list(ports))


def is_behind_engine(declared: ApiServer, facts: Facts) -> bool:
    """False where the container has the address itself, or keeps its loopback listener to itself."""
    engine = facts.engine
    if engine is None or engine.container.host_network:
        return False
    own = facts.addresses.get(declared.bind)
    if own and (ipaddress.ip_address(own).is_loopback or ipaddress.ip_address(own).is_unspecified):
        return bool(ports(declared, facts))
    return own is None


def ports(declared: ApiServer, facts: Facts) -> list[Published]:
    """Everywhere that the machine forwards to this server from."""
    everything = facts.engine.container.published if facts.engine else []
    return [each for each in everything if each.port == declared.port]


def front(host: Host, declared: ApiServer, facts: Facts) -> Address:
    """Where callers reach it, at the machine's address. Raises Refused if they cannot."""
    assert facts.engine is not None
    name = host.address if is_wildcard(declared.bind) and host.address else declared.bind
    address, container = facts.engine.addresses.get(name), facts.engine.container.name
    if address is None:
        detail = f"Neither the container {container} nor its machine has the address {name}."
        raise Refused("bind", detail, "Set hermes.address to one that the machine has.", "no_address")
    every = "::" if ":" in address else EVERY_ADDRESS
    for each in ports(declared, facts):
        if each.host in (address, every):
            # A host's word goes into other hosts' files, so it has to be an address and nothing more.
            return Address(str(ipaddress.ip_address(address)), each.host_port)
    detail = f"The container {container} does not publish its port {declared.port} on {address}."
    fix = (
        f"Recreate it with `-p {Address(address, declared.port)}:{declared.port}`, or on the host's network."
    )
    raise Refused("bind", detail, fix, "not_published")


def widest(declared: ApiServer, facts: Facts) -> str:
    """The least private of the machine's addresses that lead to it."""
    hosts = (ipaddress.ip_address(each.host) for each in ports(declared, facts))
    return str(max(hosts, key=lambda host: (host.is_unspecified, host.is_global, not host.is_loopback)))

"""The calling side of a host's API servers: which addresses its callers come from, and whether they can."""

from functools import partial
from ipaddress import ip_address
from urllib.parse import urlsplit

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import TAILSCALE
from hermes_ops.inventory.clashes import same_machine
from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.address import Address, is_wildcard
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.operations.fleet import Fleet
from hermes_ops.operations.session import Session
from hermes_ops.resources import api_server, peers
from hermes_ops.resources.firewall import Callers


def of(fleet: Fleet, host: Host, profile: Profile) -> list[Host]:
    """The hosts that call this profile's listener."""
    reached = {profile.name, *profile.serves}
    names = (link.caller.host for link in fleet.links_to(host) if link.destination.profile in reached)
    return [fleet.inventory.hosts[name] for name in dict.fromkeys(names)]


def addresses(fleet: Fleet, session: Session) -> Callers:
    """A caller is asked only if its `address` does not tell, and a gate depends on it."""
    host, found = session.host, {}
    for name, profile in host.profiles.items():
        if not profile.api_server or profile.served:
            continue
        known = {
            caller.name: caller.address if caller.address != TAILSCALE else None
            for caller in of(fleet, host, profile)
        }
        if profile.is_gated:
            listener = api_server.wanted_address(profile.api_server, session.observed())
            unknown = [fleet.inventory.hosts[caller] for caller in known if not known[caller]]
            if is_wildcard(listener.host) and host.address:
                listener = listener._replace(host=session.observed().facts.addresses.get(host.address, ""))
            afar = (caller for caller in unknown if not same_machine(caller, host))
            known |= fleet.gather(afar, partial(_source, listener))
        found[name] = known
    return found


def _source(listener: Address, caller: Session) -> str | None:
    from hermes_ops.onhost.routes import source_for

    caller.observed()
    said = caller.route.call_outside(source_for, listener)
    # It goes into another host's firewall, so it has to be one address and nothing more.
    return said and str(ip_address(said.partition("%")[0]))


def routes(fleet: Fleet, session: Session, profile: Profile) -> list[Check]:
    """Whether each caller can get as far as the port."""
    from hermes_ops.onhost.routes import Reach, route_to

    callers = of(fleet, session.host, profile)
    if not callers:
        return []
    try:
        url = urlsplit(peers.destination(session.host, profile.name, session.observed()).url)
    except HostError:
        return []  # `bind` says why
    place = Address(url.hostname or "", url.port or (443 if url.scheme == "https" else 80))

    def ask(caller: Session) -> Reach:
        caller.observed()
        return caller.call(route_to, place)

    def verdict(caller: Host, route: Reach | None) -> Check:
        found = partial(Check, "route", profile=profile.name)
        if route is None:
            return found(
                "warn", f"{caller.name} could not be asked.", "Try again when it is up.", "not_asked"
            )
        if route.outcome == "silent":
            fix = "If it is a firewall that hermes-ops does not manage, let the caller in there."
            return found("warn", f"Something drops what {caller.name} sends to {place}.", fix, "filtered")
        if route.outcome in ("no_route", "no_name"):
            allowed = "no_route" in profile.allow or "no_route" in caller.profiles[DEFAULT_PROFILE].allow
            fix = "Put both hosts on one network, or declare `allow: [no_route]`."
            return found(
                "warn" if allowed else "fail", f"{caller.name} has no route to {place}.", fix, "no_route"
            )
        gated = profile.is_gated and not same_machine(caller, session.host)
        if gated and caller.address not in (None, TAILSCALE, route.source) and not caller.container:
            detail = (
                f"{caller.name} would call from {route.source}, and the firewall admits {caller.address}."
            )
            return found(
                "fail", detail, "Correct its `address`, or add that one to allow_from.", "other_source"
            )
        return found("pass", f"{caller.name} reaches {place} from {route.source}")

    answers = fleet.gather(callers, ask)
    return [verdict(caller, answers.get(caller.name)) for caller in callers]

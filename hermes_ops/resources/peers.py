"""`peers`: an entry in config.yaml and a key in .env, as `hermes peer add` would write them."""

import ipaddress
from collections.abc import Iterable, Iterator

from msgspec import Struct

from hermes_ops.hermes import api, layout
from hermes_ops.hermes.names import DEFAULT_PROFILE, peer_key_variable
from hermes_ops.inventory.addresses import TAILSCALE
from hermes_ops.inventory.declared import Host, Link
from hermes_ops.model.address import is_wildcard
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.record import Claim, Place
from hermes_ops.model.secret import Secret
from hermes_ops.model.transaction import HostKey
from hermes_ops.resources import api_server, published
from hermes_ops.resources.observed import Observed, dig
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import reconcile
from hermes_ops.resources.setting import KEEP, Setting

RESOURCE = "peer"


class Destination(Struct, frozen=True):
    url: str
    key: str | None  # a fingerprint; None while the key is yet to be made


def destination(host: Host, profile: str, observed: Observed) -> Destination:
    declared = host.profiles[profile].api_server
    assert declared is not None  # the inventory refuses a peer without one
    holder = host.profiles[api_server.key_holder(host.profiles[profile], observed)]
    key, path = api_server.planned_key(holder, observed), api_server.path_of(host.profiles[profile])
    if declared.url:
        return Destination(declared.url.rstrip("/"), key)
    if published.is_behind_engine(declared, observed.facts):
        return Destination(api.url(*published.front(host, declared, observed.facts)) + path, key)
    name = host.address if is_wildcard(declared.bind) and host.address else declared.bind
    try:
        # A host's word for its own address goes into other hosts' files, so it has to be just that.
        address = ipaddress.ip_address(observed.facts.addresses.get(name, "") if name == TAILSCALE else name)
    except ValueError:
        raise HostError(
            "bind", "Its Tailscale address is not known.", "Run `tailscale up` there.", "no_address"
        ) from None
    return Destination(api.url(str(address), declared.port) + path, key)


def holders(link: Link) -> list[str]:
    """Older Hermes reads a peer from the calling profile, and newer Hermes from the root."""
    return list(dict.fromkeys([link.caller.profile, DEFAULT_PROFILE]))


def claims_of(links: Iterable[Link], observed: Observed) -> list[Claim]:
    entries = {(profile, link.name) for link in links for profile in holders(link)}
    return [
        c for c in observed.facts.record.claims if c.resource == RESOURCE and (c.profile, c.name) in entries
    ]


def stored(observed: Observed, profile: str) -> dict[str, str]:
    """The URL of each entry in its config.yaml, whoever wrote it."""
    entries = observed.yaml(profile).get("bot_peers")
    urls = (
        {str(name): dig(entry, ("url",)) for name, entry in entries.items()}
        if isinstance(entries, dict)
        else {}
    )
    return {name: url for name, url in urls.items() if isinstance(url, str)}


def lacks_key(link: Link, observed: Observed, far: Destination) -> bool:
    copies = (
        observed.facts.profiles[p].env.fingerprints.get(peer_key_variable(link.name)) for p in holders(link)
    )
    return far.key is None or any(copy != far.key for copy in copies)


def plan(observed: Observed, destinations: dict[Link, Destination], keys: dict[Link, Secret]) -> Plan:
    """`keys` has the keys that were fetched because a copy differs. A plan that is only shown needs none."""
    settings: dict[Place, Setting] = {}
    _refuse_shared_variables(destinations, observed)
    # The root's own note wins over a named profile's.
    for link in sorted(destinations, key=lambda link: link.caller.profile == DEFAULT_PROFILE):
        settings.update((s.place, s) for s in _settings(link, observed, destinations[link], keys.get(link)))
    draft = reconcile(observed, list(settings.values()), claims_of(destinations, observed))
    rewired = {
        (t.claim.profile, t.claim.name) for t in draft.touches if t.claim.path[-1] != "note" and not t.tidying
    }
    changed = [link for link in destinations if any((p, link.name) in rewired for p in holders(link))]
    draft.edits.unproven.extend((link.caller.profile, link.name) for link in changed)
    notes = {(link.caller.profile, link.name): _consequence(link) for link in changed}
    changes = [change._replace(note=notes.get((change.profile, change.name))) for change in draft.changes()]
    return Plan(draft.edits, changes, reversals=draft.reversals)


def left_alone(link: Link, why: Check, fatal: bool) -> Check:
    detail = f"Left as it is, because {link.destination} is not ready: {why.detail}"
    fix = f"Apply again when {link.destination.host} is well."
    return Check(
        RESOURCE,
        "fail" if fatal else "warn",
        detail,
        fix,
        "destination_not_ready",
        link.caller.profile,
        link.name,
    )


def _settings(link: Link, observed: Observed, far: Destination, key: Secret | None) -> Iterator[Setting]:
    entry, variable = ("bot_peers", link.name), peer_key_variable(link.name)
    for profile in holders(link):
        has_key = far.key and observed.facts.profiles[profile].env.fingerprints.get(variable) == far.key
        yield Setting(profile, RESOURCE, link.name, layout.CONFIG, (*entry, "url"), far.url, whole=len(entry))
        if link.note:
            yield Setting(profile, RESOURCE, link.name, layout.CONFIG, (*entry, "note"), link.note)
        yield Setting(
            profile,
            RESOURCE,
            link.name,
            layout.ENV,
            (variable,),
            KEEP if has_key else key or HostKey(),
            whole=1,
        )


def _refuse_shared_variables(links: Iterable[Link], observed: Observed) -> None:
    ours = {claim.name for claim in observed.facts.record.claims if claim.resource == RESOURCE}
    needed = {
        (profile, peer_key_variable(link.name)): link.name for link in links for profile in holders(link)
    }
    for profile in dict.fromkeys(profile for profile, _ in needed):
        entries = observed.yaml(profile).get("bot_peers")
        for other in entries if isinstance(entries, dict) else ():
            name = needed.get((profile, peer_key_variable(str(other))), other)
            if name != other and other not in ours:
                detail = f"The peer {other}, made by hand, keeps its key in the variable that {name} needs."
                fix = "Remove it, or give the declared peer another name."
                raise Refused(RESOURCE, detail, fix, "name_clash", profile)


def _consequence(link: Link) -> str:
    return f"every bot on {link.caller.host} can then run commands on {link.destination}"

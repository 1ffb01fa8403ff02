from tests.doubles.hermes import NewerHermes
from tests.fleets import BY_PROCESS, applied, check, doubles, fleet, statuses, troubles

ACCEPT_ALL = "table inet overlay { chain in { type filter hook input priority -10; accept; }; }"


def reaches(caller, host, port=8642):
    knock = f"import socket; socket.create_connection(('{host.address}', {port}), 0.5)"
    return caller.run(["python3", "-c", knock], check=False).code == 0


def guarded(lab, **options):
    hub = NewerHermes(lab.host("hub", hermes=None, **options)).host
    return hub, {"hermes": {"address": hub.address, "gateway": BY_PROCESS, "api_server": {"enabled": True}}}


def test_only_declared_callers_get_through_a_chain_that_accepts_everything(lab):
    hub, declared = guarded(lab, sudo=True, systemd="system")
    friend, other = (each.host for each in doubles(lab, "friend", "other"))
    hub.run(["nft", ACCEPT_ALL], root=True)
    calling = {"hermes": {"peers": ["hub"]}}

    applied(lab, hub=declared, friend=calling, other={})
    assert [reaches(friend, hub), reaches(other, hub), reaches(other, hub, 22)] == [True, False, True]
    assert set(statuses(lab.ops("apply", "--json")).values()) == {"ok"}

    pid = hub.gateway_pid()
    applied(lab, hub=declared, friend={}, other=calling)
    assert [reaches(friend, hub), reaches(other, hub), hub.gateway_pid()] == [False, True, pid]

    # A boot starts with no rules, and runs the units that sysinit.target wants.
    hub.run("nft flush ruleset", root=True)
    assert troubles(lab.ops("status", "--json"), "hub") == {"drift": "fail"}
    hub.run("cd /etc/systemd/system/sysinit.target.wants && systemctl restart hermes-ops-*", root=True)
    assert [reaches(friend, hub), reaches(other, hub)] == [False, True]

    declared["hermes"]["api_server"]["enabled"] = False
    applied(lab, hub=declared, friend={}, other={})
    assert "hermes_ops" not in hub.run("nft list tables", root=True).stdout
    assert set(statuses(lab.ops("apply", "--json")).values()) == {"ok"}


def test_callers_are_let_through_an_active_ufw_too(lab):
    hub, declared = guarded(lab, sudo=True)
    (friend,) = (each.host for each in doubles(lab, "friend"))
    hub.run(
        "sed -i 's/^IPV6=.*/IPV6=no/' /etc/default/ufw; ufw allow 22/tcp && ufw --force enable",
        root=True,
        check=False,
    )

    applied(lab, hub=declared, friend={"hermes": {"address": friend.address, "peers": ["hub"]}})

    assert (
        f"allow from {friend.address} to {hub.address} port 8642"
        in hub.run("ufw show added", root=True).stdout
    )
    assert (reaches(friend, hub), reaches(lab.laptop, hub)) == (True, False)


def test_without_root_the_port_stays_closed_and_the_rules_that_are_printed_work(lab):
    hub, declared = guarded(lab)
    (friend,) = (each.host for each in doubles(lab, "friend"))
    lab.inventory(fleet(hub=declared, friend={"hermes": {"peers": ["hub"]}}))

    run = lab.ops("apply", "--json")

    assert (statuses(run)["hub"], hub.gateway_pid()) == ("refused", None)
    fix = check(run, "hub", "firewall")["fix"]
    assert f'"src": ["{friend.address}"], "dst": ["{hub.address}:8642"]' in fix
    hub.run(fix.partition("With nftables: `")[2].partition("`")[0], root=True)
    declared["hermes"]["api_server"]["firewall"] = "external"
    applied(lab, hub=declared, friend={"hermes": {"peers": ["hub"]}})
    assert not reaches(lab.laptop, hub)


def test_preflight_tells_which_caller_has_no_route(lab):
    hub, declared = guarded(lab, sudo=True)
    near, far = (each.host for each in doubles(lab, "near", "far"))
    far.run(f"ip route add unreachable {hub.address}", root=True)
    calling = {"hermes": {"peers": ["hub"]}}
    lab.inventory(fleet(hub=declared, near=calling, far=calling))

    run = lab.ops("preflight", "--json", "--limit", "hub")

    assert near.address in check(run, "hub", "route", status="pass")["detail"]
    assert check(run, "hub", "route", status="fail")["detail"].startswith("far has no route")

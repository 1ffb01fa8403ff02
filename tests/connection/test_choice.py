import pytest

from hermes_ops.connection.choice import SetUp, choose
from hermes_ops.connection.identities import Identity
from hermes_ops.connection.known_hosts import KnownKey
from hermes_ops.model.errors import Refused

BUILT_IN = {
    "hostname": "host",
    "port": "22",
    "bindaddress": "a",
    "userknownhostsfile": "/home/me/.ssh/known_hosts",
    "globalknownhostsfile": "none",
}
KNOWN = KnownKey("", "ssh-ed25519", "AAAA")
AUTHORITY = KNOWN._replace(marker="@cert-authority")
PLAIN_KEY = Identity("/key")
LOCKED_KEY = Identity("/locked", special="the locked key")


def set_up(known=(KNOWN,), keys=(PLAIN_KEY,), **settings):
    return SetUp(BUILT_IN | settings, BUILT_IN, known, keys)


@pytest.mark.parametrize(
    "plain",
    [
        set_up(hostname="vps", port="2222", user="ops", hostkeyalias="box", identitiesonly="yes"),
        set_up(forwardagent="yes", remotecommand="tmux", sendenv="LANG", stricthostkeychecking="false"),
        set_up(keys=()),
        set_up(keys=(Identity(agent_key="AAAA"),)),
    ],
)
def test_a_plain_connection_goes_through_fabric(plain):
    assert choose(plain, insisted=False) == choose(plain, insisted=True) == "paramiko"


@pytest.mark.parametrize(
    ("special", "named"),
    [
        (set_up(proxyjump="bastion"), "proxyjump"),
        (set_up(bindaddress="b"), "bindaddress"),
        (set_up(settingofthefuture="yes"), "settingofthefuture"),
        (set_up(userknownhostsfile="/my files/hosts"), "has a space"),
        (set_up(known=(), port="2222"), "not in known_hosts ([host]:2222)"),
        (set_up(known=(KNOWN._replace(marker="@revoked"),)), "not in known_hosts"),
        (set_up(known=(AUTHORITY,)), "host certificate"),
        (set_up(keys=(LOCKED_KEY,)), "the locked key"),
    ],
)
def test_anything_else_goes_to_openssh_or_is_refused_by_name(special, named):
    assert choose(special, insisted=False) == "ssh"
    with pytest.raises(Refused) as caught:
        choose(special, insisted=True)
    assert caught.value.check.reason == "needs_openssh"
    assert named in caught.value.check.detail


@pytest.mark.parametrize(
    "mixed",
    [set_up(keys=(LOCKED_KEY, PLAIN_KEY)), set_up(known=(AUTHORITY, KNOWN)), set_up(controlpath="/s")],
)
def test_paramiko_is_granted_where_it_can_do_without_what_it_lacks(mixed):
    assert (choose(mixed, insisted=False), choose(mixed, insisted=True)) == ("ssh", "paramiko")

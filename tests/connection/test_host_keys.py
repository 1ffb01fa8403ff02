import pytest

from tests.connection.visit import visit

CARELESS = ("-o", "StrictHostKeyChecking=no")


def refusal(seen):
    assert seen.client is None, seen
    assert seen.status == "refused", seen
    return seen.reason


def logins(host):
    return host.read("/var/log/sshd.log").count("Accepted ")


def test_a_changed_key_is_refused_whatever_the_config_says(lab, vps, kind):
    vps.change_host_key()
    fingerprint = vps.run("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub").stdout.split()[1]

    seen = visit(lab, kind=kind, ssh_args=CARELESS)

    assert refusal(seen) == "host_key_changed"
    assert fingerprint in seen.detail
    assert logins(vps) == 0


def test_a_key_of_another_type_is_a_changed_key(lab, vps, kind):
    vps.run("ssh-keygen -q -t ecdsa -N '' -f /etc/ssh/other", root=True)
    vps.configure_sshd("HostKey /etc/ssh/other")
    assert refusal(visit(lab, kind=kind, ssh_args=CARELESS)) == "host_key_changed"


def test_a_jump_hosts_changed_key_is_refused(lab, vps):
    lab.host("jump", hermes=None).change_host_key()
    lab.laptop.write(".ssh/config", "Host *\nStrictHostKeyChecking no\nLogLevel QUIET\n", append=True)
    assert refusal(visit(lab, ssh_args=("-J", "jump"))) == "host_key_changed"


def test_a_revoked_key_is_refused(lab, vps, kind):
    lab.laptop.write(".ssh/known_hosts", f"@revoked * {vps.host_key}\n", append=True)
    assert refusal(visit(lab, kind=kind, ssh_args=CARELESS)) == "host_key_revoked"
    assert logins(vps) == 0


def test_an_unknown_key_is_refused(lab, vps):
    lab.laptop.write(".ssh/known_hosts", "")
    assert refusal(visit(lab)) == "host_key_unknown"
    assert lab.laptop.read(".ssh/known_hosts") == ""


@pytest.mark.parametrize("setting", ["accept-new", "no"])
def test_an_unknown_key_is_learnt_if_the_config_accepts_new_ones(lab, vps, setting):
    lab.laptop.write(".ssh/known_hosts", "")
    assert visit(lab, ssh_args=("-o", f"StrictHostKeyChecking={setting}")).client == "ssh"
    assert vps.host_key in lab.laptop.read(".ssh/known_hosts")

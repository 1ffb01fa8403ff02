"""Whatever `ssh HOST` reaches, hermes-ops reaches. Each set-up is checked against `ssh` itself."""

import pytest

from tests.connection.visit import on_laptop, visit
from tests.lab import wait_until

AGENT = "/home/me/agent.sock"


def configure(laptop, *lines):
    laptop.write(".ssh/config", "Host vps\n" + "".join(f"  {line}\n" for line in lines), append=True)


def new_key(laptop, name, options="-t ed25519 -N ''"):
    laptop.run(f"ssh-keygen -q {options} -f ~/.ssh/{name}")
    return laptop.read(f".ssh/{name}.pub")


def start_agent(laptop, *keys):
    laptop.start_daemon(["ssh-agent", "-D", "-a", AGENT])
    wait_until(laptop.path(AGENT).exists)
    laptop.run(["ssh-add", *keys], env={"SSH_AUTH_SOCK": AGENT}, cwd="/home/me/.ssh")


def include(laptop, vps):
    laptop.run("cd ~/.ssh && mv config hosts && echo Include hosts >config")


def identities_only(laptop, vps):
    for name in "ab":
        new_key(laptop, name)
    start_agent(laptop, "a", "b")
    laptop.env["SSH_AUTH_SOCK"] = AGENT
    vps.configure_sshd("MaxAuthTries 2")
    configure(laptop, "IdentitiesOnly yes", "IdentityFile ~/.ssh/id_ed25519")


def host_key_alias(laptop, vps):
    laptop.write(".ssh/known_hosts", f"box {vps.host_key}\n")
    configure(laptop, "HostKeyAlias box")


def identity_agent(laptop, vps):
    start_agent(laptop, "id_ed25519")
    laptop.run("rm ~/.ssh/id_ed25519")
    configure(
        laptop, "IdentityAgent ~/agent.sock", "IdentityFile ~/.ssh/id_ed25519.pub", "IdentitiesOnly yes"
    )


def locked_key_in_agent(laptop, vps):
    start_agent(laptop, "id_ed25519")
    laptop.env["SSH_AUTH_SOCK"] = AGENT
    laptop.run("ssh-keygen -q -p -a 1 -N passphrase -f ~/.ssh/id_ed25519")


def wildcard_known_hosts_and_unrelated_authority(laptop, vps):
    authority = f"@cert-authority *.example.net {laptop.public_key}"
    laptop.write(".ssh/known_hosts", f"{authority}10.77.*,!10.77.9.9 {vps.host_key}\r\n")


def hashed_known_hosts_and_other_port(laptop, vps):
    vps.configure_sshd("Port 2222")
    laptop.write(".ssh/known_hosts", f"[{vps.address}]:2222 {vps.host_key}\n")
    laptop.run("ssh-keygen -H")
    configure(laptop, "Port 2222")


def none_auth(laptop, vps):
    vps.run("sed -i 's/^ops:[^:]*/ops:/' /etc/shadow && rm /home/ops/.ssh/authorized_keys", root=True)
    vps.configure_sshd("PasswordAuthentication yes\nPermitEmptyPasswords yes")


def key_type(laptop, vps, options):
    """For both the user and the host, which also has a key of another type that we do not know."""
    vps.write(".ssh/authorized_keys", new_key(laptop, "other", f"{options} -N ''"))
    configure(laptop, "IdentityFile ~/.ssh/other", "UpdateHostKeys no")
    vps.run(f"ssh-keygen -q {options} -N '' -f /etc/ssh/second", root=True)
    vps.configure_sshd("HostKey /etc/ssh/ssh_host_ed25519_key\nHostKey /etc/ssh/second")
    laptop.write(".ssh/known_hosts", f"{vps.address} {vps.read('/etc/ssh/second.pub')}")


def rsa(laptop, vps):
    key_type(laptop, vps, "-t rsa -b 2048")


def ecdsa_in_pem(laptop, vps):
    key_type(laptop, vps, "-t ecdsa -m PEM")


def certificate_file(laptop, vps):
    vps.write(".ssh/authorized_keys", "cert-authority " + new_key(laptop, "ca"))
    laptop.run(
        "cd ~/.ssh && ssh-keygen -q -s ca -I me -n ops id_ed25519.pub && mv id_ed25519-cert.pub signed"
    )
    configure(laptop, "CertificateFile ~/.ssh/signed")


def host_certificate(laptop, vps):
    sign = f"ssh-keygen -q -s ca -I vps -h -n {vps.address} ssh_host_ed25519_key.pub"
    vps.run(f"cd /etc/ssh && ssh-keygen -q -t ed25519 -N '' -f ca && {sign}", root=True)
    vps.configure_sshd("HostCertificate /etc/ssh/ssh_host_ed25519_key-cert.pub")
    laptop.write(".ssh/known_hosts", f"@cert-authority 10.77.* {vps.read('/etc/ssh/ca.pub')}")


def proxy(laptop, vps, line):
    """The host is its own jump host, and lets its account in from itself only."""
    vps.account("gate")
    vps.write(".ssh/authorized_keys", f'from="{vps.address}" {laptop.public_key}')
    configure(laptop, line.format(f"gate@{vps.address}"))


def proxy_jump(laptop, vps):
    proxy(laptop, vps, "ProxyJump {}")


def proxy_command(laptop, vps):
    proxy(laptop, vps, "ProxyCommand ssh -W %h:%p {}")


def control_master(laptop, vps):
    """Only the user's open master can get in, as after a second factor."""
    configure(laptop, "ControlMaster auto", "ControlPath ~/.ssh/%C", "ControlPersist 60")
    laptop.run("ssh vps true >/dev/null 2>&1")
    vps.write(".ssh/authorized_keys", "")


def server_without_gcm(laptop, vps):
    vps.configure_sshd("Ciphers aes256-ctr")


def key_exchange_that_paramiko_lacks(laptop, vps):
    vps.configure_sshd("KexAlgorithms sntrup761x25519-sha512@openssh.com")


def cipher_that_paramiko_lacks(laptop, vps):
    configure(laptop, "Ciphers chacha20-poly1305@openssh.com")


PLAIN = [
    include,
    identities_only,
    host_key_alias,
    identity_agent,
    locked_key_in_agent,
    wildcard_known_hosts_and_unrelated_authority,
    hashed_known_hosts_and_other_port,
    none_auth,
    rsa,
    ecdsa_in_pem,
    server_without_gcm,
]
SPECIAL = [
    certificate_file,
    host_certificate,
    proxy_jump,
    proxy_command,
    control_master,
    key_exchange_that_paramiko_lacks,
    cipher_that_paramiko_lacks,
]


@pytest.mark.parametrize("set_up", PLAIN + SPECIAL)
def test_what_ssh_reaches_is_reached(lab, vps, set_up):
    set_up(lab.laptop, vps)
    lab.laptop.run("ssh -o BatchMode=yes vps true")

    seen = visit(lab)

    assert seen.client == ("paramiko" if set_up in PLAIN else "ssh"), seen
    assert seen.user == "ops"


def test_a_large_call_goes_through_many_changes_of_key(lab, vps):
    vps.configure_sshd("RekeyLimit 64K")
    code = """
import os
data = os.urandom(1 << 19).hex()
def echo(channel):
    transport = channel._pipes._session.transport
    return [channel.call(sample.repeat, data, 1) == data, transport.local_cipher]
show(outcome(Target("vps"), echo))
"""

    assert on_laptop(lab, code)["more"] == [True, "aes128-gcm@openssh.com"]


def test_ansibles_variables_need_no_ssh_config(lab, vps):
    lab.laptop.run("cd ~/.ssh && rm config && mv id_ed25519 'my key' && mv known_hosts hosts")
    vps.configure_sshd("Port 2222")
    args = ("-o", "HostKeyAlias=vps", "-oUserKnownHostsFile=~/.ssh/hosts")
    for kind in ("paramiko", "ssh"):
        seen = visit(
            lab, vps.address, kind=kind, user="ops", port=2222, key_file="~/.ssh/my key", ssh_args=args
        )
        assert seen.client == kind, seen


def test_paramiko_refuses_a_proxy_rather_than_going_around_it(lab, vps):
    seen = visit(lab, kind="paramiko", ssh_args=("-J", "vps"))
    assert (seen.status, seen.reason) == ("refused", "needs_openssh")
    assert "proxyjump" in seen.detail


def test_forwardings_terminals_and_commands_are_off(lab, vps, kind):
    start_agent(lab.laptop, "id_ed25519")
    configure(
        lab.laptop,
        *("ForwardAgent yes", "RequestTTY force", "RemoteCommand touch ran"),
        *("PermitLocalCommand yes", "LocalCommand touch /home/me/ran"),
        *(
            "RemoteForward /home/ops/remote.sock localhost:22",
            "LocalForward /home/me/local.sock localhost:22",
        ),
    )

    seen = visit(lab, kind=kind, ssh_args=("-A", "-tt"), env={"SSH_AUTH_SOCK": AGENT})

    assert seen.client == kind, seen
    assert not seen.terminal
    assert "SSH_AUTH_SOCK" not in seen.environment
    left = [lab.laptop.path("ran"), lab.laptop.path("local.sock"), vps.path("ran"), vps.path("remote.sock")]
    assert not any(path.exists() for path in left)


def test_a_second_run_uses_the_kept_master_and_never_loads_fabric(lab, vps):
    long_folder = "/tmp/" + "t" * 90
    lab.laptop.run(["mkdir", long_folder])
    first, second = (visit(lab, kind="ssh", env={"TMPDIR": long_folder}) for _ in range(2))
    assert first.environment["SSH_CONNECTION"] == second.environment["SSH_CONNECTION"]
    assert not first.fabric


def test_many_hosts_stay_inside_a_jump_hosts_limit_and_a_low_file_limit(lab, vps):
    vps.configure_sshd("MaxStartups 10")
    jump = lab.host("jump", hermes=None, sshd_config="MaxStartups 10")
    lab.laptop.write(".ssh/config", "KexAlgorithms curve25519-sha256\n" + lab.laptop.read(".ssh/config"))
    code = f"""
import resource
from concurrent.futures import ThreadPoolExecutor
resource.setrlimit(resource.RLIMIT_NOFILE, (20, 4096))
targets = [Target("vps", ssh_args=("-J", {jump.name!r}, f"-oSetEnv=N={{n}}"), timeout=60) for n in range(24)]
show([seen["reason"] for seen in ThreadPoolExecutor(24).map(outcome, targets)])"""
    assert on_laptop(lab, code) == [None] * 24

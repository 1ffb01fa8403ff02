"""A double of the Docker engine, for a lab host. Its containers are real namespaces with real Hermes in them.

docker = Docker(vps)
docker.configure_hermes("/srv/hermes")
docker.run_hermes("hermes", "/srv/hermes", "-p", f"{vps.address}:8642:8642")
"""

import json
import shlex
from pathlib import Path

from hermes_ops.demo.model import MODEL_NAME
from tests.lab import wait_until
from tests.lab.agent import CONFIG

IMAGE = "nousresearch/hermes-agent:latest"
UID = 10000
GATEWAY = "172.17.0.1"  # the machine, as containers see it
_FILES = ("cli.py", "engine.py", "boot.sh")
_PLACE = "/usr/local/lib/docker-double"

# Membership of the group stands for access to the socket.
_CLIENT = f"""#!/bin/sh
[ "$(id -u)" = 0 ] && exec /usr/bin/python3 -S {_PLACE}/cli.py "$@"
id -Gn | grep -qw docker && exec sudo -nE /usr/bin/python3 -S {_PLACE}/cli.py "$@"
echo 'permission denied while trying to connect to the Docker API at unix:///var/run/docker.sock' >&2
exit 1
"""
_SET_UP = """set -e
mkdir -p /var/lib/docker/containers
ip link add docker0 type bridge && ip address add {gateway}/16 dev docker0 && ip link set docker0 up
unshare --mount --mount-proc sh -c 'cd /proc/sys/net/ipv4
    echo 1 >ip_forward; echo 1 >conf/docker0/route_localnet'
nft -f - <<END
table ip docker {{
  chain model {{ ip daddr {gateway} tcp dport {model} dnat to 127.0.0.1; }}
  chain in {{ type nat hook prerouting priority dstnat; jump model; }}
  chain own {{ type nat hook output priority -100; jump model; }}
  chain out {{
    type nat hook postrouting priority srcnat
    ip saddr 172.17.0.0/16 oifname != docker0 masquerade
    ip saddr {{ 127.0.0.0/8, 172.17.0.0/16 }} oifname docker0 ct status dnat masquerade
  }}
}}
END
echo 'docker:x:990:{user}' >>/etc/group
echo '%docker ALL=(root) NOPASSWD:SETENV: /usr/bin/python3 -S {place}/cli.py *' >/etc/sudoers.d/docker
"""


class Docker:
    def __init__(self, host):
        """Installs `docker` on a lab host or the laptop, for root and for its main account."""
        self._host = host
        self._model_url = host.model.base_url.replace("127.0.0.1", GATEWAY)
        for name in _FILES:
            host.write(f"{_PLACE}/{name}", Path(__file__).with_name(name).read_text(), root=True)
        host.write("/usr/local/bin/docker", _CLIENT, mode=0o755, root=True)
        port = self._model_url.rpartition(":")[2].partition("/")[0]
        host.run(_SET_UP.format(gateway=GATEWAY, model=port, user=host.user, place=_PLACE), root=True)
        self.publish_image()
        self("pull", IMAGE)

    def __call__(self, *arguments, **options):
        return self._host.run(["/usr/local/bin/docker", *arguments], root=True, **options)

    def publish_image(self, name=IMAGE, *, version=None, before_start=""):
        """Put the host's Hermes in the registry, calling itself `version`. `before_start` is shell."""
        if version:
            source = "$(echo /opt/hermes/venv/lib/*/site-packages/hermes_cli/__init__.py)"
            before_start += f"""
                sed 's/^__version__ = .*/__version__ = "{version}"/' {source} >/run/version
                mount --bind /run/version {source}"""
        self._host.write(f"/var/lib/docker/registry/{name}", before_start, root=True)

    def configure_hermes(self, folder, *, config="", env=""):
        """A home for the stub model, owned by the image's user."""
        text = CONFIG.format(model=MODEL_NAME, url=self._model_url) + config
        self._host.write(f"{folder}/config.yaml", text, root=True)
        secrets = f"STUB_KEY={self._host.provider_key()}\n{env}"
        self._host.write(f"{folder}/.env", secrets, mode=0o600, root=True)
        self._host.run(
            f"chown -R {UID}:{UID} {shlex.quote(folder)}; chmod 700 {shlex.quote(folder)}", root=True
        )

    def run_hermes(self, name, folder, *options):
        """Start the image's gateway and wait for it. With `--init` there is no s6."""
        self("run", "-d", "--name", name, "-v", f"{folder}:/opt/data", *options, IMAGE, "gateway", "run")
        self.wait_for_gateway(name, folder)

    def compose_up(self, file, service, folder, env=None, **keys):
        """The same from a Compose file, written as JSON. The container is `<file's folder>-<service>-1`."""
        keys = {"image": IMAGE, "volumes": [f"{folder}:/opt/data"], "command": ["gateway", "run"], **keys}
        self._host.write(file, json.dumps({"services": {service: keys}}), root=True)
        self("compose", "-f", file, "up", "-d", service, env=env)
        self.wait_for_gateway(f"{Path(file).parent.name}-{service}-1", folder)

    def wait_for_gateway(self, name, folder):
        state = self._host.path(f"{folder}/gateway_state.json")
        wait_until(
            lambda: state.exists() and '"gateway_state":"running"' in state.read_text().replace(" ", ""),
            explain=lambda: self("logs", name, check=False),
        )

    def inspect(self, name):
        return self("inspect", name).json[0]

    def calls(self):
        """The arguments of every `docker` command so far."""
        return [json.loads(line) for line in self._host.read("/var/lib/docker/calls").splitlines()]

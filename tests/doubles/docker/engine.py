"""The containers and images of the Docker double. It runs on a lab machine, as root."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

STATE = Path("/var/lib/docker")
PATH = "/opt/hermes/.venv/bin:/usr/sbin:/usr/bin:/sbin:/bin"
IMAGE_ENV = ["HERMES_HOME=/opt/data", f"PATH={PATH}", "HOME=/root"]


def fail(message):
    sys.exit(f"Error response from daemon: {message}")


def sh(*command, **options):
    subprocess.run(command, check=True, text=True, env={"PATH": PATH}, **options)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}")
    draft.write_text(text)
    draft.replace(path)


def pull(name):
    published = STATE / "registry" / name
    if not published.is_file():
        fail(f"manifest for {name} not found: manifest unknown")
    image = "sha256:" + hashlib.sha256(published.read_bytes()).hexdigest()
    write(STATE / "images" / image, published.read_text())
    write(STATE / "tags" / name, image)


def image_id(name):
    if (STATE / "images" / name).is_file():
        return name
    tag = STATE / "tags" / name
    return tag.read_text() if tag.is_file() else fail(f"No such image: {name}")


class Container:
    def __init__(self, folder):
        self.folder = folder
        self.id = folder.name

    @classmethod
    def all(cls):
        return [cls(file.parent) for file in sorted(STATE.glob("containers/*/inspect"))]

    @classmethod
    def named(cls, name):
        found = [each for each in cls.all() if each.said["Name"] == f"/{name}" or each.id.startswith(name)]
        return found[0] if found else fail(f"No such container: {name}")

    @classmethod
    def create(cls, image, command, *, name, volumes, ports, env, network, labels=None, **options):
        self = cls(STATE / "containers" / os.urandom(32).hex())
        bindings = {}
        for port in ports:
            *address, outside, inside = port.split(":")
            bindings.setdefault(f"{inside}/tcp", []).append({"HostIp": "".join(address), "HostPort": outside})
        number = len(list(STATE.glob("containers/*"))) + 2
        write(self.folder / "before_start", (STATE / "images" / image_id(image)).read_text())
        said = {
            "Id": self.id,
            "Name": f"/{name or self.id[:12]}",
            "Image": image_id(image),
            "Args": command,
            "RestartCount": 0,
            "State": {"Status": "created", "Running": False, "Pid": 0, "ExitCode": 0},
            "Config": {"Image": image, "User": "", "Env": IMAGE_ENV + env, "Labels": labels or {}},
            "HostConfig": {
                "NetworkMode": network,
                "PortBindings": bindings,
                "Init": options.get("init"),
                "AutoRemove": options.get("remove", False),
                "RestartPolicy": {"Name": options.get("restart") or "no"},
            },
            "Mounts": [
                dict(zip(("Source", "Destination"), each.split(":"), strict=False)) for each in volumes
            ],
            "NetworkSettings": {
                "Ports": {},
                "IPAddress": f"172.17.0.{number}" if network == "bridge" else "",
            },
        }
        write(self.folder / "inspect", json.dumps(said))
        if network != "host":
            self._plug_in(said["NetworkSettings"]["IPAddress"])
        return self

    @property
    def said(self):
        return json.loads((self.folder / "inspect").read_text())

    @property
    def is_active(self):
        return self.said["State"]["Status"] in ("running", "restarting")

    @property
    def env(self):
        return dict(pair.split("=", 1) for pair in self.said["Config"]["Env"])

    def boot_command(self, how):
        said = self.said
        network = (
            [] if said["HostConfig"]["NetworkMode"] == "host" else ["nsenter", f"--net=/run/netns/{self.id}"]
        )
        mounts = [f"{mount['Source']}:{mount['Destination']}" for mount in said["Mounts"]]
        unshare = ["unshare", "--pid", "--fork", "--kill-child", "--mount", "--uts", "--ipc", "setsid"]
        boot = Path(__file__).with_name("boot.sh")
        return [*network, *unshare, "sh", boot, self.folder, *mounts, "--", how, *said["Args"]]

    def start(self):
        if self.is_active:
            return
        (self.folder / "stopping").unlink(missing_ok=True)
        self._note("created", restarts=0)
        if os.fork() == 0:
            os.setsid()
            log = os.open(self.folder / "log", os.O_RDWR | os.O_CREAT | os.O_APPEND)
            for source, descriptor in ((os.open(os.devnull, os.O_RDONLY), 0), (log, 1), (log, 2)):
                os.dup2(source, descriptor)
            self._supervise()
            os._exit(0)
        while self.said["State"]["Status"] == "created":
            time.sleep(0.02)

    def stop(self, patience):
        (self.folder / "stopping").touch()
        deadline, asked = time.monotonic() + patience, None
        while self.is_active:
            pid, late = self.said["State"]["Pid"], time.monotonic() > deadline
            if pid and (pid != asked or late):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL if late else signal.SIGTERM)
            asked = pid
            time.sleep(0.02)

    def remove(self):
        (self.folder / "inspect").unlink()

    def _supervise(self):
        config, ready, restarts = self.said["HostConfig"], self.folder / "ready", 0
        self._forward_ports()
        while True:
            ready.unlink(missing_ok=True)
            process = subprocess.Popen(self.boot_command("init" if config["Init"] else "s6"), env=self.env)
            while not ready.exists() and process.poll() is None:
                time.sleep(0.02)
            if process.poll() is None:
                child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                self._note("running", restarts, pid=int(child or 0))
            code = process.wait()
            if config["RestartPolicy"]["Name"] == "no" or (self.folder / "stopping").exists():
                break
            self._note("restarting", restarts := restarts + 1, code=code)
            time.sleep(1)
            if (self.folder / "stopping").exists():
                break
        sh("nft", "delete", "table", "ip", f"docker-{self.id[:12]}")
        self._note("exited", restarts, code=code)

    def _note(self, status, restarts, pid=0, code=0):
        said = self.said
        said["RestartCount"] = restarts
        said["State"] = {"Status": status, "Running": status == "running", "Pid": pid, "ExitCode": code}
        said["NetworkSettings"]["Ports"] = {
            port: [{**each, "HostIp": each["HostIp"] or "0.0.0.0"} for each in bindings]
            for port, bindings in said["HostConfig"]["PortBindings"].items()
            if status == "running"
        }
        write(self.folder / "inspect", json.dumps(said))

    def _plug_in(self, address):
        sh("ip", "netns", "add", self.id)
        inside = ["link set lo up"]
        if address:
            link = f"veth{self.id[:8]}"
            sh(
                "ip",
                "link",
                "add",
                link,
                "up",
                "master",
                "docker0",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                self.id,
            )
            inside += [
                f"address add {address}/16 dev eth0",
                "link set eth0 up",
                "route add default via 172.17.0.1",
            ]
        sh("nsenter", f"--net=/run/netns/{self.id}", "ip", "-batch", "-", input="\n".join(inside))

    def _forward_ports(self):
        """By DNAT, as Docker does, so that these packets never meet an input chain."""
        said = self.said
        rules = "".join(
            (f"ip daddr {each['HostIp']}" if each["HostIp"] else "fib daddr type local")
            + f" tcp dport {each['HostPort']} dnat to {said['NetworkSettings']['IPAddress']}:{port[:-4]};"
            for port, bindings in said["HostConfig"]["PortBindings"].items()
            for each in bindings
        )
        chains = (
            f"chain {at} {{ type nat hook {at} priority -100; {rules} }}\n" for at in ("prerouting", "output")
        )
        sh("nft", "-f", "-", input=f"table ip docker-{self.id[:12]} {{\n{''.join(chains)}}}\n")

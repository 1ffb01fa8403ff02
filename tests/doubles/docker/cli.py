"""The `docker` command of the double: what hermes-ops and its tests use of Docker's own."""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import engine
from engine import STATE, Container, fail

LABEL = "com.docker.compose."
# Among what Docker withholds from a container's root.
WITHHELD = "--bounding-set=-sys_ptrace,-sys_admin,-net_admin,-dac_read_search"


def parse(words, *positional, flags=(), values=()):
    parser = argparse.ArgumentParser(prog="docker", allow_abbrev=False)
    for flag in flags:
        parser.add_argument(flag, action="store_true")
    for option in values:
        parser.add_argument(option, action="append", default=[])
    for name in positional:
        parser.add_argument(name)
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    return parser.parse_args(words)


def run(words):
    values = ("--name", "-v", "-p", "-e", "-u", "--network", "--restart", "--volumes-from", "--entrypoint")
    given = parse(words, "image", flags=("-d", "-i", "-t", "--rm", "--init"), values=values)
    borrowed = [mount for name in given.volumes_from for mount in Container.named(name).said["Mounts"]]
    container = Container.create(
        given.image,
        given.entrypoint + given.rest,
        name="".join(given.name),
        volumes=given.v + [f"{mount['Source']}:{mount['Destination']}" for mount in borrowed],
        ports=given.p,
        env=given.e,
        network="".join(given.network) or "bridge",
        init=given.init,
        remove=given.rm,
        restart="".join(given.restart),
    )
    if given.d:
        container.start()
        print(container.id)
        return
    command, env = container.boot_command("entrypoint"), container.env
    container.remove()
    sys.exit(subprocess.call(command, env=env))


def exec_(words):
    given = parse(words, "name", flags=("-i", "-t"), values=("-u",))
    container = Container.named(given.name)
    state = container.said["State"]
    if not state["Running"]:
        fail(f"container {container.id} is not running")
    user = "".join(given.u) or "root"
    become = ["setpriv", WITHHELD, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    enter = ["nsenter", f"--target={state['Pid']}", "--mount", "--net", "--pid", "--uts", "--ipc", "setsid"]
    stdin = None if given.i else subprocess.DEVNULL
    code = subprocess.call([*enter, *become, *given.rest], env=container.env, stdin=stdin)
    sys.exit(code if code >= 0 else 128 - code)


def inspect(words):
    print(json.dumps([Container.named(name).said for name in parse(words, values=("--type",)).rest]))


def ps(words):
    given = parse(words, flags=("-q", "-a"))
    for container in Container.all():
        if given.a or container.is_active:
            print(container.id[:12])


def stop(words):
    given = parse(words, "name", values=("-t",))
    container = Container.named(given.name)
    container.stop(int("".join(given.t) or 10))
    return container


def image(words):
    verb, name = words
    assert verb == "inspect"
    print(json.dumps([{"Id": engine.image_id(name)}]))


def compose(words):
    given = parse(words, "verb", values=("-f", "-p", "--project-directory", "--env-file"))
    flags = ("-d", "--no-deps", "--no-build", "--quiet")
    more = parse(given.rest, "service", flags=flags, values=("--pull", "-t", "--format"))
    text = re.sub(r"\$\{(\w+)(?::-([^}]*))?}", _interpolate, Path(given.f[0]).read_text())
    service = json.loads(text)["services"].get(more.service)
    if service is None:
        sys.exit(f"no such service: {more.service}")
    if given.verb == "config":
        mounts = (each.split(":") for each in service["volumes"])
        service["volumes"] = [
            {"type": "bind", "source": source, "target": target} for source, target in mounts
        ]
        service["environment"] = dict(each.split("=", 1) for each in service.get("environment", []))
        print(json.dumps({"services": {more.service: service}}))
    elif given.verb == "pull":
        engine.pull(service["image"])
    else:
        labels = {
            f"{LABEL}project": "".join(given.p) or Path(given.f[0]).parent.name,
            f"{LABEL}project.config_files": ",".join(given.f),
            f"{LABEL}project.working_dir": str(Path(given.f[0]).parent),
            f"{LABEL}service": more.service,
            f"{LABEL}oneoff": "False",
        }
        _up(f"{labels[f'{LABEL}project']}-{more.service}-1", service, labels)


def _interpolate(found):
    return os.environ.get(found[1]) or found[2] or ""


def _up(name, service, labels):
    """Recreates the container only if its image has changed."""
    for old in Container.all():
        if old.said["Name"] == f"/{name}":
            if old.said["Image"] == engine.image_id(service["image"]):
                old.start()
                return
            old.stop(10)
            old.remove()
    Container.create(
        service["image"],
        service["command"],
        name=name,
        volumes=service.get("volumes", []),
        ports=service.get("ports", []),
        env=service.get("environment", []),
        network=service.get("network_mode", "bridge"),
        labels=labels,
        init=service.get("init"),
        restart=service.get("restart"),
    ).start()


COMMANDS = {
    "run": run,
    "exec": exec_,
    "inspect": inspect,
    "ps": ps,
    "stop": stop,
    "image": image,
    "compose": compose,
    "start": lambda words: Container.named(words[0]).start(),
    "restart": lambda words: stop(words).start(),
    "logs": lambda words: print((Container.named(words[-1]).folder / "log").read_text()),
    "pull": lambda words: engine.pull(words[-1]),
    "tag": lambda words: engine.write(STATE / "tags" / words[1], engine.image_id(words[0])),
}

if __name__ == "__main__":
    os.umask(0o022)
    with open(STATE / "calls", "a") as calls:
        print(json.dumps(sys.argv[1:]), file=calls)
    COMMANDS[sys.argv[1]](sys.argv[2:])

"""Inventories for lab hosts, and what to read from them afterwards."""

import io

import yaml
from dotenv import dotenv_values

from tests.doubles.hermes import NewerHermes

BY_PROCESS = {"supervisor": "process"}
OPEN = {"enabled": True, "firewall": "external"}


def serving(host, **hermes):
    """The variables of a host with an API server on its lab address."""
    return {"hermes": {"address": host.address, "api_server": OPEN, **hermes}}


def fleet(**hosts):
    return {"all": {"hosts": hosts}}


def env_of(host, profile="default"):
    return dotenv_values(stream=io.StringIO(host.read(f"{host.hermes_home(profile)}/.env")))


def config_of(host, profile="default"):
    return yaml.safe_load(host.read(f"{host.hermes_home(profile)}/config.yaml"))


def statuses(run):
    return {name: host["status"] for name, host in run.json["hosts"].items()}


def dms(run):
    """The result of the DM along each connection, by caller and peer."""
    return {
        (name, check["target"]): check["status"]
        for name, host in run.json["hosts"].items()
        for check in host["checks"]
        if check["name"] == "dm" and check["target"]
    }


def configured(lab, *names, **options):
    hosts = [lab.host(name, **options) for name in names]
    for host in hosts:
        host.configure_hermes()
    return hosts


def doubles(lab, *names, **switches):
    return [NewerHermes(lab.host(name, hermes=None), **switches) for name in names]


def by_process(host, **hermes):
    return serving(host, **{"gateway": BY_PROCESS, **hermes})


def applied(lab, **hosts):
    """Declare these hosts, in an apply that has to work."""
    lab.inventory(fleet(**hosts))
    run = lab.ops("apply", "--json")
    assert run.code == 0, run.stdout
    return run


def troubles(run, host):
    """The status of each check that warns or fails, by its reason."""
    checks = run.json["hosts"][host]["checks"]
    return {check["reason"]: check["status"] for check in checks if check["status"] in ("warn", "fail")}


def check(run, host, name, **fields):
    """The one check of that name."""
    (found,) = [
        c for c in run.json["hosts"][host]["checks"] if c["name"] == name and fields.items() <= c.items()
    ]
    return found

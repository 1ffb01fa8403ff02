"""Inventories for lab hosts, and what to read from them afterwards."""

import io

import yaml
from dotenv import dotenv_values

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

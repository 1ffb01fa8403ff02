"""The peer graph, and clashes between hosts and profiles."""

import pytest
import yaml

SERVER = {"enabled": True}


def fleet(everyone=None, **hosts):
    """Hosts with an address and an API server, all in the group `bots`."""
    listed = {}
    for number, (name, settings) in enumerate(hosts.items(), 1):
        ansible = {key: value for key, value in settings.items() if key.startswith("ansible_")}
        ours = {key: value for key, value in settings.items() if key not in ansible}
        listed[name] = {**ansible, "hermes": {"address": f"10.0.0.{number}", "api_server": SERVER, **ours}}
    return yaml.safe_dump({"bots": {"hosts": listed, "vars": {"hermes": everyone}}}, sort_keys=False)


def links(inventory):
    return [f"{link.caller}>{link.destination}={link.name}" for link in inventory.links]


DEV = {"dev": {"api_server": {"enabled": True, "port": 8650}}}
LOOPBACK_AT_X = {"address": None, "ansible_host": "x"}
LOCAL = {"address": None, "ansible_connection": "local"}
TOKEN = {"env": {"TELEGRAM_BOT_TOKEN": "111:hunter2"}}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (fleet(a={"peers": ["b"]}, b={}), ["a>b=b"]),
        (fleet(a={"peers": ["b/dev"]}, b={"profiles": DEV}), ["a>b/dev=b-dev"]),
        (fleet(a={"peers": ["B.net"]}, **{"B.net": {}}), ["a>B.net=b-net"]),
        (fleet({"peers": ["bots"]}, a={}, b={}), ["a>b=b", "b>a=a"]),
        (fleet({"peers": ["a"]}, a={}, b={}, c={}), ["b>a=a", "c>a=a"]),
        (fleet(a={"peers": [{"to": "bots", "both_ways": True}]}, b={}), ["a>b=b", "b>a=a"]),
        (
            fleet(a={"peers": [{"to": "b", "both_ways": True}]}, b={"peers": [{"to": "a", "name": "x"}]}),
            ["a>b=b", "b>a=x"],
        ),
        (fleet(a={"peers": "b", "profiles": {"dev": {"peers": "b"}}}, b={}), ["a>b=b", "a/dev>b=b"]),
        (fleet(a={**LOCAL, "api_server": None, "peers": "b"}, b={**LOCAL, "home": "/b"}), ["a>b=b"]),
        (fleet(a={"ansible_host": "x", "peers": "b"}, b={**LOOPBACK_AT_X, "ansible_user": "b"}), ["a>b=b"]),
        (fleet(a={"peers": "b"}, b={"api_server": {**SERVER, "bind": "0.0.0.0"}}), ["a>b=b"]),
        (
            fleet(a={"peers": "b"}, b={"address": None, "api_server": {**SERVER, "url": "https://b"}}),
            ["a>b=b"],
        ),
        (fleet(a={**LOCAL, "machine": "a"}, b={**LOCAL, "machine": "b"}), []),
        (fleet(a={"api_server": None, "env": {"API_SERVER_PORT": 1}}), []),
    ],
)
def test_links(loaded, text, wanted):
    assert links(loaded(text)) == wanted


def test_a_note_describes_only_the_direction_that_it_is_written_for(loaded):
    inventory = loaded(fleet(a={"peers": ["b", {"to": "b", "both_ways": True, "note": "Ops"}]}, b={}))
    assert [link.note for link in inventory.links] == ["Ops", None]


def test_a_mesh_links_every_pair(loaded):
    assert len(loaded(fleet({"peers": "bots"}, **{f"h{n}": {} for n in range(50)})).links) == 50 * 49


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (fleet(a={"peers": "vsp"}, vps={}), 'no host or group is named "vsp". Did you mean "vps"?'),
        (
            fleet(a={"peers": "b/deb"}, b={"profiles": DEV}),
            'b declares no profile "deb". Did you mean "dev"?',
        ),
        (fleet(a={"peers": "a"}), "cannot be its own peer"),
        (fleet(a={"peers": "bots/dev"}), "only a host has profiles"),
        (fleet(a={"peers": [{"to": "bots", "name": "x"}]}), "one `name` cannot fit"),
        (fleet(a={"peers": [{"name": "x"}]}), '"to" is missing'),
        (fleet({"peers": "bots"}, a={}, b={}, c={"api_server": {"enabled": False}}), "c has no API server"),
        (
            fleet(a={"api_server": None, "peers": [{"to": "b", "both_ways": True}]}, b={}),
            "a has no API server",
        ),
        (fleet(a={"peers": "b"}, b={"address": None}), "b has only a loopback address"),
        (fleet(a={"ansible_host": "x", "ansible_port": 2, "peers": "b"}, b=LOOPBACK_AT_X), "only a loopback"),
        (
            fleet(a={"peers": "b"}, b={"address": None, "api_server": {**SERVER, "bind": "::"}}),
            "every address",
        ),
        (fleet(a={"peers": "b"}, b={"address": "10.0.0"}), "expected the one IP address"),
        (fleet(a={"peers": [{"to": "b", "name": "x"}, {"to": "b", "name": "y"}]}, b={}), "already named"),
        (
            fleet(a={"peers": "b_c", "profiles": {"dev": {"peers": "b-c"}}}, b_c={}, **{"b-c": {}}),
            "would share HERMES_PEER_B_C_KEY",
        ),
        (fleet(a={"peers": "dev", "profiles": DEV}, dev={}), 'the name "dev" would hide'),
        (fleet(a={"peers": [{"to": "b", "name": "hermes"}]}, b={}), 'the name "hermes" would hide'),
        (fleet(a={"profiles": {"dev": {"api_server": SERVER}}}), "profile default has port 8642"),
        (
            fleet(a={**LOCAL, "home": "/a"}, b={**LOCAL, "api_server": {**SERVER, "bind": "0.0.0.0"}}),
            "a has port 8642",
        ),
        (fleet(a={"serve": {"port": 8642}}), "serve.port: profile default has port 8642"),
        (
            fleet(a={"ansible_host": "x", "serve": {}}, b={"ansible_host": "x", "home": "/b", "serve": {}}),
            "serve on a has port 9119",
        ),
        (
            fleet(a={"ansible_host": "x"}, b={"ansible_host": "x", "home": "~/.hermes/"}),
            "account and home as a",
        ),
        (fleet(TOKEN, a={}, b={}, c={}), "TELEGRAM_BOT_TOKEN: a has the same token"),
        (fleet(a={**TOKEN, "profiles": {"dev": TOKEN}}), "a has the same token"),
        (fleet(a={"env": {"API_SERVER_KEY": "hunter2"}}), "env.API_SERVER_KEY: `api_server.key` sets this"),
        (
            fleet(a={"config": {"platforms": {"api_server": {"extra": {"port": 1}}}}}),
            "extra.port: `api_server.port` sets this",
        ),
        (fleet(a={"peers": "b", "env": {"HERMES_PEER_B_KEY": None}}, b={}), "`peers` sets this"),
        (
            fleet(a={"config": {"bot_peers": {"b": {}}}, "profiles": {"dev": {"peers": "b"}}}, b={}),
            "config.bot_peers.b: `peers` sets this",
        ),
    ],
)
def test_mistakes_across_the_fleet(mistakes, text, wanted):
    (only,) = mistakes(text)
    assert wanted in only and "hunter2" not in only

"""What `hermes` takes, how it merges, and how mistakes read."""

import re
from pathlib import Path

import pytest

from hermes_ops.inventory import schema
from hermes_ops.inventory.declared import ApiServer, Gateway, Install, Required, Rollout, Soul
from hermes_ops.inventory.kinds import Choice, ListOf, Section, Unsupported
from hermes_ops.model.secret import Secret

PAGES = Path(__file__).parents[2] / "docs"
DOCS = (PAGES / "inventory.md").read_text()


def test_all_mistakes_come_together_and_a_groups_only_once(mistakes):
    assert mistakes(
        """\
        all:
          hosts:
            web[1:9]:
            db:
              ansible_port: ssh
              hermes:
                api_servr: {enabled: true}
        """,
        {"group_vars/all.yml": "hermes:\n  profile_defaults:\n    gateway: {state: Runing}\n"},
    ) == [
        'group_vars/all.yml:3: hermes.profile_defaults.gateway.state: unknown value. Did you mean "running"?',
        "inventory.yml:5: ansible_port: expected a port from 1 to 65535.",
        'inventory.yml:7: hermes.api_servr: unknown key. Did you mean "api_server"?',
    ]


def test_mappings_merge_and_lists_replace(host):
    group = """
        hermes:
          api_server: {enabled: true, allow_from: [10.0.0.1]}
          config: {model: {default: a, provider: p}, toolsets: [web], old: {a: 1}}
          soul: {template: ops.md.j2, once: true}
          env: {A: a}
        """
    own = """
        hermes:
          api_server: {port: "8650", allow_from: 10.1.0.0/16}
          config: {model: {default: b}, toolsets: [file], old: null}
          soul: {text: Mine}
          env:
        """
    profile = host(own, {"group_vars/all.yml": group}).profiles["default"]
    assert profile.api_server == ApiServer(True, 8650, allow_from=("10.1.0.0/16",))
    assert profile.config == {"model": {"default": "b", "provider": "p"}, "toolsets": ["file"], "old": None}
    assert profile.soul == Soul("Mine", once=True)
    assert profile.env == {"A": Secret("a")}


def test_null_undoes_an_inherited_section(host):
    group = {"group_vars/all.yml": "hermes: {api_server: {enabled: true}}"}
    assert host("hermes: {api_server: null}", group).profiles["default"].api_server is None


def test_profile_defaults_lie_under_every_profile_and_host_keys_do_not(host):
    profiles = host("""
        hermes:
          profile_defaults: {config: {a: 1, name: "{{ profile }}"}, allow: [edited_soul]}
          config: {a: 2, b: 2}
          profiles:
            dev: {state: present, create: fresh}
            bare:
        """).profiles
    assert {name: profile.config for name, profile in profiles.items()} == {
        "default": {"a": 2, "b": 2, "name": "default"},
        "dev": {"a": 1, "name": "dev"},
        "bare": {"a": 1, "name": "bare"},
    }
    assert profiles["bare"].allow == {"edited_soul"}


@pytest.mark.parametrize(
    ("address", "bind"), [("null", "127.0.0.1"), ("FD00::1", "fd00::1"), ("tailscale",) * 2]
)
def test_an_api_server_binds_the_hosts_address_and_needs_the_gateway(host, address, bind):
    profile = host(f"hermes: {{address: {address}, api_server: {{enabled: yes}}}}").profiles["default"]
    assert profile.api_server.bind == bind
    assert profile.gateway == Gateway("running")


def test_values_keep_their_meaning(host):
    vps = host("""
        hermes:
          install: {method: pip, version: 0.20}
          rollout: {canary: 1, serial: [1, 50%], max_fail_percentage: 0, drain_timeout: 5}
          env: {A: 007, NO: yes, C: 1.10, D: "", E: null, F: {required: true}, G: a$b}
          config: {a: off, b: 2026-01-02, 42: [1.5, "7"], models: {gpt-4.1: "${KEY}"}}
        """)
    assert vps.install == Install("pip", "0.20")
    assert vps.rollout == Rollout(1, (1, "50%"), 0, 5)
    texts = {"A": "007", "NO": "yes", "C": "1.10", "D": "", "G": "a$b"}
    env = {name: Secret(text) for name, text in texts.items()} | {"E": None, "F": Required()}
    assert vps.profiles["default"].env == env
    config = {"a": False, "b": "2026-01-02", 42: [1.5, "7"], "models": {"gpt-4.1": "${KEY}"}}
    assert vps.profiles["default"].config == config


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ("api_server: {port: 1}", 'api_server: "enabled" is missing'),
        ("api_server: true", "expected a mapping with `enabled: true`"),
        ("api_server: {enabled: maybe}", "enabled: expected true or false"),
        ("api_server: {enabled: true, port: 70000}", "port: expected a port"),
        ("api_server: {enabled: true, bind: localhost}", "bind: expected an IP address"),
        ("api_server: {enabled: true, key: hunter2}", "key: is shorter than"),
        ("api_server: {enabled: true, key:hunter2}", "key...: unknown key"),
        ("api_server: {enabled: true, url: 'https://a:hunter2@x.net'}", "url: expected an http(s) URL"),
        ("api_server: {enabled: true, url: 'http://8.8.8.8'}", "https for a public IP address"),
        ("api_server: {enabled: true}, gateway: {state: stopped}", "gateway.state: the API server runs in"),
        ("address: 0.0.0.0", "address: expected the one IP address"),
        ("home: .hermes", "home: expected a path"),
        ("allow: [public]", 'allow[0]: unknown value. Did you mean "public_bind"?'),
        ("env: [A=hunter2]", "env: expected a mapping, found a list"),
        ("env: {A=hunter2}", "env: not a variable's name"),
        ("env: {my-key: hunter2}", "env.my-key: not a variable's name"),
        ("env: {A: 'hunter2${B}'}", 'env.A: holds "${"'),
        ('env: {A: "hunter2\\n"}', "env.A: holds a line break"),
        ('env: {A: "hunter2\\0"}', "env.A: holds a NUL"),
        ("env: {A: [hunter2]}", "env.A: expected text"),
        ("env: {A: {required: false}}", "env.A: expected text, null or {required: true}"),
        ("env: {A: !hunter2 x}", "env.A: has an unknown YAML tag"),
        ("env: {A: hunter2, A: hunter2}", "env.A: duplicate key"),
        ("config: {model.default: hunter2}", "Write `model: {default: ...}`"),
        ("config: {a: {on: hunter2}}", "a.on: YAML reads this key as neither"),
        ("config: {a: .inf}", "a: is not a finite number"),
        ("config: {a: !!int hunter2}", "a: is not a valid int"),
        ("config: {a: {{ hunter2 }} }", "Put quotes around a value"),
        ("soul: {file: a, text: b}", "soul: give exactly one of"),
        ("soul: {file: absent.md}", "soul.file: the file is not beside the inventory"),
        ("profiles: {Dev: }", "profiles.Dev: not a profile's name"),
        ("profiles: {root: }", "Hermes reserves this name"),
        ("profiles: {default: }", "the host itself is the default profile"),
        ("profiles: {dev: {address: 10.0.0.1}}", "dev.address: unknown key"),
    ],
)
def test_a_mistake_names_its_key_and_never_its_value(mistake, settings, wanted):
    message = mistake(f"hermes: {{{settings}}}")
    assert message.startswith("1: hermes.") and wanted in message
    assert "hunter2" not in message


def test_what_this_release_lacks_is_refused_by_name(mistake):
    assert "ansible_ssh_executable: not supported by this release" in mistake("ansible_ssh_executable: rsh")


@pytest.mark.parametrize(
    ("source", "text"), [("file", "# {{ profile }}\né\n"), ("template", "# default\né\n")]
)
@pytest.mark.parametrize("saved", ["# {{ profile }}\né\n", "\ufeff# {{ profile }}\r\né\r\n"])
def test_a_soul_file_is_the_same_however_it_was_saved(host, source, text, saved):
    vps = host(f"hermes: {{soul: {{{source}: a.md}}}}", {"templates/a.md": saved.encode()})
    assert vps.profiles["default"].soul == Soul(text)


def test_shipped_templates_are_found(host):
    assert "default on vps" in host("hermes: {soul: {template: ops.md.j2}}").profiles["default"].soul.text


def _keys(kind, prefix=""):
    kind = kind.item if isinstance(kind, ListOf) else kind
    section = kind if isinstance(kind, Section) else getattr(kind, "section", None)
    for key, member in section.keys.items() if section else ():
        yield prefix + key, member
        if key not in ("profiles", "profile_defaults", "env"):
            yield from _keys(member, f"{prefix}{key}.")


def test_every_key_and_choice_is_in_the_docs():
    pages = "\n".join(page.read_text() for page in PAGES.rglob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", pages, re.DOTALL))
    words = set(re.findall(r"\w+", code))
    kinds = dict([*_keys(schema.HOST), *_keys(schema.NAMED_PROFILE)])
    kinds |= {name: kind for name, (_, kind) in schema.CONNECTION.items()}
    wanted = {key: key.rpartition(".")[2] for key, kind in kinds.items() if not isinstance(kind, Unsupported)}
    for key, kind in kinds.items():
        choice = kind.item if isinstance(kind, ListOf) else kind
        for word in choice.choices if isinstance(choice, Choice) else ():
            wanted[f"{key}: {word}"] = word.rpartition(".")[2]
    assert [key for key, word in wanted.items() if word not in words] == []


def test_the_reference_lists_no_key_that_the_schema_lacks():
    reference = DOCS[DOCS.index("## Keys of any profile") : DOCS.index("## Templates")]
    rows = re.findall(r"^\| (`.*?) \|", reference, re.MULTILINE)
    known = dict([*_keys(schema.HOST), *_keys(schema.NAMED_PROFILE)]).keys() | schema.CONNECTION.keys()
    assert {key for row in rows for key in re.findall(r"`(.*?)`", row)} - known == set()


def test_the_example_in_the_docs_loads(loaded):
    inventory = loaded(re.search(r"```yaml\n(.*?)```", DOCS, re.DOTALL)[1])
    assert [(str(link.caller), link.name) for link in inventory.links] == [("mac", "vps"), ("vps", "mac")]

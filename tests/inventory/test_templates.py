"""Jinja, and lookups that wait until they are needed."""

import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_ops.inventory import programs
from hermes_ops.inventory.declared import LookupFailed
from hermes_ops.inventory.load import lookups
from hermes_ops.model.secret import Secret

VARIABLES = """
release: 0.20
base: 8000
names: [a, "{{ inventory_hostname }}"]
nested: "{{ names | join('+') }}"
raw: !unsafe {text: "{{ left }}"}
broken: "{{ nowhere }}"
encrypted: !vault abc
vault: {a: "{{ lookup('pipe', 'echo A') }}", b: "{{ lookup('pipe', 'touch ran') }}", plain: p}
"""


@pytest.fixture
def rendered(host):
    def rendered(template):
        variables = f"{VARIABLES}hermes:\n  address: 10.0.0.1\n  config:\n    x: |-\n      {template}"
        return host(variables, {"token": "{{ kept }}\n"}).profiles["default"].config["x"]

    return rendered


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("v{{ release }}", "v0.20"),
        ("{{ base + 1 }}", 8001),
        ("{{ base > 1 }}", True),
        ("{{ names }}", ["a", "vps"]),
        ("{{ names | map('upper') }}", ["A", "VPS"]),
        ("<{{ nested }}>", "<a+vps>"),
        ("{{ raw.text }}", "{{ left }}"),
        ("{{ raw | tojson }}", '{"text": "{{ left }}"}'),
        ("{{ broken.deep | default('d') }}", "d"),
        ("{{ vault['plain'] }}", "p"),
        ("{{ vault.b if base < 1 else 'no' }}", "no"),
        ("http://{{ hermes.address }}", "http://10.0.0.1"),
        (
            "{% set base = base + 1 %}{% for n in range(2) %}{{ base }}{{ loop.index }}{% endfor %}",
            "8001180012",
        ),
    ],
)
def test_templates(rendered, template, value):
    result = rendered(template)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("Bearer {{ vault.a }}", "Bearer A"),
        ("{{ lookup('file', 'token') }}", "{{ kept }}"),
        ("{{ lookup('pipe', 'cat token') }}", "{{ kept }}"),
        ("{{ lookup('pipe', 'echo a:b').split(':')[1] }}", "b"),
        ("{{ lookup('ansible.builtin.env', 'SET') }}", "set"),
        ("{{ lookup('env', 'UNSET') | default('d', true) }}", "d"),
        ("{{ lookup('env', 'UNSET') or lookup('env', 'UNSET', default='d') }}", "d"),
    ],
)
def test_lookups(rendered, monkeypatch, tmp_path, template, text):
    monkeypatch.setenv("SET", "set")
    assert rendered(template).secret() == Secret(text)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("template", "wanted"),
    [
        ("{{ lookup('env', 'A') }}{{ relase }}", '"relase" is undefined. Did you mean "release"? (for vps)'),
        ("{{ vault.c }}", '"c" is undefined'),
        ("{{ lookup('env', 'A') hunter2 }}", "is not valid Jinja"),
        ("{{ lookup('env', 'A') | from_toml }}", "No filter named 'from_toml'"),
        ("{{ lookup('url', 'A') }}", "this kind of lookup is not supported"),
        ("{{ 'a' * 10**10 }}", "gives more than 4,000,000 characters"),
        ("{{ 9**(9**9) }}", "gives more than"),
        ("{% for a in range(99999) %}{{ 'a' * 99999 }}{% endfor %}", "gives more than"),
        ("{{ ''.__class__ }}", "the sandbox forbids"),
        ("{{ 'hunter2' + 1 }}", "failed with TypeError"),
        ("{{ hermes.env.A }}", "is defined in terms of itself"),
    ],
)
def test_a_template_is_checked_at_load(mistake, template, wanted):
    message = mistake(f'{VARIABLES}hermes: {{env: {{A: "{template}"}}}}')
    assert wanted in message and "hunter2" not in message


@pytest.mark.parametrize("circle", ["a: '{{ b }}'\nb: '{{ a }}'", "a: {x: '{{ a }}'}", "a: ['{{ a }}']"])
def test_a_variable_cannot_hold_itself(mistake, circle):
    assert "in terms of itself" in mistake(circle + "\nhermes: {config: {k: '{{ a }}'}}")


def test_a_mistake_in_a_template_file_has_that_files_line(mistake):
    message = mistake("hermes: {soul: {template: a.j2}}", {"a.j2": "one\ntwo\n{{ profil }}\n"})
    assert message.startswith('a.j2:3: hermes.soul.template: "profil" is undefined. Did you mean "profile"?')


@pytest.mark.parametrize(
    ("template", "wanted"),
    [
        ("{{ lookup('pipe', 'echo hunter2; echo hunter2 >&2; exit 3') }}", "exited with status 3"),
        ("{{ lookup('pipe', 'exit 3') | default('d') }}", "exited with status 3"),
        ("Bearer {{ lookup('env', 'UNSET') }}", "$UNSET is not set"),
        ("{{ lookup('file', 'absent') }}", "the file is not beside"),
        ("{{ {}[lookup('pipe', 'echo hunter2')] }}", "the template failed"),
        ("{{ lookup('pipe', 'echo hunter2; echo more') }}", "holds a line break"),
    ],
)
def test_a_failed_lookup_says_where_and_shows_no_secret(host, capfd, template, wanted):
    (lookup,) = lookups(host(f'hermes:\n  env:\n    A: "{template}"'))
    with pytest.raises(LookupFailed, match=r"^host_vars/vps.yml:3: hermes.env.A: ") as caught:
        lookup.secret()
    assert wanted in str(caught.value)
    assert "hunter2" not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])


def test_a_pipe_has_a_time_limit(rendered, monkeypatch):
    monkeypatch.setattr(programs, "SECONDS", 0.05)
    with pytest.raises(LookupFailed, match="took more than"):
        rendered("{{ lookup('pipe', 'exec sleep 60') }}").secret()


def test_a_looked_up_key_must_be_strong(host):
    (key,) = lookups(host("""hermes: {api_server: {enabled: true, key: "{{ lookup('pipe', 'echo a') }}"}}"""))
    with pytest.raises(LookupFailed, match="is shorter than"):
        key.secret()


@pytest.mark.parametrize(("status", "outcome"), [(0, Secret), (1, LookupFailed)])
def test_a_lookup_runs_when_asked_and_once_for_all_hosts(loaded, tmp_path, status, outcome):
    inventory = loaded(f"""
        all:
          hosts: {{"web[1:8]": }}
          vars:
            token: "{{{{ lookup('pipe', 'echo run >> runs; echo t; exit {status}') }}}}"
            common: {{A: "{{{{ token }}}}"}}
            hermes:
              env: "{{{{ common }}}}"
              config: {{a: [{{b: "x{{{{ token }}}}"}}]}}
              soul: "I am {{{{ token }}}}"
        """)
    assert not (tmp_path / "runs").exists()
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(lookup.secret) for host in inventory.hosts.values() for lookup in lookups(host)]
    assert [type(answer.exception() or answer.result()) for answer in asked] == [outcome] * 24
    assert (tmp_path / "runs").read_text() == "run\n"


def test_other_keys_run_their_lookups_at_load(host):
    assert host("""ansible_port: "{{ lookup('pipe', 'echo 2222') }}" """).target.port == 2222


def test_jinja_is_imported_only_when_a_string_needs_it(host, tmp_path):
    host("{unused: '{{ 1 + 1 }}', ansible_user: '{{ inventory_hostname }}'}")
    program = (
        "from hermes_ops.inventory.load import *; import sys; load(Path(sys.argv[1])); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split()
    assert "yaml" in modules and "jinja2" not in modules

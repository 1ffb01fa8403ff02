"""The manual's examples and links. Its first steps are run as a new user would, from a built wheel."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from hermes_ops.cli.group import main
from hermes_ops.inventory.load import load_as_written
from hermes_ops.inventory.sources import Sources
from hermes_ops.playbook.load import load as load_playbook
from tests.fleets import configured
from tests.lab import installs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```({language})\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_example_loads_and_each_link_leads_somewhere(page, box):
    box.write("../servers.yml", "servers: {hosts: {vps: , mac: {hermes: {profiles: {ops: }}}}}")
    for _, text in blocks(page, "yaml"):
        (path := box.folder / "example.yml").write_text(text)
        if text.startswith("-"):
            assert load_playbook(str(path), load_as_written(Sources(("servers.yml",))), None)
        else:
            assert load_as_written(Sources((path,))).inventory.hosts
    for line in (line for _, text in blocks(page, "sh") for line in text.splitlines()):
        if line.startswith("hermes-ops "):
            name, *arguments = shlex.split(line, comments=True)[1:]
            assert main.get_command(None, name).make_context(name, arguments)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or re.search(rf"(?mi)^#+ {anchor.replace('-', '.')}$", target.read_text()), anchor


def test_getting_started_works_from_a_wheel(lab, tmp_path):
    subprocess.run([installs.UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    laptop, (vps,) = (
        lab.laptop,
        configured(lab, "vps", hermes="0.18.2", private_install=True, systemd=True, sudo=True),
    )
    laptop.write("built.zip", next(tmp_path.glob("*.whl")).read_bytes())
    laptop.run("python3 -m zipfile -e ~/built.zip ~/installed")
    installed = {"PYTHONPATH": f"{laptop.home}/installed"}
    assert (
        "/installed/" in laptop.python("import hermes_ops; print(hermes_ops.__file__)", env=installed).stdout
    )
    laptop.configure_hermes()
    laptop.start_gateway()
    vps.start_gateway(how="systemd")

    for language, text in blocks(ROOT / "docs/getting-started.md", "sh|yaml"):
        if language == "yaml":
            lab.inventory(text.replace("100.64.0.1", laptop.address).replace("100.64.0.2", vps.address))
        for line in text.splitlines() if language == "sh" else ():
            run = lab.ops(*shlex.split(line)[1:], env=installed | {"PIP_NO_INDEX": "1"})
            assert run.code == 0 or "update" in line, (line, run)
            assert "update" not in line or re.search(r"vps +updated +0.18.2 +0.19.0", run.stdout), run

    assert lab.ops("run", "health", "-e", "dm=false", env=installed).code == 0
    assert lab.ops("init", "-o", "new.yml", env=installed).code == 0

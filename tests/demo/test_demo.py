import pytest

from tests.lab import Lab, installs

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": installs.WHEELHOUSE}


@pytest.mark.lab
def test_the_demo_wires_up_two_real_hermes_and_leaves_nothing_behind():
    with Lab(laptop_folders={installs.cached_wheelhouse(): installs.WHEELHOUSE}) as lab:
        laptop = lab.laptop

        run = lab.ops("demo", env=OFFLINE)

        assert run.code == 0, run
        assert "laptop -> server  pass" in run.stdout
        assert run.stdout.count("nothing to change") == 2
        assert not laptop.path(".hermes").exists()
        assert not list(laptop.path("/tmp").glob("hermes-ops-demo-*"))

        folder = lab.ops("demo", "--keep").stdout.split()[-1]
        assert lab.ops("dm", "-i", folder + "/inventory.yml", "server", "hello").stdout == "hello\n"
        assert lab.ops("demo", "--stop", "/tmp").code == 2
        assert lab.ops("demo", "--stop", folder).code == 0
        assert [line for line in laptop.processes() if "hermes" in line and "boot.sh" not in line] == []

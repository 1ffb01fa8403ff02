from textwrap import dedent

import pytest

from hermes_ops.inventory.load import load
from hermes_ops.inventory.mistakes import InventoryError


@pytest.fixture
def loaded(tmp_path):
    """Load inventory.yml, with other files beside it."""

    def loaded(text, files=None):
        for name, content in {"inventory.yml": text, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return load(tmp_path / "inventory.yml")

    return loaded


@pytest.fixture
def mistakes(loaded):
    def mistakes(text, files=None):
        with pytest.raises(InventoryError) as caught:
            loaded(text, files)
        return [str(mistake) for mistake in caught.value.mistakes]

    return mistakes


@pytest.fixture
def host(loaded):
    """The host `vps`, given the text of host_vars/vps.yml."""

    def host(variables, files=None):
        return loaded("all: {hosts: {vps: }}", {"host_vars/vps.yml": variables, **(files or {})}).hosts["vps"]

    return host


@pytest.fixture
def mistake(host):
    """The one mistake in host_vars/vps.yml."""

    def mistake(variables, files=None):
        with pytest.raises(InventoryError) as caught:
            host(variables, files)
        (only,) = caught.value.mistakes
        return str(only).removeprefix("host_vars/vps.yml:")

    return mistake

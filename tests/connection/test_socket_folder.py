import os
import tempfile
from pathlib import Path

import pytest

from hermes_ops.connection.openssh import socket_folder
from hermes_ops.model.errors import HostError


@pytest.fixture
def short_folder(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def test_the_folder_is_private(short_folder):
    assert socket_folder().parent == short_folder
    assert socket_folder().stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "make", [lambda path: (path.mkdir(), path.chmod(0o755)), lambda path: path.symlink_to(".")]
)
def test_a_folder_that_others_could_reach_is_refused(short_folder, make):
    make(short_folder / f"hermes-ops-{os.getuid()}")
    with pytest.raises(HostError, match="not a private folder"):
        socket_folder()

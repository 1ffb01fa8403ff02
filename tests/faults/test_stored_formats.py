"""`stored/1` is a home as format 1 left it. Every later release has to open it whole."""

import shutil
import zipfile
from pathlib import Path

import pytest

from tests.fleets import troubles

SAMPLE = Path(__file__).parent / "stored/1"


@pytest.fixture
def old(box):
    shutil.copytree(SAMPLE, box.home, dirs_exist_ok=True)
    (box.home / "ours").rename(box.home / ".hermes-ops")
    (box.home / "env").rename(box.home / ".env")
    box.declare(fleet="sample")
    return box


def test_its_record_still_knows_the_way_back(old):
    old.converge(fleet="sample")

    assert (old.read("config.yaml"), old.read(".env")) == ("timezone: UTC  # by hand\n", "")


def test_its_history_is_listed_and_rolled_back(old):
    assert "update default config timezone" in old.ops("history").stdout
    assert old.ops("rollback").code == 0
    assert old.read("config.yaml") == "timezone: UTC  # by hand\n"


def test_its_backup_is_restored(old):
    old.write("config.yaml", "")

    assert old.ops("restore").code == 0
    assert old.read("config.yaml") == "timezone: Europe/Lisbon  # by hand\n"


def test_a_backup_in_a_newer_format_is_refused(old):
    with zipfile.ZipFile(old.home / ".hermes-ops/backups/20990101T000000Z.zip", "w") as archive:
        archive.writestr("hermes-ops-manifest.json", '{"format": 2}')

    assert troubles(old.ops("restore", "20990101T000000Z", "--json"), "box") == {"newer_format": "fail"}

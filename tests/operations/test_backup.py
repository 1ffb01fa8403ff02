import sqlite3
import zipfile
from pathlib import Path

import pyrage

from tests.fleets import applied, by_process, check, configured, doubles, env_of, troubles


def back_up(box, *arguments):
    return box.ops("backup", "--json", *arguments).json["hosts"]["box"]


def test_a_running_host_is_restored_and_keeps_its_current_key(lab):
    (vps,) = configured(lab, "vps")
    applied(lab, vps=by_process(vps))
    vps.write(".hermes/memories/MEMORY.md", "before")
    assert lab.ops("dm", "vps", "first message").code == 0
    assert lab.ops("backup").code == 0
    vps.write(".hermes/memories/MEMORY.md", "after")
    assert [lab.ops(*words).code for words in (["dm", "vps", "second message"], ["rotate"])] == [0, 0]
    key = env_of(vps)["API_SERVER_KEY"]

    run = lab.ops("restore", "--json")

    assert (run.code, check(run, "vps", "dm")["status"]) == (0, "pass"), run.stdout
    assert (vps.read(".hermes/memories/MEMORY.md"), env_of(vps)["API_SERVER_KEY"]) == ("before", key)
    assert vps.run("cat .hermes/.hermes-ops/replaced/*/memories/MEMORY.md").stdout == "after"
    assert lab.ops("dm", "vps", "third message").code == 0
    history = str(vps.model.turns[-1].request["messages"])
    assert ("first message" in history, "second message" in history) == (True, False)


def test_a_restore_whose_gateway_will_not_start_is_taken_back(lab):
    (vps,) = doubles(lab, "vps", multiplex_by_default=True)
    vps.configure("coach")
    lab.inventory({"all": {"hosts": {"vps": None}}})
    assert lab.ops("backup").code == 0
    applied(
        lab,
        vps={"hermes": {"profiles": {"coach": {"gateway": {"state": "running", "supervisor": "process"}}}}},
    )
    config = vps.host.read(".hermes/profiles/coach/config.yaml")

    run = lab.ops("restore", "--json")

    assert troubles(run, "vps") == {"start_failed": "fail"}
    assert vps.host.read(".hermes/profiles/coach/config.yaml") == config
    assert vps.running_commit("coach")


def test_an_archive_is_private_has_a_whole_database_and_no_login(box):
    for name in ("auth.json", "logs/agent.log", "profiles/ops/SOUL.md", "skills/logs/SKILL.md"):
        box.write(name, "x")
    live = sqlite3.connect(box.home / "state.db")
    live.executescript("pragma journal_mode=wal; create table t as select 'only in the log'")

    path = Path(back_up(box)["backup"]["path"])

    assert path.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(path) as archive:
        assert sorted(archive.namelist()) == [
            "hermes-ops-manifest.json",
            "profiles/ops/SOUL.md",
            "skills/logs/SKILL.md",
            "state.db",
        ]
        assert b"only in the log" in archive.read("state.db")


def test_only_the_last_backups_are_kept(box):
    names = [back_up(box, "--keep", "2")["backup"]["name"] for _ in range(4)]

    assert [each["name"] for each in back_up(box, "--list")["backups"]] == names[2:]


def test_a_damaged_archive_changes_nothing(box):
    box.write("SOUL.md", "old " * 100)
    path = Path(back_up(box)["backup"]["path"])
    path.write_bytes(path.read_bytes()[:60] + b"?" + path.read_bytes()[61:])
    box.write("SOUL.md", "new")

    assert troubles(box.ops("restore", "--json"), "box") == {"damaged": "fail"}
    assert box.read("SOUL.md") == "new"


def test_an_archive_reaches_the_controller_only_encrypted_and_can_come_back(box):
    box.write(".env", "TOKEN=marked-secret\n")
    identity = pyrage.x25519.Identity.generate()
    (box.folder / "key.txt").write_text(f"# a comment\n{identity}\n")
    assert box.ops("backup", "--fetch", "copies").code == 2

    copy = Path(back_up(box, "--fetch", "copies", "--recipient", str(identity.to_public()))["copy"])
    assert copy.read_bytes().startswith(b"age-encryption.org/v1")
    box.write(".env", "")

    assert box.ops("restore", "--file", str(copy), "--identity", "key.txt").code == 0
    assert box.read(".env") == "TOKEN=marked-secret\n"

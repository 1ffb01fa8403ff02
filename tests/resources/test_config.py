import pytest
import yaml

from tests.local_host import changes, failures, reasons

COMMENTED = "# ask first\nmodel:\n  default: m1  # cheap\n\n# fallback_model:\n#   model: m0\n"


def test_only_the_declared_value_changes(box):
    box.write("config.yaml", COMMENTED)

    result = box.converge(config={"model": {"default": "m2"}})

    assert box.read("config.yaml") == COMMENTED.replace("m1", "m2")
    assert changes(result) == [("update", "config", "model.default")]


def test_a_plan_shows_the_change_and_writes_nothing(box):
    box.write("config.yaml", COMMENTED)
    box.declare(config={"model": {"default": "m2"}})

    run = box.ops("plan", "--exit-code")

    assert run.code == 3
    assert '- model.default: "m1"' in run.stdout
    assert '+ model.default: "m2"' in run.stdout
    assert box.ops("apply", "--check").code == 0
    assert box.read("config.yaml") == COMMENTED
    assert [path.name for path in box.home.iterdir()] == ["config.yaml"]


def test_a_dropped_key_goes_back_to_what_it_was(box):
    box.write("config.yaml", COMMENTED)
    box.converge(config={"model": {"default": "m2"}, "terminal": {"env": {}, "timeout": 5}})
    box.converge(config={"model": {"default": "m3"}, "terminal": {"timeout": 5}})

    box.converge()

    assert box.read("config.yaml") == COMMENTED


def test_a_value_that_matched_is_adopted_and_later_only_released(box):
    box.write("config.yaml", COMMENTED)

    assert box.converge(config={"model": {"default": "m1"}})["status"] == "ok"
    assert box.converge()["status"] == "ok"
    assert box.read("config.yaml") == COMMENTED


def test_a_dropped_key_that_someone_has_edited_stays_theirs(box):
    box.converge(config={"timezone": "UTC"})
    box.write("config.yaml", "timezone: Europe/Lisbon\n")

    box.converge()

    assert box.read("config.yaml") == "timezone: Europe/Lisbon\n"


def test_null_removes_a_key_until_it_is_dropped(box):
    box.write("config.yaml", "a: 1\nb: 2\n")

    box.converge(config={"a": None, "never": {"there": None}})
    assert box.read("config.yaml") == "b: 2\n"

    box.converge()
    assert yaml.safe_load(box.read("config.yaml")) == {"a": 1, "b": 2}


def test_a_scalar_that_gives_way_to_a_mapping_is_shown_and_comes_back(box):
    box.write("config.yaml", "model: m1\n")

    result = box.converge(config={"model": {"default": "m2", "provider": "p"}})
    assert '- model: "m1"' in result["changes"][0]["diff"]

    box.converge()
    assert yaml.safe_load(box.read("config.yaml")) == {"model": "m1"}


@pytest.mark.parametrize(
    "value", ["off", "007", "1:30", "", "a: b # c", "é🤖", 1, 1.5, False, ["a", {"b": 1}]]
)
def test_hermes_reads_back_the_declared_value(box, value):
    box.converge(config={"key": value})

    stored = yaml.safe_load(box.read("config.yaml"))["key"]
    assert (stored, type(stored)) == (value, type(value))


def test_secrets_are_masked_old_and_new_and_an_old_one_never_returns(box, monkeypatch):
    monkeypatch.setenv("PLAIN_LOOKING", "looked-up-marker")
    box.write("config.yaml", "model: {api_key: old-marker}\nnote: before-marker\n")
    box.declare(config={"model": {"api_key": "new-marker"}, "note": "{{ lookup('env', 'PLAIN_LOOKING') }}"})

    runs = [box.ops("plan"), box.ops("plan", "--json"), box.ops("apply")]
    box.declare()
    runs += [box.ops("apply")]

    assert [run.code for run in runs] == [0] * 4
    assert "marker" not in repr(runs) + box.read(".hermes-ops/record.json")
    assert "old-marker" not in box.read("config.yaml")


@pytest.mark.parametrize("content", ["a: 1\nkey: [secret-marker\nb: 2\n", "- a list\n", b"a: caf\xe9\n"])
def test_a_file_that_does_not_parse_is_left_and_its_host_refused(box, content):
    before = box.write("config.yaml", content).read_bytes()

    result = box.apply(config={"a": 2}, env={"TZ": "UTC"})

    assert (result["status"], reasons(result)) == ("refused", ["unusable_file"])
    assert f"{box.home}/config.yaml:" in failures(result)[0]["detail"]
    assert "marker" not in str(result)
    assert (box.home / "config.yaml").read_bytes() == before
    assert not (box.home / ".env").exists()


def test_a_write_keeps_the_mode_and_the_symlink(box):
    target = box.write("../dotfiles/config.yaml", "a: 1\n")
    target.chmod(0o640)
    (box.home / "config.yaml").symlink_to(target)

    box.converge(config={"a": 2})

    assert (box.home / "config.yaml").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a: 2\n", 0o640)


def test_a_read_only_file_is_named(box):
    box.write("config.yaml", "a: 1\n").chmod(0o400)

    result = box.apply(config={"a": 2})

    assert result["status"] == "refused"
    assert "config.yaml is read-only" in failures(result)[0]["detail"]


def test_a_named_profile_is_created_with_its_settings(box):
    result = box.converge(profiles={"coder": {"description": "Edits code.", "config": {"a": 1}}})

    assert ("create", "profile", "coder") in changes(result)
    assert yaml.safe_load(box.read("profiles/coder/profile.yaml"))["description"] == "Edits code."
    assert box.read("profiles/coder/config.yaml") == "a: 1\n"

    box.converge()
    assert (box.home / "profiles/coder").is_dir()

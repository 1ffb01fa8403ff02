from tests.local_host import changes, reasons

BY_HAND = "# mine\nmodel: {default: m0}\n"


def rollback(box, *arguments):
    return box.ops("rollback", "--json", *arguments).json["hosts"]["box"]


def history(box):
    return box.ops("history", "--json").json["hosts"]["box"]["history"]


def test_applies_are_undone_one_by_one_the_last_first(box):
    box.write("config.yaml", BY_HAND)
    box.write("SOUL.md", "By hand.\n")
    box.converge(config={"model": {"default": "m1"}})
    box.converge(config={"model": {"default": "m2"}, "a": {"b": 1, "c": 2}}, env={"NEW": "1"}, soul="Ours.")

    assert len(changes(rollback(box, "--check"))) == 5
    assert rollback(box)["status"] == "changed"
    files = [box.read(name) for name in ("config.yaml", ".env", "SOUL.md")]
    assert files == [BY_HAND.replace("m0", "m1"), "", "By hand.\n"]

    rollback(box)
    assert box.read("config.yaml") == BY_HAND
    assert reasons(rollback(box)) == ["no_such_apply"]
    first, second, *rollbacks = history(box)
    assert [entry["undoes"] for entry in rollbacks] == [second["run"], first["run"]]
    assert "update default config model.default" in box.ops("history").stdout


def test_after_a_rollback_a_dropped_key_still_goes_back_to_the_owners_value(box):
    box.write("config.yaml", BY_HAND)
    box.converge(config={"model": {"default": "m1"}})
    box.converge(config={"model": {"default": "m2"}})
    rollback(box)

    box.converge()

    assert box.read("config.yaml") == BY_HAND


def test_a_later_edit_and_a_replaced_secret_stay(box):
    box.write(".env", "KEY=old-marker\n")
    box.converge(config={"edited": 1, "ours": 1}, env={"KEY": "new-marker"})
    box.write("config.yaml", "edited: 5\nours: 1\n")

    result = rollback(box)

    assert (changes(result), reasons(result)) == ([("delete", "config", "ours")], ["not_undone"] * 2)
    assert (box.read("config.yaml"), box.read(".env")) == ("edited: 5\n", "KEY=new-marker\n")
    assert not any("marker" in path.read_text() for path in box.home.glob(".hermes-ops/**/*.json"))


def test_an_earlier_apply_is_undone_by_name(box):
    box.converge(config={"a": 1})
    box.converge(config={"a": 1, "b": 2})

    rollback(box, history(box)[0]["run"])

    assert box.read("config.yaml") == "b: 2\n"

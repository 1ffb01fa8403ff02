from tests.fleets import (
    applied,
    by_process,
    check,
    configured,
    dms,
    doubles,
    env_of,
    fleet,
    statuses,
    troubles,
)


def test_both_ends_get_new_keys_and_the_old_ones_are_refused(lab):
    a, b = configured(lab, "a", "b")
    applied(lab, a=by_process(a, peers=[{"to": "b", "both_ways": True}]), b=by_process(b))
    old = [env_of(host)["API_SERVER_KEY"] for host in (a, b)]
    assert statuses(lab.ops("rotate", "--json", "--check")) == {"a": "changed", "b": "changed"}
    assert [env_of(host)["API_SERVER_KEY"] for host in (a, b)] == old

    run = lab.ops("rotate", "--json")

    new = [env_of(host)["API_SERVER_KEY"] for host in (a, b)]
    assert (run.code, dms(run)) == (0, {("a", "b"): "pass", ("b", "a"): "pass"}), run.stdout
    assert [env_of(b)["HERMES_PEER_A_KEY"], env_of(a)["HERMES_PEER_B_KEY"]] == new
    assert not {*old} & {*new}
    assert check(run, "a", "old_key")["status"] == "pass"
    assert not any(key in repr(run) for key in old + new)
    assert statuses(lab.ops("apply", "--json")) == {"a": "ok", "b": "ok"}
    lab.ops("rollback")
    assert [env_of(host)["API_SERVER_KEY"] for host in (a, b)] == new


def test_a_caller_that_is_away_is_cut_off_only_by_consent_and_mended_by_the_next_apply(lab):
    caller, hub = (each.host for each in doubles(lab, "caller", "hub"))
    applied(lab, caller={"ansible_timeout": 1, "hermes": {"peers": ["hub"]}}, hub=by_process(hub))
    old = env_of(hub)["API_SERVER_KEY"]
    caller.unplug()

    assert troubles(lab.ops("rotate", "--json", "--limit", "hub"), "hub") == {"caller_unreachable": "fail"}
    assert env_of(hub)["API_SERVER_KEY"] == old
    assert troubles(lab.ops("rotate", "--json", "--limit", "hub", "--yes"), "hub") == {
        "caller_unreachable": "warn"
    }

    caller.plug_in()
    assert dms(lab.ops("apply", "--json")) == {("caller", "hub"): "pass"}
    assert env_of(caller)["HERMES_PEER_HUB_KEY"] == env_of(hub)["API_SERVER_KEY"] != old


def test_a_rotation_opens_no_connection_and_shows_its_proof(lab):
    caller, hub = (each.host for each in doubles(lab, "caller", "hub"))
    applied(lab, caller={}, hub=by_process(hub))
    lab.inventory(fleet(caller={"hermes": {"peers": ["hub"]}}, hub=by_process(hub)))

    run = lab.ops("rotate")

    assert (run.code, "HERMES_PEER_HUB_KEY" in env_of(caller)) == (0, False)
    assert "warn  peer to hub: The caller has no such peer." in run.stdout
    assert "pass  old_key: the old key is refused" in run.stdout

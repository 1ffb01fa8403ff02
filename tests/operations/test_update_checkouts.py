"""Updates of git checkouts, whose updater is the double's."""

import pytest

from tests.doubles.hermes import NewerHermes
from tests.fleets import BY_PROCESS, applied, by_process, check, config_of, doubles, fleet, statuses, troubles
from tests.lab import wait_until
from tests.lab.account import finish

RUNNING = {"gateway": {"state": "running", **BY_PROCESS}}


def outcomes(run):
    return {name: host["update"]["result"] for name, host in run.json["hosts"].items()}


def one(lab, switches=None, **hermes):
    (double,) = doubles(lab, "vps", **switches or {})
    applied(lab, vps=by_process(double.host, **hermes))
    return double


def test_gateways_that_the_updater_leaves_on_old_code_are_restarted_and_not_merged(lab):
    vps = one(lab, profiles={"coach": {"create": {"clone": "default"}, **RUNNING}})
    new = vps.publish("0.21.3")

    run = lab.ops("update", "--json")

    assert (run.code, outcomes(run)) == (0, {"vps": "updated"}), run.stdout
    assert [vps.running_commit(profile) for profile in ("default", "coach")] == [new, new]
    assert config_of(vps.host)["gateway"] == {"auto_multiplex_migration": False}
    assert not vps.host.path(".hermes/gateway_migration.json").exists()
    calls = vps.calls()
    assert outcomes(lab.ops("update", "--json")) == {"vps": "current"}
    assert vps.calls() == calls


def test_an_updaters_exit_code_is_only_a_note(lab):
    vps = one(lab, {"updater": "alarmist"})
    new = vps.publish("0.21.0")

    run = lab.ops("update", "--json")

    assert (run.code, outcomes(run), troubles(run, "vps")) == (0, {"vps": "updated"}, {"exit_code": "warn"})
    assert vps.running_commit() == new


def test_a_serve_that_the_updater_ends_runs_again(lab):
    vps = one(lab, {"updater": "ends_serve"})
    vps.start_serve()
    vps.publish("0.21.0")

    assert outcomes(lab.ops("update", "--json")) == {"vps": "updated"}
    asked = "import urllib.request as u; print(u.urlopen('http://127.0.0.1:9119/api/status').read())"
    assert "0.21.0" in vps.host.run(["python3", "-c", asked]).stdout


def test_a_pin_is_kept_and_moves_both_ways_with_the_local_changes(lab):
    vps = one(lab, install={"version": "v2026.20.5"})
    middle = vps.publish("0.20.6")
    vps.publish("0.21.0")
    vps.host.write(".hermes/hermes-agent/launcher", "# mine\n", append=True)
    assert outcomes(lab.ops("update", "--json")) == {"vps": "pinned"}

    for version, commit in (
        ("0.20.6", middle),
        (vps.first[:12], vps.first),
        ("2026.20.6", middle),
        ("0.20.5", vps.first),
    ):
        run = lab.ops("update", "--json", "--to", version)
        assert (outcomes(run), vps.running_commit()) == ({"vps": "updated"}, commit), run.stdout
        assert vps.git("diff --name-only") == "launcher"

    assert troubles(lab.ops("update", "--json", "--to", "9.9"), "vps") == {"bad_version": "fail"}
    lab.inventory(fleet(vps=by_process(vps.host)))
    assert troubles(lab.ops("update", "--json"), "vps") == {"detached": "warn"}
    assert vps.running_commit() == vps.first


@pytest.mark.parametrize(
    ("release", "outcome", "reason"),
    [
        ({"chat": "broken"}, "rolled back", "http_error"),
        ({"chat": "error 429"}, "inconclusive", "inconclusive"),
        ({"chat": "queued"}, "inconclusive", "inconclusive"),
        ({"chat": "broken", "converts": True}, "failed", "would_lose_data"),
    ],
)
def test_a_canary_that_does_not_pass_halts_the_rollout(lab, release, outcome, reason):
    both = doubles(lab, "a", "b")
    applied(lab, **{each.host.name: by_process(each.host, rollout={"canary": 1}) for each in both})
    new, _ = (each.publish("0.22.3", **release) for each in both)

    run = lab.ops("update", "--json")

    assert (run.code, outcomes(run)) == (1, {"a": outcome, "b": "skipped"}), run.stdout
    assert troubles(run, "a")[reason] == "fail"
    assert both[0].running_commit() == (both[0].first if outcome == "rolled back" else new)
    assert both[1].running_commit() == both[1].first

    assert outcomes(lab.ops("update", "--json")) == {"a": outcome, "b": "skipped"}


def test_an_old_fault_is_not_blamed_on_the_update_and_a_failed_updater_changes_nothing(lab):
    vps = one(lab)
    new = vps.publish("0.21.0")
    vps.switch(updater="fails")
    run = lab.ops("update", "--json")
    assert (outcomes(run), vps.running_commit()) == ({"vps": "rolled back"}, vps.first)

    vps.switch(chat="error 401")
    run = lab.ops("update", "--json")
    assert (run.code, troubles(run, "vps"), vps.running_commit()) == (
        0,
        {"provider_auth_or_access": "warn"},
        new,
    )


def test_a_passing_fault_before_the_update_does_not_excuse_another_after_it(lab):
    vps = one(lab)
    vps.host.write(".hermes/hermes-agent/switches.json", '{"chat": "error 503"}')
    lab.ops("restart")
    vps.git("checkout switches.json")
    vps.publish("0.21.0", chat="broken")

    assert outcomes(lab.ops("update", "--json")) == {"vps": "inconclusive"}


def test_a_serve_on_old_code_is_restarted_though_the_checkout_is_current(lab):
    (vps,) = doubles(lab, "vps")
    vps.start_serve()
    vps.publish("0.21.0")
    vps.host.run("sleep 2")  # git notes whole seconds
    vps.git("pull")
    lab.inventory(fleet(vps={}))

    assert [outcomes(lab.ops("update", "--json"))["vps"] for _ in "12"] == ["updated", "current"]


def test_an_edit_made_after_a_killed_update_is_kept(lab):
    vps = one(lab, {"update_seconds": 1})
    vps.publish("0.21.0")
    updating = lab.start_ops("update")
    wait_until(lambda: any("update --yes" in call for call in vps.calls()))
    vps.host.run("kill -9 $(sed 's/.* //' .hermes/.hermes-ops/lock)")
    finish(updating)
    vps.host.write(".hermes/hermes-agent/launcher", "# mine\n", append=True)

    fix = check(lab.ops("update", "--json"), "vps", "local_changes")["fix"]

    assert "# mine" in vps.git(f"show {fix.split()[4].strip('`')}:launcher")


def test_the_work_outlives_the_controller_and_the_next_run_picks_up_its_result(lab):
    vps = one(lab, {"update_seconds": 2})
    vps.publish("0.21.0", chat="broken")
    updating = lab.start_ops("update")
    wait_until(lambda: "-p default update --yes --no-gateway-restart" in vps.calls())
    updating.kill()

    run = lab.ops("update", "--json")

    assert outcomes(run) == {"vps": "rolled back"}, run.stdout
    assert sum("update --yes" in call for call in vps.calls()) == 1


def test_homes_that_share_a_code_tree_are_updated_once_and_all_restarted(lab):
    (vps,) = doubles(lab, "vps")
    vps.host.run("mkdir other && ln -s ~/.hermes/hermes-agent other/ && cp .hermes/config.yaml other/")
    twin = {"ansible_host": "vps", "hermes": {"home": "~/other", **RUNNING}}
    applied(lab, vps=by_process(vps.host), twin=twin)
    new = vps.publish("0.21.0")

    run = lab.ops("update", "--json", "--limit", "vps")

    assert outcomes(run) == {"vps": "updated", "twin": "updated"}, run.stdout
    assert new in vps.host.read("other/gateway_state.json")
    assert sum("update --yes" in call for call in vps.calls()) == 1


def test_an_external_gateway_left_on_old_code_is_named(lab):
    (vps,) = doubles(lab, "vps")
    pid = vps.host.start_gateway()
    lab.inventory(fleet(vps={"hermes": {"gateway": {"supervisor": "external"}}}))
    vps.publish("0.21.0")

    run = lab.ops("update", "--json")

    assert (outcomes(run), troubles(run, "vps")) == ({"vps": "updated"}, {"stale_code": "warn"})
    assert vps.host.gateway_pid() == pid
    assert troubles(lab.ops("status", "--json"), "vps") == {"stale_code": "fail"}


def test_a_caller_that_falls_asleep_meanwhile_makes_it_inconclusive(lab):
    caller, hub = doubles(lab, "caller", "hub", update_seconds=1)
    applied(lab, caller={"hermes": {"peers": ["hub"], "sleeps": True}}, hub=by_process(hub.host))
    new = hub.publish("0.21.0")
    updating = lab.start_ops("update", "--json", "--limit", "hub")
    wait_until(lambda: any("update --yes" in call for call in hub.calls()))
    caller.host.run(
        "nft 'table inet t { chain o { type filter hook output priority 0; tcp dport 8642 drop; }; }'",
        root=True,
    )

    run = finish(updating)

    assert (run.code, outcomes(run), hub.running_commit()) == (1, {"hub": "inconclusive"}, new), run.stdout


def test_a_host_with_no_shell_is_followed_to_the_end(lab):
    (vps,) = doubles(lab, "vps")
    vps.start_serve("--host", vps.host.address)
    serve = {"url": f"http://{vps.host.address}:9119", "token": "the-token"}
    lab.inventory(fleet(remote={"ansible_connection": "http", "hermes": {"serve": serve}}))
    assert outcomes(lab.ops("update", "--json")) == {"remote": "current"}
    vps.publish("0.21.0")

    row = lab.ops("update", "--json").json["hosts"]["remote"]["update"]

    assert (row["result"], row["from"], row["to"]) == ("updated", "0.20.5", "0.21.0")


def test_apply_installs_a_checkout_at_its_pin(lab):
    vps = NewerHermes(lab.host("vps", hermes=None), installed=False)
    vps.publish("0.21.0")
    install = {"method": "git", "version": "0.20.5", "source": vps.origin}

    run = applied(lab, vps=by_process(vps.host, install=install, config={"model": "m"}))

    assert (check(run, "vps", "dm")["status"], vps.running_commit()) == ("pass", vps.first)


def test_a_rollout_governs_the_restarts_of_an_apply(lab):
    both = doubles(lab, "a", "b")
    applied(lab, **{each.host.name: by_process(each.host) for each in both})
    lab.inventory(fleet(**{each.host.name: by_process(each.host, env={"NEW": "x"}) for each in both}))
    both[0].switch(chat="broken")

    assert statuses(lab.ops("apply", "--json", "--serial", "1")) == {"a": "failed", "b": "skipped"}
    assert "NEW" not in both[1].host.read(".hermes/.env")

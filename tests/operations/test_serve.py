from tests.fleets import applied, check, configured, fleet, statuses, troubles

PASSWORD = "marked-correct-horse"
STEPS = ("serve_status", "serve_login", "serve_ticket", "serve_websocket")


def steps(run, host):
    return [check(run, host, name)["status"] for name in STEPS]


def test_serve_is_supervised_logged_in_to_as_desktop_does_and_removed_when_dropped(lab):
    (vps,) = configured(lab, "vps", systemd=True)
    login = {"username": "admin", "password": PASSWORD}
    declared = {"hermes": {"address": vps.address, "serve": {"enabled": True, **login}}}
    url = f"http://{vps.address}:9119"

    run = applied(lab, vps=declared)

    assert steps(run, "vps") == ["pass"] * 4
    assert vps.run("systemctl --user is-enabled hermes-serve").stdout == "enabled\n"
    assert PASSWORD not in run.stdout + vps.run("cat .hermes/.env .config/systemd/user/*.service").stdout
    assert statuses(lab.ops("apply", "--json")) == {"vps": "ok"}
    assert url in lab.ops("desktop").stdout

    for password, expected in ((PASSWORD, {}), ("wrong", {"login_rejected": "fail"})):
        remote = {
            "ansible_connection": "http",
            "hermes": {"serve": {"url": url, **login, "password": password}},
        }
        lab.inventory(fleet(remote=remote))
        assert troubles(lab.ops("probe", "--json"), "remote") == expected

    applied(lab, vps={})
    assert ":9119" not in vps.run("ss -ltn").stdout


def test_serve_is_never_exposed_without_a_login_and_on_loopback_is_probed_from_its_host(lab):
    (vps,) = configured(lab, "vps", systemd=True)
    lab.inventory(fleet(vps={"hermes": {"serve": {"enabled": True, "bind": vps.address}}}))
    assert troubles(lab.ops("apply", "--json"), "vps") == {"no_auth": "fail"}

    assert steps(applied(lab, vps={"hermes": {"serve": {"enabled": True}}}), "vps") == [
        "pass",
        "skip",
        "skip",
        "pass",
    ]


def test_a_serve_that_hermes_has_moved_into_its_gateway_is_left_off(box):
    box.write("backend_migration.json", '{"state": "done"}')

    result = box.apply(serve={"enabled": True, "port": 19119, "supervisor": "process"})

    assert (result["changes"], [check["reason"] for check in result["checks"]]) == ([], ["migrated"])

from tests.fleets import BY_PROCESS, OPEN, config_of, configured, dms, env_of, fleet, serving, statuses
from tests.local_host import changes, reasons


def test_a_connection_follows_its_destination_from_first_dm_to_removal(lab):
    caller, hub = configured(lab, "caller", "hub")
    caller.configure_hermes("coder", config="bot_peers:\n  friend: {url: 'http://10.0.0.9:8642'}\n")
    by_hand = caller.read(".hermes/profiles/coder/config.yaml"), caller.read(".hermes/.env")

    def declare(peers, **api_server):
        far = serving(hub, gateway=BY_PROCESS, api_server=OPEN | api_server)
        lab.inventory(fleet(caller={"hermes": {"profiles": {"coder": {"peers": peers}}}}, hub=far))

    # A provider that fails undoes nothing, and the proof stays owed.
    declare(["hub"])
    hub.model.fail(401, "bad key {key} for {prompt}")
    run = lab.ops("apply", "--json")
    assert (run.code, dms(run)) == (1, {("caller", "hub"): "fail"}), run
    assert "provider_auth_or_access" in reasons(run.json["hosts"]["caller"])
    assert hub.provider_key() not in repr(run)
    hub.model.echo()
    run = lab.ops("apply", "--json")
    assert (run.code, dms(run)) == (0, {("caller", "hub"): "pass"}), run
    key = env_of(hub)["API_SERVER_KEY"]
    assert [env_of(caller, profile)["HERMES_PEER_HUB_KEY"] for profile in ("coder", "default")] == [key] * 2

    # A stale copy is mended, from a destination outside the limit.
    caller.run("sed -i 's/^HERMES_PEER_HUB_KEY=.*/HERMES_PEER_HUB_KEY=stale/' .hermes/.env")
    run = lab.ops("apply", "--json", "--limit", "caller")
    assert (statuses(run), dms(run)) == ({"caller": "changed"}, {("caller", "hub"): "pass"})
    assert env_of(caller)["HERMES_PEER_HUB_KEY"] == key

    # A caller outside the limit follows a destination that moves.
    declare(["hub"], port=8650)
    run = lab.ops("apply", "--json", "--limit", "hub")
    assert (run.code, dms(run)) == (0, {("caller", "hub"): "pass"}), run
    assert config_of(caller)["bot_peers"]["hub"]["url"] == f"http://{hub.address}:8650"
    assert env_of(hub)["API_SERVER_KEY"] == key

    # A destination that is down leaves the entry as it is.
    hub.stop()
    run = lab.ops("apply", "--json")
    assert statuses(run) == {"caller": "ok", "hub": "unreachable"}
    assert reasons(run.json["hosts"]["caller"]) == ["destination_not_ready"]

    # A dropped peer loses its entry and its key.
    declare([])
    run = lab.ops("apply", "--json", "--limit", "caller")
    assert changes(run.json["hosts"]["caller"]) == [("delete", "peer", "hub")] * 2
    assert (caller.read(".hermes/profiles/coder/config.yaml"), caller.read(".hermes/.env")) == by_hand
    assert "bot_peers" not in config_of(caller)


def test_a_group_as_target_gives_a_mesh(lab):
    hosts = configured(lab, "a", "b", "c")
    members = {host.name: serving(host, gateway=BY_PROCESS, peers=["mesh"]) for host in hosts}
    lab.inventory({"all": {"children": {"mesh": {"hosts": members}}}})

    run = lab.ops("apply", "--json")

    assert run.code == 0, run
    assert dms(run) == {(one, other): "pass" for one in "abc" for other in "abc" if one != other}
    assert len({env_of(host)["API_SERVER_KEY"] for host in hosts}) == 3

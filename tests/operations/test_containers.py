"""Hermes in a container of the Docker double."""

import pytest
from dotenv import dotenv_values

from tests.doubles.docker import UID, Docker
from tests.fleets import OPEN, config_of, dms, fleet, serving, statuses
from tests.lab import wait_until

HOME = "/srv/hermes"


@pytest.fixture
def vps(lab):
    return lab.host("vps")


@pytest.fixture
def docker(vps):
    docker = Docker(vps)
    docker.configure_hermes(HOME)
    return docker


def env_in(host):
    return dotenv_values(host.path(f"{HOME}/.env"))


def failures(run, host="vps"):
    return {c["reason"]: c for c in run.json["hosts"][host]["checks"] if c["status"] == "fail"}


def apply(lab, **hosts):
    lab.inventory(fleet(**hosts))
    return lab.ops("apply", "-y", "--json")


def test_a_container_on_an_ssh_host_is_wired_through_its_published_port_and_restarted_by_s6(lab, vps, docker):
    docker.run_hermes("hermes", HOME, "-p", f"{vps.address}:18642:8642")
    first_process = docker.inspect("hermes")["State"]["Pid"]
    lab.laptop.configure_hermes()
    laptop = serving(lab.laptop, gateway={"supervisor": "process"}, peers=[{"to": "vps", "both_ways": True}])
    scout = {"description": "Looks around.", "gateway": {"state": "running"}}
    hosts = {
        "laptop": {"ansible_connection": "local", **laptop},
        "vps": serving(
            vps, gateway={"supervisor": "docker", "container": "hermes"}, profiles={"scout": scout}
        ),
    }

    run = apply(lab, **hosts)

    assert run.code == 0, run
    assert dms(run) == {("laptop", "vps"): "pass", ("vps", "laptop"): "pass"}
    assert config_of(lab.laptop)["bot_peers"]["vps"]["url"] == f"http://{vps.address}:18642"
    assert docker.inspect("hermes")["State"]["Pid"] == first_process
    assert docker("exec", "hermes", "s6-svstat", "-o", "up", "/run/service/gateway-scout").stdout == "true\n"
    assert vps.run(f"find {HOME} ! -user {UID} -o ! -group {UID}", root=True).stdout == ""
    assert vps.path(f"{HOME}/.env").stat().st_mode & 0o777 == 0o600
    assert env_in(vps)["API_SERVER_KEY"] not in str(docker.calls())
    assert statuses(apply(lab, **hosts)) == {"laptop": "ok", "vps": "ok"}

    scout["gateway"]["state"] = "stopped"
    assert apply(lab, **hosts).code == 0
    docker("restart", "hermes")
    wait_until(
        lambda: docker("exec", "hermes", "s6-svok", "/run/service/gateway-scout", check=False).code == 0
    )
    assert docker("exec", "hermes", "s6-svstat", "-o", "up", "/run/service/gateway-scout").stdout == "false\n"


def test_a_gateway_that_is_its_containers_command_restarts_with_it_and_is_put_back_if_it_fails(lab):
    docker = Docker(lab.laptop)
    docker.publish_image(before_start="if [ $1 = init ] && grep -q POISON /opt/data/.env; then exit 1; fi")
    docker("pull", "nousresearch/hermes-agent:latest")
    docker.configure_hermes(HOME)
    docker.run_hermes("bot", HOME, "--init", "--restart", "unless-stopped")

    def declare(**hermes):
        return apply(lab, bot={"ansible_connection": "docker", "hermes": hermes})

    run = declare(api_server=OPEN)
    assert statuses(run) == {"bot": "changed"}, run
    assert [call[0] for call in docker.calls()].count("restart") == 1
    assert statuses(declare(api_server=OPEN)) == {"bot": "ok"}

    run = declare(api_server={**OPEN, "port": 8700}, env={"POISON": "for-the-container"})
    assert failures(run, "bot")["start_failed"]["detail"].endswith("Everything was put back."), run
    assert "POISON" not in env_in(lab.laptop)
    assert statuses(declare(api_server=OPEN)) == {"bot": "ok"}

    assert declare(gateway={"state": "stopped"}).code == 0
    assert docker.inspect("bot")["State"]["Status"] == "exited"
    assert statuses(declare(gateway={"state": "stopped"})) == {"bot": "ok"}

    run = declare(gateway={"state": "running"}, env={"WRITTEN": "while-it-was-stopped"})
    assert run.code == 0, run
    assert docker.inspect("bot")["State"]["Running"]
    assert env_in(lab.laptop)["WRITTEN"] == "while-it-was-stopped"


def test_what_stands_in_the_way_of_a_container_is_named(lab, vps, docker):
    docker.run_hermes("hermes", HOME, "-p", "8642:8642")
    named = {"container": "hermes"}

    assert "wildcard_bind" in failures(apply(lab, vps=serving(vps, gateway=named)))
    unpublished = failures(apply(lab, vps=serving(vps, gateway=named, api_server={**OPEN, "port": 8700})))
    assert f"-p {vps.address}:8700:8700" in unpublished["not_published"]["fix"]
    assert "no_container" in failures(apply(lab, vps={"hermes": {"gateway": {"container": "other"}}}))
    vps.account("guest")
    assert "not_permitted" in failures(
        apply(lab, vps={"ansible_user": "guest", "hermes": {"gateway": named}})
    )

    # As root, with the container found by the home that it mounts.
    vps.account("root").run("rm ~/.local/bin/hermes")
    as_root = {"ansible_user": "root", "hermes": {"home": HOME, "env": {"TOKEN": "for-the-bot"}}}
    vps.run(f"chown root: {HOME}/.env", root=True)
    [refusal] = failures(apply(lab, vps=as_root)).values()
    assert "/opt/data/.env" in refusal["detail"] and "uid 0" in refusal["detail"]
    assert "chown" in refusal["detail"] + refusal["fix"]

    vps.run(f"chown {UID}:{UID} {HOME}/.env", root=True)
    assert statuses(apply(lab, vps=as_root)) == {"vps": "changed"}
    found = vps.path(f"{HOME}/.env").stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (UID, UID, 0o600)


def test_a_compose_service_moves_to_a_new_image_with_its_variables_and_back_from_a_bad_one(lab, vps, docker):
    environment = ["HERMES_UID=${HERMES_UID:-1}"]
    docker.compose_up(
        "/srv/bots/compose.yml", "hermes", HOME, env={"HERMES_UID": "10000"}, environment=environment
    )
    service = {"file": "/srv/bots/compose.yml", "service": "hermes"}
    lab.inventory(fleet(vps={"hermes": {"gateway": {"compose": service}}}))

    def update():
        run = lab.ops("update", "--json")
        return [run.json["hosts"]["vps"]["update"][key] for key in ("result", "to")], run.stdout

    assert update()[0] == ["current", "0.19.0"]
    docker.publish_image(version="0.19.1")
    assert (moved := update())[0] == ["updated", "0.19.1"], moved[1]
    assert "HERMES_UID=10000" in docker.inspect("bots-hermes-1")["Config"]["Env"]

    docker.publish_image(before_start="exit 1")
    assert (back := update())[0] == ["rolled back", "0.19.1"], back[1]

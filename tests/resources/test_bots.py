import json

import pytest
import yaml

from tests.local_host import changes, reasons

SKILL = "---\nname: deploy\ndescription: Deploys.\n---\nSteps.\n"
DIGEST = {"schedule": "0 8 * * *", "prompt": "Summarise."}


def jobs(box):
    return json.loads(box.read("cron/jobs.json"))["jobs"]


def test_a_clone_takes_the_model_and_never_an_identity(box):
    box.write("config.yaml", "# mine\nmodel: {default: m1}\nbot_peers: {x: {url: u}}\n")
    box.write(".env", "OPENROUTER_API_KEY=k\nTELEGRAM_BOT_TOKEN=t\nAPI_SERVER_KEY=s\nHERMES_PEER_X_KEY=p\n")
    for name in ("SOUL.md", "skills/a/SKILL.md", "memories/MEMORY.md", "auth.json"):
        box.write(name, "text")

    box.converge(profiles={"twin": {"create": {"clone": "default"}}, "bare": {"create": "empty"}})

    twin = box.home / "profiles/twin"
    files = {str(path.relative_to(twin)) for path in twin.rglob("*") if path.is_file()}
    assert files == {".env", "config.yaml", "SOUL.md", "skills/a/SKILL.md"}
    assert box.read("profiles/twin/.env") == "OPENROUTER_API_KEY=k\n"
    assert box.read("profiles/twin/config.yaml") == "# mine\nmodel: {default: m1}\n"
    assert (box.home / "profiles/bare/.no-bundled-skills").exists()


def test_a_profile_goes_only_when_declared_absent_and_then_to_the_archive(box):
    box.converge(profiles={"old": {"description": "Kept."}})
    box.write("profiles/old/memories/MEMORY.md", "remembered")
    box.converge()
    assert (box.home / "profiles/old").exists()

    box.converge(profiles={"old": {"state": "absent"}})

    assert not (box.home / "profiles/old").exists()
    assert [path.read_text() for path in box.home.glob(".hermes-ops/archive/*/memories/*")] == ["remembered"]


@pytest.mark.parametrize(
    ("config", "files", "expected"),
    [
        ({}, {}, ["missing_config"]),
        ({"model": {"default": "m", "provider": "openrouter"}}, {}, ["missing_key"]),
        ({"model": {"default": "m", "provider": "nous"}}, {}, ["missing_login"]),
        (
            {"model": {"default": "m", "provider": "nous"}},
            {"auth.json": '{"providers": {"nous": {"a": 1}}}'},
            [],
        ),
    ],
)
def test_a_profile_that_cannot_take_a_turn_only_warns(box, config, files, expected):
    for name, text in files.items():
        box.write(name, text)

    assert reasons(box.converge(profiles={"new": {"config": config}})) == expected


def test_a_groups_soul_template_is_rendered_for_each_profile(box):
    box.converge(profile_defaults={"soul": {"template": "ops.md.j2"}}, profiles={"a": {}, "b": {}})

    assert [box.read(f"profiles/{name}/SOUL.md").splitlines()[0] for name in "ab"] == [
        "# a on box",
        "# b on box",
    ]


def test_a_skill_that_was_edited_on_the_host_needs_its_override_and_is_then_kept(box):
    box.write("../skills/deploy/SKILL.md", SKILL)
    skills = {"install": ["deploy"], "disable": ["chess"]}
    box.converge(skills=skills)
    assert yaml.safe_load(box.read("config.yaml")) == {"skills": {"disabled": ["chess"]}}
    box.write("skills/deploy/SKILL.md", "the bot's own")

    assert box.apply(skills=skills)["status"] == "refused"
    box.converge(skills=skills, allow=["edited_skill"])

    assert box.read("skills/deploy/SKILL.md") == SKILL
    assert [path.read_text() for path in box.home.glob(".hermes-ops/skills/*/deploy/*")] == ["the bot's own"]


def test_a_routine_is_made_once_beside_other_jobs_and_keeps_its_history(box):
    by_hand = {"id": "abc", "name": "mine", "model_snapshot": "m1"}
    box.write("cron/jobs.json", json.dumps({"jobs": [by_hand]}))
    box.write("config.yaml", "model: {default: m1}\n")
    assert "nothing_runs_it" in reasons(box.converge(routines={"digest": DIGEST}))
    box.write("cron/jobs.json", json.dumps({"jobs": [by_hand, {**jobs(box)[1], "last_status": "ok"}]}))

    result = box.converge(
        routines={"digest": DIGEST | {"enabled": False}}, config={"model": {"default": "m2"}}
    )

    mine, ours = jobs(box)
    assert (ours["name"], ours["state"], ours["last_status"]) == ("[bot:default] digest", "paused", "ok")
    assert (mine["model_snapshot"], ("update", "cron_job", "mine") in changes(result)) == ("m2", True)
    box.converge(config={"model": {"default": "m2"}})
    assert jobs(box) == [mine]


@pytest.mark.parametrize(
    ("hermes", "message"),
    [
        ({"routines": {"r": DIGEST | {"schedule": "30m"}}}, "Write `every 30m`"),
        ({"routines": {"r": DIGEST | {"schedule": "0 8 * * MON"}}}, "no names"),
        ({"routines": {"r": DIGEST}, "gateway": {"state": "stopped"}}, "declared stopped"),
        ({"state": "absent"}, "default profile cannot go"),
        ({"profiles": {"a": {"gateway": {"multiplex": True}}}}, "only the default profile's"),
    ],
)
def test_what_hermes_would_misread_is_caught_at_load(box, hermes, message):
    box.declare(**hermes)

    run = box.ops("plan")

    assert (run.code, message in run.stderr) == (2, True)


def test_a_missing_working_folder_is_refused(box):
    assert "missing_cwd" in reasons(box.apply(config={"terminal": {"cwd": "~/nowhere"}}))


def test_bot_mode_merges_with_desktops_keys_and_the_roster_never_reads_out_a_message(box):
    members = [{"name": "ops"}, {"name": "gone"}]
    rooms = {
        "id:1": {"name": "release", "revision": 2, "members": members, "log": [{"text": "private"}]},
        "id:2": {"name": "alone", "revision": 1, "members": members[:1]},
        "id:3": {"name": "dissolved", "revision": 1, "members": members},
    }
    box.write(
        "profile.yaml",
        json.dumps({"ui_meta": {"hermes-bots-groups": {"rooms": rooms, "deleted": {"id:3": 2}}}}),
    )
    box.write("profiles/ops/profile.yaml", "ui_meta:\n  hermes-bots: {color: red}\n")
    box.converge(profiles={"ops": {"bot": {"title": "Ops"}, "description": "Deploys."}})

    roster = box.ops("roster", "--json")

    assert yaml.safe_load(box.read("profiles/ops/profile.yaml"))["ui_meta"] == {
        "hermes-bots": {"color": "red", "title": "Ops"}
    }
    assert [bot["handle"] for bot in roster.json["bots"]] == ["@hermes", "@ops"]
    assert {group["name"]: group["problems"] for group in roster.json["groups"]} == {
        "release": ["@gone is missing"],
        "alone": ["a group takes 2 to 6 bots, and this has 1"],
    }
    assert "private" not in roster.stdout + box.ops("roster").stdout

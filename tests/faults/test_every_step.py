"""One fault at one step of one operation, chosen by a seed. FAULT_POINTS=1024 is the long mode."""

import os
import random
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.faults import scenes
from tests.lab import wait_until
from tests.lab.account import finish

KINDS = ("killed", "full", "denied", "edited", "link", "controller", "ctrl-c", "rival")
SCENES = (scenes.Apply, scenes.Update, scenes.Rotate, scenes.Restore)
POINTS = int(os.environ.get("FAULT_POINTS", len(SCENES) * len(KINDS)))
SEED = int(os.environ.get("FAULT_SEED", "1"))
_PER_LAB = 32
CASES = [(scene, part) for part in range(-(-POINTS // len(SCENES) // _PER_LAB)) for scene in SCENES]


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("kind_of_scene", "part"), CASES, ids=lambda value: getattr(value, "__name__", value)
)
def test_nothing_is_lost_and_the_next_run_converges(lab, kind_of_scene, part):
    scene = kind_of_scene(lab)
    hub = scene.hub
    hub.write("saboteur", Path(__file__).with_name("saboteur.py").read_text(), mode=0o755)
    hub.write("fault", "none 0")
    for _ in range(2):  # the second round is like all later ones
        command = scene.prepare()
        hub.write("steps", "")
        assert lab.ops(*command).code == 0
    steps, chance = len(hub.read("steps")), random.Random(f"{SEED} {kind_of_scene.__name__} {part}")

    for number in range(min(_PER_LAB, POINTS // len(SCENES))):
        survive(lab, scene, KINDS[number % len(KINDS)], chance.randint(1, steps))


def survive(lab, scene, kind, step):
    hub, command = scene.hub, scene.prepare()
    before = scene.files()
    hub.path("fault").write_text(f"{kind} {step}")

    run = strike(lab, hub, command, kind)

    wait_until(lambda: not any("saboteur" in line for line in hub.processes()))
    point, between = f"{kind} at step {step}: {run}", scene.files()
    assert "Traceback" not in run.stderr and "This is a bug" not in run.stdout, point
    assert run.code != 0 or scene.is_done(), point
    # The lock ends with the writing, so a rival's restart can fail the proof that follows.
    gave_way = "another run" in run.stdout.lower() or (kind == "rival" and "probing" in run.stdout)
    assert run.code == 0 or kind not in ("edited", "rival") or gave_way, point
    wait_until(lambda: not hub.path(".hermes/.drain_request.json").exists(), explain=lambda: point)

    hub.path("fault").write_text("none 0")
    again = lab.ops(*command) if run.code else run
    if "an earlier run" in again.stdout and again.code:  # a failure that went unseen is told first
        again = lab.ops(*command)
    assert (again.code, scene.is_done()) == (0, True), f"{point}\nthen {again}"
    after = scene.files()
    for name, text in between.items():
        assert ours(text) in (before.get(name), ours(after[name])), point
    if kind == "edited":
        take_out_their_edits(hub, point, replaced=isinstance(scene, scenes.Restore))
    status = lab.ops("status")
    assert status.code == 0, f"{point}\nthen {status}"


def strike(lab, hub, command, kind):
    running = lab.start_ops(*command)
    if kind in ("controller", "ctrl-c", "rival"):
        wait_until(lambda: hub.path("reached").exists() or running.poll() is not None)
        hub.path("fault").write_text("none 0")
        if kind == "rival":
            rival = lab.start_ops(*command)
            with suppress(subprocess.TimeoutExpired):  # it may be waiting for the first
                rival.wait(1)
        else:
            running.send_signal(signal.SIGKILL if kind == "controller" else signal.SIGINT)
            running.wait()
        hub.path("reached").unlink(missing_ok=True)
        if kind == "rival":
            finish(rival)
    return finish(running)


def ours(text):
    return text.replace("theirs: kept\n", "").replace("THEIRS=kept\n", "")


def take_out_their_edits(hub, point, replaced):
    """A restore replaces files by design, and then the edit has to be among those that it kept."""
    for name in ("config.yaml", ".env"):
        path = hub.path(f".hermes/{name}")
        kept = [*hub.path(".hermes/.hermes-ops").glob(f"replaced/*/{name}")] if replaced else []
        assert any("kept" in each.read_text() for each in (path, *kept)), point
        for each in (path, *kept):
            each.write_text(ours(each.read_text()))

"""The report, in a real browser."""

import json
import re
import subprocess

import pytest

from tests.fleets import applied, by_process, doubles, fleet

# Counts what a reader would trip over, and leaves it in the page for --dump-dom.
MEASURE = """<script>
const boxes = [...document.querySelectorAll(".host rect, circle")].map(host => host.getBoundingClientRect());
const frame = document.querySelector("svg").getBoundingClientRect();
const labels = [...document.querySelectorAll("svg text")].map(text => text.getBoundingClientRect());
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
document.title = JSON.stringify({
  hosts: boxes.length,
  overlaps: boxes.filter(a => boxes.some(b => a !== b && meet(a, b))).length,
  clipped: labels.filter(l => l.left < frame.left || l.right > frame.right || l.top < frame.top).length,
  arrows: [...new Set([...document.querySelectorAll(".arrow")].map(a => getComputedStyle(a).stroke))].length,
  fetched: performance.getEntriesByType("resource").length,
  background: getComputedStyle(document.body).backgroundColor,
});
</script>"""


def measure(page, folder, *flags):
    (copy := folder / "page.html").write_text(re.sub("<meta http-equiv.*", "", page) + MEASURE)
    browser = [
        "unshare",
        "--net",
        "chromium",
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={folder}/browser",
    ]
    dom = subprocess.run(
        [*browser, "--window-size=1200,900", *flags, "--dump-dom", copy], capture_output=True, text=True
    )
    return json.loads(re.search("<title>({.*?})</title>", dom.stdout)[1])


def test_two_hosts_with_one_broken_direction_in_light_and_dark(lab, tmp_path):
    a, b = doubles(lab, "a", "b")
    applied(lab, a=by_process(a.host, peers=[{"to": "b", "both_ways": True}]), b=by_process(b.host))
    a.host.write(".hermes/.env", "HERMES_PEER_B_KEY=stale\n", append=True)
    before = b.messages()

    assert lab.ops("report").code == 1

    page = lab.laptop.read("fleet/fleet.html")
    light, dark = (measure(page, tmp_path, f"--blink-settings=preferredColorScheme={n}") for n in (1, 0))
    assert light == {**light, "hosts": 2, "overlaps": 0, "clipped": 0, "arrows": 2, "fetched": 0}
    assert light["background"] != dark["background"]
    assert ("key rejected" in page, b.messages()) == (True, before)


@pytest.mark.lab  # for the browser
@pytest.mark.parametrize("size", [12, 100])
def test_many_hosts_do_not_overlap(box, size):
    away = {"ansible_connection": "local", "hermes": {"machine": "x", "api_server": {"enabled": True}}}
    hosts = {
        f"worker-{n}": {
            **away,
            "hermes": {**away["hermes"], "machine": f"m{n}", "address": f"10.0.0.{n + 1}"},
        }
        for n in range(size)
    }
    hosts["worker-0"]["hermes"]["peers"] = ["all"]
    (box.folder / "inventory.yml").write_text(json.dumps(fleet(**hosts)))

    box.ops("report")

    seen = measure((box.folder / "fleet.html").read_text(), box.folder)
    assert seen == {**seen, "hosts": size, "overlaps": 0, "clipped": 0}

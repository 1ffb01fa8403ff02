#!/usr/bin/python3 -S
"""A double of macOS's `launchctl`, for one account on a lab host. It really runs each job's program.

The account has a gui domain only while ~/.launchd/gui exists, as when someone is logged in at the screen.
"""

import json
import os
import plistlib
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path.home() / ".launchd"


def install(host, logged_in):
    host.write("/usr/local/bin/launchctl", Path(__file__).read_text(), mode=0o755, root=True)
    host.run("mkdir -p .launchd/user .launchd/disabled" + " .launchd/gui" * logged_in)


def jobs(host):
    """What is loaded, as DOMAIN/LABEL without the uid."""
    return sorted(f"{job.parent.name}/{job.stem}" for job in host.path(".launchd").glob("*/*.job"))


def _fail(code, message):
    print(message, file=sys.stderr)
    sys.exit(code)


def _domain(target):
    kind, uid, *_ = target.split("/")
    if int(uid) != os.getuid() or not (STATE / kind).is_dir():
        _fail(125, "Could not print domain: 125: Domain does not support specified action")
    return STATE / kind


def _job(target):
    job = _domain(target) / f"{target.split('/')[2]}.job"
    if not job.exists():
        _fail(113, f'Could not find service "{job.stem}" in domain for uid: {os.getuid()}')
    return job


def _supervise(job, plist):
    """Until a bootout. A kickstart ends the process, and starts it again without the throttle."""
    asked = []
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: asked.append(number))

    def note(**state):
        job.with_suffix(".new").write_text(json.dumps({"launchd": os.getpid(), "runs": runs, **state}))
        job.with_suffix(".new").replace(job)

    env = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "XPC_SERVICE_NAME": job.stem}
    runs = 0
    while signal.SIGTERM not in asked:
        asked.clear()
        runs, began = runs + 1, time.monotonic()
        with open(plist["StandardOutPath"], "a") as out, open(plist["StandardErrorPath"], "a") as errors:
            process = subprocess.Popen(
                plist["ProgramArguments"],
                stdout=out,
                stderr=errors,
                cwd=plist.get("WorkingDirectory", "/"),
                env=env | plist.get("EnvironmentVariables", {}),
            )
        note(pid=process.pid)
        while process.poll() is None and not asked:
            time.sleep(0.02)
        process.terminate()
        try:
            process.wait(plist.get("ExitTimeOut", 20))
        except subprocess.TimeoutExpired:
            process.kill()
        note(**{"last exit code": process.wait()})
        due = began + plist.get("ThrottleInterval", 10) if plist.get("KeepAlive") else float("inf")
        while time.monotonic() < due and not asked:
            time.sleep(0.02)
    job.unlink()


def _bootstrap(domain, path):
    plist = plistlib.loads(Path(path).read_bytes())
    job = _domain(domain) / f"{plist['Label']}.job"
    session = "Aqua" if domain.startswith("gui/") else "Background"
    refused = (STATE / "disabled" / job.stem).exists() or os.stat(path).st_mode & 0o022
    if refused or job.exists() or session not in plist.get("LimitLoadToSessionType", "Aqua"):
        _fail(5, "Bootstrap failed: 5: Input/output error")
    if os.fork() == 0:
        os.setsid()
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        _supervise(job, plist)
        os._exit(0)
    while not job.exists():
        time.sleep(0.02)


def _print(target):
    said = json.loads(_job(target).read_text()) if target.count("/") == 2 else {"path": _domain(target)}
    print(f"{target} = {{", *(f"\t{key} = {value}" for key, value in said.items()), "}", sep="\n")


def _print_disabled(domain):
    rows = (f'\t"{file.name}" => disabled' for file in (_domain(domain).parent / "disabled").iterdir())
    print("disabled services = {", *rows, "}", sep="\n")


def _switch(target):
    return _domain(target).parent / "disabled" / target.split("/")[2]


def _signal(target, number):
    os.kill(json.loads(_job(target).read_text())["launchd"], number)


if __name__ == "__main__":
    {
        "print": _print,
        "print-disabled": _print_disabled,
        "bootstrap": _bootstrap,
        "bootout": lambda target: _signal(target, signal.SIGTERM),
        "kickstart": lambda _, target: _signal(target, signal.SIGHUP),
        "enable": lambda target: _switch(target).unlink(missing_ok=True),
        "disable": lambda target: _switch(target).touch(),
    }[sys.argv[1]](*sys.argv[2:])

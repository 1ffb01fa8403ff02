"""Putting Hermes on a host that has none: unattended, and without root."""

from __future__ import annotations

import os
import shutil
import sys

from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Installation, Site
from hermes_ops.onhost import account, files, installation, progress
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.lock import locked
from hermes_ops.onhost.update.checkout import Checkout
from hermes_ops.onhost.update.code import Code
from hermes_ops.onhost.update.environment import PACKAGE, Environment, uv_executable
from hermes_ops.onhost.update.environment import TIMEOUT as TIMEOUT
from hermes_ops.onhost.update.survey import ROOM_FOR_CODE

REPOSITORY = "https://github.com/NousResearch/hermes-agent.git"
REQUIREMENT = f"{PACKAGE}[homeassistant]"  # the extra brings aiohttp, which the API server needs
PYTHONS = ("python3.13", "python3.12", "python3.11")
_VENV = "~/.local/share/hermes-agent/venv"


def install(site: Site, method: str, version: str | None, source: str | None, holder: str) -> None:
    home = open_home(site)
    with locked(home, holder) as lock:
        if home.installation():
            return
        files.require_room(home.root, ROOM_FOR_CODE)
        progress.say(f"installing Hermes {version or ''}")
        if method == "pip":
            _from_pypi(Code(home, Installation("", method), lock), site.bin, version)
        else:
            _from_git(home, lock, version, source or REPOSITORY)
        found = home.installation()
        if not (found and home.hermes("default", "--version").code == 0):
            fix = "Run `hermes --version` on the host, or correct hermes.bin."
            raise HostError(
                "hermes", "The installer ended well, but Hermes does not run.", fix, "install_failed"
            )
        if version and not installation.is_at(found, version):
            detail = f"The installer left Hermes {found}, and not {version}."
            raise HostError("hermes", detail, "Run `hermes-ops update`.", "wrong_version")


def hermes_python() -> str | None:
    if (3, 11) <= sys.version_info[:2] <= (3, 13):
        return sys.executable
    return next(filter(None, (account.which(name, *installation.USUAL_FOLDERS) for name in PYTHONS)), None)


def _from_pypi(code: Code, declared: str | None, version: str | None) -> None:
    folder, python, uv = os.path.expanduser(_VENV), hermes_python(), uv_executable()
    if not (python or uv):
        raise Refused(
            "hermes", "Hermes needs a Python from 3.11 to 3.13.", "Install one, or uv.", "no_python"
        )
    if uv:
        code.must([uv, "venv", "--allow-existing", "--python", python or "3.11", folder], "uv")
    elif code.run([str(python), "-m", "venv", folder]).code != 0:
        fix = "As root, install python3-venv. Or install uv for this account."
        raise Refused("hermes", f"{python} cannot make a virtual environment.", fix, "no_venv")
    wanted = f"{REQUIREMENT}=={version.lstrip('v')}" if version else REQUIREMENT
    code.must(Environment(f"{folder}/bin/python").command("install", wanted), "The installer")
    # Last, so that an install which is cut short is not taken for one.
    link = declared if declared and "/" in declared else f"~/.local/bin/{declared or 'hermes'}"
    link = os.path.join(os.path.expanduser("~"), os.path.expanduser(link))
    os.makedirs(os.path.dirname(link), exist_ok=True)
    if os.path.islink(link):
        os.unlink(link)
    os.symlink(f"{folder}/bin/hermes", link)


def _from_git(home: Home, lock: int, version: str | None, source: str) -> None:
    if account.which("git") is None:
        raise Refused(
            "hermes", "git is not installed.", "Install it, or declare install.method: pip.", "no_git"
        )
    folder, draft = os.path.join(home.root, "hermes-agent"), home.ours("clone")
    checkout = Checkout(home, Installation("", "git", folder), lock)
    if not os.path.exists(folder):
        shutil.rmtree(draft, ignore_errors=True)
        checkout.must(["git", "clone", "--", source, draft], "`git clone`")
        os.rename(draft, folder)
    script = f"{folder}/scripts/install.sh"
    offered = files.peek(script)
    flags = [flag for flag in ("--non-interactive", "--skip-setup") if flag in offered]
    if version:
        flags += [
            "--commit",
            checkout.commit_of(version),
            *(["--force-commit"] * ("--force-commit" in offered)),
        ]
    checkout.must(["bash", script, *flags, "--dir", folder, "--hermes-home", home.root], "Hermes's installer")

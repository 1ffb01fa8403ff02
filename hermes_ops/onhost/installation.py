"""Where Hermes is and how it was installed, found without starting it."""

from __future__ import annotations

import os
import re

from hermes_ops.hermes import features
from hermes_ops.model.facts import Installation
from hermes_ops.onhost import account, files

# Non-interactive logins have few of these on their PATH.
USUAL_FOLDERS = ("~/.local/bin", "/usr/local/bin", "/opt/homebrew/bin", "~/.nix-profile/bin", "~/.cargo/bin")


def find(root: str, declared: str | None) -> Installation | None:
    if declared and "/" in declared:
        executable = account.which(os.path.join(os.path.expanduser("~"), os.path.expanduser(declared)))
    else:
        executable = account.which(declared or "hermes", *USUAL_FOLDERS, f"{root}/hermes-agent/venv/bin")
    if executable is None:
        return None
    venv = _venv(executable)
    packages = site_packages(venv) if venv else None
    code = _code(root, venv, packages)
    if code is None:
        return Installation(executable, "unknown")
    version = re.search(r"""__version__ = ["']([^"']+)""", files.peek(f"{code}/hermes_cli/__init__.py"))
    return Installation(
        bin=executable,
        method=_method(root, code, packages),
        code=os.path.realpath(code),
        python=f"{venv}/bin/python" if venv else None,
        version=version[1] if version else None,
        commit=_commit(code),
        has_aiohttp=_has_aiohttp(venv, packages) if venv and packages else None,
        features=_features(code),
        changed=_changed(code),
    )


def is_at(found: Installation, version: str) -> bool:
    """Whether this is the release, tag or commit named."""
    if found.version and release(found.version) == release(version) != ():
        # Between releases a checkout keeps the older number, so there only a tag is proof.
        return not found.commit or bool(_tags(found))
    by_commit = found.commit and len(version) >= 7 and found.commit.startswith(version.lower())
    return bool(by_commit or (found.commit and {version, f"v{version}"} & {*_tags(found)}))


def release(version: str) -> tuple[int, ...]:
    """For comparing: `v0.20` and `0.20.0` are one release. Empty for any other kind of name."""
    numbers = re.fullmatch(r"v?([0-9]+\.[0-9]+(?:\.[0-9]+)*?)(?:\.0)*", version)
    return tuple(map(int, numbers[1].split("."))) if numbers else ()


def _tags(found: Installation) -> list[str]:
    return account.run(["git", "-C", str(found.code), "tag", "--points-at", "HEAD"]).out.split()


def _features(code: str) -> tuple[str, ...]:
    def shows(file: str, word: str) -> bool:
        return word in files.peek(f"{code}/{file}") if word else os.path.exists(f"{code}/{file}")

    return tuple(name for name, signs in features.SIGNS.items() if any(shows(*sign) for sign in signs))


def _changed(code: str) -> float:
    # Not the dates of its files, which installers carry over from their caches.
    marks = [name for name in files.names_in(code) if re.fullmatch(r"hermes_agent-.*\.dist-info", name)]
    moves = re.findall(r"(?m)^(\w+) (?!\1)\w+ .*?> (\d+) ", files.peek(f"{code}/.git/logs/HEAD")[-65536:])
    return max([*(os.path.getmtime(f"{code}/{name}") for name in marks), float(moves[-1][1]) if moves else 0])


def _venv(executable: str) -> str | None:
    """The launcher is in the environment, or links to it, or is a script that names it."""
    real = os.path.realpath(executable)
    named = re.findall(
        r"""["'](/[^"'\n]*)/bin/(?:hermes|python)|(/[^\s"']*)/bin/(?:hermes|python)""",
        files.peek(real)[:4096],
    )
    candidates = [os.path.dirname(os.path.dirname(real)), *(quoted or bare for quoted, bare in named)]
    return next((folder for folder in candidates if os.path.isfile(f"{folder}/pyvenv.cfg")), None)


def site_packages(venv: str) -> str | None:
    folders = (f"{venv}/lib/{name}/site-packages" for name in files.names_in(f"{venv}/lib"))
    return next((folder for folder in folders if os.path.isdir(folder)), None)


def _code(root: str, venv: str | None, packages: str | None) -> str | None:
    beside_venv = os.path.dirname(venv) if venv else None
    candidates = (packages, beside_venv, f"{root}/hermes-agent", "/usr/local/lib/hermes-agent")
    return next((folder for folder in candidates if folder and os.path.isdir(f"{folder}/hermes_cli")), None)


def _method(root: str, code: str, packages: str | None) -> str:
    stamped = files.peek(f"{code}/.install_method").strip()
    distribution = files.peek_json(f"{code}/install-stamp.json").get("distribution")
    if stamped == "docker" or distribution == "docker" or os.path.exists("/etc/hermes/image-provenance.json"):
        return "docker"
    managed = os.path.exists(f"{root}/.managed") and "brew" not in files.peek(f"{root}/.managed")
    if (
        managed
        or stamped in ("nix", "nixos", "home-manager")
        or os.path.realpath(code).startswith("/nix/store/")
    ):
        return "nix"
    if distribution == "desktop-app":
        return "desktop"
    if os.path.exists(f"{code}/.git"):
        return "git"
    return "pip" if code == packages else "unknown"


def _commit(code: str) -> str | None:
    head = files.peek(f"{code}/.git/HEAD").strip()
    if not head.startswith("ref: "):
        return head or None
    ref = head.removeprefix("ref: ")
    packed = re.search(rf"(?m)^(\w+) {re.escape(ref)}$", files.peek(f"{code}/.git/packed-refs"))
    return files.peek(f"{code}/.git/{ref}").strip() or (packed[1] if packed else None)


def _has_aiohttp(venv: str, packages: str) -> bool | None:
    if os.path.isdir(f"{packages}/aiohttp"):
        return True
    return None if "system-site-packages = true" in files.peek(f"{venv}/pyvenv.cfg") else False

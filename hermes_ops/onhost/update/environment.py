"""Hermes's Python environment, whether pip, uv or pipx made it. It is changed in place, so that extras,
injected packages and whatever Hermes has installed for itself all stay."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable

from hermes_ops.model.errors import HostError, Refused
from hermes_ops.onhost import account, files, installation

PACKAGE = "hermes-agent"
TIMEOUT = 1800
Run = Callable[[list[str]], account.Output]
_OF_AN_EXTRA = r"""(?m)^Requires-Dist: ([\w.-]+)(?:\[.*?\])?(?:==([\w.]+))?[^;\n]*; extra == ["'](.+)["']$"""
_PARTS = ("lib", "bin")


class Environment:
    def __init__(self, python: str) -> None:
        self._python = python
        self.folder = os.path.dirname(os.path.dirname(python))
        self._kept = f"{self.folder}/.hermes-ops-previous"

    @property
    def _packages(self) -> str:
        return installation.site_packages(self.folder) or ""

    def command(self, *arguments: str) -> list[str]:
        if self._has_pip():
            return [self._python, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments]
        if uv := uv_executable():
            return [uv, "pip", *arguments, "--python", self._python]
        detail = f"{self.folder} has no pip, and uv was not found."
        raise Refused("update", detail, f"Run `{self._python} -m ensurepip` on the host.", "no_installer")

    def latest(self, run: Run) -> str:
        if self._has_pip():
            done, pattern = run(self.command("index", "versions", PACKAGE)), rf"{PACKAGE} \(([^)\s]+)\)"
        else:
            done = run(self.command("install", "--dry-run", "--no-deps", "--upgrade", "--reinstall", PACKAGE))
            pattern = rf"[+~] {PACKAGE}==(\S+)"
        found = re.search(pattern, done.out + done.err)
        if found is None:
            detail = f"The latest release could not be found: {done.last_line}"
            raise HostError(
                "update", detail, "Check the host's package index, or pin a version.", "no_latest"
            )
        return found[1]

    def extras(self) -> str:
        """As in `[mcp,web]`. Nothing records them, so they are told by their pinned packages."""
        folders = [name for name in files.names_in(self._packages) if name.endswith(".dist-info")]
        present = {_normal(name.partition("-")[0]): name.partition("-")[2] for name in folders}
        own = next((name for name in folders if name.startswith("hermes_agent-")), "")
        whole: dict[str, bool] = {}
        for name, pin, extra in re.findall(_OF_AN_EXTRA, files.peek(f"{self._packages}/{own}/METADATA")):
            found = present.get(_normal(name))
            # One that is only a bundle of others is there through them.
            is_there = found is not None and name != PACKAGE and (not pin or found == f"{pin}.dist-info")
            whole[extra] = whole.get(extra, True) and is_there
        names = ",".join(extra for extra in whole if whole[extra])
        return f"[{names}]" if names else ""

    def is_writable(self) -> bool:
        return all(os.access(path, os.W_OK, effective_ids=True) for path in (self.folder, self._packages))

    def keep(self) -> None:
        """Hard links, which installers replace and never write through. Going back then needs no network."""
        self.discard()
        for part in _PARTS:
            shutil.copytree(
                f"{self.folder}/{part}", f"{self._kept}/{part}", symlinks=True, copy_function=os.link
            )

    def put_back(self) -> None:
        """Safe to repeat."""
        for part in _PARTS:
            if os.path.isdir(f"{self._kept}/{part}"):
                if os.path.lexists(f"{self.folder}/{part}"):
                    shutil.rmtree(f"{self.folder}/{part}")
                os.rename(f"{self._kept}/{part}", f"{self.folder}/{part}")

    def discard(self) -> None:
        shutil.rmtree(self._kept, ignore_errors=True)

    def _has_pip(self) -> bool:
        return any(os.path.exists(f"{self._packages}/{name}") for name in ("pip", "pipx_shared.pth"))


def uv_executable() -> str | None:
    return account.which("uv", *installation.USUAL_FOLDERS, "~/.hermes/bin")


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()

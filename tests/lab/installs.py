"""Real Hermes from PyPI, installed once and kept between runs."""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab.needs import program

VERSIONS = ("0.19.0", "0.18.2")
ANSIBLE = "ansible-core==2.19.15"
CACHE = Path("/var/cache/hermes-ops-lab")
UV = Path(sys.prefix, "bin/uv")

# Where machines see them.
VENV = "/opt/hermes/venv"
WHEELHOUSE = "/opt/wheelhouse"


def cached_venv(version):
    return cached_tools(version, [_requirement(version)], VENV)


def cached_tools(name, requirements, place):
    """A venv whose scripts work where a machine sees it, at `place`."""

    def build(folder):
        _run(UV, "venv", "--seed", "--link-mode=copy", "--python", _python(), folder)
        install = ["install", "--compile-bytecode", "--link-mode=copy", "--python", folder]
        _run(UV, "pip", *install, *requirements)
        for script in (folder / "bin").iterdir():
            if script.is_file() and not script.is_symlink():
                script.write_bytes(script.read_bytes().replace(bytes(folder), place.encode()))

    return _built_once(name, build)


def cached_wheelhouse():
    def build(folder):
        for version in VERSIONS:
            python = cached_venv(version) / "bin/python"
            _run(python, "-m", "pip", "wheel", "--wheel-dir", folder, _requirement(version))

    return _built_once("wheelhouse", build)


def cached_python(version):
    """Another Python, from conda-forge. None without micromamba."""
    if not shutil.which("micromamba"):
        return None
    create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    return _built_once(
        f"python-{version}", lambda draft: _run(*create, "--prefix", draft, f"python={version}")
    )


def _requirement(version):
    return f"hermes-agent[homeassistant]=={version}"  # The extra brings aiohttp, for the API server.


def _python():
    return Path(program("python3")).resolve()


def _built_once(name, build):
    folder = CACHE / _python().name / name
    if not folder.exists():
        _run("mkdir", "-p", folder.parent)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                draft = Path(f"{folder}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                build(draft)
                draft.rename(folder)
    return folder


def _run(*argv):
    subprocess.run(argv, check=True, cwd="/", umask=0o022, stdout=sys.__stderr__)

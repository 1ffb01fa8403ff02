"""The one command that a connection runs: become the right account, find a Python, start our program."""

import re
import shlex
import sys

from hermes_ops.connection.failure import failure, last_words
from hermes_ops.connection.target import Inside, Target
from hermes_ops.model.container import DOCKER_FOLDERS, INSIDE, RUNNING, STAND_IN
from hermes_ops.model.errors import HostError
from hermes_ops.onhost.server import SIZE_BYTES, TAG

PYTHON = sys.implementation.cache_tag + sys.version_info.releaselevel  # as a host names its own
# An old Python stops before it reads anything, which leaves the input whole for the next one.
_BOOT = (
    'import os,sys;sys.version_info<(3,9) and sys.exit("Python "+sys.version.split()[0]+" is too old");'
    'import marshal,zlib;os.write(2,b"hermes-ops:started");requests=open(os.dup(0),"rb");'
    "python=sys.implementation.cache_tag+sys.version_info[3];"
    f"""os.write(1,b'%c["{TAG}","ready","%s"]%c'%(10,python.encode(),10));"""
    f'size=int.from_bytes(requests.read({SIZE_BYTES}),"big");'
    "exec(marshal.loads(zlib.decompress(requests.read(size))));"
    "serve(requests)"
)

_USUAL_PYTHONS = (
    "python3",
    "/opt/homebrew/bin/python3",
    "/usr/local/bin/python3",
    *(f"python3.{minor}" for minor in range(14, 8, -1)),
    '"$HOME"/.hermes/hermes-agent/venv/bin/python',
    '"$HOME"/.hermes/hermes-agent/.venv/bin/python',
    "/usr/local/lib/hermes-agent/venv/bin/python",
    "/opt/hermes/.venv/bin/python",
    '"$HOME"/.local/bin/python3*',
    '"$HOME"/.local/share/uv/python/*/bin/python3',
    "/usr/bin/python3",
)

# On macOS /usr/bin/python3 may be a stub that opens an installer's dialog, so there it comes last.
_FIND_PYTHON = """
cd /; exec 3>&1; seen=;
for name in {pythons}; do
  python=$(command -v "$name") || continue;
  if [ "$name:$python" = python3:/usr/bin/python3 ] && [ -x /usr/bin/xcode-select ]; then continue; fi;
  said=$("$python" -I -S -c "$1" 2>&1 >&3 3>&-); status=$?;
  case $said in *hermes-ops:started*)
    echo "${{said#*hermes-ops:started}} exit status $status" >&2; exit 0;;
  esac;
  seen="$seen $python: $said.";
done;
echo "hermes-ops:no-python$seen" >&2
"""

# Root stays root: the program on the host gives up its privileges itself.
_BECOME = """
cd /; account=$1; shift; login=$(id -un);
if [ "$login" = "$account" ] || [ "$(id -u)" = 0 ]; then exec "$@"; fi;
sudo -n -H -u "$account" -- "$@" || echo "hermes-ops:no-sudo $login" >&2
"""

# A command that is not our program has to be started as the account. Root may have no sudo.
_BECOME_FULLY = """
cd /; account=$1; shift;
if [ "$(id -un)" = "$account" ]; then exec "$@"; fi;
if [ "$(id -u)" = 0 ] && command -v runuser >/dev/null; then exec runuser -u "$account" -- "$@"; fi;
exec sudo -n -H -u "$account" -- "$@"
"""

_DOCKER = f'PATH=$PATH:{":".join(DOCKER_FOLDERS).replace("~", "$HOME")}; docker "$@"'


def command(target: Target) -> list[str]:
    on_controller = target.kind == "local" and not target.container
    python = target.python or (sys.executable if on_controller else None)
    pythons = _path_word(python) if python else " ".join(_USUAL_PYTHONS)
    start = _script(_FIND_PYTHON.format(pythons=pythons), _BOOT)
    if target.container:
        told = f"{INSIDE}={STAND_IN if target.container.stand_in else RUNNING}"
        arguments = _docker_arguments(target.container, ["/usr/bin/env", told, *start], "-i")
        start = _script(f"{_DOCKER} || echo hermes-ops:no-container >&2", *arguments)
    return _script(_BECOME, target.become, *start) if target.become else start


def interactive(target: Target, words: list[str], terminal: bool) -> list[str]:
    """Any other command, where our program would run."""
    if target.container:
        arguments = _docker_arguments(target.container, words, "-i", *(["-t"] if terminal else []))
        words = _script(_DOCKER, *arguments)
    return _script(_BECOME_FULLY, target.become, *words) if target.become else words


def _docker_arguments(inside: Inside, words: list[str], *flags: str) -> list[str]:
    options = [*flags, *(["-u", inside.user] if inside.user else [])]
    if not inside.stand_in:
        return ["exec", *options, inside.name, *words]
    options += ["--rm", "--volumes-from", inside.name, "--entrypoint", words[0]]
    return ["run", *options, *inside.stand_in, *words[1:]]


def for_any_shell(words: list[str]) -> str:
    """Quoted so that sh, bash, zsh, fish and tcsh all read the same words."""
    # Inside single quotes fish still reads a backslash, and tcsh an exclamation mark.
    return " ".join("'" + re.sub(r"['\\!]", r"'\\\g<0>'", word) + "'" for word in words)


def why_not_started(printed: bytes, python: str | None, become: str | None) -> HostError:
    before, found, after = printed.rpartition(b"hermes-ops:no-python")
    if found:
        wanted = f"{python} is not a working Python" if python else "found no Python"
        return failure("no_python", f"{wanted} 3.9 or later on the host. {last_words(after)}".strip())
    before, found, after = printed.rpartition(b"hermes-ops:no-container")
    if found:
        return failure("no_container", f"Docker did not enter the container: {last_words(before)}")
    before, found, after = printed.rpartition(b"hermes-ops:no-sudo")
    if found:
        login = last_words(after.partition(b"\n")[0])
        return failure(
            "sudo_refused",
            f"sudo does not let {login} become {become}: {last_words(before)}",
            f"Add this line with `visudo` on the host: {login} ALL=({become}) NOPASSWD: ALL",
        )
    return failure(
        "login_failed", f"the login ended before Python started: {last_words(printed) or 'no output'}"
    )


def _script(text: str, *arguments: str) -> list[str]:
    # One line, because tcsh allows no newline between quotes.
    return ["/bin/sh", "-c", re.sub(r"\n *", " ", text).strip(), "hermes-ops", *arguments]


def _path_word(path: str) -> str:
    return '"$HOME"/' + shlex.quote(path[2:]) if path.startswith("~/") else shlex.quote(path)

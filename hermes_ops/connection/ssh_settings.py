"""What `ssh HOST` would do, as `ssh -G` tells it. No SSH config is parsed here."""

import os
import pwd
import subprocess
from collections.abc import Mapping
from functools import cache

from hermes_ops.connection.failure import failure, last_words
from hermes_ops.connection.target import Target

_TOOL_TIMEOUT = 30.0  # a `Match exec` line can run anything

# By lower-case keyword. The values of a repeated keyword are a line each.
Settings = Mapping[str, str]


def arguments(target: Target) -> list[str]:
    given = {"-l": target.user, "-p": target.port, "-i": target.key_file}
    return [word for flag, value in given.items() if value for word in (flag, str(value))] + [
        *target.ssh_args
    ]


def resolve(target: Target) -> Settings:
    return _ask_ssh(*arguments(target), "--", target.host)


@cache
def built_in() -> Settings:
    """The settings of this OpenSSH when nothing is configured."""
    return _ask_ssh("-F", os.devnull, "host")


def address(settings: Settings) -> str:
    return f"{settings['user']}@{settings['hostname']} port {settings['port']}"


def expand_home(path: str) -> str:
    """As OpenSSH does it: from the account, whatever $HOME says."""
    return pwd.getpwuid(os.getuid()).pw_dir + path[1:] if path.startswith("~/") else os.path.expanduser(path)


def run(*command: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | variables,
            timeout=_TOOL_TIMEOUT,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise failure(
            "ssh_config", f"`{command[0]}` is not on the PATH", "Install the OpenSSH client."
        ) from None
    except subprocess.TimeoutExpired:
        raise failure("ssh_config", f"`{command[0]}` did not finish within {_TOOL_TIMEOUT:g} s") from None


def _ask_ssh(*words: str) -> Settings:
    answer = run("ssh", "-G", "-T", *words)
    settings: dict[str, str] = {}
    for line in os.fsdecode(answer.stdout).splitlines():
        keyword, _, value = line.partition(" ")
        settings[keyword] = f"{settings[keyword]}\n{value}" if keyword in settings else value
    if answer.returncode or "hostname" not in settings:
        raise failure("ssh_config", f"ssh refuses its settings: {last_words(answer.stderr)}")
    return settings

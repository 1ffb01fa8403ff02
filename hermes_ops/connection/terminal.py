"""One command on a host, with the user's own terminal."""

import os
import signal
import subprocess
from collections.abc import Sequence

from hermes_ops.connection import launch, openssh, ssh_settings
from hermes_ops.connection.failure import no_shell
from hermes_ops.connection.target import Target


def run_on_terminal(target: Target, words: Sequence[str]) -> int:
    """Run `words`, unexpanded, as the account `target.become`, and return the exit code.

    Call it from the main thread. A login that fails raises HostError, as in `connect`.
    """
    if target.kind == "http":
        raise no_shell(target.host)
    target, terminal = target.entered, os.isatty(0)
    command, environment = launch.interactive(target, list(words), terminal), None
    if target.kind != "local":
        client = openssh.session(target, ssh_settings.resolve(target), *(["-t"] if terminal else []))
        command, environment = [*client, launch.for_any_shell(command)], openssh.never_asking()
    # Ctrl-C is the command's to answer. A handler, because it would inherit an ignored signal.
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(command, env=environment)
    finally:
        signal.signal(signal.SIGINT, usual)
    return code if code >= 0 else 128 - code

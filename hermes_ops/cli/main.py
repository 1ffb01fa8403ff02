"""The `hermes-ops` process."""

import gc
import os
import sys
from contextlib import suppress

from hermes_ops.cli import commands


def entry() -> None:
    # A run is short, and keeps most of what it makes: collecting garbage, or freeing it all, is wasted.
    gc.set_threshold(200_000)
    code = _run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)


def _run(words: list[str]) -> int:
    if len(words) == 1 and words[0] in commands.HELP_OPTIONS:
        return _show_overview()
    from hermes_ops.cli.group import main

    try:
        main(words, prog_name="hermes-ops")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def _show_overview() -> int:
    """Without click, whose import would be most of its time."""
    try:
        print(commands.overview(), flush=True)
    except OSError:
        return 1
    return 0

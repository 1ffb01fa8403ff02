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
    if words and words[0] in commands.HELP_OPTIONS:  # importing click would be most of its time
        print(commands.overview())
        return 0
    from hermes_ops.cli.group import main

    try:
        main(words, prog_name="hermes-ops")
    except SystemExit as end:
        return int(end.code or 0)
    return 0

"""Where a bot's tools really run, and where they should."""

from __future__ import annotations

import os

from hermes_ops.hermes import failures
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Delivery, Endpoint
from hermes_ops.onhost import gateway, probe, processes, sessions
from hermes_ops.onhost.client import Fault, json_object
from hermes_ops.onhost.home import open_home

_TASK = "Run `hostname; pwd` once with your terminal tool. Change nothing. Then say done."


def whereabouts(site: Site, endpoint: Endpoint) -> Delivery:
    """Has the bot run `hostname` and `pwd`. The reply is what its tool printed, and not what it says."""
    message = f"{sessions.TEST_MARK} {_TASK}"
    printed, tokens = "", 0

    def look() -> str:
        nonlocal printed, tokens
        client = probe.client_for(open_home(site), endpoint)
        answer, rows = sessions.chat_aside(client, message)
        tokens = answer.tokens
        outputs = (json_object(str(row.get("content"))) for row in rows if row.get("role") == "tool")
        printed = "\n".join(str(output.get("output") or "") for output in outputs).strip()[:1000]
        if not (printed or sessions.final_answers(rows)):
            raise sessions.unanswered(failures.classify(answer.text))
        if not printed:
            fix = "Give it the terminal toolset for api_server, or leave out --identity."
            raise Fault("no_tool_call", "The bot ran no command, and its own word is no proof.", fix)
        return ""

    check = probe.attempt("identity", endpoint, look)
    return Delivery(check._replace(tokens=tokens), None, printed)


def working_folders(site: Site, profile: str, cwd: str | None) -> list[str]:
    """Where this profile's tools may start, under every name."""
    entry = gateway.live(open_home(site), profile)
    folders = [cwd] if cwd else ["~", entry and processes.working_folder(entry.pid)]
    plain = [os.path.normpath(os.path.expanduser(folder)) for folder in folders if folder]
    return [*plain, *map(os.path.realpath, plain)]

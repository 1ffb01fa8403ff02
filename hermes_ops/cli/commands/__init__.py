"""One module a command, named after it. Listed here, so that `--help` need import none of them."""

HELP_OPTIONS = ["-h", "--help"]

_OVERVIEW = """\
Usage: hermes-ops [OPTIONS] COMMAND [ARGS]...

  Declare, wire up and prove a fleet of Hermes Agent hosts.

  Exit codes: 0 all well; 1 a host or check failed; 2 bad usage or inventory;
  3 changes are pending.

Options:
  --version   Show the version and exit.
  -h, --help  Show this message and exit.

{topics}  Example: hermes-ops demo"""

TOPICS = {
    "Start": {
        "demo": "Wire up two real Hermes on this machine, with no key.",
        "init": "Write a starter inventory.",
        "import": "Write an inventory from live hosts.",
        "inventory": "Show the merged inventory.",
    },
    "Change": {
        "plan": "Show what apply would change.",
        "apply": "Make the fleet as declared, and prove what changed.",
        "update": "Upgrade Hermes, and take back what fails.",
        "rotate": "Replace API keys, and every caller's copy.",
        "restart": "Drain and restart the gateways.",
        "run": "Run a playbook.",
    },
    "Check": {
        "status": "Show what runs where, and whether it is as declared.",
        "preflight": "Check whether the API server may be opened.",
        "probe": "Check every host and connection, up to a real DM.",
        "audit": "Find unsafe settings.",
        "report": "Write the fleet to one HTML page.",
        "logs": "Show the gateways' logs, merged.",
    },
    "Bots": {
        "dm": "Send a message to a bot.",
        "roster": "List the bots, and Desktop's groups.",
        "routines": "List the cron jobs, or try one.",
        "login": "Log a profile in to its model provider.",
        "exec": "Run one hermes command on many hosts.",
        "desktop": "Show what to enter in Desktop's settings.",
    },
    "Go back": {
        "history": "List past applies.",
        "rollback": "Undo an apply.",
        "backup": "Archive each host's Hermes data.",
        "restore": "Put a backup's files back.",
    },
}


def overview() -> str:
    lines = []
    for topic, summaries in TOPICS.items():
        lines += [f"{topic}:", *(f"  {name:9}  {summary}" for name, summary in summaries.items()), ""]
    return _OVERVIEW.format(topics="".join(f"{line}\n" for line in lines))

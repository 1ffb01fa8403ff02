"""Past applies, and the way back from each. That is in files of their own, which only a rollback reads."""

from __future__ import annotations

import os

from hermes_ops.model.facts import Site
from hermes_ops.model.history import PastApply
from hermes_ops.model.record import Claim
from hermes_ops.onhost import record, stored
from hermes_ops.onhost.home import Home, open_home


def keep(home: Home, number: int, reversals: list[Claim]) -> None:
    os.makedirs(home.ours("history"), 0o700, exist_ok=True)
    claims = [claim._asdict() for claim in record.as_written(home, reversals)]
    stored.save(home, _name(number), {"claims": claims})
    stored.discard(home, _name(number - record.HISTORY_LENGTH))


def entries(site: Site) -> list[PastApply]:
    """Oldest first. An apply's own state and its peer entries are two transactions, and one entry here."""
    runs: dict[str, PastApply] = {}
    for row in record.load(open_home(site))["history"]:
        entry = PastApply(row["run"], row["at"], row["by"], row["commit"], [], row["undoes"])
        runs.setdefault(entry.run, entry).changes.extend(row["changes"])
    return [entry for entry in runs.values() if entry.changes]


def reversals(site: Site, salt: str, run: str) -> list[Claim]:
    """The last change first."""
    home = open_home(site)
    numbers = [row["id"] for row in record.load(home)["history"] if row["run"] == run]
    documents = filter(None, (stored.load(home, _name(number)) for number in numbers))
    return [claim for document in documents for claim in record.salted_claims(document, salt)][::-1]


def _name(number: int) -> str:
    return f"history/{number:06}.json"

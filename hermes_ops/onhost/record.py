"""The record on disk: what is managed here, what is still owed, and who applied what."""

from __future__ import annotations

import json
import time
from typing import TYPE_CHECKING

from hermes_ops.hermes import layout
from hermes_ops.model.digest import digest, salted
from hermes_ops.model.record import Claim, Debt, Record, Stamp
from hermes_ops.onhost import stored
from hermes_ops.onhost.home import Home, peek_env
from hermes_ops.onhost.stored import Document

if TYPE_CHECKING:
    from hermes_ops.model.transaction import Transaction

HISTORY_LENGTH = 100


def load(home: Home) -> Document:
    empty: Document = {
        "fleet": None,
        "last": None,
        "claims": [],
        "debts": {},
        "unproven": [],
        "history": [],
    }
    return stored.load(home, stored.RECORD) or empty


def save(home: Home, document: Document) -> None:
    stored.save(home, stored.RECORD, document)


def last_id(document: Document) -> int:
    return int(document["history"][-1]["id"]) if document["history"] else 0


def stamp(document: Document) -> str:
    return digest(json.dumps([document["fleet"], last_id(document)]))


def describe(document: Document, salt: str) -> Record:
    return Record(
        fleet=document["fleet"],
        last=document["last"] and Stamp(**document["last"]),
        claims=salted_claims(document, salt),
        debts={profile: Debt(**debt) for profile, debt in document["debts"].items()},
        unproven=[(profile, peer) for profile, peer in document["unproven"]],
    )


def salted_claims(document: Document, salt: str) -> list[Claim]:
    return [claim._replace(value=claim.value and salted(salt, claim.value)) for claim in _claims(document)]


def as_written(home: Home, claims: list[Claim]) -> list[Claim]:
    """With the digests of what each .env now holds, which only this side knows."""
    variables = {profile: peek_env(home.path(profile)) for profile in {claim.profile for claim in claims}}
    held = (variables[c.profile].get(str(c.path[0])) if c.file == layout.ENV else None for c in claims)
    return [
        claim if text is None else claim._replace(value=digest(text)) for claim, text in zip(claims, held)
    ]


def _claims(document: Document) -> list[Claim]:
    return [Claim(**{**row, "path": tuple(row["path"])}) for row in document["claims"]]


def after(home: Home, document: Document, transaction: Transaction, debts: dict[str, Debt]) -> Document:
    """The record once a transaction's files are written."""
    edits = transaction.edits
    claims = {claim.place: claim for claim in _claims(document)}
    for place in edits.released:
        del claims[place]
    claims.update((claim.place, claim) for claim in as_written(home, edits.claims))
    peers = {(claim.profile, claim.name) for claim in claims.values() if claim.resource == "peer"}
    entry = {
        "id": last_id(document) + 1,
        "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "run": digest(transaction.query.salt)[:8],
        "undoes": transaction.undoes,
        **transaction.stamp._asdict(),
        "changes": transaction.summary,
    }
    return {
        **document,
        "fleet": transaction.fleet,
        "last": document["last"] if transaction.stale else transaction.stamp._asdict(),
        "claims": [claim._asdict() for claim in claims.values()],
        "debts": {**document["debts"], **{profile: debt._asdict() for profile, debt in debts.items()}},
        "unproven": sorted(peers & {*map(tuple, document["unproven"]), *edits.unproven}),
        "history": [*document["history"], entry][-HISTORY_LENGTH:],
    }

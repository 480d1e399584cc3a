"""Fitted models, kept as the JSON that is served."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import Connection, bindparam, insert, select

from core.errors import CliquefitError
from store.database import Database
from store.fits import find, not_found
from store.records import StoredResult
from store.tables import results

_INSERT = insert(results)
_OF_FIT = select(results.c.candidate, results.c.chosen, results.c.result, results.c.statistics).where(
    results.c.fit_id == bindparam("fit")
)
_CHOSEN = _OF_FIT.where(results.c.chosen)
_OF_SIZE = _OF_FIT.where(results.c.candidate == bindparam("size"))


def put(connection: Connection, fit_id: str, outcome: Sequence[StoredResult]) -> None:
    for position, stored in enumerate(outcome):
        connection.execute(_INSERT, {"fit_id": fit_id, "position": position, **asdict(stored)})


def get(database: Database, fit_id: str, *, owner: str, candidate: int | None = None) -> StoredResult:
    with database.read() as connection:
        fit = find(connection, fit_id, owner)
        if fit.status != "succeeded":
            hint = "See" if fit.finished_at else "Wait for it with `Prefer: wait=60` on"
            detail = f"The fit has no result: its status is {fit.status}. {hint} GET /fits/{fit_id}."
            raise CliquefitError("conflict", detail)
        if row := connection.execute(_OF_SIZE if candidate else _CHOSEN, {"fit": fit_id, "size": candidate}).first():
            return StoredResult(*row)
    if candidate:
        raise CliquefitError("not_found", f"The fit has no candidate of size {candidate}. Its result lists them.")
    raise not_found(fit_id)

"""Ids, and the cursors that page through an owner's fits or datasets, newest first."""

import re
import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, tuple_

AnyRow = Row[*tuple[Any, ...]]

ID = re.compile(r"[0-9a-f]{32}")
# The creation time and the id of a page's last row, so that it still works if that row is deleted.
CURSOR = rf"^[0-9]{{1,12}}\.[0-9]{{1,20}}-{ID.pattern}$"


def new_id() -> str:
    return uuid.uuid4().hex


def page_of(
    connection: Connection, query: Select[*tuple[Any, ...]], *, owner: str, limit: int, after: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """The rows, and the cursor of the page after them."""
    created_at, row_id = query.selected_columns.created_at, query.selected_columns.id
    query = query.order_by(created_at.desc(), row_id.desc()).limit(limit + 1)
    if after is not None:
        last_time, last_id = after.split("-")
        query = query.where(tuple_(created_at, row_id) < (float(last_time), last_id))
    rows = connection.execute(query, {"owner": owner}).all()
    return rows[:limit], f"{rows[limit - 1].created_at!r}-{rows[limit - 1].id}" if len(rows) > limit else None

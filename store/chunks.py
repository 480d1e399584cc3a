"""Large values as runs of rows, since neither database takes a value over 1 GB."""

import io
import itertools
from collections.abc import Iterator
from typing import BinaryIO

from sqlalchemy import Column, Connection, bindparam, delete, insert, select

from store.tables import checkpoint_chunks, dataset_chunks

CHUNK_BYTES = 4 * 2**20


class Chunked:
    def __init__(self, key: Column[str]) -> None:
        table, matches = key.table, key == bindparam("key")
        self._key = key.name
        self._insert = insert(table)
        self._select = select(table.c.content).where(matches).order_by(table.c.position)
        self._select_one = self._select.where(table.c.position == bindparam("position"))
        self._delete = delete(table).where(matches)

    def put(self, connection: Connection, key: str, value: bytes) -> None:
        self.put_from(connection, key, io.BytesIO(value))

    def put_from(self, connection: Connection, key: str, file: BinaryIO) -> None:
        for position, chunk in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            connection.execute(self._insert, {self._key: key, "position": position, "content": chunk})

    def get(self, connection: Connection, key: str) -> bytes:
        """Empty if there is none."""
        return b"".join(connection.scalars(self._select, {"key": key}))

    def each(self, connection: Connection, key: str) -> Iterator[bytes]:
        """A query for each chunk, so that only one is in memory. They end early if the value is removed."""
        for position in itertools.count():
            if (chunk := connection.scalar(self._select_one, {"key": key, "position": position})) is None:
                return
            yield chunk

    def remove(self, connection: Connection, key: str) -> None:
        connection.execute(self._delete, {"key": key})


dataset_contents = Chunked(dataset_chunks.c.dataset_id)
checkpoints = Chunked(checkpoint_chunks.c.fit_id)

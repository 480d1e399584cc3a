"""Tables reach helper processes as files, so that the API's own process never holds one."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from anyio import open_file, to_thread

from app.service import Service
from core.errors import CliquefitError
from store import datasets

_BATCH_BYTES = 2 * 2**20


@asynccontextmanager
async def scratch_file() -> AsyncIterator[Path]:
    """The file does not exist yet: ext4 sends one that is overwritten to the disk as soon as it is closed."""
    try:
        with tempfile.TemporaryDirectory(prefix="cliquefit-") as folder:
            yield Path(folder, "table")
    except OSError as error:
        detail = f"The service cannot use its temporary folder: {error.strerror}. Try again shortly."
        raise CliquefitError("unavailable", detail) from error


@asynccontextmanager
async def dataset_file(service: Service, dataset_id: str, owner: str) -> AsyncIterator[Path]:
    async with scratch_file() as path:
        await to_thread.run_sync(partial(datasets.copy_table, service.database, dataset_id, path, owner=owner))
        yield path


async def fill(path: Path, chunks: AsyncIterator[bytes]) -> None:
    """In batches, as each write goes to a thread and back."""
    batch, size = [], 0
    async with await open_file(path, "wb") as file:
        async for chunk in chunks:
            batch.append(chunk)
            if (size := size + len(chunk)) >= _BATCH_BYTES:
                await file.writelines(batch)
                batch, size = [], 0
        await file.writelines(batch)

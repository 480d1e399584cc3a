"""The way in: a service's address, and fits on it."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self, Unpack
from urllib.parse import quote

import httpx

from cliquefit_client.connection import Connection, as_json
from cliquefit_client.data import Data, discard, inline, is_small, split, upload
from cliquefit_client.errors import RefusedError
from cliquefit_client.fit import Fit
from cliquefit_client.job import Job, OnProgress
from cliquefit_client.models import Model, read_model
from cliquefit_client.shapes import Json, Keywords, Layout, Status
from cliquefit_client.sheet import Sheet


class Client:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        retries: int = 6,
        timeout: float = 300,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """`timeout` limits one request's silence, in seconds, and not a fit's length."""
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("The URL must begin with http:// or https://.")
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):  # or httpx would quote it in an error
            raise ValueError("An API key holds only printable ASCII characters.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        patience = httpx.Timeout(timeout, connect=min(timeout, 10))
        http = httpx.Client(base_url=url, headers=headers, timeout=patience, transport=transport)
        self._connection = Connection(http, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def fit(
        self, model: Model, data: Data, *, on_progress: OnProgress | None = None, **keywords: Unpack[Keywords]
    ) -> Fit:
        """Fits a model, a dict or a file, to a frame, records, the API's `data` or a file, and waits."""
        return self.submit(model, data, **keywords).wait(on_progress=on_progress)

    def submit(self, model: Model, data: Data, **keywords: Unpack[Keywords]) -> Job:
        """As `fit`, but returns once the service has accepted it."""
        source, fields = split(data)
        options = dict(keywords)
        name = options.pop("name", None)
        fields |= {field: options.pop(field) for field in ("weight_column", "missing") if field in options}
        spec = dict(model) if isinstance(model, Mapping) else self.read_model(model)

        def post(cells: Json, uploaded: str | None = None) -> Job:
            body = as_json({"name": name, "model": spec, "data": fields | cells, "options": options})
            headers = {"Idempotency-Key": uuid.uuid4().hex, "Content-Type": "application/json"}
            return Job(self._connection, self._connection.send("POST", "fits", body, headers=headers).json(), uploaded)

        if source is None:
            return post({})
        if isinstance(source, Sheet) and is_small(source):
            try:
                return post(next(inline(source, source.rows or 1)))
            except RefusedError as refusal:
                if refusal.status != 413:  # long labels, or a low limit: then the data go as a file
                    raise
        dataset_id = upload(self._connection, source)
        try:
            return post({"dataset_id": dataset_id}, dataset_id)
        except Exception:
            discard(self._connection, dataset_id)
            raise

    def job(self, id: str) -> Job:
        """A fit that was submitted earlier."""
        return Job(self._connection, self._connection.send("GET", f"fits/{quote(id, safe='')}").json())

    def jobs(self, status: Status | None = None) -> Iterator[Job]:
        """Your fits, newest first."""
        after = None
        while True:
            page = self._connection.send("GET", "fits", params={"status": status, "after": after}).json()
            yield from (Job(self._connection, state) for state in page["items"])
            if not (after := page["next"]):
                return

    def read_model(self, path: str | os.PathLike[str], *, hidden: Iterable[str] = ()) -> Json:
        """A network file or a JSON model, as a dict to edit. `hidden` names variables that are never observed."""
        return read_model(self._connection, Path(path), hidden)

    def upload(self, data: Data, **layout: Unpack[Layout]) -> Json:
        """Stores a table for many fits, until it is deleted. Returns the `data` to give them."""
        source, fields = split(data)
        if source is None:
            raise ValueError("These data hold no cells to upload.")
        return fields | {"dataset_id": upload(self._connection, source, layout)}

    def delete_upload(self, data: Mapping[str, str]) -> None:
        """Takes what `upload` returned."""
        self._connection.send("DELETE", f"datasets/{quote(data['dataset_id'], safe='')}")

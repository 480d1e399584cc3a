"""Requests to the service, repeated while it is busy or away."""

import itertools
import json
import random
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import sleep
from typing import IO, Any

import httpx

from cliquefit_client.cells import plain
from cliquefit_client.errors import RefusedError, UnreachableError

_TRY_AGAIN = (429, 502, 503, 504)
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10


class Connection:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self._http, self._retries = http, retries

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        query = {name: value for name, value in (params or {}).items() if value is not None}
        attempts = itertools.count()
        while True:
            attempt = next(attempts)
            pause = min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.25)
            if attempt and not isinstance(body, bytes | None):
                body.seek(0)
            try:
                response = self._http.request(method, path, content=body, params=query, headers=headers)
            except httpx.TransportError as error:
                if attempt >= self._retries:
                    address = self._http.base_url.copy_with(userinfo=b"")
                    raise UnreachableError(f"No answer from {address}: {error}. Is the service running?") from error
            else:
                if response.is_success:
                    return response
                if response.status_code not in _TRY_AGAIN or attempt >= self._retries:
                    raise _refusal(response)
                pause = _retry_after(response, pause)
            sleep(pause)


def as_json(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":"), allow_nan=False, default=plain).encode()


def _retry_after(response: httpx.Response, default: float) -> float:
    """The service gives seconds, and a gateway may give a date."""
    text = response.headers.get("Retry-After", "")
    try:
        seconds = int(text) if text.isdecimal() else (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return default
    return max(0, seconds)


def _refusal(response: httpx.Response) -> RefusedError:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return RefusedError(response.json())
    detail = f"The answer was {response.status_code} {response.reason_phrase}, and not from cliquefit. Check the URL."
    return RefusedError({"status": response.status_code, "code": "http_error", "detail": detail})

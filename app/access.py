"""Who may call: the owner of an API key or, where there are no keys, programs on this machine."""

import hashlib
import hmac
import ipaddress
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.service import service_of
from core.errors import CliquefitError

# The owner of every fit where there are no keys.
LOCAL_OWNER = "local"

_bearer = HTTPBearer(auto_error=False, description="Needed where the service has API keys.")


async def authenticate(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> str:
    keys = (await service_of(request)).settings.api_keys
    if not keys:
        return LOCAL_OWNER
    # Digests are of one length, and every key is tried, so the time taken tells nothing.
    offered = _digest(credentials.credentials if credentials else "")
    owners = [owner for owner, key in keys if hmac.compare_digest(_digest(key.get_secret_value()), offered)]
    if not owners:
        raise CliquefitError("unauthorized", "Send a valid API key, as `Authorization: Bearer KEY`.")
    return owners[0]


Owner = Annotated[str, Depends(authenticate)]


def refuse_other_sites(request: Request) -> None:
    """Without keys, any web page could reach the service through its visitor's browser."""
    host = request.headers.get("host", "")
    if not _is_loopback(host):
        detail = "Without API keys, the service answers only as localhost. Set CLIQUEFIT_API_KEYS."
        raise CliquefitError("forbidden", detail)
    if request.method not in ("GET", "HEAD"):
        same_site = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        origin = request.headers.get("origin")
        if not same_site or (origin is not None and origin.partition("://")[2] != host):
            raise CliquefitError("forbidden", "Pages of other sites cannot send requests to this service.")


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()

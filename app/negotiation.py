"""Whether a caller wants a table as CSV or as JSON."""

import re
from typing import Annotated

from fastapi import Depends, Request

CSV = "text/csv; charset=utf-8"
JSON = "application/json"

_WEIGHT = re.compile(r";q=([01](?:\.[0-9]*)?)")


async def _prefers_csv(request: Request) -> bool:
    weights = {}
    for entry in ",".join(request.headers.getlist("accept")).lower().replace(" ", "").split(","):
        weight = _WEIGHT.search(entry)
        weights[entry.partition(";")[0]] = float(weight[1]) if weight else 1.0
    return weights.get("text/csv", 0) > weights.get(JSON, 0)


PrefersCsv = Annotated[bool, Depends(_prefers_csv)]

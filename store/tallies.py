"""Counts and durations for the metrics. They live in SQL, so they cover every process and outlive fits."""

import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select

from store.database import Database, Now
from store.queue import IS_HELD, IS_WAITING
from store.tables import fits, tallies

Series = Literal["waited", "succeeded", "failed", "cancelled", "lost_worker"]

# Upper bounds in seconds; one more bucket holds the rest. Stored rows name them by position.
BOUNDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)

_INSERT = insert(tallies)


@dataclass
class Histogram:
    events: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    seconds: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    waiting: int
    running: int
    longest_wait_seconds: float
    histograms: defaultdict[str, Histogram]


def record(connection: Connection, series: Series, seconds: float = 0.0) -> None:
    bucket = bisect.bisect_left(BOUNDS, seconds)
    connection.execute(_INSERT, {"series": series, "bucket": bucket, "events": 1, "seconds": seconds})


def snapshot(database: Database) -> Snapshot:
    queue = select(func.count(), Now() - func.min(fits.c.waiting_since))
    held = select(func.count()).where(IS_HELD)
    with database.read() as connection:
        waiting, longest_wait = connection.execute(queue.where(IS_WAITING)).one()
        running = connection.execute(held).scalar_one()
        return Snapshot(waiting, running, longest_wait or 0.0, _add_up(connection.execute(select(tallies))))


def compact(database: Database) -> None:
    """Replace the rows by their sums."""
    with database.write() as connection:
        histograms = _add_up(connection.execute(delete(tallies).returning(tallies)))
        sums = []
        for series, histogram in histograms.items():
            rows = [
                {"series": series, "bucket": bucket, "events": events, "seconds": 0.0}
                for bucket, events in enumerate(histogram.events)
                if events
            ]
            rows[0]["seconds"] = histogram.seconds
            sums += rows
        if sums:
            connection.execute(_INSERT, sums)


def _add_up(rows: Iterable[tuple[str, int, int, float]]) -> defaultdict[str, Histogram]:
    histograms: defaultdict[str, Histogram] = defaultdict(Histogram)
    for series, bucket, events, seconds in rows:
        histograms[series].events[bucket] += events
        histograms[series].seconds += seconds
    return histograms

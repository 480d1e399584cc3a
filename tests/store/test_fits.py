from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from core.errors import CliquefitError
from core.result import Progress, TraceSegment
from store import chunks, fits, recovery, results, tables, traces
from store.records import StoredResult

OUTCOME = [StoredResult(None, True, b"result", b"{}")]
TRACE = [TraceSegment(restart=0, first_iteration=0, loglik=[-1], objective=[-1])]


def refusal(action, *arguments, **options):
    with pytest.raises(CliquefitError) as caught:
        action(*arguments, **options)
    return caught.value.code


def tables_in_use(database):
    with database.read() as connection:
        counts = {n: connection.scalar(select(func.count()).select_from(t)) for n, t in tables.metadata.tables.items()}
    return {name for name, count in counts.items() if count}


def test_a_new_fit_is_queued(submit, job):
    name = "'; DROP TABLE fits; -- ✓ %s"
    fit = job(submit(name=name))
    assert (fit.name, fit.status, fit.attempts, fit.started_at, fit.error) == (name, "queued", 1, None, None)
    assert abs(fit.created_at - datetime.now(UTC)) < timedelta(minutes=10)


def test_data_come_back_whole_from_their_chunks(submit, claim, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 7)
    submit(table=bytes(range(256)))
    assert claim().load() == (b"{}", bytes(range(256)), None, 1)


def test_concurrent_repeats_are_one_fit(database, submit):
    for key in "abcde":
        with ThreadPoolExecutor(8) as pool:
            assert len(set(pool.map(lambda key: submit(key=key), key * 8))) == 1
    assert len(fits.page(database, owner="ann", limit=100).items) == 5
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.datasets)) == 5


def test_a_key_belongs_to_one_request_of_one_owner(submit):
    first = submit(key="k")
    assert refusal(submit, key="k", table=b"other") == refusal(submit, key="k", name="other") == "conflict"
    assert submit("bob", key="k") != first


def test_a_full_queue_refuses_only_its_owners_new_fits(submit, job):
    first = submit(key="k", max_waiting=1)
    assert refusal(submit, max_waiting=1) == "overloaded"
    assert submit(key="k", max_waiting=1) == first
    assert job(submit("bob", max_waiting=1), "bob").status == "queued"


def test_pages_run_newest_first_and_survive_deletions(database, submit):
    ids = [submit() for _ in range(5)][::-1]
    submit("bob")
    first = fits.page(database, owner="ann", limit=2)
    fits.remove(database, ids[1], owner="ann")
    rest = fits.page(database, owner="ann", limit=3, after=first.next)
    assert ([job.id for job in first.items + rest.items], rest.next) == (ids, None)

    fits.cancel(database, ids[3], owner="ann")
    assert [job.id for job in fits.page(database, owner="ann", limit=9, status="cancelled").items] == [ids[3]]


def test_only_the_owner_finds_a_fit(database, submit, job):
    fit_id = submit()
    for action in (fits.get, fits.stop, fits.cancel, fits.remove, results.get, traces.read):
        assert refusal(action, database, fit_id, owner="bob") == "not_found"
        assert refusal(action, database, "no\0such", owner="ann") == "not_found"
    assert job(fit_id).status == "queued"


def test_stop_cancels_a_fit_that_never_started(database, submit, claim):
    assert fits.stop(database, submit(), owner="ann").status == "cancelled"
    assert claim() is None


def test_a_finished_fit_stays_as_it_is(database, submit, claim, job):
    fit_id = submit()
    assert refusal(results.get, database, fit_id, owner="ann") == "conflict"
    claim().succeed(TRACE, Progress(), OUTCOME)
    finished = job(fit_id)
    assert fits.stop(database, fit_id, owner="ann") == fits.cancel(database, fit_id, owner="ann") == finished
    assert results.get(database, fit_id, owner="ann") == OUTCOME[0]


def test_delete_leaves_nothing_of_a_fit(database, submit, claim):
    ids = [submit(), submit()]
    claim().succeed(TRACE, Progress(), OUTCOME)
    claim().save(TRACE, Progress(), b"state")
    for fit_id in ids:
        fits.remove(database, fit_id, owner="ann")
    assert tables_in_use(database) == {"tallies", "recent_usage"}


def test_retention_removes_only_fits_that_ended_long_enough_ago(database, submit):
    ended, waiting = submit(), submit()
    fits.cancel(database, ended, owner="ann")
    recovery.erase_finished(database, older_than_seconds=3600)
    assert len(fits.page(database, owner="ann", limit=9).items) == 2
    recovery.erase_finished(database, older_than_seconds=0)
    assert [job.id for job in fits.page(database, owner="ann", limit=9).items] == [waiting]

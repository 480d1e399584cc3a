import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from core.errors import CliquefitError
from core.result import Progress, TraceSegment
from store import fits, queue, recovery, tables, tallies, traces
from store.database import UnavailableError
from store.leases import Holder, LeaseLostError
from store.records import StoredResult

OUTCOME = [StoredResult(None, True, b"result", b"{}")]


def item(restart, first, *values):
    return TraceSegment(restart=restart, first_iteration=first, loglik=values, objective=[v - 1 for v in values])


def trace_of(database, fit_id, after=0):
    segments, cursor = traces.read(database, fit_id, owner="ann", after=after)
    return [item(s.restart, s.first_iteration, *s.loglik) for s in segments], cursor


def set_usage(database, fit_id, seconds):
    with database.write() as connection:
        connection.execute(update(tables.fits).where(tables.fits.c.id == fit_id).values(used_seconds=seconds))


def test_each_fit_is_claimed_once(submit, claim):
    ids = [submit() for _ in range(40)]
    with ThreadPoolExecutor(6) as pool:
        claimed = pool.map(lambda _: [lease.fit_id for lease in iter(claim, None)], range(6))
    assert sorted(fit_id for batch in claimed for fit_id in batch) == sorted(ids)


def test_a_hand_over_resumes_and_costs_no_life(submit, claim, job):
    fit_id = submit()
    lease = claim()
    lease.save([], Progress(iterations=1), b"a longer, older state")
    lease.save([], Progress(iterations=2), b"state")
    lease.release()
    waiting = job(fit_id)
    assert (waiting.status, waiting.attempts, waiting.progress.iterations) == ("running", 1, 2)
    assert claim().load().checkpoint == b"state"
    assert job(fit_id).started_at == waiting.started_at


@pytest.mark.parametrize("loss", ["expired", "reclaimed by another", "cancelled"])
def test_a_stale_worker_changes_nothing(database, submit, claim, job, loss):
    fit_id, stale = submit(), claim(seconds=-1)
    if loss == "cancelled":
        fits.cancel(database, fit_id, owner="ann")
    else:
        recovery.reclaim_expired(database)
    if loss == "reclaimed by another":
        claim()
    before = job(fit_id)
    for write in (
        stale.news,
        stale.renew,
        stale.release,
        lambda: stale.save([item(0, 0, -5)], Progress(iterations=9), b"state"),
        lambda: stale.succeed([item(0, 0, -5)], Progress(), OUTCOME),
        lambda: stale.end_without_model("failed", CliquefitError("internal", "late")),
    ):
        with pytest.raises(LeaseLostError):
            write()
    assert (job(fit_id), trace_of(database, fit_id)) == (before, ([], 0))


def test_the_third_lost_worker_fails_the_fit(database, submit, claim, job):
    fit_id = submit()
    for attempts, status in [(2, "running"), (3, "running"), (4, "failed")]:
        claim(seconds=-1)
        recovery.reclaim_expired(database)
        assert (job(fit_id).attempts, job(fit_id).status) == (attempts, status)
    assert (job(fit_id).error.code, claim()) == ("worker_lost", None)


def test_only_a_dead_workers_fit_is_reclaimed(database, submit, claim, job):
    ids = [submit(), submit()]
    claim(pid=1), claim(pid=2)
    recovery.reclaim_expired(database)
    recovery.reclaim_from(database, Holder("another host", 1))
    recovery.reclaim_from(database, Holder("host", 2))
    assert [job(fit_id).attempts for fit_id in ids] == [1, 2]


def test_cancel_racing_the_finish_has_one_winner(database, submit, claim, job):
    def finish(lease):
        with contextlib.suppress(LeaseLostError):
            lease.succeed([], Progress(), OUTCOME)
            return "succeeded"
        return "cancelled"

    statuses = []
    with ThreadPoolExecutor(2) as pool:
        for _ in range(30):
            fit_id = submit()
            finishing = pool.submit(finish, claim())
            statuses.append(fits.cancel(database, fit_id, owner="ann").status)
            assert statuses[-1] == finishing.result() == job(fit_id).status
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.results)) == statuses.count("succeeded")


def test_a_save_whose_acknowledgement_was_lost_is_stored_once(database, submit, claim, monkeypatch):
    fit_id, lease, write = submit(), claim(), database.write

    @contextlib.contextmanager
    def unacknowledged():
        with write() as connection:
            yield connection
        raise UnavailableError

    lease.save([item(0, 0, -9)], Progress(), b"state")
    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(database, "write", unacknowledged)
        lease.save([item(0, 1, -8)], Progress(), b"state")
    lease.save([item(0, 1, -8)], Progress(), b"state")
    assert trace_of(database, fit_id) == ([item(0, 0, -9), item(0, 1, -8)], 2)


def test_a_trace_is_read_by_restart_from_any_cursor(database, submit, claim, monkeypatch):
    monkeypatch.setattr(traces, "_SEGMENTS_PER_READ", 2)
    fit_id, lease = submit(), claim()
    lease.save([item(1, 0, -7), item(0, 0, -9, -0.1)], Progress(), b"state")
    _, cursor = trace_of(database, fit_id)
    lease.release()
    claim().succeed([item(0, 2, -1e-300)], Progress(), OUTCOME)
    assert trace_of(database, fit_id)[0] == [item(0, 0, -9, -0.1), item(0, 2, -1e-300), item(1, 0, -7)]
    assert trace_of(database, fit_id, cursor)[0] == [item(0, 2, -1e-300)]


def test_an_old_cursor_sees_a_trace_that_began_again(database, submit, claim):
    fit_id, lease = submit(), claim()
    lease.save([item(0, 0, -9)], Progress(), b"state")
    _, cursor = trace_of(database, fit_id)
    lease.rewind(Progress(), resumed=False)
    lease.save([item(0, 0, -4)], Progress(), b"state")
    assert trace_of(database, fit_id)[0] == trace_of(database, fit_id, cursor)[0] == [item(0, 0, -4)]


def test_a_resumed_trace_goes_back_to_its_checkpoint(database, submit, claim, job):
    fit_id, lease = submit(), claim()
    lease.save([item(0, 0, -9)], Progress(iterations=1), b"state")
    for _ in range(2):
        lease.save([item(0, 1, -8)], Progress(iterations=2), None)
        lease.release()
        stale, lease = lease, claim()
        with pytest.raises(LeaseLostError):
            stale.rewind(Progress(), resumed=False)
        assert lease.load().checkpoint == b"state"
        lease.rewind(Progress(iterations=1), resumed=True)
        assert (trace_of(database, fit_id)[0], job(fit_id).progress.iterations) == ([item(0, 0, -9)], 1)


def test_the_fit_that_has_run_least_goes_first(database, submit, claim):
    long, first, second = submit(), submit(), submit()
    set_usage(database, long, 5)
    assert [lease.fit_id for lease in iter(claim, None)] == [first, second, long]


def test_a_busy_owner_waits_for_a_quiet_one_until_its_usage_is_old(database, submit, claim, monkeypatch):
    busy, quiet = [submit("ann"), submit("ann")], [submit("bob"), submit("bob")]
    with database.write() as connection:
        queue.charge(connection, "ann", 10)
    queue.forget_old_usage(database)
    assert claim().fit_id == quiet[0]
    monkeypatch.setattr(queue, "USAGE_WINDOW_SECONDS", 0)
    queue.forget_old_usage(database)
    assert claim().fit_id == busy[0]


def test_a_holder_is_outranked_only_by_a_better_claim(database, submit, claim):
    longer = submit()
    lease = claim()
    lease.release()
    set_usage(database, longer, 3600)
    submit()
    lease = claim()
    lease.renew()
    assert (lease.is_outranked(), lease.news().stop_waiting) == (False, False)
    fits.stop(database, longer, owner="ann")
    assert (lease.is_outranked(), lease.news().stop_waiting) == (True, True)
    assert claim().stop_requested
    assert not lease.is_outranked()
    submit()
    assert lease.is_outranked()


def test_tallies_outlive_compaction_and_deletion(database, submit, claim):
    ids = [submit() for _ in range(4)]
    claim().succeed([], Progress(), OUTCOME)
    claim().succeed([], Progress(), OUTCOME)
    claim()
    before = tallies.snapshot(database)
    assert (before.waiting, before.running) == (1, 1)
    assert {name: sum(h.events) for name, h in before.histograms.items()} == {"waited": 3, "succeeded": 2}
    fits.remove(database, ids[0], owner="ann")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(tallies.compact, [database] * 3))
    after = tallies.snapshot(database).histograms
    assert after["succeeded"].events == before.histograms["succeeded"].events
    assert after["waited"].seconds == pytest.approx(before.histograms["waited"].seconds)

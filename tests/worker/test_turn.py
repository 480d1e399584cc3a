"""The corners of a turn that signals cannot hit on purpose."""

import contextlib
import json
import logging

import pytest

from app.conversions import check_request
from core.fitting.fit import Fit
from store import fits, leases, recovery, results, schema, traces
from tests.support import workloads
from tests.support.servers import eventually
from worker import logs, turn
from worker.settings import Settings
from worker.turn import Shutdown, Turn


class Bench:
    def __init__(self, folder):
        self.settings = Settings(data_dir=folder, threads=2)
        self.database = self.settings.open_database()
        schema.migrate(self.database)

    def submit(self, request):
        submission = check_request(json.dumps(request).encode(), self.settings.limits())
        return fits.submit(self.database, submission, owner="ann", max_waiting=9).id

    def claim(self):
        return leases.claim(self.database, leases.Holder("host", 1), seconds=60)

    def take_turn(self, shutdown=None):
        return Turn(self.claim(), self.settings, shutdown or Shutdown()).take()

    def trace(self, fit_id):
        segments, _ = traces.read(self.database, fit_id, owner="ann")
        return [(s.restart, s.first_iteration + n, x) for s in segments for n, x in enumerate(s.loglik)]

    def outcome(self, fit_id):
        return json.loads(results.get(self.database, fit_id, owner="ann").result), self.trace(fit_id)


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    with contextlib.closing(bench.database):
        yield bench


@pytest.fixture
def take_short_turn(bench, monkeypatch):
    """A turn that a shutdown ends after three steps."""

    def take():
        shutdown, steps = Shutdown(), []

        class ShortFit(Fit):
            def advance(self):
                steps.append(super().advance())
                shutdown.requested = len(steps) == 3

        with monkeypatch.context() as patch:
            patch.setattr(turn, "Fit", ShortFit)
            return bench.take_turn(shutdown)

    return take


def test_a_fit_cut_into_many_turns_is_the_same_fit(bench, take_short_turn):
    whole = bench.submit(workloads.counted(20_000, rows=100))
    bench.take_turn()
    cut, turns = bench.submit(workloads.counted(20_000, rows=100)), 1
    while take_short_turn() is None:
        turns += 1
    assert turns > 2
    assert bench.outcome(cut) == bench.outcome(whole)


def test_a_checkpoint_of_another_version_starts_the_fit_and_its_trace_afresh(bench, take_short_turn, monkeypatch):
    whole = bench.submit(workloads.counted(20_000, rows=100))
    bench.take_turn()
    upgraded = bench.submit(workloads.counted(20_000, rows=100))
    assert take_short_turn() is None
    monkeypatch.setattr(turn, "Fit", lambda problem, checkpoint, **options: Fit(problem, **options))
    assert bench.take_turn() == "succeeded"
    assert bench.outcome(upgraded) == bench.outcome(whole)


@pytest.mark.parametrize("has_checkpoint", [False, True])
def test_a_worker_lost_with_the_trace_ahead_of_the_checkpoint_changes_nothing(
    bench, take_short_turn, monkeypatch, has_checkpoint
):
    whole = bench.submit(workloads.counted(20_000, rows=100))
    bench.take_turn()
    lost = bench.submit(workloads.counted(20_000, rows=100))
    if has_checkpoint:
        take_short_turn()
    before = bench.trace(lost)

    class DyingFit(Fit):
        def advance(self):
            if bench.trace(lost) != before:
                raise leases.LeaseLostError
            super().advance()

    with monkeypatch.context() as patch:
        for name in ("FIRST_SAVE_SECONDS", "SMALL_CHECKPOINT_BYTES", "CHECKPOINT_BYTES_PER_SECOND"):
            patch.setattr(turn, name, 0)
        patch.setattr(turn, "Fit", DyingFit)
        assert bench.take_turn() is None
    recovery.reclaim_from(bench.database, leases.Holder("host", 1))
    assert bench.take_turn() == "succeeded"
    assert bench.outcome(lost) == bench.outcome(whole)


def test_a_fit_stopped_between_turns_keeps_its_model(bench, take_short_turn):
    fit_id = bench.submit(workloads.endless(rows=100))
    take_short_turn()
    fits.stop(bench.database, fit_id, owner="ann")
    assert bench.take_turn() == "succeeded"
    assert bench.outcome(fit_id)[0]["stop_reason"] == "stopped"


@pytest.mark.parametrize("action", [fits.stop, fits.cancel])
def test_a_fit_ended_while_it_plans_is_cancelled(bench, monkeypatch, action):
    fit_id = bench.submit(workloads.tiny())

    def plan_for_ever(problem, interrupt, **_):
        action(bench.database, fit_id, owner="ann")
        eventually(interrupt)

    monkeypatch.setattr(turn, "Fit", plan_for_ever)
    assert bench.take_turn() == ("cancelled" if action is fits.stop else None)
    assert fits.get(bench.database, fit_id, owner="ann").status == "cancelled"


def test_fits_on_one_host_share_its_threads(bench, monkeypatch):
    threads = []

    def counting(problem, **options):
        threads.append(options["threads"])
        return Fit(problem, **options)

    monkeypatch.setattr(turn, "Fit", counting)
    for _ in range(3):
        bench.submit(workloads.tiny())
    bench.take_turn()
    bench.claim()
    bench.take_turn()
    assert threads == [2, 1]


def test_a_bug_fails_the_fit_and_logs_none_of_its_data(bench, monkeypatch, capsys):
    def buggy(spec, *_):
        raise KeyError(spec.model.variables[1].name)

    monkeypatch.setattr(turn, "prepare", buggy)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure("info")
    fit_id = bench.submit(workloads.tiny())
    assert bench.take_turn() == "failed"
    assert fits.get(bench.database, fit_id, owner="ann").error.code == "internal"
    log = capsys.readouterr().err
    event = json.loads(log.splitlines()[0])
    assert (event["fit"], event["exception"].endswith("KeyError")) == (fit_id, True)
    assert "in buggy" in log
    assert "grass" not in log

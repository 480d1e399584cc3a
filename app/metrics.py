"""The store's tallies in Prometheus's format."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from store.job import Ending
from store.tallies import BOUNDS, Histogram, Snapshot

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4


def render(snapshot: Snapshot) -> bytes:
    return generate_latest(_Collector(snapshot))


@dataclass
class _Collector:
    snapshot: Snapshot

    def collect(self) -> Iterator[Metric]:
        now, histograms = self.snapshot, self.snapshot.histograms
        yield GaugeMetricFamily("cliquefit_fits_waiting", "Fits waiting for a worker.", now.waiting)
        yield GaugeMetricFamily("cliquefit_fits_running", "Fits that a worker holds.", now.running)
        yield GaugeMetricFamily(
            "cliquefit_longest_wait_seconds", "The longest wait now under way.", now.longest_wait_seconds
        )
        lost = sum(histograms["lost_worker"].events)
        yield CounterMetricFamily("cliquefit_workers_lost", "Workers that died holding a fit.", lost)

        waits = HistogramMetricFamily("cliquefit_wait_seconds", "From submission to a fit's first turn.")
        _add(waits, [], histograms["waited"])
        ended = CounterMetricFamily("cliquefit_fits_ended", "Fits by outcome.", labels=["status"])
        runs = HistogramMetricFamily("cliquefit_run_seconds", "Running time of ended fits.", labels=["status"])
        for status in get_args(Ending):
            ended.add_metric([status], sum(histograms[status].events))
            _add(runs, [status], histograms[status])
        yield from (waits, ended, runs)


def _add(family: HistogramMetricFamily, labels: list[str], histogram: Histogram) -> None:
    bounds = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
    family.add_metric(labels, list(zip(bounds, itertools.accumulate(histogram.events), strict=True)), histogram.seconds)

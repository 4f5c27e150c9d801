"""Health for load balancers, and metrics for Prometheus. Neither names a case or a person."""

import shutil
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from annotations.models import Case
from indexer.jobs import workers
from indexer.jobs.kinds import QUEUES
from indexer.models import Job
from indexer.operations import schema

# With less room than this, the next save may fail.
FULL_BELOW_BYTES = 16 * 2**20


def is_ready() -> bool:
    """Without a broker or workers people can still edit, so only the database and the disk decide."""
    try:
        return shutil.disk_usage(settings.HOME.root).free >= FULL_BELOW_BYTES and schema.is_up_to_date()
    except DatabaseError:
        return False


class SiteCollector(Collector):
    """Read from the database, so that any web process gives the whole site's figures."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _counts("scopeline_jobs", "Jobs by kind and state.", Job, "kind", "state")
        yield _counts("scopeline_cases", "Cases by status.", Case, "status")
        alive, serving = workers.alive(), GaugeMetricFamily("scopeline_workers", "Live workers.", labels=["queue"])
        for queue in QUEUES:
            serving.add_metric([queue], alive[queue])
        yield serving
        now = timezone.now()
        oldest = Job.objects.filter(state=Job.State.QUEUED).aggregate(at=Min("created_at", default=now))["at"]
        yield GaugeMetricFamily(
            "scopeline_queue_wait_seconds", "Of the oldest waiting job.", (now - oldest).total_seconds()
        )
        yield GaugeMetricFamily(
            "scopeline_free_bytes", "Under SCOPELINE_HOME.", shutil.disk_usage(settings.HOME.root).free
        )


def _counts(name: str, description: str, model: Any, *fields: str) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, description, labels=fields)
    for *labels, count in model.objects.order_by().values_list(*fields).annotate(Count("pk")):
        gauge.add_metric(labels, count)
    return gauge

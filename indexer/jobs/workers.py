"""Which workers there are. Celery's own way to ask needs a broker with broadcasts, which the embedded one is not."""

from collections import Counter
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from indexer.models import Worker

SILENCE = timedelta(seconds=60)


def check_in(name: str, queue: str) -> None:
    Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen_at": timezone.now()})
    Worker.objects.exclude(_seen_lately()).delete()


def check_out(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def alive() -> Counter[str]:
    """How many serve each queue."""
    return Counter(Worker.objects.filter(_seen_lately()).values_list("queue", flat=True))


def _seen_lately() -> Q:
    """And not in the future, which is where a clock that is set back leaves a dead worker."""
    now = timezone.now()
    return Q(seen_at__range=(now - SILENCE, now + SILENCE))

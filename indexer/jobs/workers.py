"""Which workers there are. Celery's own way to ask needs a broker with broadcasts, which the embedded one is not."""

from collections import Counter
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from msgspec.structs import asdict

from indexer.models import Worker
from inference.cards import PASSED, Verdict

SILENCE = timedelta(seconds=60)


def check_in(name: str, queue: str, card: str = "", verdict: Verdict = PASSED) -> None:
    details = {"queue": queue, "seen_at": timezone.now(), "card": card, **asdict(verdict)}
    Worker.objects.update_or_create(name=name, defaults=details)
    Worker.objects.exclude(_seen_lately()).delete()


def check_out(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def alive() -> Counter[str]:
    """How many serve each queue."""
    return Counter(Worker.objects.filter(_seen_lately()).values_list("queue", flat=True))


def cards() -> list[Worker]:
    """A living worker for each machine, kind of card and verdict."""
    living = Worker.objects.filter(_seen_lately()).exclude(card="").order_by("name")
    return list({(each.machine, each.card, each.problem, each.decoding_problem): each for each in living}.values())


def why_cards_are_unused() -> list[str]:
    return [
        f"The {each.card} in {each.machine} is not used, so models run on the CPU there. {each.problem}"
        for each in cards()
        if each.problem
    ]


def _seen_lately() -> Q:
    """And not in the future, which is where a clock that is set back leaves a dead worker."""
    now = timezone.now()
    return Q(seen_at__range=(now - SILENCE, now + SILENCE))

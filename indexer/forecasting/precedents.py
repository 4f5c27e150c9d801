"""Real clips from other cases, in which the predicted step followed a similar moment."""

import math
from collections.abc import Iterator
from itertools import takewhile

from django.db.models import Exists, OuterRef
from django.urls import reverse
from msgspec import Struct

from annotations.models import Case
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import choosing
from indexer.forecasting.next_steps import PLAUSIBLE, next_steps
from indexer.forecasting.outlook import Guess, State, state
from indexer.forecasting.seconds import CaseSeconds
from indexer.media.playback import Playback
from indexer.models import Video
from inference.recording import UNLABELLED, Labels, runs

MAX_CLIPS = 3
MAX_CASES = 60  # the newest are searched
LEAD_IN, LEAD_OUT = 4, 8


class Precedent(Struct):
    case: str
    second: int  # where the step begins, in case time
    after: State
    page_url: str
    video_url: str | None  # with the clip's span as a media fragment; only if nothing in it is hidden or covered
    case_id: int
    start: int  # of the clip, in seconds of case time
    end: int
    has_video: bool


class Alternative(Struct):
    step: Guess  # with its chance of being the next label
    is_plausible: bool
    clips: list[Precedent]  # none unless it is


class SimilarClips(Struct):
    step: Guess | None  # the likeliest next label
    is_plausible: bool
    clips: list[Precedent]
    alternatives: list[Alternative]  # the other plausible ones


def similar_clips(case: Case, at_us: int, *, as_it_looked: bool = False) -> SimilarClips:
    seconds = choosing.current_seconds(case, as_it_looked=as_it_looked)
    second = choosing.labelled_second(seconds, at_us)
    if not (steps := next_steps(seconds, second)):
        return SimilarClips(None, False, [], [])
    trusted = case.project.cases.exclude(trusted_revision=None).select_related("trusted_revision")
    cases = trusted.exclude(pk__in=[case.pk, *seconds.twins])
    # Those with video first, since a clip is wanted.
    newest = cases.order_by(Exists(Video.objects.filter(part__case=OuterRef("pk"))).desc(), "-pk")[:MAX_CASES]
    others = [CaseSeconds(each, each.trusted_revision, seconds.taxonomy) for each in newest if each.trusted_revision]
    past = seconds.label_ids[: second + 1]
    first, *rest = (
        Alternative(step, is_plausible, _clips(step.label, past, others) if is_plausible else [])
        for step in steps
        for is_plausible in [step.probability >= PLAUSIBLE]
    )
    return SimilarClips(first.step, first.is_plausible, first.clips, rest)


def _clips(step: int, past: Labels, others: list[CaseSeconds]) -> list[Precedent]:
    labels, starts, _ = runs(past)
    recent, dwell = labels[labels != UNLABELLED][::-1][:2].tolist(), len(past) - int(starts[-1])
    best_of_each = [(*max(found), other) for other in others if (found := list(_onsets(other, step, recent, dwell)))]
    best_of_each.sort(key=lambda found: (bool(found[-1].videos), found[0]), reverse=True)
    return [_clip(other, onset, before) for _, onset, before, other in best_of_each[:MAX_CLIPS]]


def _onsets(other: CaseSeconds, step: int, recent: list[int], dwell: int) -> Iterator[tuple[list[float], int, int]]:
    """Each start of the step, with how like the present its run-up was, and the label that it followed."""
    labels, starts, ends = (column.tolist() for column in runs(other.label_ids))
    known = [run for run, label in enumerate(labels) if label != UNLABELLED]
    for place, run in enumerate(known[1:], 1):
        earlier = [labels[each] for each in reversed(known[max(place - 2, 0) : place])]
        if labels[run] == step != earlier[0]:
            kinship = [_kinship(other.taxonomy, *pair) for pair in zip(recent, earlier, strict=False)]
            stay = ends[known[place - 1]] - starts[known[place - 1]]
            yield [*(*kinship, 0)[:2], -abs(math.log(stay / dwell))], starts[run], earlier[0]


def _kinship(taxonomy: Taxonomy, one: int, other: int) -> int:
    """How many leading levels two labels share."""
    pairs = zip(taxonomy.labels[one].path, taxonomy.labels[other].path, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _clip(other: CaseSeconds, onset: int, before: int) -> Precedent:
    first, last = max(onset - LEAD_IN, 0), onset + LEAD_OUT
    video_url = None
    for video in other.videos:
        offset, own = other.layout.offsets[video.pk] / SECOND, other.within(other.whole(video))
        if not own.start <= onset < own.stop:
            continue
        clip, visibility = other.layout.between(first * SECOND, last * SECOND), other.visibility
        is_plain = other.showable[first : last + 1].all() and not any(map(visibility.covers, clip))
        if is_plain and Playback(video).playable:
            video_url = f"{reverse('part-video', args=[video.pk])}#t={max(first - offset, 0):.2f},{last - offset:.2f}"
    page_url = f"{other.case.get_absolute_url()}?t={first}"
    after = state(other.taxonomy, before)
    return Precedent(str(other.case), onset, after, page_url, video_url, other.case.pk, first, last, bool(other.videos))

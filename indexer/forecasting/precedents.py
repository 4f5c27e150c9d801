"""Real clips from other cases, in which the predicted step followed a similar moment."""

import math
from collections.abc import Iterator
from itertools import takewhile

from django.urls import reverse
from msgspec import Struct

from annotations.models import Case
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import choosing
from indexer.forecasting.outlook import Guess, State, instant_outlook, state
from indexer.forecasting.seconds import CaseSeconds
from indexer.media.playback import Playback
from inference.recording import UNLABELLED, runs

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


class SimilarClips(Struct):
    step: Guess | None  # the likeliest other label at the last horizon
    clips: list[Precedent]


def similar_clips(case: Case, time_us: int) -> SimilarClips:
    seconds = choosing.current_seconds(case)
    second, taxonomy = choosing.labelled_second(seconds, time_us), seconds.taxonomy
    now = instant_outlook(seconds, second, choosing.instant_forecaster(seconds))
    step = next((each for each in now.horizons[-1].likely if each.label != now.state.label), None)
    if step is None or taxonomy.labels[step.label].out_of_body:
        return SimilarClips(step, [])
    labels, starts, _ = runs(seconds.label_ids[: second + 1])
    recent, dwell = labels[labels != UNLABELLED][::-1][:2].tolist(), second + 1 - int(starts[-1])
    others = case.project.cases.exclude(pk=case.pk).exclude(trusted_revision=None).order_by("-pk")
    best_of_each = [
        (*max(found), other)
        for each in others.select_related("trusted_revision")[:MAX_CASES]
        if each.trusted_revision
        for other in [CaseSeconds(each, each.trusted_revision, taxonomy)]
        if (found := list(_onsets(other, step.label, recent, dwell)))
    ]
    best_of_each.sort(key=lambda found: (bool(found[-1].videos), found[0]), reverse=True)
    return SimilarClips(step, [_clip(other, onset, before) for _, onset, before, other in best_of_each[:MAX_CLIPS]])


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

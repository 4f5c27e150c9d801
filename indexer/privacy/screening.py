"""Running the detectors over whole videos. Only workers and commands import this."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from annotations.errors import Refusal
from annotations.models import Case
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.media.playback import Playback
from indexer.media.sources import verified_path
from indexer.models import Job, Screening, Video
from indexer.privacy import findings
from indexer.privacy.jobs import SCREEN, ScreenResult
from indexer.storage import feature_cache
from inference.errors import InferenceError
from inference.features.spec import FeatureSpec
from inference.features.views import frames_to_view
from inference.progress import Progress, within
from inference.screening import out_of_body, scene, text_pass
from inference.screening.looks import first_looks
from inference.screening.out_of_body import SPEC
from inference.video.probing import index_packets
from inference.video.sampling import OnFrame, SampledFrame

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(hours=6)


def result_of(case: Case) -> ScreenResult:
    found = findings.current().filter(part__case=case)
    stretches = [row for each in found for row in each.out_of_body] if case.project.detects_out_of_body else []
    return ScreenResult(
        case=case.name,
        out_of_body=len(stretches),
        out_of_body_us=sum(end - start for start, end, _ in stretches),
        text_areas=len({cover.box for each in found for cover in findings.covers_of(each)}),
    )


def screen(cases: Iterable[Case], progress: Progress, *, with_patches: bool = False) -> None:
    """Whatever is still to do. A video that fails stays hidden, and does not stop the others."""
    videos = Video.objects.filter(part__case__in=list(cases)).order_by("part__case", "part__position")
    due, failures = list(_due(videos)), []
    for index, video in enumerate(due):
        try:
            _screen(video, within(progress, index / len(due), (index + 1) / len(due)), with_patches=with_patches)
        except (Refusal, InferenceError) as failure:
            failures.append(str(failure))
    if failures:
        verdict = "Screening failed, so this video is shown only in the editor, and cannot leave."
        raise Refusal("\n".join([verdict, *dict.fromkeys(failures)]))


def look_first(video: Video, spec: FeatureSpec, progress: Progress, *, with_patches: bool = False) -> None:
    """Before exact features are made. The detector leaves the same features in the cache, so one pass serves both."""
    if spec == SPEC and _is_due(video) and video.part.case.project.detects_out_of_body:
        try:
            _screen(video, progress, exact=True, with_patches=with_patches)
        except InferenceError as failure:  # the screening job will report it, and a pre-label need not fail with it
            logger.warning("A video could not be screened while it was encoded: %s", type(failure).__name__)


def queue_backlog() -> None:
    """After an upgrade, a restore or a failure. One case at a time, so that new cases do not wait behind them all."""
    jobs = Job.objects.filter(kind=SCREEN.name)
    if jobs.filter(state__in=Job.UNFINISHED).exists():
        return
    failed = jobs.exclude(state=Job.State.SUCCEEDED).filter(finished_at__gt=timezone.now() - RETRY_AFTER)
    videos = _due(Video.objects.exclude(part__case__in=failed.values("case")))
    videos = videos.exclude(part__case__in=findings.prelabels_under_way().values("case"))
    if case := Case.objects.filter(pk__in=videos.values("part__case")).order_by("-pk").first():
        enqueue(SCREEN, case.project, Options(), case=case)


def _due(videos: QuerySet[Video]) -> QuerySet[Video]:
    """What an earlier detector found still counts until today's has looked."""
    return findings.unscreened(videos, out_of_body_version=out_of_body.VERSION, text_version=text_pass.VERSION)


def _is_due(video: Video) -> bool:
    return _due(Video.objects.filter(pk=video.pk)).exists()


def _screen(video: Video, progress: Progress, *, exact: bool = False, with_patches: bool = False) -> None:
    with feature_cache.locked(video.sha256):
        if not _is_due(video):  # another worker has done it meanwhile
            return
        version = out_of_body.VERSION if video.part.case.project.detects_out_of_body else 0
        twins = Screening.objects.filter(sha256=video.sha256, text_version=text_pass.VERSION)
        found = twins.filter(out_of_body_version__gte=version).first()
        found = found or _look(video, version, progress, exact, with_patches)
        with findings.updating(video) as screening:
            screening.text, screening.text_version = found.text, found.text_version
            if version:
                screening.out_of_body, screening.out_of_body_version = found.out_of_body, version


def _look(video: Video, out_of_body_version: int, progress: Progress, exact: bool, with_patches: bool) -> Screening:
    """One decoding pass serves both detectors and the thumbnails."""
    source, stretches = verified_path(video), []
    text, sampling = text_pass.TextPass(source), within(progress, 0, 0.95)
    with Playback(video).collecting_thumbnails(SPEC.interval_us) as collect:

        def see(frame: SampledFrame) -> None:
            collect(frame)
            text.add(frame)

        if out_of_body_version:
            stretches = _find_out_of_body(video, sampling, see, exact, with_patches)
        else:
            _decode(source, sampling, see)
    covers = findings.as_rows(text.covers(within(progress, 0.95, 1)))
    return Screening(out_of_body=stretches, text=covers, text_version=text_pass.VERSION)


def _find_out_of_body(
    video: Video, progress: Progress, see: OnFrame, exact: bool, with_patches: bool
) -> list[tuple[int, int, float]]:
    scene.MODEL.folder()  # a site that lacks it must not decode every video again at each retry
    with feature_cache.updating(video.sha256, SPEC, with_patches=with_patches) as entry:
        found = out_of_body.find_out_of_body(
            video.path, video.sha256, entry.cache_dir, progress, see, exact=exact, with_patches=with_patches
        )
    return [(int(each.start_us), int(each.end_us), round(float(each.confidence), 3)) for each in found.stretches]


def _decode(source: Path, progress: Progress, see: OnFrame) -> None:
    index = index_packets(source)
    for frame in frames_to_view(source, index, first_looks(index, SPEC.interval_us), SPEC.height, progress):
        see(frame)

"""What the browser needs of a video: a file that it can play, and thumbnails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from django.conf import settings

from annotations.errors import Refusal
from annotations.models import Case, User
from annotations.segments import SECOND
from indexer.jobs.kinds import all_kinds
from indexer.jobs.queue import dispatch, enqueue
from indexer.media import ffmpeg
from indexer.media.jobs import PLAYBACK, PlaybackOptions, PlaybackResult
from indexer.media.sources import damage_note, fault, require_intact, verified_path
from indexer.models import Job, Video
from indexer.storage import files
from inference.errors import VideoError
from inference.progress import Progress, within
from inference.video.probing import TIMED_CONTAINERS, VideoInfo, probe
from inference.video.sampling import OnFrame
from inference.video.thumbnails import Sheet, SheetLayout, decode_sheet

# A seek decodes from a keyframe on. This much, which is 6 s of 480p at 25 fps, is felt as a wait.
SLOW_SEEK_PIXELS = 60_000_000
QUICK_KEYFRAME_SECONDS = 0.5


class Playback:
    def __init__(self, video: Video) -> None:
        self.video = video
        folder = Path(settings.HOME.playback, video.sha256)
        self._copy, self.thumbnails_file = folder / "video.mp4", folder / "thumbnails.jpg"
        self.quick_copy, self.pieces_folder = folder / "quick.mp4", folder / "pieces"
        self.sheet = SheetLayout.of(self.info.duration_us)

    @property
    def info(self) -> VideoInfo:
        return VideoInfo(**self.video.info)

    @property
    def file(self) -> Path:
        return self.video.path if _plays_as_it_is(self.info) else self._copy

    @property
    def fault(self) -> str:
        """Why a source that would be played as it is may not be, or nothing. A copy stays true to the original."""
        return fault(self.video) if _plays_as_it_is(self.info) else ""

    @property
    def playable(self) -> bool:
        return not self.fault and files.exists(self.file)

    @property
    def lacks_quick_copy(self) -> bool:
        """With more keyframes, for the editor alone. Larger video has none, since a proxy would lose its detail."""
        info = self.info
        seeks_slowly = info.most_frames_per_keyframe * info.width * info.height > SLOW_SEEK_PIXELS
        is_wanted = seeks_slowly and _keeps_its_frames(info) and info.height <= ffmpeg.PROXY_HEIGHT
        return is_wanted and not files.exists(self.quick_copy)

    @property
    def has_thumbnails(self) -> bool:
        return files.exists(self.thumbnails_file)

    @property
    def is_judged(self) -> bool:
        """The first release noted too little of a video to tell whether browsers show its frames truly."""
        return "has_open_keyframes" in self.video.info

    def judge(self, progress: Progress) -> None:
        """Notes what is missing, and discards a copy that would not be made today."""
        if self.is_judged:
            return
        progress(0, f"Checking {self.video}")
        info = asdict(probe(verified_path(self.video))) | self.video.info
        if files.exists(self._copy) and not _plays_as_it_is(probe(files.fetch(self._copy))):
            files.delete(self._copy)
        Video.objects.filter(pk=self.video.pk, sha256=self.video.sha256).update(info=info)
        self.video.info = info

    def make_playable(self, progress: Progress) -> None:
        if _plays_as_it_is(self.info):
            require_intact(self.video)
            return
        if self.playable:
            return
        source, on_time = verified_path(self.video), self._converting(progress)
        with files.writing(self._copy) as draft:
            if not self._remuxed(source, draft, on_time):
                ffmpeg.transcode(source, draft, self.info, on_time)
        files.delete(*files.listing(self.pieces_folder))  # but not the folder, into which a request may be writing

    def make_quick_copy(self, progress: Progress) -> None:
        if self.lacks_quick_copy:
            with files.writing(self.quick_copy) as draft:
                source, on_time = verified_path(self.video), self._converting(progress)
                ffmpeg.transcode(source, draft, self.info, on_time, QUICK_KEYFRAME_SECONDS)

    def make_thumbnails(self, progress: Progress) -> None:
        if not self.has_thumbnails:
            self._keep(decode_sheet(verified_path(self.video), progress))

    @contextmanager
    def collecting_thumbnails(self, interval_us: int) -> Iterator[OnFrame]:
        """For work that decodes the video anyway."""
        sheet = Sheet(self.info.duration_us, interval_us)
        yield sheet.add
        if sheet.is_full and not self.has_thumbnails:
            self._keep(sheet)

    def _converting(self, progress: Progress) -> ffmpeg.OnTime:
        return lambda done_us: progress(min(1, done_us / self.info.duration_us), f"Converting {self.video}")

    def _keep(self, sheet: Sheet) -> None:
        with files.writing(self.thumbnails_file) as draft:
            sheet.image.save(draft)

    def _remuxed(self, source: Path, draft: Path, on_time: ffmpeg.OnTime) -> bool:
        """A copy counts only if it starts at zero and lasts as long. Any other would put labels beside their frames."""
        if not _keeps_its_frames(self.info):
            return False
        try:
            ffmpeg.remux(source, draft, self.info, on_time)
            copy = probe(draft)
        except (Refusal, VideoError):
            return False
        return _plays_as_it_is(copy) and abs(copy.duration_us - self.info.duration_us) < _half_frame_us(copy)


class _InTheWay(Exception):
    """Other work is waiting for the worker's thread."""


def request(case: Case, user: User | None) -> None:
    """Queues what is missing. A screening or pre-label that is on its way makes the thumbnails from its own frames."""
    playbacks = _playbacks(case)
    wants_thumbnails = not (_awaits_decoding(case) or all(each.has_thumbnails for each in playbacks))
    if wants_thumbnails or any(not (each.is_judged and each.playable) or each.lacks_quick_copy for each in playbacks):
        enqueue(PLAYBACK, case.project, PlaybackOptions(), case=case, user=user)


def after_prelabel(job: Job) -> None:
    """Or after a screening. One that failed, or had nothing to decode, has made no thumbnails."""
    assert job.case
    if not all(each.has_thumbnails for each in _playbacks(job.case)):
        enqueue(PLAYBACK, job.project, PlaybackOptions(only_thumbnails=True), case=job.case, user=job.created_by)


@PLAYBACK.handles
def prepare(job: Job, options: PlaybackOptions, progress: Progress) -> PlaybackResult:
    """One part that cannot be converted leaves the others playable."""
    assert job.case
    playbacks = _playbacks(job.case)
    steps: list[Callable[[Progress], None]] = []
    if not options.only_thumbnails:
        steps += [step for each in playbacks for step in (each.judge, each.make_playable)]
    if not _awaits_decoding(job.case):
        steps += [each.make_thumbnails for each in playbacks]
    if not options.only_thumbnails:
        steps += [each.make_quick_copy for each in playbacks if each.lacks_quick_copy]
    failures = []

    def report(fraction: float, message: str) -> None:
        progress(fraction, message)
        _make_way(job)

    for index, step in enumerate(steps):
        try:
            step(within(report, index / len(steps), (index + 1) / len(steps)))
        except (Refusal, VideoError) as failure:
            failures.append(str(failure))
        except _InTheWay:
            rest = enqueue(PLAYBACK, job.project, options, case=job.case, user=job.created_by)
            return PlaybackResult(continued_in=rest.pk)
    if failures:
        raise Refusal("\n".join(dict.fromkeys(failures)))
    return PlaybackResult(parts=len(playbacks))


def _playbacks(case: Case) -> list[Playback]:
    return [Playback(video) for video in Video.objects.filter(part__case=case).order_by("part__position")]


def _awaits_decoding(case: Case) -> bool:
    """By their stored names, since those features are built on this package."""
    return case.jobs.filter(kind__in=["screen", "prelabel"], state__in=Job.UNFINISHED).exists()


def _make_way(job: Job) -> None:
    """Conversions take minutes. If they held every thread, new cases would wait to be read and pre-labelled."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, kind__in=[kind.name for kind in all_kinds() if kind.urgent])
    longer_at_it = Job.objects.filter(state=Job.State.RUNNING, kind=job.kind, started_at__lt=job.started_at)
    if (first := waiting.last()) and longer_at_it.exists():
        dispatch(first)  # in case its message was lost, which would have this job make way for ever
        raise _InTheWay


def _browsers_decode(info: VideoInfo) -> bool:
    """Where FFmpeg carries on, they stop at a damaged frame, and stop or show another after a seek to an open one."""
    is_common = info.codec in ("h264", "vp9") and info.pixel_format in ("yuv420p", "yuvj420p")
    return is_common and not (info.interlaced or info.has_open_keyframes or damage_note(info))


def _keeps_its_frames(info: VideoInfo) -> bool:
    """It is played as it is, or else remuxed."""
    return _browsers_decode(info) and info.container.split(",")[0] in TIMED_CONTAINERS


def _plays_as_it_is(info: VideoInfo) -> bool:
    misleads = (
        info.start_us != 0
        or info.has_sound  # which stops even a muted player if it cannot be decoded
        or info.has_hidden_frames  # which Firefox shows
        or 0 < info.stated_us < info.duration_us - _half_frame_us(info)  # Chromium will not seek past the stated end
    )
    return _browsers_decode(info) and "mp4" in info.container.split(",") and not misleads


def _half_frame_us(info: VideoInfo) -> float:
    return SECOND / info.frame_rate / 2

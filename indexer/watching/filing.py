"""Puts a video from a watched folder into its case, and hands the case out once it is whole."""

from collections.abc import Callable, Collection
from datetime import timedelta

from django.db import transaction

from annotations import dealing, timelines
from annotations.errors import Refusal
from annotations.formats.label_studio.file_names import match_key
from annotations.models import Case, Part, Project
from indexer.ingest import parts, replacing, study_numbers
from indexer.models import Job, LogEntry, Operation, Recording, Video, WatchedFolder
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import queue_prelabels
from indexer.watching import fingerprints, grouping
from indexer.watching.scanning import Found

HAD_ALREADY = "the project had the same video already."
WAS_DELETED = "the video was taken before, and has been deleted from Scopeline."


def file(
    folder: WatchedFolder, found: Found, video: Video, new: Recording, study: str, present: Callable[[], set[str]]
) -> str:
    """In a transaction that has locked the project. `present` gives the places of the files beside this one.

    Returns why the video is not needed, if it is not.
    """
    project = folder.project
    if known := _same_recording(project, new):
        return _catch_up(known, new, video)
    if Video.objects.filter(part__case__project=project, sha256=video.sha256).exists():
        return HAD_ALREADY
    operation = study_numbers.of_study(project, study) if study else _operation(folder, found, new, present)
    case = _case(operation)
    earlier = list(case.parts.all())
    if twin := next((part for part in earlier if match_key(part.name) == match_key(video.path.name)), None):
        raise Refusal(f"{case} already has a different video named {twin.name}.")
    is_in_time_order = [part.name for part in earlier] == _time_order(case)
    new.operation, new.part = operation, Part(case=case, name=video.path.name, position=len(earlier))
    parts.attach(new.part, video)
    new.save()
    parts.arrange(case, earlier, _time_order(case) if is_in_time_order else [])
    text = f"A part of the case {case}, from the watched folder."
    project.log.create(kind=LogEntry.Kind.ADDED, text=text)
    parts.follow_up(case, None)
    return ""


def hand_out_whole(project: Project, arriving: Collection[str]) -> None:
    """Each new case once, when its pre-label is done and no next part is in sight among the `arriving` series."""
    for operation in project.operations.filter(is_arriving=True):
        recordings = Recording.objects.filter(operation__project=project)
        series = set(operation.recordings.values_list("series", flat=True)) & set(arriving)
        if any(recordings.filter(series=each).latest("pk").operation_id == operation.pk for each in series):
            continue
        with transaction.atomic():
            project.lock()
            if not project.jobs.filter(case=operation.case_id, kind=PRELABEL.name, state__in=Job.UNFINISHED).exists():
                hand_out(project, operation)


def hand_out(project: Project, operation: Operation) -> None:
    """In a transaction that has locked the project."""
    is_ours = project.operations.filter(pk=operation.pk, is_arriving=True).update(is_arriving=False)
    if is_ours and (case := project.cases.filter(pk=operation.case_id or 0).first()):
        dealing.deal(case)
        # Its pre-label may have been held back for blind readers, whom it has not got after all.
        if not case.jobs.filter(kind=PRELABEL.name).exclude(state=Job.State.SUCCEEDED).exists():
            queue_prelabels(project, [case], None)


def _same_recording(project: Project, new: Recording) -> Recording | None:
    """Two operations may both begin with minutes of the same colour bars, so a like beginning alone is not enough."""
    for known in Recording.objects.filter(operation__project=project, opening=new.opening).reverse():
        is_at_once = known.started_at and new.started_at and abs(known.started_at - new.started_at) <= grouping.SLACK
        is_likely = is_at_once or known.place == new.place or known.duration_us == new.duration_us
        if is_likely and fingerprints.agree(known.fingerprint, new.fingerprint):
            return known
    return None


def _catch_up(known: Recording, new: Recording, video: Video) -> str:
    """With a file that has been moved, or has grown after a pause."""
    if not (part := known.part):
        return WAS_DELETED
    why = "" if new.place == known.place or new.duration_us > known.duration_us else HAD_ALREADY
    known.place, known.folder, known.series = new.place, new.folder, new.series
    if new.duration_us > known.duration_us:
        part.case.lock()
        replacing.supersede(part, video)
        timelines.reopen(part.case, "A part's video was added or completed.")
        known.started_at, known.duration_us, known.fingerprint = new.started_at, new.duration_us, new.fingerprint
        parts.follow_up(part.case, None)
    known.save()
    return why


def _operation(folder: WatchedFolder, found: Found, new: Recording, present: Callable[[], set[str]]) -> Operation:
    project, gap = folder.project, timedelta(minutes=folder.gap_minutes)
    earlier = Recording.objects.filter(operation__project=project, folder=new.folder, started_at__isnull=False)
    if folder.grouping == WatchedFolder.Grouping.FOLDERS and found.folder != found.top:
        pk = grouping.by_folder(new, earlier, gap, present())
    else:
        pk = grouping.by_times(new, found.name, list(earlier.filter(series=new.series)), gap)
    return project.operations.get(pk=pk) if pk else study_numbers.reserve(project)


def _case(operation: Operation) -> Case:
    """Locked."""
    if not operation.case:
        if operation.recordings.exists():
            raise Refusal(f"It belongs to {operation}, which was deleted. If it is wanted, add it as an import.")
        operation.case, operation.is_arriving = operation.project.cases.create(name=operation.study_number), True
        operation.save()
    operation.case.lock()
    return operation.case


def _time_order(case: Case) -> list[str]:
    """The names of its parts. They sort wrongly by themselves if they tell the time with AM and PM."""
    stamped = Recording.objects.filter(part__case=case, is_stamped=True)
    stamps = {each.part_id: each.started_at.timestamp() for each in stamped if each.started_at}
    by_name = parts.in_natural_order(case.parts.all())
    if len(stamps) == len(by_name):
        by_name.sort(key=lambda part: stamps[part.pk])
    return [part.name for part in by_name]

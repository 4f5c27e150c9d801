"""Deleting a case, with everything that was made from it."""

from django.db import transaction
from django.db.models import Q, QuerySet

from annotations.errors import Refusal
from annotations.models import Case, Role, SourceExport, User
from indexer.cases import name_erasure, stray_uploads
from indexer.exports import archives
from indexer.forecasting import causal, generated_frames, surprises, withdrawing
from indexer.ingest import uploads
from indexer.models import Forecaster, Job, LogEntry, ModelVersion, Prelabel, PreviewGenerator, Video, video_files
from indexer.sharing import downloads
from indexer.storage import files, removal


def learners(case: Case) -> list[str]:
    """The names of the models that learned from a case. Deleting it does not make them forget."""
    taught = Q(training_revisions__timeline__case=case)
    hashes = set(Video.objects.filter(part__case=case).values_list("sha256", flat=True))
    direct = set(ModelVersion.objects.filter(taught).values_list("pk", flat=True))
    versions = case.project.model_versions.only("project", "number", "video_hashes").order_by("number")
    return [
        *(str(each) for each in versions if each.pk in direct or not hashes.isdisjoint(each.video_hashes)),
        *(str(each) for each in Forecaster.objects.filter(taught).distinct().order_by("number")),
        *(
            f"Preview generator ({each})"
            for each in PreviewGenerator.objects.filter(taught, kind=PreviewGenerator.Kind.DIFFUSION).distinct()
        ),
    ]


def shared_exports(case: Case) -> QuerySet[SourceExport]:
    """The original exports that hold other cases too."""
    others = case.project.cases.exclude(pk=case.pk)
    return case.source_exports.filter(pk__in=others.values("source_exports")).only("name")


def delete_case(case: Case, user: User, typed_name: str, *, keep_shared_exports: bool = False) -> list[str]:
    """Returns the models that learned from it."""
    case.project.require(user, Role.ADMIN)
    if typed_name.split() != case.name.split():
        raise Refusal(f"To delete this case, type its name: {case}")
    files.require_writable()  # the case's name is about to be taken out of the models' files
    _require_idle(case)
    # Before the rows: after a crash here, the case is still there to be deleted again.
    name_erasure.erase_from_files(case)
    strays = stray_uploads.of_case(case)
    with transaction.atomic():
        case.lock()
        _require_idle(case)
        models = learners(case)
        uploads.discard(strays)
        _discard_files(case)
        kept = list(shared_exports(case).values_list("pk", flat=True)) if keep_shared_exports else []
        case.source_exports.exclude(pk__in=kept).defer("content").delete()
        name_erasure.erase_from_rows(case)
        taught = f" Learned from by: {', '.join(models)}." if models else ""
        case.project.log.create(user=user, kind=LogEntry.Kind.DELETED, text=f"The case {case}.{taught}")
        case.delete()
        removal.discard_deleted_rows()
    return models


def _require_idle(case: Case) -> None:
    if job := case.project.jobs.filter(Q(case=case) | Q(case=None), state=Job.State.RUNNING).first():
        raise Refusal(f"The job “{job}” may be using this case. Wait for it to end, or cancel it.")


def _discard_files(case: Case) -> None:
    withdrawing.discard(withdrawing.holding_frames_of(case))
    removal.discard(
        *(prelabel.evidence_file for prelabel in Prelabel.objects.filter(revision__timeline__case=case)),
        *generated_frames.files_of(case.project.jobs.all()),  # another case's may show an instrument of this one
        surprises.cache_folder(case),
        causal.file_of(case),
        archives.folder(case.project_id),
    )
    removal.release(video_files(part__case=case))
    downloads.discard_all_of(case)

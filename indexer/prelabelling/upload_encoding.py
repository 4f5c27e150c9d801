"""The job that `ahead` asks for."""

from annotations.errors import Refusal
from indexer.features.rough_features import RoughFeatures
from indexer.media.sources import examine
from indexer.models import Job, Upload
from indexer.prelabelling.jobs import ENCODE_UPLOAD, UploadOptions, UploadResult
from indexer.prelabelling.predicting import load_model
from indexer.prelabelling.versions import active_model
from indexer.storage import drafts, files, removal
from inference.errors import VideoError
from inference.progress import Progress, within


@ENCODE_UPLOAD.handles
def run(job: Job, options: UploadOptions, progress: Progress) -> UploadResult:
    row = Upload.objects.filter(pk=options.upload)
    if not ((upload := row.first()) and (version := active_model(job.project))):
        return UploadResult(encoded=False)
    try:
        with drafts.folder() as workspace:
            video = examine(files.receiver(upload).whole(workspace, within(progress, 0, 0)))
            row.update(sha256=video.sha256)
            try:
                RoughFeatures(load_model(version)).prepare(video.path, video.sha256, progress)
            finally:
                if not row.exists():  # it may have been discarded before there was anything to remove
                    removal.discard_derived(video.sha256)
    except (Refusal, VideoError, FileNotFoundError):  # its import will say what is wrong with it
        return UploadResult(encoded=False)
    return UploadResult(encoded=True)

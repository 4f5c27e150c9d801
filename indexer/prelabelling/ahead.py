"""Encoding a video as soon as it has been uploaded, while the rest of its case is still on its way."""

from django.db import transaction

from indexer.jobs.queue import enqueue
from indexer.models import Upload
from indexer.prelabelling.jobs import ENCODE_UPLOAD, UploadOptions
from indexer.prelabelling.versions import active_model
from indexer.storage import removal


def request(upload: Upload) -> None:
    """For a complete upload of a video. Its features wait in the cache for the pre-label."""
    if active_model(upload.project):
        enqueue(ENCODE_UPLOAD, upload.project, UploadOptions(upload=upload.pk), user=upload.user)


@transaction.atomic
def delete_with_features(upload: Upload) -> None:
    """They stay if it has become a part."""
    if sha256 := Upload.objects.select_for_update().filter(pk=upload.pk).values_list("sha256", flat=True).first():
        removal.discard_derived(sha256)
    upload.delete()

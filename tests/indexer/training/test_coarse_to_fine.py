"""A case's way from an upload, through rough features, to the exact ones that training asks for."""

import av
import numpy as np
import torch

from annotations.models import Case, Project
from indexer.features.case_features import CaseFeatures
from indexer.forecasting.part_features import PartFeatures
from indexer.ingest import uploads
from indexer.jobs import runner
from indexer.models import Job, Upload, Video
from indexer.prelabelling.versions import present_spec
from indexer.privacy import findings, screening
from indexer.storage import feature_cache, files
from inference.progress import silent
from inference.selftest.networks import random_encoder
from inference.video.probing import SECOND
from tests.factories import make_member, run_queued_jobs, spans_of, task, write_case
from tests.indexer.ingest.conftest import Uploader


def record(file, change):
    """A minute that turns from red to blue, with a keyframe every 4 s."""
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 2, {"x264-params": "keyint=8:scenecut=0"})
        stream.width, stream.height = 160, 90
        for number in range(120):
            picture = np.full((90, 160, 3), (200, 60, 60) if number < 2 * change else (60, 60, 200), np.uint8)
            picture[:, number : number + 20] = 120
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return file


def test_an_upload_is_skimmed_at_once_and_refined_where_its_label_changes(scopeline, tmp_path, settings):
    torch.manual_seed(0)
    encoder = random_encoder(tmp_path / "encoder", "vit_tiny_patch16_224", depth=3, embed_dim=48)
    folder = write_case(tmp_path / "old", [task("a.mp4", [(0, 30, "Red"), (30, 60, "Blue")])])
    record(folder / "a.mp4", 30)
    scopeline("ingest", folder)
    scopeline("train", f"--encoder={encoder}")
    project = Project.objects.get()
    spec, uploader = present_spec(project), Uploader(project, make_member(project, "admin"))

    sent = [uploader.send(f"new/{n}.mp4", record(tmp_path / f"{n}.mp4", n).read_bytes()) for n in (29, 40)]
    uploader.send("new/broken.mp4", b"no video")
    run_queued_jobs()
    kept, unwanted = (feature_cache.entry_of(Upload.objects.get(pk=pk).sha256, spec) for pk in sent)
    assert files.exists(unwanted.features_file)
    uploads.discard(Upload.objects.exclude(pk=sent[0]))
    assert not files.exists(unwanted.features_file.parent)
    assert kept.read().offsets_us.all()

    uploader.ask(uploads=sent[:1], preview=False)
    settings.GENERATED_VIDEO = False
    runner.run(project.jobs.get(kind="ingest", state=Job.State.QUEUED).pk)
    case = Case.objects.get(name="new")
    findings.request(case, None)
    screening.queue_backlog()
    assert not case.jobs.filter(kind="screen")  # it would hold up the pre-label
    runner.run(case.jobs.get(kind="prelabel").pk)
    assert case.jobs.get(kind="screen").state == Job.State.QUEUED
    assert findings.unscreened(Video.objects.filter(part__case=case))
    settings.GENERATED_VIDEO = True

    case.refresh_from_db()
    assert spans_of(case) == [(0, 29, "Red"), (29, 60, "Blue")]
    rough = kept.read()
    assert 4 <= np.count_nonzero(rough.offsets_us == 0) <= 12
    # The fourth sample borrows the keyframe at 4 s, and a forecast must not see ahead.
    seen = PartFeatures(spec, kept.content_hash, SECOND * 3 // 4, range(60)).rows(0, 6)
    np.testing.assert_array_equal(seen[5], rough.features[0])

    exact = CaseFeatures(case, spec).features(silent)
    assert (len(np.unique(exact, axis=0)), files.exists(kept.offsets_file)) == (60, False)
    assert not Job.objects.filter(state=Job.State.FAILED)

"""The jobs that use video, with the real encoder on a few seconds of generated video."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from annotations.taxonomy.lookup import Taxonomy
from indexer.cases.deletion import delete_case
from indexer.forecasting import choosing, generated_frames, generator_training, generators, running_the_loop, surprises
from indexer.forecasting.compact_training import fit_cohort, register_alone
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.schedules import schedule_of
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.terminal import describe_generator
from indexer.jobs import chores
from indexer.jobs.kinds import queue_of
from indexer.models import Forecaster, Job, Video
from indexer.operations.backups import back_up
from indexer.storage import removal
from inference.features.spec import FeatureSpec
from inference.forecast.generation import perceptual
from inference.forecast.generation.collage import fitting
from inference.forecast.generation.collage.generator import CollageScene
from inference.forecast.generation.diffusion.backbones import Backbone
from inference.forecast.vlm.scorer import Scorer
from inference.progress import silent
from inference.screening import scene
from inference.selftest.random_models import random_stable_diffusion
from inference.video.sampling import KEYFRAME_LEEWAY
from tests.factories import (
    PATHS,
    api_client,
    edit,
    frame_number,
    make_case,
    make_member,
    make_project,
    run_queued_jobs,
    store_prelabel,
    task,
    write_case,
)
from tests.inference.forecast.toys import imported_case, spans, tiny_qwen

LABELS = np.repeat([1, 0, 2, 3], [4, 3, 3, 4])  # the first is flagged as out of body


@pytest.fixture
def recorded(scopeline, tmp_path):
    project = make_project("P")
    project.labels.filter(path=list(PATHS[1])).update(out_of_body=True)
    for tag, name in enumerate("abc"):
        scopeline("ingest", write_case(tmp_path / name, [task("v.mp4", spans(LABELS))], {"v.mp4": (14, tag)}))
    job = project.jobs.create(kind="train", state="succeeded", options={"horizons": "1,3/2"})
    register_alone(fit_cohort(job, FeatureSpec(), project.cases.none(), schedule_of("1,3/2"), 0, silent))
    return project


@pytest.mark.parametrize("interval", [0.4, 1, 3])
def test_a_second_gets_the_latest_features_that_are_not_from_its_future(db, settings, interval):
    case = imported_case(make_project(), "case", np.zeros(12, int), video=True)
    case.parts.filter(position=0).update(duration_us=5_300_000)
    case.refresh_from_db()
    seconds = CaseSeconds(case, case.current_revision, Taxonomy(case.project))
    spec = FeatureSpec(encoder="clock", interval_us=round(interval * 1e6))
    shown_at = []
    for video, offset, length in zip(seconds.videos, (0, 5.3), (5.3, 6), strict=True):
        times = offset + np.arange(0, length, interval) + interval * (0.5 + KEYFRAME_LEEWAY)  # at the latest
        file = spec.cache_file(settings.HOME.features, video.sha256)
        file.parent.mkdir(exist_ok=True)
        np.save(file, times[:, None])
        shown_at.append((offset, times))
    expected = [
        max([0, *(times[times <= second + 1e-9])]) for second in range(12) for _, times in [shown_at[second > 5.3]]
    ]
    assert seconds.recording([], spec).features[:, 0] == pytest.approx(expected)


def test_previews_work_out_of_the_box_and_never_learn_from_outside_the_body(recorded, scopeline, monkeypatch):
    learned, listed, real_encode, real_draw = [], [], fitting.encode, CollageScene.draw

    def encode(encoder, frames):
        learned.extend(frame_number(frame[..., 0]) / 25 for frame in frames)
        return real_encode(encoder, frames)

    def draw(*arguments):
        listed.append(len(Job.objects.first().result.get("frames", [])))
        return real_draw(*arguments)

    monkeypatch.setattr(fitting, "encode", encode)
    monkeypatch.setattr(CollageScene, "draw", draw)
    # What the first release stored is neither used nor in the way.
    recorded.preview_generators.create(label_ids=[], scores={})
    member, case = api_client(make_member(recorded)), recorded.cases.get(name="a")
    assert "out of body" in member.post(f"/api/cases/{case.pk}/preview/", {"at_us": 1_000_000}).data["detail"]
    job = member.post(f"/api/cases/{case.pk}/preview/", {"at_us": 6_000_000}).data
    run_queued_jobs()
    result = member.get(f"/api/jobs/{job['id']}/").data["result"]
    assert 6 <= min(learned) <= max(learned) < 14
    assert listed[-2:] == [0, 1]  # each frame was on offer before the next was drawn
    assert (result["forecaster"]["kind"], [frame["seconds"] for frame in result["frames"]]) == ("frames", [1, 3])
    picture = Image.open(BytesIO(member.get(result["frames"][1]["url"]).getvalue()))
    assert b"Generated" in picture.info["comment"]
    change = result["changes"][0]
    assert change["state"] == member.get(f"/api/cases/{case.pk}/similar-clips/?at_us=6000000").data["step"]
    assert change["state"]["label"] != result["state"]["label"]
    assert b"Generated" in Image.open(BytesIO(member.get(change["url"]).getvalue())).info["comment"]
    clips = member.get(f"/api/cases/{case.pk}/similar-clips/?at_us=8000000").data["clips"]
    assert {clip["case"] for clip in clips} == {"b", "c"}
    # The same recording under another name would show this patient's future.
    video = Video.objects.filter(part__case__name="c")
    own = video.get().sha256
    video.update(sha256=case.parts.get().video.sha256)
    clips = member.get(f"/api/cases/{case.pk}/similar-clips/?at_us=8000000").data["clips"]
    assert {clip["case"] for clip in clips} == {"b"}
    video.update(sha256=own)

    monkeypatch.setattr(perceptual.Perception, "__init__", lambda self: None)
    monkeypatch.setattr(perceptual.Perception, "scores", lambda *pair: {"lpips": 0.7654})
    trained = scopeline("train", "--generator", "--moments=2", "--perceptual", "--json")
    assert "0.765" in member.get(f"/projects/{recorded.pk}/forecasts/").text
    assert (trained["cases"], trained["scores"]["cases"]) == (["a", "b", "c"], ["a"])
    assert "CLIPScore: preview" in describe_generator(trained)
    psnr = trained["scores"]["horizons"]["3"]["previews"]["psnr"]
    assert f"{psnr:.3f}" in member.get(f"/projects/{recorded.pk}/forecasts/").text
    frames = scopeline("forecast", "a", "--at=6", "--previews", "--json")["frames"]
    assert [Path(frame["file"]).exists() for frame in frames] == [True, True]

    # Once an admin covers part of a case that the generator has learned from, it goes, with what it drew.
    assert member.get(frames[0]["url"]).status_code == 200
    recorded.rectangles.create(case=recorded.cases.get(name="b"), left=0, top=0.8, right=0.2, bottom=1)
    assert member.get(frames[0]["url"]).status_code == 404
    assert "withdrawn" in member.get(f"/projects/{recorded.pk}/forecasts/").text
    clips = member.get(f"/api/cases/{case.pk}/similar-clips/?at_us=8000000").data["clips"]
    assert [clip["video_url"] for clip in clips if clip["case"] == "b"] == [None]
    frames = scopeline("forecast", "a", "--at=6", "--previews", "--json")["frames"]
    assert (member.get(frames[0]["url"]).status_code, recorded.preview_generators.count()) == (200, 1)

    # It holds real frames, so it also goes when a case is no longer trusted, and its files when one is deleted.
    folder, lender = recorded.preview_generators.get().folder, recorded.cases.get(name="c")
    recorded.cases.filter(name="c").update(trusted_revision=None)
    assert member.get(frames[0]["url"]).status_code == 404
    assert "Preview" not in "".join(delete_case(lender, make_member(recorded, "admin"), "c"))
    removal.finish()
    assert [folder.exists(), Path(frames[0]["file"]).exists(), recorded.preview_generators.exists()] == [False] * 3


def test_only_the_preview_that_must_train_waits_with_training(recorded, scopeline, tmp_path, monkeypatch):
    member, case = api_client(make_member(recorded)), recorded.cases.get(name="a")
    queues = []
    for _ in range(2):
        job = member.post(f"/api/cases/{case.pk}/preview/", {"at_us": 8_000_000}).data
        queues.append(queue_of(recorded.jobs.get(pk=job["id"])))
        run_queued_jobs()
    assert queues == ["training", "gpu"]

    # Stable Diffusion takes the collage's place, and with it go the real frames that the collage held.
    monkeypatch.setattr(Backbone, "sampling_steps", 1)
    monkeypatch.setattr(scene, "MODEL", SimpleNamespace(is_at_hand=lambda: False))
    random_stable_diffusion().save_pretrained(tmp_path / "tiny")
    trained = scopeline("train", f"--generator={tmp_path / 'tiny'}", "--updates=1", "--moments=1", "--json")
    assert (trained["cases"], recorded.preview_generators.get().kind) == (["b", "c"], "diffusion")
    change = scopeline("forecast", "a", "--at=6", "--previews", "--json")["changes"][0]
    assert (change["differs"], Path(change["file"]).exists()) == (True, True)


@pytest.mark.django_db(transaction=True)
def test_a_withdrawn_collage_is_left_neither_on_disk_nor_in_a_backup(tmp_path):
    project = make_project()
    case = imported_case(project, "lender", np.zeros(4, int))
    picture = generated_frames.frame_file(project.jobs.create(kind="forecast", state="succeeded"), 1)
    for tidy in (lambda: chores.run("housekeeping"), lambda: back_up(tmp_path / "backup")):
        project.cases.update(trusted_revision=case.trusted_revision)
        row = project.preview_generators.create(kind="collage", label_ids=[], scores={}, concealed={case.pk: {}})
        row.training_revisions.set([case.trusted_revision])
        for file in (held := [row.folder / "frames", picture]):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        chores.run("housekeeping")
        assert all(file.exists() for file in held)
        project.cases.update(trusted_revision=None)
        tidy()
        assert not any(file.exists() for file in held)
    assert not list((tmp_path / "backup").rglob("frames"))


def test_two_first_previews_at_once_share_one_generator(db, monkeypatch):
    made = []

    def first_generator(job, progress):
        time.sleep(0.1)
        made.append(object())
        return made[-1]

    monkeypatch.setattr(generator_training, "first_generator", first_generator)
    monkeypatch.setattr(generators, "in_use", lambda project: made and made[-1])
    with ThreadPoolExecutor() as pool:
        used = list(pool.map(running_the_loop._generator, [Job(project=make_project())] * 2, [silent] * 2))
    assert used == made * 2


def test_previews_go_after_a_week(db):
    job = make_project().jobs.create(kind="forecast", state="succeeded")
    old, new = (generated_frames.frame_file(job, seconds) for seconds in (1, 5))
    old.parent.mkdir(exist_ok=True)
    for file in (old, new):
        file.touch()
    os.utime(old, (0, time.time() - generated_frames.KEEP_SECONDS - 60))
    generated_frames.discard_expired()
    assert (old.exists(), new.exists()) == (False, True)


def test_a_waiting_preview_does_not_start_from_what_was_flagged_since(recorded):
    member, case = api_client(make_member(recorded)), recorded.cases.get(name="a")
    job = member.post(f"/api/cases/{case.pk}/preview/", {"at_us": 8_000_000}).data
    edit(case, make_member(recorded), spans(np.ones(14, int)))
    run_queued_jobs()
    assert "out of body" in member.get(f"/api/jobs/{job['id']}/").data["message"]


def test_the_best_forecaster_that_can_answer_is_the_default(recorded, scopeline, monkeypatch):
    def answered_by(case, second):
        return scopeline("forecast", case, f"--at={second}", "--json")["forecaster"]["kind"]

    monkeypatch.setattr(Scorer, "load", lambda name: tiny_qwen())
    trained = scopeline("train", "--vlm=tiny", "--updates=1", "--moments=2", "--json")
    assert (trained["cases"], trained["scores"]["cases"]) == (["b", "c"], ["a"])
    imported_case(recorded, "no video", LABELS)
    for best, second_best in (("labels", "vlm"), ("vlm", "frames")):
        Forecaster.objects.update(skill=0)
        Forecaster.objects.filter(kind=best).update(skill=0.2)
        Forecaster.objects.filter(kind=second_best).update(skill=0.1)
        assert answered_by("a", 6) == best
    assert (answered_by("a", 1), answered_by("no video", 5)) == ("frames", "labels")


def test_prelabelling_leaves_the_surprises_ready(recorded, scopeline, tmp_path, monkeypatch):
    assert {each["kind"] for each in scopeline("train", "--json")["forecasters"]} == {"labels", "frames"}
    scopeline("prelabel", write_case(tmp_path / "new", videos={"v.mp4": (6, 9)}))
    case = recorded.cases.get(name="new")
    monkeypatch.delattr(surprises, "_find")
    assert api_client(make_member(recorded)).get(f"/api/cases/{case.pk}/forecasts/").status_code == 200

    # The frames before a stretch count as they do in the whole case.
    forecaster = recorded.forecasters.ranked().get(kind="frames")
    case = make_case(recorded, "long", [20.4, 15, 20], video=True)
    store_prelabel(case, spans(np.repeat([0, 2, 0], 18)))
    seconds, spec = choosing.current_seconds(case), choosing.spec_of(forecaster)
    random = np.random.default_rng(0)
    for _ in range(2):  # features may be refined between two requests
        forecasts = InstantForecasts(seconds, forecaster)
        for part in seconds.part_features(spec):
            part.file.parent.mkdir(exist_ok=True)
            np.save(part.file, random.normal(1, size=(21, len(forecasts.model.readout))).astype(np.float16))
        moments = np.arange(48, 54)
        whole = forecasts.model.forecast(seconds.recording(forecaster.label_ids, spec), moments)
        assert forecasts.forecast(moments) == pytest.approx(whole, abs=1e-5)

"""Every export that a real Label Studio wrote."""

import shutil

import pytest
from django.core.management import CommandError

from annotations.models import Case, Project
from tests.indexer.ingest.exports import labels_of

SETUP, DISSECTION, CLOSURE = (
    "Setup.Scope.Scope Insertion",
    "Dissection.Mucosal.Dissection",
    "Closure.Suturing.Stitching",
)
FLAT = ("min.json", "csv", "tsv")


@pytest.fixture
def samples(sample_data):
    return sample_data / "label-studio"


def test_the_four_audio_label_formats_agree(scopeline, samples):
    found = []
    for suffix in ("json", *FLAT):
        scopeline("ingest", samples / f"audio-labels.{suffix}", "--case=op")
        found.append(scopeline("export").splitlines())
        Project.objects.filter(name="P").update(name=suffix)
    assert len(found[0]) > 200
    assert found == [found[0]] * 4


@pytest.mark.parametrize(
    "name",
    [
        *(f"{stem}.{suffix}" for stem in ("timeline", "timeline-all-tasks") for suffix in ("json", *FLAT)),
        *(f"timeline-snapshot-{kind}" for kind in ("default.json", "expanded.json", "expanded.min.json")),
        "api-tasks-list.json",
        "target-storage",
    ],
)
def test_only_finished_work_counts_and_ground_truth_wins(scopeline, samples, name):
    with pytest.raises(CommandError, match="--frame-rate"):
        scopeline("ingest", samples / name, "--case-per-task")
    scopeline("ingest", samples / name, samples / "timeline.config.xml", "--case-per-task")
    assert {case.name: labels_of(case.name) for case in Case.objects.all()} == {
        "Case_01_part_1_left_é": [(0, 2.4, SETUP), (2.4, 8, DISSECTION)],
        "115418_VID004": [(0, 3.6, SETUP)],
    }


def test_one_task_from_the_api(scopeline, samples):
    scopeline("ingest", samples / "api-task-detail.json", "--frame-rate=25")
    assert labels_of("Case_01_part_1_left_é") == [(0, 2.4, SETUP), (2.4, 8, DISSECTION)]


@pytest.mark.parametrize("suffix", ["json", *FLAT])
def test_frames_drawn_in_the_editor_land_on_those_frames(scopeline, samples, tmp_path, suffix):
    for name in (f"timeline-ui-drawn.{suffix}", "timeline.config.xml"):
        shutil.copy(samples / name, tmp_path)
    shutil.copy(samples / "numbered-25fps.mp4", tmp_path / "numbered 25fps.mp4")
    scopeline("ingest", tmp_path, "--case=op")
    assert labels_of("op") == [(0, 0.4, SETUP), (0.4, 0.8, DISSECTION), (0.96, 1, CLOSURE)]
    assert hasattr(Case.objects.get().parts.get(), "video")


@pytest.mark.parametrize("suffix", ["json", *FLAT])
@pytest.mark.parametrize("config", [[], ["per-region.config.xml"]])
def test_per_region_choices_and_taxonomy_make_one_path(scopeline, samples, suffix, config):
    scopeline("ingest", *(samples / name for name in (f"per-region.{suffix}", *config)))
    assert labels_of("part 1 (é)+#") == [(0, 2.5, "Setup"), (2.5, 7.9, "Dissection.Mucosal.Retraction")]


def test_a_strangers_audio_regions_import(scopeline, samples):
    result = scopeline("ingest", samples / "public" / "bean-audio-small.json", "--case-per-task", "--json")
    assert [case["labels"]["regions"] for case in result["cases"]] == [23, 22, 22, 20]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("public/toothbrush-timeseries.csv", "labels a time series"), ("ml-backend-requests.json", "not a Label Studio")],
)
def test_other_files_are_refused_by_name(scopeline, samples, name, cause):
    with pytest.raises(CommandError, match=f"{name.split('/')[-1]}.*{cause}"):
        scopeline("ingest", samples / name, "--case-per-task")

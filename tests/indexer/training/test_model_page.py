"""A model's page agrees with itself, whatever has happened to its cases and labels."""

import json

import numpy as np
import pytest
from django.utils.html import strip_tags

from annotations.segments import SECOND
from annotations.taxonomy.editing import rename
from indexer.cases.deletion import delete_case
from indexer.features.grid import SampleGrid
from indexer.training import held_out
from inference.decoding.evidence import Decoding
from inference.evaluation.report import report
from inference.evaluation.scoring import DecodedCase, score
from tests.factories import api_client, make_case, make_member, make_project
from tests.indexer.library.helpers import import_labels

PATHS = [("Clip",), ("Cut",)]


@pytest.fixture
def version(db):
    """It takes Clip for Cut for 10 s of a short case, and for 17 minutes across the join of a long one."""
    project = make_project(paths=PATHS)
    label_ids = list(project.labels.values_list("pk", flat=True))
    version = project.model_versions.create(number=1, label_ids=label_ids, case_count=2, scores={})
    outcomes = []
    for name, seconds, wrong in (("brief", 200, 10), ("lengthy", 2400, 1020)):
        end = seconds - 100
        case = import_labels(
            make_case(project, name, durations=[seconds // 2] * 2), [(0, end, "Clip"), (end, seconds, "Cut")]
        )
        case.refresh_from_db()
        truth = np.repeat([0, 1], [end, 100])
        predicted = np.repeat([0, 1, 0, 1], [(end - wrong) // 2, wrong, (end - wrong) // 2, 100])
        decoding = Decoding(predicted, 0.1 + 0.8 * np.eye(2)[predicted], np.arange(2))
        grid = SampleGrid(case.layout().durations, SECOND)
        held_out.record(version, case.trusted_revision, grid, truth, decoding).save()
        version.training_revisions.add(case.trusted_revision)
        outcomes.append(DecodedCase(name, truth, decoding))
    version.scores, version.report = score(outcomes, PATHS), report(outcomes, PATHS)
    version.save()
    version.folder.mkdir()
    (version.folder / "model.json").write_text(
        json.dumps({"taxonomy": PATHS, "preprocessing": {"interval_us": SECOND}})
    )
    return version


def page_of(version):
    return api_client(make_member(version.project)).get(version.get_absolute_url())


def test_the_longest_error_comes_first_and_whole(version):
    page = page_of(version)
    errors = [(clip.case.name, clip.duration_us // SECOND) for clip in page.context["galleries"]["wrong"]]
    assert errors == [("lengthy", 1020), ("brief", 10)]
    # The confusion is in time, so the recall of Clip is given once: the mean of 90% and 56%.
    assert all(text in page.text for text in (">17:10<", ">Recall<", "73% <"))


def test_the_page_opens_with_how_good_it_is_beside_a_guess(version):
    text = " ".join(strip_tags(page_of(version).text).split())
    # The guess is right in 100 s of 200, and in 2,300 of 2,400. The model is wrong in 1,030 s of Clip's 2,400.
    assert (
        "In 2 cases that it had not seen, it named the right phase 76% of the time. "
        "Always answering “Clip” would be right 73% of the time. "
        "Most often it takes “Clip” for “Cut” (43% of that phase's time)."
    ) in text


def test_a_deleted_case_still_counts_but_has_no_name(version):
    delete_case(version.project.cases.get(name="lengthy"), make_member(version.project, "admin"), "lengthy")
    page = page_of(version).text
    assert all(text in page for text in ("2 cases, of which 1 has since been deleted", "A deleted case</td>"))
    assert "lengthy" not in page


def test_classes_have_their_present_names(version):
    def names(page):
        return [each["name"] for each in page.context["levels"][0]["classes"]]

    rename(version.project, "Clip", "Clipping")
    assert names(page_of(version)) == ["Clipping (formerly Clip)", "Cut"]
    rename(version.project, "Clipping", "Cut", merge=True)
    page = page_of(version)
    assert names(page) == ["Cut (formerly Clip)", "Cut"]
    assert "have since been merged" in page.text

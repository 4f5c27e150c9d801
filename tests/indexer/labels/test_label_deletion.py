import pytest

from annotations.taxonomy.editing import rename
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import parse_path
from tests.factories import edit
from tests.indexer.library.helpers import CUT, DEEP_BLEED, DEEP_CUT, LABELS, imported_case, search

TASK = "Dissection.Submucosal"


def delete(admin, project, path):
    return admin.post(f"/api/projects/{project.pk}/labels/delete/", {"path": path}).data


def test_unused_labels_are_deleted_and_the_rest_work_on(project, admin):
    imported_case(project, [(0, 10, CUT)], name="a")
    assert search(admin, project) == [("a", 0, 10)]
    assert delete(admin, project, TASK.lower()) == {"deleted": 2}
    assert list(map(str, project.labels.all())) == [each for each in LABELS if each not in (DEEP_CUT, DEEP_BLEED)]
    assert search(admin, project) == [("a", 0, 10)]
    assert "No label is or starts with" in delete(admin, project, TASK)["detail"]


def test_a_label_of_an_earlier_revision_stays(project, admin, surgeon):
    edit(imported_case(project, [(0, 5, CUT), (5, 10, DEEP_BLEED)], name="a"), surgeon, [(0, 10, CUT)])
    assert f"“{DEEP_BLEED}” cannot be deleted, because the history of a" in delete(admin, project, TASK)["detail"]
    assert project.labels.count() == len(LABELS)


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda project, ids: project.model_versions.create(number=1, label_ids=ids, scores={}), "Model 1"),
        (
            lambda project, ids: project.forecasters.create(
                number=1, cohort=1, label_ids=ids, scores={}, feature_spec={}
            ),
            "Forecaster 1",
        ),
        (lambda project, ids: project.preview_generators.create(label_ids=ids, scores={}), "a preview generator"),
        (lambda project, _: rename(project, CUT, DEEP_CUT, merge=True), f"the former name “{CUT}”"),
        (lambda project, _: project.jobs.create(kind="train"), "The job “Train”"),
    ],
)
def test_a_label_that_something_needs_stays(project, admin, use, cause):
    use(project, [Taxonomy(project).find(parse_path(DEEP_CUT)).pk])
    assert cause in delete(admin, project, TASK)["detail"]
    assert project.labels.count() == len(LABELS)

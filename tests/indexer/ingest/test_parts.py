import pytest

from annotations import review
from annotations.models import Case
from annotations.taxonomy.editing import add_label
from indexer.prelabelling.versions import latest_prelabel
from indexer.privacy.visibility import Visibility
from tests.factories import (
    api_client,
    make_member,
    numbered_video,
    run_queued_jobs,
    store_prelabel,
    task,
    watch,
    write_case,
)
from tests.indexer.ingest.exports import labels_of, write


@pytest.fixture
def case(project, scopeline, tmp_path):
    tasks = [task(f"{name}.mp4", [(0, 1, name.upper())]) for name in "abc"]
    scopeline("ingest", write_case(tmp_path / "op", tasks, {f"{n}.mp4": (2, tag) for tag, n in enumerate("abc")}))
    return Case.objects.get()


def reorder(user, case, names):
    ids = [case.parts.get(name=f"{name}.mp4").pk for name in names]
    return api_client(user).put(f"/api/cases/{case.pk}/part-order/", {"parts": ids})


def test_an_order_set_by_hand_survives_new_parts_and_an_export(case, admin, scopeline, tmp_path):
    assert reorder(admin, case, "cab").status_code == 200
    scopeline("ingest", write_case(tmp_path / "op", videos={"0.mp4": (1, 9)}))
    assert labels_of("op") == [(0, 1, "C"), (2, 3, "A"), (4, 5, "B")]
    exported = write(tmp_path / "all.json", scopeline("export", "--format=label-studio"))
    case.delete()
    scopeline("ingest", exported)
    assert labels_of("op") == [(0, 1, "C"), (2, 3, "A"), (4, 5, "B")]


def test_labelled_parts_are_changed_by_admins_only_and_all_at_once(case, admin, uploader):
    member = make_member(case.project)
    assert (reorder(member, case, "cab").status_code, reorder(admin, case, "ca").status_code) == (403, 409)
    assert api_client(member).delete(f"/api/parts/{case.parts.first().pk}/").status_code == 403
    client = uploader(member)
    client.ask(
        uploads=[client.send("x.mp4", numbered_video(3).read_bytes())], choices={"case": "op", "replace": "a.mp4"}
    )
    run_queued_jobs()
    assert labels_of("op") == [(0, 1, "A"), (2, 3, "B"), (4, 5, "C")]


def test_removing_a_part_leaves_its_source_and_the_other_labels(case, admin, tmp_path):
    replies = [api_client(admin).delete(f"/api/parts/{pk}/") for pk in list(case.parts.values_list("pk", flat=True))]
    assert [reply.status_code for reply in replies] == [204, 204, 400]
    assert labels_of("op") == [(0, 1, "C")]
    assert (tmp_path / "op" / "a.mp4").exists()


def test_a_replaced_video_keeps_the_labels_but_not_what_a_model_saw(case, admin, uploader):
    store_prelabel(case, [(0, 6, "A")])
    client = uploader(admin)
    for seconds in (4, 3):
        upload = client.send("better.mov", numbered_video(seconds, 7).read_bytes())
        client.ask(uploads=[upload], choices={"case": "op", "replace": "b.mp4"})
        run_queued_jobs()
        assert labels_of("op") == [(0, 1, "A"), (2, 3, "B"), (2 + seconds, 3 + seconds, "C")]
    assert latest_prelabel(case) is None


def test_a_replaced_video_is_unchecked_until_it_is_played_and_approved(case, admin, uploader):
    add_label(case.project, "Out of Body")
    surgeon, client = make_member(case.project, "surgeon"), uploader(admin)

    def cleared_parts():
        visibility = Visibility(Case.objects.get())
        return len({span.part for span in visibility.cleared(visibility.segments)})

    watch(case, surgeon)
    review.approve(case, surgeon, case.current_revision)
    before = cleared_parts()
    client.ask(
        uploads=[client.send("x.mp4", numbered_video(2, 7).read_bytes())], choices={"case": "op", "replace": "b.mp4"}
    )
    run_queued_jobs()
    assert cleared_parts() < before == 3
    case.refresh_from_db()
    review.approve(case, surgeon, case.current_revision)
    assert cleared_parts() == 2
    watch(case, surgeon)
    assert cleared_parts() == 3


@pytest.mark.parametrize("decide", [review.submit, review.approve])
def test_new_pictures_reopen_a_reviewed_case(case, admin, uploader, decide):
    decide(case, make_member(case.project, "surgeon"), case.current_revision)
    client, reviewed, labels = uploader(admin), case.status, labels_of("op")
    for tag, status in [(1, reviewed), (7, "in_correction")]:  # the first is the same video again
        upload = client.send("x.mp4", numbered_video(2, tag).read_bytes())
        client.ask(uploads=[upload], choices={"case": "op", "replace": "b.mp4"})
        run_queued_jobs()
        assert (Case.objects.get().status, labels_of("op")) == (status, labels)


def test_a_first_video_reopens_a_case_that_was_approved_without_it(project, scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 1, "A")])]))
    case = Case.objects.get()
    review.approve(case, make_member(project, "surgeon"), case.current_revision)
    scopeline("ingest", write_case(tmp_path / "op", videos={"a.mp4": (1, 0)}))
    assert Case.objects.get().status == "in_correction"

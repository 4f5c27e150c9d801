"""A blind reader finds nothing of the other's work, or of a withheld pre-label, even as the site's admin."""

import re

import pytest
from msgspec import to_builtins

from annotations import readings, review
from annotations.content import Content
from annotations.errors import Refusal
from annotations.models import Revision
from annotations.segments import SECOND
from annotations.signals import announced
from indexer.exports.whole_video import WholeVideo
from indexer.models import Clip, Job, Prelabel
from indexer.operations import backups
from indexer.prelabelling.versions import queue_prelabels
from indexer.privacy import outgoing
from indexer.privacy.visibility import Visibility
from indexer.sharing import downloads
from indexer.storage import files
from tests.factories import api_client, make_case, make_member, make_project, segments_of, store_prelabel
from tests.indexer.test_file_names import everything_shown

SECRET = "Zorblatt"
IDLE, BLEEDING, STITCHING = (
    "Setup.Scope.No Action",
    "Dissection.Mucosal Dissection.Bleeding",
    "Closure.Suturing.Stitching",
)
# These change with every request or sign-in, whoever makes it.
RESTLESS = re.compile(r"/log/$|/api/metrics/|^/site/$|^/api/accounts/$")
TOKEN = re.compile(r"\b[A-Za-z0-9]{64}\b|'Expires': '[^']*'")


def sights(user):
    return {url: TOKEN.sub("", text) for url, text in everything_shown(user)}


def test_no_route_answers_differently_once_the_other_reader_has_worked(db):
    project = make_project()
    ann, bob = make_member(project), make_member(project, "surgeon")
    bob.is_superuser = True
    bob.save()
    case, smoke = (
        make_case(project, durations=[2], video=True),
        project.event_types.create(name="Smoke", colour="#111111"),
    )
    prelabel, part = store_prelabel(case, [(0, 2, IDLE)]), case.parts.get().pk
    readings.start(case, bob, [ann, bob], with_prelabel=True)
    hers, his, home = api_client(ann), api_client(bob), f"/api/cases/{case.pk}"
    question = his.post(f"{home}/comments/", {"part": part, "start_us": 0, "text": "Mine"}).data
    shared = (
        api_client(make_member(project)).post(f"{home}/comments/", {"part": part, "start_us": 0, "text": "Hi"}).data
    )
    his_edit = {"base": prelabel.pk, "segments": to_builtins(segments_of(case, [(0, 1, IDLE)]))}
    his_first = his.post(f"{home}/revisions/", his_edit).data

    def work(base, label):
        events = [
            {"part": part, "start_us": 0, "end_us": SECOND, "type": kind.pk} for kind in project.event_types.all()
        ]
        edit = {"base": base, "segments": to_builtins(segments_of(case, [(0, 2, label)])), "events": events}
        reply = hers.post(f"{home}/revisions/", edit | {"note": SECRET, "touched": edit["segments"]})
        assert reply.status_code == 201
        return reply.data

    before, heard = sights(bob), []
    announced.connect(listen := lambda people, **_: heard.extend(people))
    last = work(work(prelabel.pk, STITCHING)["id"], BLEEDING)
    remark = hers.post(f"{home}/comments/", {"part": part, "start_us": 0, "text": SECRET}).data
    assert hers.post(f"{home}/comments/", {"parent": shared["id"], "text": SECRET}).status_code == 201
    glance = {"part": part, "start_us": 0, "end_us": SECOND, "label": last["segments"][0]["label"], "level": 0}
    assert hers.post(f"{home}/glances/", {"screen": "a", "glances": [glance]}).status_code < 300
    announced.disconnect(listen)
    after = sights(bob)

    assert len(before) > 80
    assert [url for url in before if before[url] != after[url] and not RESTLESS.search(url)] == []
    assert [url for url, text in after.items() if SECRET in text] == []
    no_such_revision = his.get("/api/revisions/999999/").text
    assert [after[url].endswith(no_such_revision) for url in after.keys() - before.keys()] == [True, True]
    assert heard == []
    assert his.get(f"/api/projects/{project.pk}/search/", {"comment": SECRET, "unreviewed": True}).data["count"] == 0

    # Nor can anything of hers be named in a change, or be inferred from the numbers of his own revisions.
    assert his.post(f"{home}/revisions/", his_edit | {"base": last["id"]}).status_code == 400
    assert his.post(f"{home}/comments/", {"parent": remark["id"], "text": "?"}).status_code == 400
    assert his.patch(f"/api/comments/{remark['id']}/", {"resolved": True}).status_code == 404
    assert his.get(f"{home}/history/", {"sitting": last["id"]}).status_code == 404
    conflict = his.post(f"{home}/revisions/", his_edit | {"segments": []})
    assert (conflict.status_code, conflict.data["current"]["id"]) == (409, his_first["id"])
    his_next = his.post(f"{home}/revisions/", {"base": his_first["id"], "segments": []}).data
    assert his_next["number"] == his_first["number"] + 1
    assert "marked in a blind reading" in his.delete(f"/api/event-types/{smoke.pk}/").data["detail"]

    assert hers.post(f"{home}/submit/", {"revision": last["id"], "note": SECRET}).status_code == 200
    assert SECRET not in his.get(f"{home}/workspace/").text
    assert [each["id"] for each in hers.get(f"{home}/comments/").data if each["id"] == question["id"]] == []
    assert list(Revision.objects.all()) == [prelabel]

    assert SECRET in his.post(f"{home}/submit/", {"revision": his_next["id"]}).text
    assert his.get(f"/api/revisions/{last['id']}/").data["segments"] == last["segments"]
    assert len(his.get(f"{home}/comments/").data) == 4


def test_nothing_of_a_withheld_pre_label_is_kept_or_made(db, django_capture_on_commit_callbacks):
    project = make_project()
    admin, reader, other = make_member(project, "admin"), make_member(project), make_member(project)
    case = make_case(project, durations=[2], video=True)
    home = f"/api/cases/{case.pk}"
    evidence = store_prelabel(case, [(0, 2, IDLE)]).prelabel.evidence_file
    project.model_versions.update(active=True)
    job = case.jobs.create(project=project, kind="prelabel", state="running", sketch=[{"label": 1}])
    assert "A model is working" in api_client(admin).post(f"{home}/readers/", {}).data["detail"]
    Job.objects.filter(pk=job.pk).update(state="succeeded", result={"segments": 1})
    with django_capture_on_commit_callbacks(execute=True):
        readings.start(case, admin)

    api = api_client(reader)
    assert {each.reader for each in case.readings.all()} == {reader, other}
    assert (Revision.with_private.count(), Prelabel.objects.count(), files.exists(evidence)) == (0, 0, False)
    assert api.get(f"/api/projects/{project.pk}/search/", {"unreviewed": True}).data["count"] == 0
    assert api.post(f"{home}/prelabel/").status_code == 400
    assert api_client(admin).post(f"/api/projects/{project.pk}/prelabel/").data == []
    assert not case.jobs.exists()
    with pytest.raises(Refusal, match="without a pre-label"):
        store_prelabel(case, [(0, 2, IDLE)])

    assert api_client(admin).delete(f"{home}/readers/").data["status"] == "unlabelled"
    assert case.jobs.get().kind == "prelabel"


def test_nobody_can_have_a_case_pre_labelled_that_is_arriving_for_blind_readers(db):
    project = make_project()
    project.blind_share = 100
    project.save()
    case, api = make_case(project, durations=[2], video=True), api_client(make_member(project, "admin"))
    project.model_versions.create(number=1, active=True, encoder="none", label_ids=[], scores={})
    project.operations.create(number=1, case=case, is_arriving=True)
    assert "still arriving" in api.post(f"/api/cases/{case.pk}/prelabel/").data["detail"]
    assert queue_prelabels(project, [case], None) == []
    project.operations.update(is_arriving=False)
    assert len(queue_prelabels(project, [case], None)) == 1


def test_no_video_leaves_while_out_of_body_marks_are_private(db, tmp_path):
    project = make_project()
    case, ann = make_case(project, durations=[2], video=True), make_member(project)

    def download():
        return downloads.request(project, ann, [Clip(part=case.parts.get(), start_us=0, duration_us=SECOND)])

    earlier = download()
    earlier.job.delete()
    earlier.refresh_from_db()
    readings.start(case, None, [ann, make_member(project)])
    pieces = [(Visibility(case), span) for span in Visibility(case).whole]
    for leave in (
        download,
        lambda: downloads.inspect(earlier),
        lambda: downloads.release(earlier),
        lambda: outgoing.cut(pieces, tmp_path / "cut.mp4", print),
        lambda: WholeVideo(project, [case.name]),
    ):
        with pytest.raises(Refusal, match="once both readings are in"):
            leave()


def test_a_backup_holds_the_private_readings_and_whose_they_are(transactional_db, tmp_path):
    project = make_project()
    case, ann = make_case(project), make_member(project)
    readings.start(case, None, [ann, make_member(project)])
    review.save(case, ann, Content(segments_of(case, [(0, 2, IDLE)])), base=None, note="")
    rows = backups.back_up(tmp_path / "backup")
    assert (rows["annotations_revision"], rows["annotations_reading"]) == (1, 2)
    assert f'"private_to_id":{ann.pk}' in (tmp_path / "backup" / backups.TABLES / "annotations_timeline").read_text()

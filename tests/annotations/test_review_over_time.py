"""Review when people act on what they saw a while ago, take an edit back, or leave."""

import msgspec
import pytest

from annotations import projects, review, timelines
from annotations.models import User
from tests.factories import api_client, edit, make_case, make_member, make_project, segments_of

SETUP = "Setup.Scope.No Action"
SUBMITTED, EDITED = [(0, 5, SETUP)], [(0, 9, SETUP)]


@pytest.fixture
def annotator(db):
    return make_member(make_project(required_approvals=2))


@pytest.fixture
def case(annotator):
    case = make_case(annotator.memberships.get().project)
    review.submit(case, annotator, edit(case, annotator, SUBMITTED))
    return case


@pytest.fixture
def surgeons(case):
    return [make_member(case.project, "surgeon", name) for name in ("ada", "ben")]


def post(user, case, action, /, **data):
    reply = api_client(user).post(f"/api/cases/{case.pk}/{action}/", {"revision": case.current_revision_id, **data})
    case.refresh_from_db()
    return reply


def save(user, case, spans):
    segments = msgspec.to_builtins(segments_of(case, spans))
    return post(user, case, "revisions", base=case.current_revision_id, segments=segments)


@pytest.mark.parametrize(
    ("decision", "seen"),
    [("approve", {}), *((decision, {"events_seen": 1}) for decision in ("approve", "submit", "send-back"))],
)
def test_a_decision_made_without_seeing_a_send_back_is_refused_with_its_note(case, surgeons, decision, seen):
    post(surgeons[0], case, "send-back", note="The end is wrong.")
    reply = post(surgeons[1], case, decision, **seen)
    assert reply.status_code == 409
    assert reply.data["detail"].endswith("ada has sent this case back since you looked at it: The end is wrong.")
    assert (case.status, case.review_events.count()) == ("in_correction", 2)


def test_a_send_back_is_not_hidden_by_a_later_submission(case, annotator, surgeons):
    post(surgeons[0], case, "send-back")
    assert post(annotator, case, "submit").status_code == 200
    assert post(surgeons[1], case, "approve", events_seen=1).status_code == 409
    assert post(surgeons[1], case, "approve", events_seen=3).status_code == 200


def test_an_unseen_approval_stops_a_send_back_but_not_another_approval(case, surgeons):
    post(surgeons[0], case, "approve", events_seen=1)
    assert "ada has approved" in post(surgeons[1], case, "send-back", events_seen=1).data["detail"]
    assert post(surgeons[1], case, "approve", events_seen=1).data["status"] == "approved"


def test_an_assignment_from_a_stale_view_is_refused(case, annotator, surgeons):
    for _ in range(2):
        assert post(surgeons[0], case, "assign", user=annotator.pk, previous=None).status_code == 200
    reply = post(surgeons[1], case, "assign", user=surgeons[1].pk, previous=None)
    assert (reply.status_code, case.assignee) == (409, annotator)
    assert annotator.name in reply.data["detail"]


@pytest.mark.parametrize(("approvals", "status"), [(0, "submitted"), (1, "submitted"), (2, "approved")])
def test_undoing_an_edit_puts_the_review_back(case, annotator, surgeons, approvals, status):
    reviewed = case.current_revision
    for surgeon in surgeons[:approvals]:
        post(surgeon, case, "approve")
    save(annotator, case, EDITED)
    assert case.status == "in_correction"
    reply = save(annotator, case, SUBMITTED)
    assert (reply.status_code, reply.data["id"]) == (200, reviewed.pk)
    assert (case.status, review.approvals(case).count()) == (status, approvals)


def test_undoing_an_edit_does_not_undo_a_send_back(case, annotator, surgeons):
    post(surgeons[0], case, "send-back")
    for spans in (EDITED, SUBMITTED):
        save(annotator, case, spans)
    assert case.status == "in_correction"


def test_undoing_an_edit_does_not_approve_video_that_came_since(case, annotator, surgeons):
    for surgeon in surgeons:
        post(surgeon, case, "approve")
    save(annotator, case, EDITED)
    timelines.reopen(case, "A part was added.")
    assert save(annotator, case, SUBMITTED).status_code == 201
    assert case.status == "in_correction"


def test_a_case_is_not_sent_back_to_someone_who_has_left(case, annotator, surgeons):
    projects.remove_member(annotator.memberships.get())
    post(surgeons[0], case, "send-back")
    assert case.assignee is None
    assert list(review.unassigned(surgeons[0])) == [case]


@pytest.mark.parametrize(
    "leave",
    [
        lambda user: user.memberships.earliest("pk").delete(),
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
    ],
)
def test_a_case_whose_assignee_cannot_open_it_waits_for_another(case, annotator, surgeons, leave):
    make_case(make_project()).project.memberships.create(user=annotator, role="annotator")
    post(surgeons[0], case, "send-back")
    assert not review.unassigned(surgeons[0])
    leave(annotator)
    assert list(review.unassigned(surgeons[0])) == [case]
    assert post(surgeons[0], case, "assign", user=annotator.pk).status_code == 400

import re
from datetime import timedelta

from django.utils import timezone

from annotations import review
from tests.factories import api_client, edit, make_case, make_member, make_project

SPANS = [(0, 10, "Setup.Scope.No Action")]


def test_the_lead_sees_what_arrived_what_waits_and_who_has_it(db):
    project = make_project()
    ann, sam = make_member(project, "annotator", "ann"), make_member(project, "surgeon", "sam")
    done, submitted, assigned, oldest = (make_case(project, durations=[600, 1200]) for _ in range(4))
    for case, weeks in ((done, 20), (assigned, 1), (oldest, 2)):
        project.cases.filter(pk=case.pk).update(created_at=timezone.now() - timedelta(weeks=weeks))
    project.cases.filter(pk=oldest.pk).update(name="Jane Doe", private_name=True)
    for end in (10, 20):  # approved twice, and counted once
        review.approve(done, sam, edit(done, ann, [(0, end, SPANS[0][2])]))
    review.submit(submitted, ann, edit(submitted, ann, SPANS))
    review.assign(assigned, sam, ann)
    for case, user, minutes in ((done, ann, 10), (done, sam, 2), (submitted, ann, 20), (assigned, ann, 99)):
        review.record_editing_time(case, user, 60 * minutes)

    url = f"/projects/{project.pk}/progress/"
    page = api_client(sam).get(url)
    shown = page.context
    assert [(week.arrived, week.approved) for week in shown["weeks"][:4]] == [(1, 1), (1, 0), (1, 0), (0, 0)]
    assert (shown["waiting"], shown["unassigned"], shown["oldest"]) == (3, 1, oldest)
    assert [(load.person, load.to_correct, load.hours, load.to_approve, pace) for load, pace in shown["loads"]] == [
        (ann, 1, 0.5, 0, 30),
        (sam, 0, 0, 1, 4),
    ]
    unlabelled = api_client(sam).get(re.search(r'href="([^"]+)"[^>]*>Unlabelled<', page.text)[1])
    assert set(unlabelled.context["page"]) == {assigned, oldest}
    assert "<b>32.0</b>" in page.text
    assert "Jane" not in page.text
    assert ">30.0<" in page.text
    assert ">30.0<" not in api_client(ann).get(url).text

from datetime import date
from itertools import pairwise

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations import review
from annotations.models import Comment
from annotations.segments import SECOND, Span
from annotations.taxonomy.editing import rename
from annotations.timelines import Content, save_edit
from indexer.library import index
from tests.factories import edit, make_case, make_project, segments_of, store_prelabel
from tests.indexer.library.helpers import BLEED, CONTROL, CUT, DEEP_CUT, INSERT, LABELS, imported_case, search

LEVELS = ["phase", "task", "action"]
timelines = st.lists(
    st.tuples(st.sampled_from([0, 0, 1, 5, 6]), st.integers(1, 12), st.sampled_from(LABELS)), max_size=9
)
patterns = st.tuples(st.integers(0, 2), st.sampled_from(LABELS)).map(
    lambda each: (each[0], each[1].split(".")[each[0]])
)


def laid_out(steps):
    spans, at = [], 0
    for gap, length, label in steps:
        spans.append((at + gap, (at := at + gap + length), label))
    return spans


def stays(spans, level, name):
    found = []
    for start, end, label in spans:
        node = label.split(".")[: level + 1]
        # The editor, too, shows two equal segments that meet at a join as one.
        if found and found[-1][2] == node and (start - found[-1][1] <= 5 if level < 2 else start == found[-1][1] == 20):
            start = found.pop()[0]
        found.append((start, end, node))
    return [(start, end) for start, end, node in found if node[-1] == name]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(timelines, max_size=4), patterns, st.none() | patterns, st.none() | st.integers(0, 15), st.integers(0, 8)
)
def test_search_agrees_with_a_plain_loop(project, api, monkeypatch, cases, first, then, within, shortest):
    monkeypatch.setattr(index, "CASES_PER_TABLE", 3)
    expected = []
    with transaction.atomic():
        for number, spans in enumerate(map(laid_out, cases)):
            name = imported_case(project, spans, name=f"{9 - number}", durations=[20, 200]).name
            for start, end in (stay for stay in stays(spans, *first) if stay[1] - stay[0] >= shortest):
                limit = min((at for at, _, _ in spans if at >= end), default=0) if within is None else end + within
                later = [stay for stay in stays(spans, *then) if end <= stay[0] <= limit] if then else [(start, end)]
                expected += [(name, start, stop) for _, stop in later[:1]]
        query = {
            LEVELS[first[0]]: first[1],
            "shortest": shortest,
            "within": within if then and within is not None else "",
        }
        found = search(api, project, **query, **({f"then_{LEVELS[then[0]]}": then[1]} if then else {}))
        transaction.set_rollback(True)
    assert found == sorted(expected)


def test_cases_are_chosen_by_their_details(project, api):
    for name, surgeon, month in [("a", "Surgeon A", 1), ("b", "Surgeon A", 6), ("c", "Surgeon B", 6)]:
        case = imported_case(project, [(0, 9, CUT)], name=name)
        project.cases.filter(pk=case.pk).update(surgeon=surgeon, operated_on=date(2024, month, 1))
    case.tags.create(name="Redo")
    store_prelabel(make_case(project, "d"), [(0, 120, CUT)])
    imported_case(make_project(paths=[CUT.split(".")]), [(0, 9, CUT)], name="elsewhere")

    def names(**query):
        return "".join(name for name, _, _ in search(api, project, **query))

    assert names() == "abcd"
    assert names(surgeon="surgeon a") == "ab"
    assert names(since="2024-06-01") == "bc"
    assert names(until="2024-05-31") == "a"
    assert names(tag="redo") == names(case=case.pk) == "c"
    assert names(status="prelabelled") == names(checked="no") == names(shortest=100) == "d"
    assert names(longest=9) == "abc"


def test_a_comment_finds_the_segments_that_it_is_on(project, api, surgeon):
    case = imported_case(project, [(0, 10, CUT), (10, 60, BLEED), (60, 70, CONTROL), (70, 80, CUT)], name="a")
    for start, length, text in [(10, 0, "100% brisk"), (55, 15, "Over the JOIN")]:
        place = {"part": case.parts.first(), "start_us": start * SECOND, "duration_us": length * SECOND}
        Comment.objects.create(**place, author=surgeon, text=text)
    assert search(api, project, comment="%") == [("a", 10, 60)]
    assert search(api, project, comment="join") == [("a", 10, 60), ("a", 60, 70)]
    assert search(api, project, comment="absent") == []


def test_a_result_is_checked_once_a_person_has_touched_all_of_it_or_approved_it(project, api, surgeon):
    case, spans = make_case(project, "a", durations=[30]), [(0, 10, INSERT), (10, 20, CUT), (20, 30, BLEED)]
    content = Content(segments_of(case, spans), [Span(case.parts.get().pk, 0, 15 * SECOND)])
    revision, _ = save_edit(case, surgeon, content, base=store_prelabel(case, spans))
    assert search(api, project, checked="yes") == [("a", 0, 10)]
    assert search(api, project, checked="case") == []
    review.approve(case, surgeon, revision)
    assert len(search(api, project, checked="case")) == 3
    review.send_back(case, surgeon, revision)
    assert search(api, project, checked="no") == [("a", 10, 20), ("a", 20, 30)]


def test_results_follow_every_kind_of_change_at_once(project, api, surgeon):
    case = imported_case(project, [(0, 10, CUT), (60, 70, DEEP_CUT)], name="a")
    assert search(api, project, task="Mucosal") == [("a", 0, 10)]
    case.parts.filter(position=0).update(position=2)
    assert search(api, project, task="Mucosal") == [("a", 60, 70)]
    case.parts.filter(position=2).update(duration_us=4 * SECOND)
    rename(project, DEEP_CUT, CUT, merge=True)
    assert search(api, project, task="Mucosal") == [("a", 0, 10), ("a", 60, 64)]
    assert search(api, project, flag="idle") == []
    project.labels.update(idle=True)
    case.parts.filter(position=2).delete()
    assert search(api, project, flag="idle") == [("a", 0, 10)]
    edit(case, surgeon, [(3, 5, BLEED)])
    assert search(api, project) == [("a", 3, 5)]
    case.delete()
    assert search(api, project) == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("action=<b>", "no action named “&lt;b&gt;”"),
        ("level_5=x", "no level 5 named"),
        ("shortest=nan", "shortest"),
        ("within=-1", "within"),
        ("action=Bleeding&within=30", "needs a label that follows"),
        ("since=01/02/2024", "since"),
        ("comment=%00", "comment"),
        ("case=99999999999999999999", "case"),
    ],
)
def test_a_bad_address_names_its_cause(project, api, query, cause):
    reply = api.get(f"/projects/{project.pk}/search/?{query}")
    assert reply.status_code == 400
    assert cause in reply.text.split('role="alert"')[1]


def test_pages_take_no_more_queries_for_more_cases(project, api, monkeypatch):
    monkeypatch.setattr(index, "CASES_PER_TABLE", 2)
    spans = [(start, end, LABELS[start % len(LABELS)]) for start, end in pairwise(range(20))]
    home, first = project.get_absolute_url(), imported_case(project, spans)

    def queries():
        counts = []
        for url in (home, f"{home}search/", f"{home}dashboard/", f"/cases/{first.pk}/report/"):
            api.get(url)
            with CaptureQueriesContext(connection) as captured:
                assert api.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    few = queries()
    for _ in range(6):
        imported_case(project, spans)
    assert queries() == few


def test_letter_case_is_ignored_beyond_a_to_z(project, api, surgeon):
    case = imported_case(project, [(0, 10, CUT)], name="Ödem 1")
    imported_case(project, [(0, 10, CUT)], name="Odem 2")
    api.patch(f"/api/cases/{case.pk}/details/", {"surgeon": "Özil", "tags": "Ödem"})
    case.parts.first().comments.create(author=surgeon, start_us=0, duration_us=SECOND, text="Ein ÖDEM, 5%")
    for query in ({"surgeon": "özil"}, {"tag": "öDEM"}, {"comment": "ödem, 5%"}):
        assert search(api, project, **query) == [("Ödem 1", 0, 10)]
    assert search(api, project, comment="ö%5") == search(api, project, surgeon="_zil") == []
    assert list(api.get(f"/projects/{project.pk}/", {"q": "ödem"}).context["page"]) == [case]

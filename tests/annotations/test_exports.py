import csv
import json
from itertools import count

import pytest
from django.db import connection
from msgspec.structs import replace

from annotations import review, timelines
from annotations.errors import Refusal
from annotations.exports import export
from annotations.models import Case
from annotations.segments import SECOND, Span
from tests.factories import (
    api_client,
    edit,
    make_case,
    make_member,
    make_project,
    segments_of,
    store_prelabel,
    task,
    write_case,
)


@pytest.fixture
def case(db):
    project = make_project(paths=[("Prep", "a<b>"), ("=SUM(A1)",)])
    case = make_case(project, name='-1, "x" é', durations=[60.5, 60])
    store_prelabel(case, [(0, 121, "=SUM(A1)")])
    edit(case, make_member(project), [(1, 70, "Prep.a<b>")])
    return case


def test_csv_has_a_row_for_each_segment_and_part(case):
    assert list(csv.reader(export(case.project, [], "csv").splitlines())) == [
        ["case", "part", "start", "end", "part_start", "part_end", "label", "confidence"],
        ["'" + case.name, "VID001.mp4", "1", "60.5", "1", "60.5", "Prep.a<b>", ""],
        ["'" + case.name, "VID002.mp4", "60.5", "70", "0", "9.5", "Prep.a<b>", ""],
    ]


def test_the_prelabel_stays_available_with_its_confidence(case):
    rows = list(csv.DictReader(export(case.project, [case.name], "csv", "prelabel").splitlines()))
    assert {row["label"] for row in rows} == {"'=SUM(A1)"}
    assert all(0.5 < float(row["confidence"]) <= 1 for row in rows)


def test_time_that_a_person_labelled_has_no_confidence(case):
    grown, rest = (
        replace(each, confidence=0.9) for each in segments_of(case, [(0, 30, "=SUM(A1)"), (30, 50, "Prep.a<b>")])
    )
    content = timelines.Content([grown, rest], touched=[Span(grown.part, 20 * SECOND, 30 * SECOND)])
    timelines.save_edit(case, make_member(case.project), content, base=case.current_revision)
    assert [row["confidence"] for row in csv.DictReader(export(case.project, [], "csv").splitlines())] == ["", "0.9"]


def test_vtt_keeps_a_split_on_a_join(case):
    first, second = segments_of(case, [(1, 70, "Prep.a<b>")])
    content = timelines.Content([first, replace(second, split=True)])
    timelines.save_edit(case, make_member(case.project), content, base=case.current_revision)
    assert export(case.project, [], "vtt").count("-->") == 2


def test_vtt_has_one_escaped_chapter_across_a_join(case):
    assert export(case.project, [], "vtt") == "WEBVTT\n\n00:00:01.000 --> 00:01:10.000\nPrep.a&lt;b&gt;\n"


def test_a_prelabel_goes_to_label_studio_as_a_prediction(case):
    tasks = json.loads(export(case.project, [], "label-studio", "prelabel"))
    assert [(len(task["annotations"]), len(task["predictions"])) for task in tasks] == [(0, 1), (0, 1)]


def test_a_case_without_labels_is_refused_only_by_name(case):
    empty = make_case(case.project)
    assert empty.name not in export(case.project, [], "csv")
    with pytest.raises(Refusal, match="no labels"):
        export(case.project, [empty.name], "csv")


def test_the_download_is_named_after_the_case(case):
    reply = api_client(make_member(case.project)).get(f"/api/cases/{case.pk}/export/csv/")
    assert reply["Content-Disposition"] == "attachment; filename*=utf-8''-1%2C%20%22x%22%20%C3%A9.csv"


def test_a_correction_is_a_prediction_too_until_it_is_approved(case):
    assert not any(task["annotations"] for task in json.loads(export(case.project, [], "label-studio")))
    review.approve(case, make_member(case.project, "surgeon"), case.current_revision)
    assert all(task["annotations"] for task in json.loads(export(case.project, [], "label-studio")))


def test_an_import_that_was_sent_back_is_a_prediction(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 9, "A")])]))
    case = Case.objects.get()
    surgeon = make_member(case.project, "surgeon")
    for decide, annotations in [(review.submit, 1), (review.send_back, 0)]:
        decide(case, surgeon, case.current_revision)
        (exported,) = json.loads(export(case.project, [], "label-studio"))
        assert (len(exported["annotations"]), len(exported["predictions"])) == (annotations, 1 - annotations)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "address",
    ["cases/{0.pk}/export/csv", "projects/{0.project_id}/export/csv", "cases/{0.pk}/export/label-studio-frames"],
)
def test_a_case_that_is_deleted_before_any_query_of_its_export_is_whole_or_absent(address):
    project = make_project(paths=[("A",)])
    client = api_client(user := make_member(project))
    for moment in count():
        edit(case := make_case(project, "op", durations=[60, 60]), user, [(1, 70, "A")])
        url, queries = f"/api/{address.format(case)}/", count()
        whole = client.get(url).content

        def delete_first(execute, *query, moment=moment, queries=queries):
            if next(queries) == moment:
                Case.objects.all().delete()
            return execute(*query)

        with connection.execute_wrapper(delete_first):
            reply = client.get(url)
        if Case.objects.exists():
            break
        assert reply.status_code in (400, 404) or reply.content in (whole, client.get(url).content), moment

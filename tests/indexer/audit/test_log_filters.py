from datetime import UTC, datetime

from tests.factories import api_client, make_case, make_member, make_project


def test_the_log_is_filtered_by_person_action_case_and_day(db, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    project = make_project()
    ada, sam = make_member(project, "admin", "ada"), make_member(project, "surgeon", "sam")
    case = make_case(project, "Ö (12)")
    entries = [
        (ada, "viewed", "The case Ö (12)", 1),
        (sam, "assigned", "The case Ö (12): to ada", 2),
        (sam, "viewed", "The case Ö (12)-b", 3),
        (ada, "downloaded", "Download 1: Gone 0:00 to 0:10; Ö (12) 0:00 to 0:10", 4),
        (ada, "deleted", "The case Gone.", 5),
    ]
    for user, kind, text, day in entries:
        entry = project.log.create(user=user, kind=kind, text=text)
        project.log.filter(pk=entry.pk).update(created_at=datetime(2026, 3, day, 23, tzinfo=UTC))
    make_project().log.create(user=sam, kind="viewed", text="The case Ö (12)")
    api, texts = api_client(ada), [text for _, _, text, _ in entries]

    for query, expected in [
        ({"user": "sam"}, [1, 2]),
        ({"user": "sam", "kind": "viewed", "case": "", "since": ""}, [2]),
        ({"case": " ö (12) "}, [0, 1, 3]),
        ({"case": f"Case #{case.pk}"}, [0, 1, 3]),
        ({"case": "gone"}, [3, 4]),
        ({"case": ".*"}, []),
        ({"since": "2026-03-03", "until": "2026-03-04"}, [1, 2]),
        ({"since": "0001-01-01", "until": "9999-12-31", "kind": "deleted"}, [4]),
    ]:
        page = api.get(f"/projects/{project.pk}/log/", query).context["page"]
        assert sorted(texts.index(entry.text) for entry in page) == expected, query
        assert api.get(f"/api/projects/{project.pk}/log/", query).data["count"] == len(expected)
    assert "since: Date has wrong format" in api.get(f"/projects/{project.pk}/log/?since=May").text
    assert api.get(f"/api/projects/{project.pk}/log/?kind=nothing").status_code == 400

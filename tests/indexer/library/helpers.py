import csv
import io

import av

from annotations import timelines
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import frame_number, make_case, segments_of

INSERT = "Setup.Scope.Scope Insertion"
IDLE = "Setup.Scope.No Action"
CUT = "Dissection.Mucosal.Cutting"
BLEED = "Dissection.Mucosal.Bleeding"
CONTROL = "Dissection.Mucosal.Haemostasis"
OUTSIDE = "Dissection.Mucosal.Out of Body"
DEEP_CUT = "Dissection.Submucosal.Cutting"
DEEP_BLEED = "Dissection.Submucosal.Bleeding"
LABELS = [INSERT, IDLE, CUT, BLEED, CONTROL, OUTSIDE, DEEP_CUT, DEEP_BLEED]


def import_labels(case, spans, name=timelines.IMPORTED):
    by_part = {}
    for segment in segments_of(case, spans):
        by_part.setdefault(segment.part, []).append(segment)
    timelines.save_import(case, name, by_part, Taxonomy(case.project), author=None, note="")
    return case


def imported_case(project, spans, **options):
    return import_labels(make_case(project, **options), spans)


def search(api, project, **query):
    """Every result, as (case, start, end) in seconds."""
    found, url = [], f"/api/projects/{project.pk}/search/"
    while url:
        reply = api.get(url, None if found else {"limit": 1000, **query})
        assert reply.status_code == 200, reply.data
        found += [
            (each["case_name"], each["start_us"] / SECOND, each["end_us"] / SECOND) for each in reply.data["results"]
        ]
        url = reply.data["next"]
    return found


def chart(api, project, name, **query):
    reply = api.get(f"/api/projects/{project.pk}/dashboard/", {"chart": name, **query})
    return list(csv.reader(reply.content.decode("utf-8-sig").splitlines()))[1:]


def figures(api, case, **query):
    """A report's rows by name, in a dictionary for fluency and one for each level."""
    report = api.get(f"/api/cases/{case.pk}/report/", query).data
    return [
        {row["name"]: row for row in rows}
        for rows in (report["fluency"], *(each["times"] for each in report["levels"]))
    ]


def frames(video):
    """(tag, index) of each frame of a cut `numbered_video`, or None where it is black."""
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as container:
        pictures = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    return [
        (frame_number(each[len(each) // 3 :]), frame_number(each)) if each.max() > 20 else None for each in pictures
    ]

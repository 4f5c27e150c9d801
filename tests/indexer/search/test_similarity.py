from uuid import uuid4

import numpy as np
from django.conf import settings

from annotations.segments import SECOND
from indexer.models import Video
from inference.features.spec import FeatureSpec
from tests.factories import make_case, make_project
from tests.indexer.library.helpers import CUT, OUTSIDE, import_labels

LOOKS = np.random.default_rng(0).standard_normal((6, 32))


def seen_case(project, name, *parts):
    """Each part is a list of looks, which last 10 s each."""
    case = make_case(project, name, durations=[10 * len(looks) for looks in parts])
    for part, looks in zip(case.parts.all(), parts, strict=True):
        video = Video.objects.create(part=part, sha256=uuid4().hex, size=0, modified_ns=0, info={})
        file = FeatureSpec().cache_file(settings.HOME.features, video.sha256)
        file.parent.mkdir()
        np.save(file, LOOKS[np.repeat(looks, 10)].astype(np.float16))
    return case


def alike(api, case, start, end):
    found = api.get(f"/api/cases/{case.pk}/more-like-this/", {"start": start, "end": end}).data
    return [(each["case_name"], each["start_us"] // SECOND) for each in found if each["note"] == "Similarity 1.00"]


def test_the_same_look_is_found_in_other_cases_of_the_project_only(project, api):
    case, other = seen_case(project, "a", [0, 1], [1, 2]), seen_case(project, "b", [3, 4], [5, 1])
    seen_case(make_project(), "elsewhere", [1])
    twin = make_case(project, "twin", durations=[20])
    Video.objects.create(part=twin.parts.get(), sha256=case.parts.first().video.sha256, size=0, modified_ns=0, info={})
    assert alike(api, case, 15, 25) == [("b", 30)]
    other.parts.filter(position=0).update(position=2)
    assert alike(api, case, 15, 25) == [("b", 10)]


def test_moments_out_of_body_are_not_offered(project, api):
    case, other = seen_case(project, "a", [0]), seen_case(project, "b", [0, 1, 2])
    assert alike(api, case, 0, 10) == [("b", 0)]
    import_labels(other, [(0, 11, CUT), (11, 15, OUTSIDE)])
    assert alike(api, case, 0, 10) == []


def test_video_that_no_model_has_read_is_reported(project, api):
    seen, unseen = seen_case(project, "a", [0]), make_case(project, durations=[2])
    Video.objects.create(part=unseen.parts.get(), sha256=uuid4().hex, size=0, modified_ns=0, info={})
    assert "No model has read this part" in api.get(f"/cases/{unseen.pk}/more-like-this/?start=0&end=1").text
    assert "video of 1 more" in api.get(f"/cases/{seen.pk}/more-like-this/?start=0&end=1").text

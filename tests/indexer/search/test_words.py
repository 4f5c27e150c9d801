"""The one search box."""

from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from annotations.models import Comment
from annotations.segments import SECOND
from indexer.search.lexicon import Fit, Lexicon, words
from tests.factories import api_client, make_member, make_project
from tests.indexer.library.helpers import imported_case, search

CALOT, CLIPPING, VESICLES = "CalotTriangleDissection", "Clipping and Cutting", "Vesículas_Seminales"
SPANS = [
    (0, 10, f"{CALOT}.Hook"),
    (10, 20, f"{CALOT}.Grasper"),
    (20, 30, f"{CLIPPING}.Clipper"),
    (30, 40, f"{CLIPPING}.Grasper"),
    (40, 50, f"{VESICLES}.Hook"),
    (50, 60, f"{VESICLES}.Specimen Bag"),
]


@pytest.fixture
def project(db):
    project = make_project(paths=[label.split(".") for _, _, label in SPANS])
    first, second = (imported_case(project, SPANS, name=name) for name in ("chole-01", "chole-10"))
    second.tags.create(name="teaching")
    author, part = make_member(project), first.parts.first()
    thread = Comment.objects.create(part=part, start_us=45 * SECOND, author=author, text="A lovely view of Rouvière")
    Comment.objects.create(part=part, start_us=45 * SECOND, author=author, parent=thread, text="Lovely indeed")
    Comment.objects.create(part=part, start_us=32 * SECOND, duration_us=SECOND, author=author, text="Use the hook")
    return project


def in_both(*spans):
    return [(name, *span) for name in ("chole-01", "chole-10") for span in spans]


def test_words_find_labels_comments_and_cases(project, api):
    for text in ("calot triangle", "TRIANGLE calot", "calottri", "angle", "callot trinagle", "the disection phase"):
        assert search(api, project, q=text) == in_both((0, 20)), text
    expected = {
        "vesiculas": in_both((40, 60)),
        "specimenbag": in_both((50, 60)),
        "grasper in calot": in_both((10, 20)),
        "clip": in_both((20, 40)),  # and not the clipper within that phase a second time
        "clipper or bag": in_both((20, 30), (50, 60)),
        "clipper calot": [],
        "clips": in_both((20, 40)),
        "hook, then grasper": in_both((0, 20)),
        "chole 1": [("chole-01", 0, 120)],
        "teaching clipper": [("chole-10", 20, 30)],
        "rouviere veiw": [("chole-01", 40, 50)],
        "lovely": [("chole-01", 40, 50)],
        "lovely chole-01": [("chole-01", 40, 50)],
        "lovely seminales": [("chole-01", 40, 60)],
        "hook": sorted([*in_both((0, 10), (40, 50)), ("chole-01", 32, 33)]),
        "hook zebra": [],
        "?!": [],
    }
    assert {text: search(api, project, q=text) for text in expected} == expected


def test_words_combine_with_filters_and_the_smaller_sets_the_size(project, api):
    assert search(api, project, q="grasper", phase=CALOT) == search(api, project, q="calot", task="Grasper")
    assert search(api, project, q="calot", task="Grasper", tag="teaching") == [("chole-10", 10, 20)]
    assert search(api, project, q="calot", shortest=15) == in_both((0, 20))
    assert search(api, project, q="teaching", then_task="Clipper") == [("chole-10", 10, 30)]
    assert search(api, project, q="clipper then hook", within=10) == in_both((20, 50))
    assert search(api, project, q="lovely", phase=VESICLES) == [("chole-01", 40, 60)]


def test_the_answer_says_what_was_understood(project, api):
    def answer(text):
        return api.get(f"/api/projects/{project.pk}/search/", {"q": text}).data

    assert answer("graspr teaching")["understood"] == "Searched for the task “Grasper” and the tag “teaching”."
    assert answer("hok then bag")["understood"] == "Searched for the task “Hook”, followed by the task “Specimen Bag”."
    assert answer("hook zebra")["unknown_words"] == ["zebra"]
    assert "at most 20 words" in answer(" ".join(map(str, range(21))))["detail"]
    found = answer("rouviere")["results"][0]
    assert (found["title"], found["note"]) == (f"{VESICLES} › Hook", "“A lovely view of Rouvière”")  # noqa: RUF001


def test_what_is_hidden_cannot_be_probed(project, admin):
    """Each answer is the same before and after the secrets exist."""
    reader, hidden = make_member(project), imported_case(project, SPANS, name="zz")
    project.cases.filter(pk=hidden.pk).update(private_name=True)
    member = api_client(make_member(project, "surgeon"))

    def answers(client):
        routes = [f"/api/projects/{project.pk}/search/{end}" for end in ("", "suggestions/")]
        probes = ("zorblatt", "zorb", "zorblat hook", "zorbaltt", "hook", "surgeon", "case")
        return [client.get(route, {"q": text}).data for route in routes for text in probes]

    before = answers(member), answers(admin)
    Comment.objects.create(part=hidden.parts.first(), start_us=0, author=reader, private_to=reader, text="Zorblatt")
    assert answers(admin) == before[1]
    project.cases.filter(pk=hidden.pk).update(name="Ann Zorblatt", surgeon="Dr Zorblatt")
    hidden.parts.filter(position=0).update(name="Zorblatt.mp4")
    assert answers(member) == before[0]
    assert search(member, project, q=hidden.stand_in) == [(hidden.stand_in, 0, 120)]
    for text in ("ann", "dr zorblatt", hidden.stand_in):
        assert search(admin, project, q=text) == [("Ann Zorblatt", 0, 120)]


@given(st.lists(st.text(max_size=20), min_size=1, max_size=4))
def test_a_text_is_found_by_each_of_its_words(texts):
    lexicon = Lexicon(texts, are_names=True)
    for place, text in enumerate(texts):
        assert all(lexicon.fits(word)[place] == Fit.WHOLE for word in words(text))


@pytest.mark.django_db(transaction=True)
def test_a_surgeon_types_takes_a_suggestion_and_narrows_it(project, surgeon, sign_in):
    page = sign_in(surgeon)
    page.goto(f"/projects/{project.pk}/search/")
    expect(page.get_by_role("navigation", name="Project").get_by_role("link")).to_have_text(
        ["Cases", "Search", "Collections", "Insights"]
    )
    expect(page.get_by_label("Tag")).to_be_hidden()
    page.get_by_label("Search for").fill("calot graps")
    expect(page.locator("#suggestions li")).to_have_text(["Grasper Task"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"the phase “{CALOT}” and the task “Grasper”. 2 clips")

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Tag").select_option("teaching")
    page.get_by_role("button", name="Apply filters").click()
    page.wait_for_url("**/?q=calot+Grasper&tag=teaching")
    expect(page.get_by_label("Tag")).to_be_visible()
    link = parse_qs(urlsplit(page.get_by_role("link", name="Collect or share").get_attribute("href")).query)
    assert link["title"] == [f"{CALOT} › Grasper"]  # noqa: RUF001
    assert link["name"] == [f"{CALOT}, Grasper"]

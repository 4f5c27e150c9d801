import re

import pytest

from tests.factories import make_member, make_one_of_everything, make_project
from tests.indexer.test_access import routes

pytestmark = pytest.mark.django_db(transaction=True)

PHONE = {"width": 390, "height": 844}
LONG_NAME = "Laparoscopic_cholecystectomy_theatre_4_2024-12-31_recorder_B"


def test_no_page_is_wider_than_a_phone(sign_in):
    project = make_project(name=LONG_NAME)
    rows, admin = make_one_of_everything(project), make_member(project, "admin")
    project.cases.update(name=LONG_NAME, surgeon="Surgeon A")
    project.downloads.update(owner=admin)
    admin.is_superuser = True
    admin.save()
    # Scripts and pictures cost the most time, and the pages are laid out without them.
    page = sign_in(admin, viewport=PHONE, has_touch=True, java_script_enabled=False)
    page.route("**/api/**", lambda route: route.abort())
    widths = {}
    for route, _ in routes():
        if re.fullmatch(r"/|/site/|/accounts/|/[\w-]+/<int:pk>/[\w/-]*", route):
            url = re.sub(r"([\w-]+)/<int:pk>", lambda match: f"{match[1]}/{rows[match[1]]}", route)
            assert page.goto(f"{url}?start=0&end=1&unreviewed=true").status in (200, 400), url
            widths[url] = page.evaluate("document.documentElement.scrollWidth")
    assert len(widths) > 25
    assert {url: width for url, width in widths.items() if width > PHONE["width"]} == {}

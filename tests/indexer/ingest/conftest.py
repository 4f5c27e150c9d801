from base64 import b64encode

import pytest

from tests.factories import api_client, make_member, make_project


@pytest.fixture
def project(transactional_db):
    return make_project("P", paths=[])


@pytest.fixture
def admin(project):
    return make_member(project, "admin")


class Uploader:
    """A tus client, and the call that imports what it sent."""

    def __init__(self, project, user):
        self.project, self.api = project, api_client(user)

    def begin(self, name, length):
        headers = {"Upload-Length": str(length), "Upload-Metadata": f"filename {b64encode(name.encode()).decode()}"}
        return self.api.post(f"/api/projects/{self.project.pk}/uploads/", headers=headers)

    def patch(self, url, offset, content):
        kind = "application/offset+octet-stream"
        return self.api.patch(url, content, content_type=kind, headers={"Upload-Offset": str(offset)})

    def send(self, name, content):
        begun = self.begin(name, len(content))
        self.patch(begun["Location"], 0, content)
        return begun.data["id"]

    def ask(self, **request):
        return self.api.post(f"/api/projects/{self.project.pk}/imports/", request)


@pytest.fixture
def uploader(project):
    return lambda user: Uploader(project, user)

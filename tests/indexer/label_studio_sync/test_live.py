"""Against a real Label Studio, which scripts/label-studio installs the first time."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from django.core.management import CommandError
from playwright.sync_api import TimeoutError as BrowserTimeout

from annotations import review
from annotations.models import Case, Project, SourceExport
from benchmarks import label_studio
from indexer.label_studio_sync import client
from indexer.models import Connection, Job, LinkedTask, Video
from tests.factories import (
    api_client,
    edit,
    make_case,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
    spans_of,
    store_prelabel,
)
from tests.indexer.ingest.exports import events_of, frames, labels_of, region
from tests.indexer.label_studio_sync.videos import late_video
from tests.servers import wait_until

CONFIG = """<View><TimelineLabels name="l" toName="video"><Label value="Cut, Hook"/><Label value="Close, Tie"/>
</TimelineLabels><Video name="video" value="$video" frameRate="10"/></View>"""
IN_SECONDS = """<View><Video name="video" value="$video" sync="audio"/><Audio name="audio" value="$video" sync="video"/>
<Labels name="l" toName="audio"><Label value="Cut, Hook"/></Labels></View>"""
# Goes to the start of the one region, and gives the number in the picture there once it has arrived.
SHOWN_AT_THE_REGION = """() => {
  const video = document.querySelector("video"), {names, regions} = window.Htx?.annotationStore.selected ?? {};
  if (!regions?.length || !video || video.seeking || video.readyState < 2) return;
  if (video.currentTime < 1.5) {
    if (names.has("audio")) names.get("audio")._ws?.setCurrentTime(regions[0].start, true);
    else document.querySelector(".lsf-outliner-item")?.click();
    return;
  }
  const canvas = new OffscreenCanvas(16, 6).getContext("2d");
  canvas.imageSmoothingEnabled = false;
  canvas.drawImage(video, 0, 0, 16, 6);
  const bits = canvas.getImageData(0, 1, 16, 1).data.filter((_, index) => index % 4 === 1);
  return bits.reduce((number, bit) => 2 * number + (bit > 128), 0);
}"""
# The editor keeps only the regions that fit its labelling config.
PREDICTED_LABELS = """() => {
  const labels = window.Htx?.annotationStore.predictions[0]?.regions.flatMap((region) => region.labels);
  return labels?.length && labels;
}"""


class Studio:
    def __init__(self, url, folder, secret):
        self.url, self.folder, self.secret = url, folder, secret

    def call(self, method, path, **options):
        headers = {"Authorization": f"Token {self.secret}"}
        reply = httpx.request(method, self.url + path, headers=headers, timeout=120, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def project(self, config=CONFIG, videos=()):
        pk = self.call("POST", "/api/projects/", json={"title": "Theatre", "label_config": config})["id"]
        for tag, name in enumerate(videos):
            self.call("POST", f"/api/projects/{pk}/import", files={"file": (name, numbered_video(4, tag).read_bytes())})
        return pk

    def tasks(self, project):
        return self.call("GET", f"/api/tasks/?project={project}&fields=all")["tasks"]

    def annotate(self, task, *regions):
        result = [{**frames("l", *region), "to_name": "video"} for region in regions]
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": result})

    def ask_editor(self, open_page, project, question):
        """The first answer that a script gives in the editor of the project's first task."""
        page = open_page(self.url)
        page.route(lambda url: not url.startswith((self.url, "blob:", "data:")), lambda route: route.abort())
        page.goto("/user/login/")
        page.fill("#email", label_studio.ACCOUNT)
        page.fill("#password", self.secret)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        # Label Studio's editor now and then fails to load a task.
        for _ in range(4):
            page.goto(f"/projects/{project}/data?task={self.tasks(project)[0]['id']}")
            with suppress(BrowserTimeout):
                return page.wait_for_function(question, polling=500, timeout=45_000).json_value()
        pytest.fail(f"The editor never answered. It shows:\n{page.inner_text('body')}\n{self.tasks(project)}")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label-studio")
    with label_studio.running(folder, folder / "files") as (url, secret):
        yield Studio(url, folder, secret)


@pytest.fixture
def connect(scopeline, studio, monkeypatch):
    def connect(project, *options, token=None):
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", token or studio.secret)
        scopeline("connect", f"{studio.url}/projects/{project}/data?tab=1", *options)
        return Project.objects.get(name="P")

    return connect


def ranges(annotation):
    return [(*each["value"]["ranges"][0].values(), *each["value"]["timelinelabels"]) for each in annotation["result"]]


def test_pull_train_push_edit_there_and_pull_again(studio, connect, scopeline, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    remote = studio.project(videos=["one_2.mp4", "one_1.mp4", "two_1.mp4"])
    first = [studio.annotate(task, (1, 20, "Cut, Hook"), (21, 40, "Close, Tie")) for task in studio.tasks(remote)[:2]]
    personal_token = studio.call("POST", "/api/token/")["token"]
    project = connect(remote, "--case-pattern=^(.+)_", token=personal_token)
    assert personal_token not in str(Connection.objects.values())

    assert scopeline("pull", "--json")["changed"] == 3
    assert labels_of("one") == [(0, 2, "Cut.Hook"), (2, 4, "Close.Tie"), (4, 6, "Cut.Hook"), (6, 8, "Close.Tie")]
    assert Video.objects.get(part__name="one_1.mp4").path.read_bytes() == numbered_video(4, 1).read_bytes()
    assert scopeline("pull", "--json")["changed"] == 0

    scopeline("train")
    scopeline("prelabel", "two")
    two, surgeon = Case.objects.get(name="two"), make_member(project, "surgeon")
    assert [scopeline("push", "--json")["predictions"] for _ in range(2)] == [1, 0]
    (prediction,) = studio.tasks(remote)[2]["predictions"]
    assert [(first - 1, last, label.replace(", ", ".")) for first, last, label in ranges(prediction)] == [
        (start * 10, end * 10, label) for start, end, label in spans_of(two)
    ]

    for end in (1, 1.5):
        review.approve(two, surgeon, edit(two, surgeon, [(0, end, "Cut.Hook")]))
        assert [scopeline("push", "--json")["annotations"] for _ in range(2)] == [1, 0]
    (pushed,) = studio.tasks(remote)[2]["annotations"]
    assert ranges(pushed) == [(1, 15, "Cut, Hook")]
    scopeline("pull")
    assert not two.timelines.filter(kind="imported").exists()

    for annotation in (pushed, first[1]):
        annotation["result"][0]["value"]["ranges"][0]["start"] = 6
        studio.call("PATCH", f"/api/annotations/{annotation['id']}/", json={"result": annotation["result"]})
    studio.call("DELETE", f"/api/annotations/{first[0]['id']}/")
    assert scopeline("pull", "--json")["changed"] == 3
    assert labels_of("one") == [(0.5, 2, "Cut.Hook"), (2, 4, "Close.Tie")]
    assert spans_of(two) == [(0, 1.5, "Cut.Hook")]
    assert spans_of(two, two.timelines.get(kind="imported").revisions.get()) == [(0.5, 1.5, "Cut.Hook")]
    assert scopeline("push", "--json")["annotations"] == 0


def test_events_are_pulled_pushed_and_withdrawn(studio, connect, scopeline):
    marks = '<TimelineLabels name="m" toName="video"><Label value="Smoke"/><Label value="Clip"/></TimelineLabels>'
    remote = studio.project(CONFIG.replace("<Video", f"{marks}<Video"), videos=["a.mp4", "b.mp4"])
    drawn = [frames("l", 1, 40, "Cut, Hook"), frames("m", 6, 20, "Smoke"), frames("m", 11, 11, "Clip")]
    result = [each | {"to_name": "video"} for each in drawn]
    made = [
        studio.call("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": result})
        for task in studio.tasks(remote)
    ]
    project = connect(remote, "--events=m")
    scopeline("pull")
    assert (labels_of("a"), events_of("a")) == ([(0, 4, "Cut.Hook")], [(0.5, 2, "Smoke"), (1, 1, "Clip")])

    case = Case.objects.get(name="a")
    review.approve(case, make_member(project, "surgeon"), case.current_revision)
    assert scopeline("push", "--json")["annotations"] == 1
    assert [ranges(each) for each in studio.tasks(remote)[0]["annotations"]] == [ranges(made[0])] * 2

    studio.call("DELETE", f"/api/annotations/{made[1]['id']}/")
    scopeline("pull")
    assert events_of("b") == []


def test_a_label_that_is_renamed_in_bulk_is_pulled(studio, connect, scopeline):
    remote = studio.project(videos=["a.mp4", "b.mp4"])
    for task, label in zip(studio.tasks(remote), ["Cut, Hook", "Close, Tie"], strict=True):
        studio.annotate(task, (1, 20, label))
    connect(remote)
    scopeline("pull")
    renaming = {"project": remote, "old_label": ["Cut, Hook"], "new_label": ["Close, Tie"]}
    studio.call("POST", "/api/labels/bulk", json=renaming)
    assert [scopeline("pull", "--json")["changed"] for _ in range(2)] == [1, 0]
    assert labels_of("a") == labels_of("b")


def test_a_deleted_case_stays_deleted_here_and_untouched_there(studio, connect, scopeline, settings):
    remote = studio.project(videos=["patient-7.mp4", "other.mp4"])
    tasks = studio.tasks(remote)
    for task in tasks:
        studio.annotate(task, (1, 20, "Cut, Hook"))
    project = connect(remote)
    scopeline("pull")
    surgeon = make_member(project, "surgeon")
    for case in Case.objects.all():
        review.approve(case, surgeon, edit(case, surgeon, [(0, 1, str(project.labels.get()))]))
    case = Case.objects.get(name="patient-7")
    video, before = case.parts.get().video.path, studio.tasks(remote)[0]["annotations"]
    reply = api_client(make_member(project, "admin")).post(f"/api/cases/{case.pk}/delete/", {"name": case.name})
    assert reply.status_code == 200
    assert not video.exists()
    kept = [LinkedTask.objects.values(), Job.objects.values(), SourceExport.objects.values_list("content")]
    assert "patient-7" not in str(list(map(list, kept)))

    assert scopeline("push", "--json")["annotations"] == 1
    assert studio.tasks(remote)[0]["annotations"] == before
    studio.annotate(tasks[0], (1, 30, "Close, Tie"))
    studio.call("PATCH", f"/api/projects/{remote}/", json={"label_config": CONFIG.replace('"10"', '"20"')})
    assert "their parts were deleted here: 1." in scopeline("pull")
    assert list(map(str, Case.objects.all())) == ["other"]

    Connection.objects.all().delete()
    connect(remote)
    scopeline("pull")
    assert list(map(str, Case.objects.all())) == ["other", "patient-7"]


@pytest.mark.parametrize(
    ("config", "drawn"),
    [
        (CONFIG, frames("l", 21, 30, "Cut, Hook") | {"to_name": "video"}),
        (IN_SECONDS, region("l", 2, 3, "Cut, Hook") | {"to_name": "audio"}),
    ],
    ids=["frames", "seconds"],
)
def test_a_region_keeps_its_pictures_when_they_start_after_the_sound(
    studio, connect, scopeline, open_page, config, drawn
):
    remote = studio.project(config)
    studio.call("POST", f"/api/projects/{remote}/import", files={"file": ("a.mp4", late_video().read_bytes())})
    studio.call(
        "POST", f"/api/tasks/{studio.tasks(remote)[0]['id']}/annotations/", json={"result": [drawn | {"id": "r"}]}
    )
    assert studio.ask_editor(open_page, remote, SHOWN_AT_THE_REGION) == 25

    surgeon = make_member(connect(remote), "surgeon")
    scopeline("pull")
    ((start, end, label),) = labels_of("a")
    assert (start * 25, end * 25) == (25, 50)
    case = Case.objects.get()
    review.approve(case, surgeon, edit(case, surgeon, [(start, end, label)]))
    scopeline("push")
    (pushed,) = (each for each in studio.tasks(remote)[0]["annotations"] if each["ground_truth"])
    assert pushed["result"][0]["value"].items() >= drawn["value"].items()


def test_label_studio_asks_the_backend_and_gets_the_prediction_later(studio, connect, scopeline, live_server):
    remote = studio.project(videos=["a.mp4"])
    project = make_project("P")
    connect(remote)
    store_prelabel(make_case(project), [(0, 1, "Setup.Scope.No Action")])
    project.model_versions.update(active=True)
    made = api_client(make_member(project, "admin")).post(f"/api/projects/{project.pk}/label-studio/backend/").data
    backend = {"project": remote, "title": "Scopeline", "url": f"{live_server.url}/ml-backend"}
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": made["password"]}
    studio.call("POST", "/api/ml/", json=backend | login)

    def predictions():
        return studio.call("GET", f"/api/tasks/{studio.tasks(remote)[0]['id']}/")["predictions"]

    wait_until(lambda: not predictions() and Job.objects.filter(kind="pull", state="queued").exists())
    scopeline("pull")
    # The model has no weights, so this stands in for its work. The queued job finds it done, and pushes it.
    store_prelabel(Case.objects.get(name="a"), [(0, 4, "Setup.Scope.No Action")])
    project.model_versions.update(active=False)
    project.model_versions.filter(number=2).update(active=True)
    run_queued_jobs()
    assert [ranges(each) for each in studio.tasks(remote)[0]["predictions"]] == [[(1, 40, "Setup.Scope.No Action")]]

    studio.call("DELETE", f"/api/predictions/{predictions()[0]['id']}/")
    assert [ranges(each) for each in wait_until(predictions)] == [[(1, 40, "Setup.Scope.No Action")]]


@contextmanager
def other_host(folder):
    """Yields its address, and the Authorization header of each request."""
    seen = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            seen.append(self.headers["Authorization"])

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()


def test_the_token_goes_to_no_other_host_and_is_never_shown(studio, connect, scopeline, settings, tmp_path):
    remote = studio.project()
    with pytest.raises(CommandError, match="does not accept the token"):
        connect(remote, token="wrong")
    project = connect(remote)
    admin, url = api_client(make_member(project, "admin")), f"/api/projects/{project.pk}/label-studio/"
    with other_host(tmp_path) as (address, seen):
        settings.VIDEO_HOSTS = [address.removeprefix("http://")]
        studio.call("POST", f"/api/projects/{remote}/import", json=[{"video": f"{address}/a.mp4"}])
        with pytest.raises(CommandError, match=r"a\.mp4 could not be downloaded.*404"):
            scopeline("pull")
        shutil.copy(numbered_video(1), tmp_path / "a.mp4")
        scopeline("pull")
        assert "never sent to another" in admin.put(url, {"project_url": f"{address}/projects/1"}).data["detail"]
    assert (seen, Video.objects.count()) == ([None, None], 1)
    assert all(studio.secret not in admin.get(page).text for page in (url, url.removeprefix("/api")))


@pytest.mark.parametrize("kind", ["label-studio", "label-studio-frames"])
def test_an_export_is_accepted_and_shown(studio, scopeline, open_page, kind):
    project = make_project("P")
    case = make_case(project, "op é", durations=[4], video=True)
    edit(case, make_member(project), [(0.4, 2, "Setup.Scope.No Action"), (2, 3, "Closure.Suturing.Stitching")])
    (folder := studio.folder / "files" / case.name).mkdir(parents=True, exist_ok=True)
    with_sound = ["-i", numbered_video(4), "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", folder / "VID001.mp4"]
    subprocess.run(["ffmpeg", "-y", "-v", "error", *with_sound], check=True)
    remote = studio.project(scopeline("export", f"--format={kind}-config"))
    studio.call("POST", "/api/storages/localfiles/", json={"project": remote, "path": str(folder)})
    studio.call("POST", f"/api/projects/{remote}/import", json=json.loads(scopeline("export", f"--format={kind}")))

    labels = studio.ask_editor(open_page, remote, PREDICTED_LABELS)
    assert labels == ["Setup.Scope.No Action", "Closure.Suturing.Stitching"]

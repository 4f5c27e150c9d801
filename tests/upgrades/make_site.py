"""Run by the code of release 5ed5954, never by today's. Uses a small site, and notes all that it then answers.

In the folder that it is given it leaves `backup`, a file for each model, and `answers.json`.
"""

import base64
import hashlib
import io
import json
import os
import sys
from pathlib import Path

import av
import django
import numpy as np
import timm
import torch
from django.core.management import call_command
from django.test import Client
from timm.models._hub import save_for_hf

django.setup()

from inference.paper.settings import PRESETS, PaperSettings  # noqa: E402
from knox.models import AuthToken  # noqa: E402

from annotations.models import User  # noqa: E402
from indexer.jobs import runner  # noqa: E402
from indexer.models import Job  # noqa: E402
from inference import fitting, presets  # noqa: E402
from inference.forecast import fitting as forecast_fitting  # noqa: E402

FOLDER, PASSWORD = Path(sys.argv[1]), sys.argv[2]
LABELS = ["Setup.Scope", "Dissection.Cutting", "Dissection.Ödem"]
SECONDS_PER_LABEL = 4
MODELS = [{}, {"preset": "paper"}, {"fine_tune": True}]


def make_training_quick():
    torch.manual_seed(0)
    save_for_hf(timm.create_model("test_vit"), Path(os.environ["SCOPELINE_ENCODERS"], "tiny"), safe_serialization=True)
    PRESETS["paper"] = PaperSettings(window=3, width=16, epochs=30, batch=8)
    fitting.MIN_UPDATES, fitting.UPDATES_PER_ROOT_STEP, forecast_fitting.EPOCHS = 12, 1, 3
    # A tuned encoder is otherwise kept only if it scores better.
    presets._frozen_or_tuned = lambda recordings, paths, workshop, seed, progress, plot: presets.train_tuned(
        recordings, paths, workshop, seed=seed, progress=progress
    )


def film(video, labels, seed):
    """Each label has its colour."""
    video.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    with av.open(video, "w") as container:
        stream = container.add_stream("libx264", 2, width=96, height=64)
        for label in np.repeat(labels, 2 * SECONDS_PER_LABEL):
            picture = random.integers(60, 100, (64, 96, 3)) + 120 * np.eye(3)[label]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint8), "rgb24")))
        container.mux(stream.encode())


def write_case(name, parts, seed, *, labelled):
    folder, tasks = FOLDER / "recordings" / name, []
    for number, labels in enumerate(parts, 1):
        film(video := folder / f"VID{number}.mp4", labels, [seed, number])
        regions = [
            {"start": index * SECONDS_PER_LABEL, "end": (index + 1) * SECONDS_PER_LABEL, "labels": [LABELS[label]]}
            for index, label in enumerate(labels)
        ]
        result = [{"type": "labels", "from_name": "label", "value": region} for region in regions]
        tasks.append({"data": {"video_url": video.name}, "annotations": [{"result": result}]})
    if labelled:
        (folder / "export.json").write_text(json.dumps(tasks))
    return folder


class Person:
    def __init__(self, user):
        self.token = AuthToken.objects.create(user)[1]
        self.client = Client(headers={"Authorization": f"Token {self.token}", "Host": "localhost"})

    def get(self, path):
        """JSON, text, or else the hash of a file."""
        reply = self.client.get(f"/api/{path}")
        assert reply.status_code == 200, (path, reply.content)
        if reply["Content-Type"] == "application/json":
            return reply.json()
        return reply.text if "csv" in reply["Content-Type"] else hashlib.sha256(reply.getvalue()).hexdigest()

    def send(self, path, data=(), method="post"):
        """Also does the work that the request queues."""
        reply = getattr(self.client, method)(f"/api/{path}", dict(data), content_type="application/json")
        assert reply.status_code < 300, (path, reply.content)
        run_jobs()
        return reply.json()

    def upload(self, folder):
        ids = []
        for file in sorted(folder.iterdir()):
            name = base64.b64encode(file.name.encode()).decode()
            headers = {"Upload-Length": str(file.stat().st_size), "Upload-Metadata": f"filename {name}"}
            upload = self.client.post("/api/projects/1/uploads/", headers=headers)
            kind = "application/offset+octet-stream"
            self.client.patch(upload["Location"], file.read_bytes(), kind, headers={"Upload-Offset": "0"})
            ids.append(upload.json()["id"])
        self.send("projects/1/imports/", {"uploads": ids, "choices": {"case": folder.name}, "preview": False})

    def shorten(self, case):
        """Saves an edit, and returns its revision."""
        base = self.get(f"cases/{case}/")["current_revision"]
        first, *rest = self.get(f"revisions/{base}/")["segments"]
        first["end_us"] -= 250_000
        touched = {name: first[name] for name in ("part", "start_us", "end_us")}
        edit = {"base": base, "segments": [first, *rest], "touched": [touched], "note": "Shortened"}
        return self.send(f"cases/{case}/revisions/", edit)["id"]


def run_jobs():
    while job := Job.objects.filter(state="queued").last():
        runner.run(job.pk)
    assert not (failures := list(Job.objects.exclude(state="succeeded").values_list("kind", "message"))), failures


def add_member(role):
    user = User.objects.create_user(role, password=PASSWORD)
    admin.send("projects/1/members/", {"username": role, "role": role})
    return Person(user)


def add_cases():
    call_command("ingest", write_case("a-in-place", [[0, 1], [2, 1]], 1, labelled=True), project="P")
    admin.upload(write_case("b-approved", [[0, 2], [1, 2]], 2, labelled=True))
    admin.upload(write_case("c-sent-back", [[0, 1, 2]], 3, labelled=True))
    admin.upload(write_case("d-unlabelled", [[0, 1], [2, 1]], 4, labelled=False))


def train_models():
    """Returns what each makes of the unlabelled case."""
    prelabels = []
    for number, options in enumerate(MODELS, 1):
        admin.send("projects/1/train/", {"encoder": "tiny", "fine_tune": False, "activate": True, **options})
        admin.send("cases/4/prelabel/")
        prelabels.append(admin.get("cases/4/export/csv/?timeline=prelabel"))
        call_command("model", project="P", target=FOLDER / f"model-{number}.zip")
    return prelabels


def review_and_collect():
    annotator, surgeon = add_member("annotator"), add_member("surgeon")
    admin.send("projects/1/labels/rename/", {"old": "Setup.Scope", "new": "Setup.Insertion"})
    admin.send("labels/3/", {"adverse_event": True}, "patch")
    for case, decision in {2: "approve", 3: "send-back"}.items():
        revision = annotator.shorten(case)
        annotator.send(f"cases/{case}/submit/", {"revision": revision})
        surgeon.send(f"cases/{case}/{decision}/", {"revision": revision, "note": "Seen by <the> surgeon"})
        part = admin.get(f"cases/{case}/")["parts"][-1]["id"]
        comment = surgeon.send(f"cases/{case}/comments/", {"part": part, "start_us": 1_500_000, "text": "Ödem?"})
        annotator.send(f"cases/{case}/comments/", {"parent": comment["id"], "text": "Yes.\nIt is."})
    surgeon.send("comments/1/", {"resolved": True}, "patch")
    admin.send("cases/2/details/", {"surgeon": "Dr Müller", "operated_on": "2024-05-06", "tags": "one, two"}, "put")
    surgeon.send("cases/2/collect/", {"start": 6, "end": 10, "title": "Across a join", "name": "Teaching"})
    surgeon.send("cases/1/collect/", {"start": 1, "end": 2, "collection": 1})


def forecast(forecaster):
    printed = io.StringIO()
    call_command("forecast", "b-approved", project="P", at=5, forecaster=forecaster, json=True, stdout=printed)
    return json.loads(printed.getvalue())


def paths_to_ask():
    yield from (f"projects/1/{each}" for each in ("", "members/", "labels/", "cases/", "collections/", "forecasters/"))
    yield from (f"models/{model['id']}/" for model in admin.get("projects/1/models/")["results"])
    yield "cases/4/guidance/"
    for case in admin.get("projects/1/cases/")["results"]:
        yield from (f"cases/{case['id']}/{each}/" for each in ("revisions", "review", "comments", "details"))
        yield from (f"revisions/{each['id']}/" for each in admin.get(f"cases/{case['id']}/revisions/"))
        yield from (f"parts/{part['id']}/video/" for part in case["parts"])
        yield from (f"source-exports/{each}/" for each in case["source_exports"])


assert Path(presets.__file__).is_relative_to(Path.cwd()), "This is not the released code."
make_training_quick()
call_command("migrate", verbosity=0)
admin = Person(User.objects.create_superuser("admin"))
add_cases()
review_and_collect()
prelabels = train_models()
replies = {path: admin.get(path) for path in paths_to_ask()}
forecasts = {each["number"]: forecast(each["number"]) for each in replies["projects/1/forecasters/"]["results"]}
answers = {"token": admin.token, "prelabels": prelabels, "replies": replies, "forecasts": forecasts}
(FOLDER / "answers.json").write_text(json.dumps(answers))
call_command("backup", FOLDER / "backup")

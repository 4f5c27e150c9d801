"""The real detectors, on real video."""

import csv
import io
import subprocess

import av
import numpy as np
from django.core.management import call_command

from annotations.models import Case
from indexer.features.case_features import CaseFeatures
from indexer.models import Video
from indexer.privacy import findings
from inference.features.spec import FeatureSpec


def test_a_new_site_screens_a_folder_and_exports_it_without_its_text_or_what_is_outside(
    scopeline, sample_data, settings, tmp_path, capfdbinary
):
    settings.GENERATED_VIDEO = False
    (folder := tmp_path / "op").mkdir()
    name = "drawtext=text='DOE JANE 1234567':x=200:y=200:fontsize=36:fontcolor=white"
    graph = f"[0]trim=0:5,fps=5,scale=854:480,setsar=1,{name}[in];[in][1]concat"
    inputs = ["-i", sample_data / "clips" / "full-frame-1080p.mp4", "-f", "lavfi", "-i", "smptebars=854x480:5:3"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, folder / "a.mp4"], check=True)

    assert "op: 1 stretch out of body" in scopeline("screen", folder)
    [event] = csv.DictReader(scopeline("export", "--format=events").splitlines())
    assert (event["event"], abs(float(event["start"]) - 5) <= 1, float(event["end"])) == ("Out of body", True, 8)
    assert not findings.unscreened(Video.objects.all())
    assert not CaseFeatures(Case.objects.get(), FeatureSpec()).unencoded()  # so a pre-label decodes nothing

    capfdbinary.readouterr()
    call_command("export", "op", project="P", format="video")
    with av.open(io.BytesIO(capfdbinary.readouterr().out)) as container:
        pictures = np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])
    assert pictures.shape == (40, 480, 854)
    assert pictures[25:].max() < 20
    assert pictures[:10, 202:225, 205:520].max() < 40
    assert pictures[:10, 300:].mean() > 40

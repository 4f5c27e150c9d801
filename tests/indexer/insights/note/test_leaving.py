import io
import subprocess
import zipfile

import numpy as np
from PIL import Image

from annotations.segments import SECOND
from indexer.media.playback import Playback
from indexer.media.sources import examine
from indexer.models import Screening, Video
from inference.progress import silent
from tests.factories import frame_number, make_case, run_queued_jobs
from tests.indexer.insights.note.helpers import approve, change, pictures, said, sentences, word_file
from tests.indexer.library.helpers import CUT, INSERT, imported_case


def grey(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"))


def check_pictures(api, case):
    assert api.post(f"/api/cases/{case.pk}/note/check-pictures/").status_code == 202
    run_queued_jobs()


def test_what_leaves_names_nobody_even_for_an_admin(project, admin):
    case = imported_case(project, [(0, 120, CUT)], name="DOE_Jane_dissection_7654321")
    project.cases.update(private_name=True, surgeon="Ms Smith", operated_on="2024-02-01")
    case.parts.filter(position=0).update(name="ROE_Richard.mp4")
    admin.post(f"/api/cases/{case.pk}/note/", {"text": "Jane Doe, 7654321: dissection \x08as in roe_richard.mp4 <&>"})
    assert said(admin, case, "Remarks") == ["[withheld] [withheld], [withheld]: dissection \x08as in [withheld] <&>"]
    admin.post(f"/api/cases/{case.pk}/note/", {"text": "See Doe7654321."})
    project.cases.update(name="Study 1")
    case.parts.filter(position=0).update(name="1.mp4")

    archive = zipfile.ZipFile(io.BytesIO(admin.get(f"/api/cases/{case.pk}/note/docx/").content))
    assert {each.date_time[0] for each in archive.filelist} == {1980}
    assert not [name for name in archive.namelist() if name.startswith("docProps")]
    printed = admin.get(f"/cases/{case.pk}/printed-note/").content
    for content in printed, b"".join(map(archive.read, archive.namelist())):
        assert f"Case #{case.pk}".encode() in content
        assert not [word for word in (b"jane", b"richard", b"7654321", b"smith", b"2024") if word in content.lower()]
    links = [link.url for each in word_file(admin, case).paragraphs for link in each.hyperlinks]
    assert links == [f"http://testserver{each['url']}" for each in sentences(admin, case) if each["url"]]


def test_the_name_of_a_video_that_replaced_another_is_withheld(project, surgeon, api):
    case = approve(make_case(project, durations=[4], video=True), surgeon, [(0, 4, CUT)])
    Video.objects.update(location="/recorder/POE_Edgar.mp4")
    api.post(f"/api/cases/{case.pk}/note/", {"text": "Edgar Poe."})
    assert said(api, case, "Remarks") == ["[withheld] [withheld]."]


def test_a_picture_leaves_only_once_checked_and_is_withdrawn_when_more_is_hidden(project, surgeon, api, settings):
    spans, outside = [(0, 4, INSERT), (4, 16, CUT)], project.event_types.get()
    case = approve(make_case(project, durations=[16], video=True), surgeon, spans)
    assert pictures(api, case) == []
    assert "lacks two pictures not yet checked" in word_file(api, case).paragraphs[-1].text
    check_pictures(api, case)
    assert [frame_number(grey(each)) for each in pictures(api, case)] == [50, 250]

    approve(case, surgeon, spans, events=[(10, 11, outside)])
    assert pictures(api, case) == []
    change(api, case, next(each for each in sentences(api, case) if each["is_picture"]), left_out=True)
    check_pictures(api, case)
    assert [frame_number(grey(each)) for each in pictures(api, case)] == [175]

    settings.GENERATED_VIDEO = False  # so it has not been screened
    assert pictures(api, case) == []
    assert api.post(f"/api/cases/{case.pk}/note/check-pictures/").status_code == 204


def test_the_real_detectors_catch_in_a_still_what_screening_missed(project, api, sample_data, settings, tmp_path):
    settings.GENERATED_VIDEO = False
    name = "drawtext=text='DOE JANE 1234567':x=150:y=150:fontsize=28:fontcolor=white"
    graph = f"[0]trim=0:4,fps=5,scale=640:360,{name}[in];[in][1]overlay=enable='between(t,1.9,2.1)':shortest=1"
    inputs = ["-i", sample_data / "clips" / "full-frame-1080p.mp4", "-f", "lavfi", "-i", "smptebars=640x360:5"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, tmp_path / "a.mp4"], check=True)
    case, video = imported_case(project, [(0, 4, CUT)], durations=[4]), examine(tmp_path / "a.mp4")
    video.part = case.parts.get()
    video.save()
    Playback(video).make_playable(silent)
    Screening.objects.create(part=video.part, sha256=video.sha256, out_of_body_version=1, text_version=1)
    assert api.get(f"/api/cases/{case.pk}/note/").data["unchecked_stills"] == [2 * SECOND]

    check_pictures(api, case)
    [picture] = map(grey, pictures(api, case))
    assert said(api, case, "Procedure")[-1] == "Dissection: cutting, at 0:01."
    assert picture[152:170, 155:400].max() < 40 < picture[220:].mean()
    assert api.get(f"/api/cases/{case.pk}/still/?t=2")["Content-Type"] == "image/svg+xml"

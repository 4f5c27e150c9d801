"""DICOM files as theatre systems export them, full of a made-up patient's tags."""

import io
from functools import cache

import av
import numpy as np
from pydicom import Dataset, FileMetaDataset, encaps, uid

PATIENT, NUMBER, DAY = "Featherstone^Ottoline", "99887766", "20310517"
STUDY = "1.2.826.0.1.3680043.8.498.5150"
TELLTALES = ("Featherstone", NUMBER, DAY, STUDY)
SYNTAXES = {"libx264": uid.MPEG4HP41, "libx265": uid.HEVCMP51, "mpeg2video": uid.MPEG2MPML}
FRAMES = 30


@cache
def stream(codec="libx264", container="mp4", tag=0):
    """Its frames grow brighter one by one, and are stored out of order. It has the patient's name as its title."""
    with av.open(written := io.BytesIO(), "w", format=container) as output:
        output.metadata.update({"title": PATIENT, "service_name": PATIENT})
        video = output.add_stream(codec, 30, {"bf": "2", "g": "12", "x265-params": "log-level=none:pools=none"})
        video.width, video.height, video.pix_fmt = 96, 64, "yuv420p"
        for index in range(FRAMES):
            picture = np.full((64, 96), 20 + 7 * index, np.uint8)
            picture[:16, : 8 * tag] = 0
            output.mux(video.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        output.mux(video.encode())
    return written.getvalue()


def write_dicom(file, *, study=1, time="090000", codec="libx264", container="mp4", tag=0, fragments=1, **tags):
    """Without a codec, it is a still picture."""
    data, data.file_meta = Dataset(), FileMetaDataset()
    data.file_meta.TransferSyntaxUID = SYNTAXES[codec] if codec else uid.JPEGBaseline8Bit
    data.SOPClassUID = uid.VideoEndoscopicImageStorage if codec else uid.VLEndoscopicImageStorage
    data.StudyInstanceUID, data.SOPInstanceUID = f"{STUDY}.{study}", f"{STUDY}.{study}.{tag}"
    data.PatientName, data.PatientID, data.StudyID = PATIENT, NUMBER, "1"
    data.StudyDate, data.StudyTime, data.ContentDate, data.ContentTime = DAY, "080000", DAY, time
    data.SeriesInstanceUID, data.Modality, data.SeriesNumber, data.InstanceNumber = f"{STUDY}.0.{study}", "ES", 1, 1
    data.FrameTime = "33.3333"
    data.PixelData = encaps.encapsulate([stream(codec, container, tag) if codec else b"JPEG"], fragments, has_bot=False)
    data["PixelData"].VR = "OB"
    data.update(tags)
    file.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(file, enforce_file_format=True)
    return file

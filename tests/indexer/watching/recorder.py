"""A scripted recorder, which writes transport streams a piece at a time."""

import io
import os
from functools import cache

import av

from tests.factories import frame_number, numbered_video

SECONDS = 2
MORNING = 1_900_000_000  # a time for files


@cache
def recording(tag):
    with av.open(numbered_video(SECONDS, tag)) as source, av.open(written := io.BytesIO(), "w", "mpegts") as output:
        copy = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = copy
            output.mux(packet)
    return written.getvalue()


def record(file, tag, *, until=1.0, minute=None):
    """Appends to a file, up to this share of the whole. `minute` is when it then says that it was written."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as stream:
        stream.write(recording(tag)[stream.tell() : round(until * len(recording(tag)))])
    if minute is not None:
        os.utime(file, (MORNING + 60 * minute,) * 2)
    return file


def cases_of(project):
    """Each case's name, and the tags of its parts. One that is not whole is None."""
    return {case.name: [_tag(part) for part in case.parts.select_related("video")] for case in project.cases.all()}


def _tag(part):
    with av.open(part.video.path) as container:
        picture = next(container.decode(video=0)).to_ndarray(format="gray")
    return frame_number(picture[60:]) if part.duration_us == SECONDS * 10**6 else None

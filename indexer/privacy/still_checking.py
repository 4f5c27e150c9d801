"""Looking at a still before it leaves. Only workers import this."""

from collections import deque
from dataclasses import replace

import numpy as np
from PIL import Image

from indexer.media import shots
from indexer.media.cutting import MAX_SIZE
from indexer.media.second_look import REACH_US, SecondLook
from indexer.media.shots import Shot
from indexer.privacy.checked_stills import SIZE, CheckedStills
from indexer.privacy.pictures import LARGE_STILL_SIZE
from indexer.storage import files
from inference.errors import VideoError
from inference.screening import scene
from inference.screening.odds import DOUBTFUL


def check(stills: CheckedStills, time_us: int) -> None:
    """As a frame of a cut is, so whatever is found here is hidden everywhere from now on."""
    visibility, moment = stills.visibility, stills.moment(time_us)
    assert moment
    is_real = visibility.is_real(moment.part)
    try:
        if is_real:
            [around, *_] = visibility.layout.between(time_us, time_us + REACH_US)
            look = SecondLook(shot := visibility.shot(around))
            deque(look.after(shots.upright_frames(shot, MAX_SIZE, REACH_US)), maxlen=0)
            visibility.add_glimpses(moment.part, look.findings.out_of_body, look.findings.covers)
        image = _picture(visibility.shot(moment), is_real)
    except VideoError:
        image = None
    if image:
        image.thumbnail(SIZE)
        with files.writing(stills.file(moment)) as draft:
            image.save(draft, quality=85)
    else:
        with files.writing(stills.refusal(moment)) as draft:
            draft.touch()


def _picture(shot: Shot, is_real: bool) -> Image.Image | None:
    """Another moment will do as well, so a doubtful frame is refused, though a cut would keep it."""
    bare = shots.still(replace(shot, covers=()), SIZE, screen=False) if shot.endoscopic else None
    if bare and scene.odds_outside(scene.view_of(np.asarray(bare))[None])[0] > DOUBTFUL:
        return None
    return shots.still(shot, LARGE_STILL_SIZE, screen=is_real)

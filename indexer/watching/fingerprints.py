"""Recognises a recording after it has grown, been renamed, or had its header written again when it was closed."""

import hashlib
from pathlib import Path

from inference.progress import Progress
from inference.video.probing import open_video, packets_of

LENGTH = 16  # of each hash in a fingerprint


def fingerprint(video: Path, progress: Progress) -> str:
    """Hashes of its first 1, 2, 4, 8... packets, end to end. The last packet is left out, as it may be half written."""
    digest, hashes = hashlib.sha256(), []
    with open_video(video) as (container, stream):
        for count, packet in enumerate(packets_of(container, stream)):
            if count.bit_count() == 1:
                progress(0, "")
                hashes.append(digest.hexdigest()[:LENGTH])
            digest.update(bytes(packet))
    return "".join(hashes) or digest.hexdigest()[:LENGTH]


def agree(one: str, other: str) -> bool:
    """Then at least half of the shorter video is the very beginning of the other."""
    return one.startswith(other) or other.startswith(one)

"""Made-up patient details, drawn into real video as a recorder would."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random

NAMES = ("MARGARET HOLLOWAY", "Tobias Lindqvist", "OKAFOR Chidinma", "Fernandez Rosalind", "WHITCOMBE JULIAN")
FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "Liberation Sans", "Liberation Serif", "Liberation Mono")
COLOURS = ("white", "yellow", "cyan", "lime", "black", "0xb0b0b0", "orange", "0x4080ff")
HEIGHTS = (0.02, 0.025, 0.03, 0.04, 0.06, 0.09)  # of the picture's
SECONDS = (0.3, 0.5, 1, 2, 4)
STYLES = ("", "", ":borderw=1", ":box=1:boxcolor=0x203050@0.6:boxborderw=6")


@dataclass(frozen=True)
class Caption:
    words: str
    font: str
    colour: str
    height: float
    left: float  # as a share of the room that is left beside it
    top: float
    start: float
    end: float
    style: str = ""
    has_clock: bool = False

    @property
    def filter(self) -> str:
        clock = r" %{pts\:hms\:40000}" if self.has_clock else ""
        return (
            f"drawtext=text='{self.words}{clock}':font='{self.font}':fontcolor={self.colour}:fontsize=h*{self.height}"
            f":x=(w-tw)*{self.left}:y=h*{self.top}:enable='between(t,{self.start},{self.end})'{self.style}"
        )


def captions(seed: int, seconds: float, passing: int = 4) -> list[Caption]:
    """A fixed banner, a running clock, and some that come and go, one after another where there is time."""
    random = Random(seed)

    def caption(top: float, start: float, end: float, heights: tuple[float, ...], has_clock: bool = False) -> Caption:
        words = random.choice([*NAMES, f"MRN {random.randrange(10**7, 10**8)}"])
        look = random.choice(FONTS), random.choice(COLOURS), random.choice(heights)
        return Caption(words, *look, random.uniform(0.02, 0.98), top, start, end, random.choice(STYLES), has_clock)

    drawn = [caption(0.02, 0, seconds, HEIGHTS[:4]), caption(0.94, 0, seconds, HEIGHTS[:4], has_clock=True)]
    for number, row in enumerate(random.sample(range(passing), passing)):
        length = random.choice(SECONDS)
        start = (number + random.random() / 2) / passing * (seconds - length)
        drawn.append(caption(0.12 + 0.76 * (row + random.random() / 3) / passing, start, start + length, HEIGHTS))
    return drawn


def draw(clip: Path, drawn: list[Caption], file: Path, start: float, seconds: float) -> Path:
    """With a keyframe every two seconds and no B-frames."""
    source = ["-ss", str(start), "-t", str(seconds), "-i", str(clip), "-an"]
    filters = ",".join(caption.filter for caption in drawn) or "null"
    encoding = ["-preset", "superfast", "-crf", "21", "-g", "50", "-bf", "0"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, "-vf", filters, *encoding, file], check=True)
    return file

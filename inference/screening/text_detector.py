"""Where a picture has lines of text, by PP-OCR's detection network. No network that reads them is ever loaded."""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from inference.screening.covers import WHOLE_PICTURE, Box
from inference.video.decoders import core_count
from inference.video.frames import Image

WEIGHTS = "rapidocr/models/PP-OCRv6_det_small.onnx"
STRIDE = 32  # of the network, in pixels
# A smaller picture is enlarged first, since the network misses lines that are only a few pixels high.
MIN_HEIGHT, MAX_ZOOM = 384, 2
MAX_THREADS = 4
# Probabilities: from which a pixel is part of a line, and the mean from which a line counts, alone or beside another.
TEXT_PIXEL, SURE, LIKELY = 0.25, 0.8, 0.5
# The network takes the scope's round view for a huge letter, and marks brand names on instruments, which lie askew.
MAX_THICKNESS, THICK = 0.1, 0.035  # of the picture's height
MIN_ELONGATION = 3
MIN_FILL = 0.55  # of the upright box around a line
SAME_ROW = 0.6  # of the height of the taller of two boxes
# Having found that letter it overlooks the real ones, so it is then shown bands that break the circle.
BANDS = Box(0, 0, 1, 0.38), Box(0, 0.31, 1, 0.69), Box(0, 0.62, 1, 1)
MIN_COLOUR_STEP = 5  # of 255: the mean along a line whose colour alone marks it out


def all_lines(image: Image) -> list[Box]:
    lines, was_misled = _detect(image, WHOLE_PICTURE, 1)
    return lines + [box for band in BANDS if was_misled for box in lines_in(image, band)]


def lines_in(image: Image, region: Box, scale: float = 1) -> list[Box]:
    """A box around each line, with room to spare. The cost grows with the region's area and the square of the scale."""
    return _detect(image, region, scale)[0]


def _detect(image: Image, region: Box, scale: float) -> tuple[list[Box], bool]:
    """The lines, and whether anything was too thick to be one."""
    from scipy import ndimage  # here, like the runtime, since every command loads this module and few use it

    rows, columns = region.pixels(image)
    region, height = Box.around(rows, columns, image), min(image.shape[:2])
    zoom = scale * min(max(MIN_HEIGHT / height, 1), MAX_ZOOM)
    probability = _probability(image[rows, columns], zoom)
    labels, _ = ndimage.label(probability > TEXT_PIXEL)
    sure: list[Box] = []
    likely: list[Box] = []
    was_misled = False
    for label, place in enumerate(ndimage.find_objects(labels), 1):
        core = labels[place] == label
        thickness, confidence = int(core.sum()) / max(core.shape), float(probability[place][core].mean())
        if thickness > MAX_THICKNESS * height * zoom:
            was_misled = True
        elif confidence >= LIKELY and thickness >= 2:
            is_line = _is_line(core, confidence, is_thick=thickness > THICK * height * zoom)
            box = _within(region, _with_room(place, thickness, labels))
            (sure if is_line else likely).append(box)
    beside = [box for box in likely if any(_is_beside(box, line) for line in sure)]
    return [_lengthened(box, image) for box in sure + beside], was_misled


def _is_line(core: NDArray[np.bool_], confidence: float, is_thick: bool) -> bool:
    elongation = max(core.shape) / min(core.shape)
    if confidence < SURE or elongation < MIN_ELONGATION or core.mean() < MIN_FILL:
        return False
    # A fold of tissue can pass for a short word in large letters.
    return (
        not is_thick or elongation >= 3 * MIN_ELONGATION or (elongation >= 1.5 * MIN_ELONGATION and confidence > 0.93)
    )


def _is_beside(box: Box, line: Box) -> bool:
    """It touches the line, or is in its row however far along, as the fields of a banner or a menu are."""
    height, shared = max(box.bottom - box.top, line.bottom - line.top), box & line
    return box.area < 2 * line.area and bool(shared.area or shared.bottom - shared.top >= SAME_ROW * height)


def _lengthened(box: Box, image: Image) -> Box:
    """Follows a coloured line on over tissue that is as bright as it is, where the network loses it."""
    rows, columns = box.pixels(image)
    height = rows.stop - rows.start
    middle = image[rows.start + height // 4 : rows.stop - height // 4].astype(np.float32)
    colour = middle[..., 1] - middle[..., 0]
    steps = np.abs(colour - np.roll(colour, 2, axis=1)).mean(axis=0)
    steps = np.convolve(steps, np.full(2 * height, 0.5 / height))[height : height + len(steps)]
    own = np.median(steps[columns])
    if own < MIN_COLOUR_STEP:
        return box
    gaps = np.flatnonzero(steps < max(0.6 * own, MIN_COLOUR_STEP))
    left = max(gaps[gaps < columns.start + height], default=0)
    right = min(gaps[gaps >= columns.stop - height], default=len(steps))
    return box | Box(int(left) / len(steps), box.top, int(right) / len(steps), box.bottom)


def _with_room(place: tuple[slice, slice], thickness: float, picture: NDArray[Any]) -> Box:
    """The network marks only a line's core, and may pass over a faint letter at either end."""
    rows, columns = place
    down, across = round(0.8 * thickness) + 2, round(3 * thickness)
    if rows.stop - rows.start > columns.stop - columns.start:
        down, across = across, down
    rows, columns = slice(rows.start - down, rows.stop + down), slice(columns.start - across, columns.stop + across)
    return Box.around(rows, columns, picture)


def _within(region: Box, box: Box) -> Box:
    width, height = region.right - region.left, region.bottom - region.top
    left, right = (region.left + side * width for side in (box.left, box.right))
    top, bottom = (region.top + side * height for side in (box.top, box.bottom))
    return Box(*(round(float(side), 4) for side in (left, top, right, bottom))) & WHOLE_PICTURE


def _probability(image: Image, zoom: float) -> NDArray[np.float32]:
    height, width = (max(round(side * zoom / STRIDE), 1) * STRIDE for side in image.shape[:2])
    resized = np.asarray(Pillow.fromarray(image).resize((width, height), Pillow.Resampling.BICUBIC), np.float32)
    blue_green_red = resized.transpose(2, 0, 1)[None, ::-1]
    return np.asarray(_network().run(None, {"x": blue_green_red / 127.5 - 1})[0][0, 0])


@cache
def _network() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(core_count(), MAX_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the encoder needs those cores
    options.enable_cpu_mem_arena = False  # which would keep the most that any picture has needed
    weights = str(distribution("rapidocr").locate_file(WEIGHTS))
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

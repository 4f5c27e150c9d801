"""Marking generated pictures, so that a copy of one cannot pass for a recording."""

from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from inference.forecast.loop import Image

WIDTH = 640
AMBER = (240, 185, 90)


def marked(image: Image) -> Pillow.Image:
    """With a frame, a caption and, because those can be cropped off, a word across the middle."""
    height = round(WIDTH * image.shape[0] / image.shape[1])
    picture = Pillow.fromarray(image).resize((WIDTH, height), Pillow.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture, "RGBA")
    pen.rectangle((0, 0, WIDTH - 1, height - 1), outline=AMBER, width=4)
    pen.rectangle((0, height - 30, WIDTH, height), fill=AMBER)
    pen.text((WIDTH / 2, height - 15), "GENERATED, NOT A RECORDING", "black", ImageFont.load_default(22), "mm")
    overlay = Pillow.new("RGBA", picture.size)
    ImageDraw.Draw(overlay).text(
        (WIDTH / 2, height / 2), "GENERATED", (255, 255, 255, 70), ImageFont.load_default(56), "mm"
    )
    picture.paste(overlay, mask=overlay)
    return picture

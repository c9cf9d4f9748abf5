"""Pictures with enough detail to be told apart by their pixels."""

import numpy as np
from photo_files import picture
from PIL import Image, ImageDraw, ImageFont


def scene(seed, size=(320, 240)):
    """Return discs and boxes on a grainy ground. All scenes have much the same colours."""
    random = np.random.default_rng(seed)
    ground = random.normal((90, 130, 170), 25, (30, 40, 3)).clip(0, 255).astype(np.uint8)
    image = Image.fromarray(ground).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for at in range(60):
        corner = random.uniform(0, 1, 2) * size
        box = (*corner, *(corner + random.uniform(0.02, 0.1, 2) * size))
        (draw.ellipse if at % 2 else draw.rectangle)(box, tuple(random.integers(256, size=3)))
    return image


def screenshot(text):
    image = Image.new("RGB", (360, 640), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(22)
    draw.rectangle((0, 0, 360, 70), "teal")
    for row, line in enumerate(["Statement of May", "Rent and heating", text, "Paid in full"]):
        draw.text((20, 120 + 100 * row), line, "black", font)
    return image


def jpeg(image, when=None, **options):
    exif = Image.Exif()
    if when:
        exif.get_ifd(0x8769)[0x9003] = f"2021:08:10 {when}"
    return picture("jpg", image, exif=exif, **{"quality": 92} | options)

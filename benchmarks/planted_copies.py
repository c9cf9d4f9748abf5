"""A library of Corel5k's photos with copies, bursts and screenshots planted among them."""

import io
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

WAYS = (
    *("exact", "scale", "quality", "crop", "crop and scale", "border", "watermark", "turn"),
    *("straighten", "brightness", "burst"),
)


def save(image: Image.Image, path: Path, time: datetime | None, quality: int = 95) -> None:
    exif = Image.Exif()
    if time:
        exif.get_ifd(0x8769)[0x9003] = f"{time:%Y:%m:%d %H:%M:%S}"
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=quality, exif=exif)


def altered(image: Image.Image, way: str, random: np.random.Generator) -> Image.Image:
    size = np.array(image.size)
    match way:
        case "scale":
            return image.resize(
                tuple((size * random.uniform(0.4, 0.85)).astype(int)), Image.LANCZOS
            )
        case "crop":
            cuts = random.uniform(0, 0.1, (2, 2)) * size
            return image.crop((*cuts[0].round(), *(size - cuts[1]).round()))
        case "crop and scale":
            return altered(altered(image, "crop", random), "scale", random)
        case "border":
            width = int(random.uniform(0.03, 0.12) * size.min())
            return ImageOps.expand(image, width, random.choice(["white", "black"]))
        case "watermark":
            font, marked = ImageFont.load_default(size.min() // 9), image.copy()
            place = tuple(random.uniform((0, 0.1), (0.45, 0.85)) * size)
            ImageDraw.Draw(marked).text(place, "© Studio 24", "white", font)
            return marked
        case "turn":
            return image.rotate(random.choice([90, 180, 270]), expand=True)
        case "straighten":
            turned = image.rotate(random.uniform(1, 4) * random.choice([-1, 1]), Image.BICUBIC)
            return turned.crop((*(0.06 * size).round(), *(0.94 * size).round()))
        case "brightness":
            return ImageEnhance.Brightness(image).enhance(random.choice([0.8, 1.2]))
    return image


def frame(image: Image.Image, random: np.random.Generator, blur: float) -> Image.Image:
    """One frame of a burst: the camera has shaken, a patch has moved, and the noise is new."""
    size, shaken = np.array(image.size), image.rotate(random.normal(0, 1), Image.BICUBIC)
    corner = random.uniform(0.2, 0.55, 2) * size
    patch = shaken.crop((*corner.round(), *(corner + 0.25 * size).round()))
    shaken.paste(patch, tuple((corner + random.normal(0, 0.03, 2) * size).astype(int)))
    start = (random.uniform(0.02, 0.1, 2) * size).astype(int)
    shaken = shaken.crop((*start, *(start + (0.88 * size).astype(int))))
    pixels = np.asarray(shaken.filter(ImageFilter.GaussianBlur(blur))) * random.uniform(0.95, 1.05)
    return Image.fromarray(random.normal(pixels, 2).clip(0, 255).astype(np.uint8))


def screenshot(app: int, random: np.random.Generator) -> Image.Image:
    """A chat or a list, whose bars and boxes are the same each time, and whose words are not."""
    image = Image.new("RGB", (540, 1080), ["#ece5dd", "white", "#111111"][app])
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    draw.rectangle((0, 0, 540, 110), ["#075e54", "#1a73e8", "#333333"][app])
    draw.text((24, 50), ["Family", "Inbox", "Statement"][app], "white", ImageFont.load_default(34))
    n_rows = random.choice([2, 8])
    for row in range(8):
        top = 140 + 112 * row
        draw.rounded_rectangle((20, top, 520, top + 90), 14, ["white", "#f1f3f4", "#222222"][app])
        letters = (random if row < n_rows else np.random.default_rng(row)).choice(
            [*"aeiounrstl  "], 30
        )
        draw.text((36, top + 30), "".join(letters), "white" if app == 2 else "black", font)
    return image


def plant(pictures: list[Path], folder: Path, seed: int, share: float = 0.15) -> dict[str, tuple]:
    """Write the library, and return each file's group and the way in which it was made.

    All originals have a time, as a camera's do. Half of the copies keep it. The names say nothing.
    """
    random, truth, start = np.random.default_rng(seed), {}, datetime(2020, 1, 1)
    numbers = iter(random.permutation(10 * len(pictures) + 100))

    def path(group: int, way: str, suffix: str = "jpg") -> Path:
        truth[name := f"{next(numbers):07}.{suffix}"] = (group, way)
        return folder / name

    for group, picture in enumerate(pictures):
        image, time = (
            Image.open(io.BytesIO(picture.read_bytes())).convert("RGB"),
            start + timedelta(minutes=group),
        )
        ways = (
            random.choice(WAYS, random.integers(1, 3), replace=False)
            if random.random() < share
            else []
        )
        if "burst" in ways:
            for second, blur in enumerate(random.permutation([0, 0.6, 0.9]).tolist()):
                way = "burst" if blur else "original"
                save(frame(image, random, blur), path(group, way), time + timedelta(seconds=second))
            continue
        save(image, original := path(group, "original"), time)
        for way in ways:
            quality = int(random.uniform(25, 60) if way == "quality" else random.uniform(70, 92))
            if way == "exact":
                path(group, way).write_bytes(original.read_bytes())
            else:
                kept = time if random.random() < 0.5 else None
                save(altered(image, way, random), path(group, way), kept, quality)
    for at in range(len(pictures) // 30):
        image, group = screenshot(at % 3, random), len(pictures) + at
        image.save(path(group, "original", "png"))
        if random.random() < share:
            save(altered(image, "scale", random), path(group, "screenshot, scaled"), None, 80)
    return truth

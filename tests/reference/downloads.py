"""A generated collection, and writers of it in the layouts in which data sets are downloaded."""

import io
import json
import random
import tarfile
from dataclasses import dataclass

from PIL import Image

WORDS = ["sky", "sea", "café", "猫", "null", "1984", "road", "tree", "snow"]


@dataclass
class Item:
    number: int
    picture: bytes
    tags: list[str]
    captions: list[str]
    label: str


def picture(seed):
    file = io.BytesIO()
    Image.frombytes("RGB", (8, 8), random.Random(seed).randbytes(192)).resize((48, 48)).save(
        file, "JPEG"
    )
    return file.getvalue()


def generate(seed, size=12):
    """The items' numbers rise, with gaps and without padding."""
    rng = random.Random(seed)
    return [
        Item(
            number,
            picture(number),
            rng.sample([*WORDS, "new york"], rng.randrange(4)),
            [" ".join(rng.choices(WORDS[:3] + WORDS[4:], k=4)) for _ in range(rng.randint(1, 3))],
            rng.choice(["city", "beach"]),
        )
        for number in sorted(rng.sample(range(1, 200), size))
    ]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(_bytes(content))
    return root


def tar(members, mode="w", **options):
    """From pairs of a name or a TarInfo, and the content."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode, **options) as archive:
        for name, content in members:
            member = tarfile.TarInfo(name) if isinstance(name, str) else name
            member.size = len(_bytes(content))
            archive.addfile(member, io.BytesIO(_bytes(content)))
    return file.getvalue()


def _bytes(content):
    text = json.dumps(content) if isinstance(content, dict | list) else content
    return text.encode() if isinstance(text, str) else text


def imagefolder(items):
    rows = (
        {"file_name": f"{i.number}.jpg", "tags": i.tags, "text": i.captions, "label": i.label}
        for i in items
    )
    pictures = {f"train/{i.number}.jpg": i.picture for i in items}
    return {"train/metadata.jsonl": "\n".join(map(json.dumps, rows)), **pictures}


def coco(items):
    images = [
        {"id": i.number, "file_name": f"{i.number}.jpg", "coco_url": "http://example.invalid/x.jpg"}
        for i in items
    ]
    ids = {tag: 3 * at for at, tag in enumerate(sorted({tag for i in items for tag in i.tags}))}
    captions = [{"image_id": i.number, "caption": text} for i in items for text in i.captions]
    shapes = [
        {"image_id": i.number, "category_id": ids[tag], "segmentation": [[1.5, 2]]}
        for i in reversed(items)
        for tag in i.tags * 2
    ]
    categories = [{"id": id, "name": tag} for tag, id in ids.items()]
    return {
        "annotations/captions_val2017.json": {"images": images, "annotations": captions},
        "annotations/instances_val2017.json": {
            "images": images,
            "annotations": shapes,
            "categories": categories,
        },
        **{f"val2017/{i.number}.jpg": i.picture for i in items},
    }


def flickr(items):
    lines = (f"{i.number}.jpg#{n}\t{text}\n" for i in items for n, text in enumerate(i.captions))
    pictures = {f"Flicker8k_Dataset/{i.number}.jpg": i.picture for i in items}
    return {"Flickr8k_text/Flickr8k.token.txt": "".join(lines), **pictures}


def mirflickr(items):
    files = {"mirflickr25k_annotations_v080/README.txt": "2008\nThe annotations."}
    for i in items:
        files[f"mirflickr/im{i.number}.jpg"] = i.picture
        files[f"mirflickr/meta/tags/tags{i.number}.txt"] = "".join(f"{tag}\r\n" for tag in i.tags)
        name = f"mirflickr25k_annotations_v080/{i.label}.txt"
        files[name] = files.get(name, "") + f"{i.number}\r\n"
    return files


def webdataset(items):
    members = [
        (f"part.1/{i.number}.{suffix}", content)
        for i in items
        for suffix, content in {
            "cls": i.label,
            "jpg": i.picture,
            "json": {"tags": i.tags},
            "txt": " ".join(i.captions),
        }.items()
    ]
    half = len(items) // 2 * 4
    return {"0.tar": tar(members[:half]), "1.tar.gz": tar(members[half:], "w:gz")}


def texts(items):
    return {f"{i.label}/{i.number}.txt": "\n".join(i.captions) for i in items}


def lines(items):
    return {"documents.txt": "".join(" ".join(i.captions) + "\n" for i in items)}


def tokens(collection, mode):
    """Each item's words, sorted and with their repeats."""
    found = collection.modes[mode]
    return [
        sorted(
            word for word, count in zip(found.vocabulary, row, strict=True) for _ in range(count)
        )
        for row in found.counts.toarray()
    ]

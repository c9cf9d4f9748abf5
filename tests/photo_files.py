"""Small picture files with metadata, for tests."""

import io
import struct
from contextlib import closing
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image, PngImagePlugin

from topicgrove.readers.locations import Pictures

FORMATS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP", "tif": "TIFF", "gif": "GIF", "bmp": "BMP"}


def open_picture(path):
    with closing(Pictures([path])) as pictures:
        return pictures.open(0)


def picture(suffix="jpg", image=None, **options):
    image = image or Image.new("RGB", (32, 16), "red")
    file = io.BytesIO()
    if suffix == "dng":
        return dng(picture("jpg", image), **options)
    if suffix == "heic":
        import pillow_heif

        pillow_heif.from_pillow(image).save(file, **options)
    else:
        if suffix == "png" and "xmp" in options:
            options["pnginfo"] = PngImagePlugin.PngInfo()
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", options.pop("xmp").decode(), zip=True)
        if suffix == "tif" and "xmp" in options:
            options["tiffinfo"] = {700: options.pop("xmp")}
        image.save(file, FORMATS.get(suffix, suffix), **options)
    return file.getvalue()


def dng(preview, orientation=1, xmp=b""):
    """A black sensor of 64 × 48 behind a JPEG preview, which may be None."""
    body = bytearray(8)

    def put(data):
        body.extend(data + bytes(len(data) % 2))
        return len(body) - len(data) - len(data) % 2

    def directory(fields):
        entries = b""
        for tag, value in sorted(fields.items()):
            if isinstance(value, int):
                kind, count = (4 if tag in longs else 3), 1
                data = struct.pack("<I", value)
            elif isinstance(value, tuple):
                kind, count, data = 3, len(value), struct.pack(f"<{len(value)}H", *value)
            else:
                kind, count = (2 if isinstance(value, str) else 1), len(value)
                data = value.encode() if isinstance(value, str) else value
            data = data if len(data) <= 4 else struct.pack("<I", put(data))
            entries += struct.pack("<HHI4s", tag, kind, count, data)
        return put(struct.pack("<H", len(fields)) + entries + bytes(4))

    def strip(data, width, height):
        return {256: width, 257: height, 273: put(data), 278: height, 279: len(data)}

    longs = (254, 273, 279, 330)
    sensor = strip(np.zeros((48, 64), "<u2").tobytes(), 64, 48)
    sensor |= {254: 0, 258: 16, 259: 1, 262: 32803, 277: 1, 33421: (2, 2), 33422: b"\0\1\1\2"}
    first = sensor
    if preview:
        first = strip(preview, *Image.open(io.BytesIO(preview)).size)
        first |= {254: 1, 258: (8, 8, 8), 259: 7, 262: 6, 277: 3, 330: directory(sensor)}
    first |= {271: "Maker\0", 272: "Model\0", 274: orientation, 50706: b"\1\4\0\0"}
    body[:8] = b"II*\0" + struct.pack("<I", directory(first | ({700: xmp} if xmp else {})))
    return bytes(body)


def packet(subject=(), lightroom=(), digikam=(), added=(), description=(), attributes="", body=""):
    lists = {
        "a:subject": subject,
        "b:hierarchicalSubject": lightroom,
        "c:TagsList": digikam,
        "d:Added": added,
        "a:description": description,
    }
    inside = "".join(
        f"<{name}><r:Bag>{''.join(f'<r:li>{escape(v)}</r:li>' for v in values)}</r:Bag></{name}>"
        for name, values in lists.items()
        if values
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about="" '
        'xmlns:a="http://purl.org/dc/elements/1.1/" xmlns:b="http://ns.adobe.com/lightroom/1.0/" '
        'xmlns:c="http://www.digikam.org/ns/1.0/" xmlns:d="urn:topicgrove:xmp:1/" '
        f'xmlns:e="http://ns.adobe.com/exif/1.0/" {attributes} '
        'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:p="http://ns.adobe.com/photoshop/1.0/">'
        f"{inside}{body}</r:Description></r:RDF></x:xmpmeta>"
    ).encode()


def exif(fields):
    block = Image.Exif()
    block.update(fields)
    return block.tobytes()


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg_with(*segments):
    return b"\xff\xd8" + b"".join(segments) + picture()[2:]


def iptc(*keywords, charset=b"", fields=(), digest=b""):
    """A JPEG segment. `fields` are the numbers and values of further data sets."""
    datasets = [(1, 90, charset)] * bool(charset) + [(2, 25, word) for word in keywords]
    datasets += [(2, number, value) for number, value in dict(fields).items()]
    data = b"".join(struct.pack(">BBBH", 0x1C, a, b, len(v)) + v for a, b, v in datasets)
    other = b"8BIM\x03\xed\x02ab\0\0\0\0\1x\0"  # With a name and a value that are both padded.
    other += b"8BIM\x04\x25\0\0\0\0\0\x10" + digest if digest else b""
    resource = b"8BIM\x04\x04\0\0" + struct.pack(">I", len(data)) + data
    return segment(0xED, b"Photoshop 3.0\0" + other + resource)


def write(folder, files):
    """A value of None stands for a plain picture in the format that the name says."""
    for name, content in files.items():
        if content is None:
            content = picture(name.rpartition(".")[2].lower())
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def tags(items, mode="tags"):
    """The set of each item's tokens, by its id."""
    tokens = items.modes[mode]
    rows = zip(items.ids, tokens.counts.toarray(), strict=True)
    return {name: {tokens.vocabulary[at] for at in row.nonzero()[0]} for name, row in rows}

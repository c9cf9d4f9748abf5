"""This package's layouts, the most particular first."""

from topicgrove.readers.datasets import coco, flickr, imagefolder, mirflickr, plain_text, webdataset
from topicgrove.readers.layout import Layout
from topicgrove.readers.tables.delimited import read_delimited

LAYOUTS: tuple[Layout, ...] = (
    Layout("imagefolder", imagefolder.is_imagefolder, imagefolder.read_imagefolder),
    Layout("mirflickr", mirflickr.is_mirflickr, mirflickr.read_mirflickr),
    Layout("flickr", flickr.is_flickr, flickr.read_flickr),
    Layout("coco", coco.is_coco, coco.read_coco),
    Layout(
        "webdataset", webdataset.is_webdataset, webdataset.read_webdataset, webdataset.read_tars
    ),
    Layout("img2dataset", webdataset.is_img2dataset, webdataset.read_img2dataset),
)
PLAIN_TEXT: tuple[Layout, ...] = (  # Tried after every other package's.
    Layout("texts", plain_text.is_text_folder, plain_text.read_text_folder),
    Layout("txt-table", plain_text.is_text_table, read_delimited),
    Layout("lines", plain_text.is_line_file, plain_text.read_lines),
)

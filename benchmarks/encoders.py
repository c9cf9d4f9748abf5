"""Corel5k photos a second through image encoders, in CPU time. Needs the `neural` extra."""

from time import process_time

from common import parser, report, training_photos

from topicgrove.features.encoders import encode_pictures

ENCODERS = ("facebook/dinov2-small", "microsoft/resnet-50", "google/vit-base-patch16-224")

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--encoders", nargs="+", default=ENCODERS)
    options = arguments.parse_args()
    photos = training_photos(options.data, "corel5k", cache=False).take(range(32))
    for encoder in options.encoders:
        encode_pictures(photos.take([0]), encoder, n_jobs=1)  # Loads it.
        began = process_time()
        encode_pictures(photos, encoder, n_jobs=1)
        report(f"{encoder}: pictures a second", [len(photos) / (process_time() - began)], 1)

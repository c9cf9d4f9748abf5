"""A hash of each model's answers, to be compared between processes."""

import hashlib

from contract.roster import OF_ITEMS, quick

import topicgrove as tg


def digests(folder, n_jobs):
    photos = tg.read(folder, codebook_size=8)
    shares = {name: quick(name, n_jobs=n_jobs).fit_transform(photos) for name in OF_ITEMS}
    return {name: hashlib.sha256(rows.tobytes()).hexdigest() for name, rows in shares.items()}

"""Write the SigLIP 2 vector of every concept. Run this whenever the table or the prompt changes."""

import numpy as np

from topicgrove import progress
from topicgrove.features.concepts.vocabulary import PROMPT, VECTORS, load_concepts
from topicgrove.features.encoders.inference import encode_texts

if __name__ == "__main__":
    with progress.shown():
        vectors = encode_texts("siglip2", [PROMPT.format(p) for p in load_concepts().phrases])
    np.save(VECTORS, vectors.astype(np.float16))

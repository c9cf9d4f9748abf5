"""Held-out tags of Corel5k under the flat models, with and without feedback."""

from dataclasses import replace

from common import (
    featurised,
    held_out_score,
    hide_tags,
    parser,
    report,
    scored_tags,
    training_photos,
)

import topicgrove as tg

PHOTOS = 2000
MODELS = {
    "SymCorrLDA": tg.SymCorrLDA(50),
    "CorrLDA, SIFT as pivot": tg.CorrLDA(50, pivot="sift"),
    "CorrLDA, tags as pivot": tg.CorrLDA(50, pivot="tags"),
}

if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    photos = featurised(training_photos(options.data, "corel5k"), 0).take(range(PHOTOS))
    photos = replace(photos, modes={name: photos.modes[name] for name in ("tags", "sift")})
    trials = [hide_tags(photos, scored_tags(options.data), seed) for seed in range(options.seeds)]
    for name, model in MODELS.items():
        for feedback in (False, True):
            model.set_params(max_iter=130, feedback=feedback, verbose=False)
            scores = [
                held_out_score(model.set_params(random_state=seed).fit(seen), held_out)
                for seed, (seen, held_out) in enumerate(trials)
            ]
            report(f"{name}{', with feedback' * feedback}", scores, 2)

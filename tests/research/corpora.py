"""Speeches whose subjects depend on their party."""

import numpy as np
import pandas as pd

SUBJECTS = {
    "war": "war army troops enemy battle weapons soldiers victory",
    "tax": "tax taxes budget deficit interest bill revenue spending",
    "school": "school teachers students college reading classroom lessons pupils",
}


def paragraph(subject, random, sentences=4):
    words = random.choice(SUBJECTS[subject].split(), (sentences, 10))
    return " ".join(" ".join(each).capitalize() + "." for each in words)


def speeches(n=40, paragraphs=10, seed=0):
    """Hawks give half of their paragraphs to war, and doves a tenth. Schools are 30% for both."""
    random, rows = np.random.default_rng(seed), []
    for at in range(n):
        shares = random.dirichlet(8 * np.array([[0.1, 0.6, 0.3], [0.5, 0.2, 0.3]][at % 2]))
        subjects = random.choice(list(SUBJECTS), paragraphs, p=shares)
        rows.append(
            {
                "id": f"s{at}",
                "party": ["dove", "hawk"][at % 2],
                "year": 1950 + at,
                "age at speech": 40 + at * 0.37,
                "speaker": f"p{at % 8}",
                "text": "\n\n".join(paragraph(each, random) for each in subjects),
            }
        )
    return pd.DataFrame(rows)


def topic_of(model, word):
    return next(each.id for each in model.topics_ if word in dict(each.top["text"][:8]))

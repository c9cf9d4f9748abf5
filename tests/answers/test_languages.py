"""Languages are modes. They meet in translations, or through multilingual vectors."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score as ami

import topicgrove as tg

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

WORDS = {
    "en": ["dog leash bark puppy", "snow sledge glacier frost", "train rail ticket platform"],
    "de": ["hund leine bellen welpe", "schnee schlitten gletscher eis", "zug gleis karte bahnhof"],
}
SUBJECTS = np.arange(180) % 3


def texts(language, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS[language][subject].split(), 4)) for subject in SUBJECTS]


@pytest.fixture(scope="module")
def bilingual():
    table = pd.DataFrame({"en": texts("en"), "de": texts("de", seed=1)})
    return tg.HSymCorrLDA(depth=3, n_chains=1).fit(tg.read(table, text=["en", "de"]))


def test_a_german_query_finds_english_documents(bilingual):
    english = pd.DataFrame({"id": [f"row {row}" for row in range(180)], "en": texts("en", seed=2)})
    hits = bilingual.search("Der Hund an der Leine", within=english, top=30, collapse=False)
    assert {SUBJECTS[int(hit.id[4:])] for hit in hits} == {0}


def test_words_of_the_other_language_are_suggested(bilingual):
    found = bilingual.annotate(pd.DataFrame({"en": WORDS["en"]}), mode="de", top=4)
    for item, words in zip(found, WORDS["de"], strict=True):
        assert set(dict(item.suggestions)) == set(words.split())


@pytest.mark.parametrize("offset", [0.3, 1.5])
def test_vectors_make_a_tree_of_subjects_where_each_document_has_one_language(offset):
    random, german = np.random.default_rng(0), np.arange(180) % 2
    table = pd.DataFrame(
        {
            "id": [f"row {row}" for row in range(180)],
            "text": np.where(german, texts("de"), texts("en")),
            "tongue": np.where(german, "de", "en"),
        }
    )
    subjects, languages, noise = (random.normal(size=(rows, 48)) for rows in (3, 2, 180))
    vectors = subjects[SUBJECTS] + offset * languages[german] + noise
    items = tg.read(table, language="tongue", embedding=vectors)
    model = tg.HSymCorrLDA(depth=3, n_chains=1).fit(items)
    assert ami(SUBJECTS, model.paths_[:, 1]) > 0.9
    assert ami(german, model.paths_[:, 1]) < 0.05
    rows = np.array([int(hit.id[4:]) for hit in model.search("Hund", top=55, collapse=False)])
    assert set(SUBJECTS[rows]) == {0}
    assert set(german[rows]) == {0, 1}

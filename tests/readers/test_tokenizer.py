import numpy as np
import pytest

from topicgrove.readers.words.tokenizer import tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A red-brick wall, 1984_x!", "a red brick wall 1984 x"),
        ("The dog’s 'ball' isn't here", "the dog ball isn't here"),
        ("Cafe\u0301 CAF\u00c9 Grö\u00adße", "caf\u00e9 caf\u00e9 größe"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("كَتَبَ، الوَلَدُ", "كَتَبَ الوَلَدُ"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("한국어 단어", "한국어 단어"),
        ("東京のコーヒーshop。", "東 京 の コーヒー shop"),
        ("❤\ufe0f … ", ""),
    ],
)
def test_words(text, words):
    assert tokenize(text) == words.split()


def test_the_ascii_shortcut_agrees_with_the_general_rule():
    rng = np.random.default_rng(0)
    for _ in range(500):
        text = "".join(rng.choice(list("aBs1'_- .\n"), 12))
        assert [*tokenize(text), "é"] == tokenize(text + " é")

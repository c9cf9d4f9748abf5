"""Sentence encoders, against Transformers on tiny models with random weights."""

import json

import numpy as np
import pandas as pd
import pytest

import topicgrove as tg
from topicgrove.features.encoders import sentences
from topicgrove.features.encoders.inference import encode_texts

WORDS = ["[UNK]", "[CLS]", "query", "passage", ":", "cat", "dog", "fur", "sea", "sand", "wave"]
TEXTS = ["cat fur", "sea sand wave sea", "dog", "sand cat", "wave " * 40]


def saved(folder, kind, **files):
    """Save a model, and return a function that gives a text's states under Transformers."""
    torch, transformers = map(pytest.importorskip, ["torch", "transformers"])
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 48,
    }
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(WORDS), initializer_range=0.2, **sizes
    )
    (model := transformers.AutoModel.from_config(config).eval()).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "1_Pooling").mkdir()
    for name, content in {"sentence_bert_config": {"max_seq_length": 16}, **files}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return lambda text: (
        model(torch.tensor([tokenizer.encode(text).ids[:16]]))[0][0].detach().numpy()
    )


def fitted(folder):
    return tg.HLDA(depth=2, max_iter=1, n_chains=1).fit(
        tg.read(pd.DataFrame({"text": TEXTS}), features=str(folder))
    )


def cosines(found, expected):
    return np.vecdot(found, expected) / np.linalg.norm(expected, axis=-1)


pytestmark = pytest.mark.filterwarnings("ignore:.*degenerate")


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_vectors_have_the_models_own_pooling_and_prefixes(kind, tmp_path):
    files = {
        "1_Pooling/config": {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False},
        "config_sentence_transformers": {"prompts": {"query": "query: ", "document": "passage: "}},
    }
    states = saved(tmp_path / "tiny", kind, **files)
    mode = fitted(tmp_path / "tiny").items_.modes["tiny"]
    assert (
        cosines(mode.vectors, [states(f"passage: {text}").max(axis=0) for text in TEXTS]).min()
        > 0.998
    )
    assert cosines(encode_texts(mode.encoder, ["cat"])[0], states("query: cat").max(axis=0)) > 0.998


def test_a_vector_is_the_same_in_any_batch_and_comes_from_the_cache(tmp_path, monkeypatch):
    saved(folder := tmp_path / "tiny", "bert")
    encoder = sentences.SentenceEncoder(str(folder))
    alone = [next(encoder.encode_texts([text]))[0] for text in TEXTS]
    assert np.array_equal(next(encoder.encode_texts(TEXTS, 2)), alone)
    fitted(folder).save(tmp_path / "m.grove")
    monkeypatch.delattr(sentences.SentenceEncoder, "encode_texts")
    model = tg.load(tmp_path / "m.grove")
    assert np.array_equal(model.transform(TEXTS), model.transform(model.items_))


def test_what_cannot_be_encoded_is_refused(tmp_path):
    saved(tmp_path / "dense", "bert", modules=[{"type": "sentence_transformers.models.Dense"}])
    with pytest.raises(tg.InputError, match="ends in Dense"):
        fitted(tmp_path / "dense")
    with pytest.raises(tg.InputError, match="which reads texts"):
        tg.HLDA().fit(tg.read(pd.DataFrame({"tags": TEXTS}), features="minilm"))
    with pytest.warns(tg.TopicgroveWarning, match="siglip2 is not used"):
        fitted("siglip2")


def test_minilm_searches_by_meaning_and_agrees_with_its_onnx_file():
    try:
        ours, theirs = (
            next(sentences.SentenceEncoder(name).encode_texts(TEXTS))
            for name in ("minilm", "Xenova/all-MiniLM-L6-v2")
        )
    except tg.InputError:
        pytest.skip("needs MiniLM from the hub")
    assert cosines(ours, theirs).min() > 0.99
    texts = [
        "The physician prescribed antibiotics.",
        "Our team won the final.",
        "Taxes rose again.",
    ]
    model = tg.HLDA(depth=2, max_iter=1).fit(
        tg.read(pd.DataFrame({"text": texts}), features="minilm")
    )
    queries = ["a sick patient sees a doctor", "football", "government revenue"]
    assert [model.search(query)[0].id for query in queries] == list(model.items_.ids)

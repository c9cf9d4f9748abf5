"""SigLIP under ONNX Runtime: a tiny random one against Transformers, and the real one."""

import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from features.samples import photos
from features.tiny_siglip import TEXTS, save_tiny_siglip
from PIL import Image
from sklearn.datasets import load_sample_images

import topicgrove as tg
from topicgrove.features.encoders import (
    download,
    siglip,
    siglip_checkpoint,
    siglip_int8,
    torch_encoder,
)
from topicgrove.features.encoders.inference import encode_pictures, encode_texts, has_text_side
from topicgrove.features.encoders.lookup import encoders, is_siglip2, open_encoder
from topicgrove.features.encoders.siglip_runtime import VisionTower
from topicgrove.features.encoders.siglip_tokens import Tokenizer
from topicgrove.features.pictures import Shape, decode

pytest.importorskip("onnxruntime")


def forget_towers():
    """As in a new process."""
    siglip._vision_tower.cache_clear()
    siglip._text_tower.cache_clear()


@pytest.fixture(autouse=True)
def _no_loaded_towers():
    yield
    forget_towers()


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setattr(siglip, "LEAST_COSINE", 2)


@pytest.fixture
def real():
    if (folder := download.local_folder()) is None:
        pytest.skip("needs siglip2 in the hub's cache or in TOPICGROVE_SIGLIP2_DIR")
    return folder


def vectors(collection, encoder, n_jobs=1):
    return encode_pictures(collection, str(encoder), n_jobs=n_jobs).vectors


def on_transformers(collection, folder):
    network = torch_encoder.locate(str(folder), 1)
    images = [Image.open(collection.root / name).convert("RGB") for name in collection.pictures]
    with network.running():
        return np.array(network.describe([np.asarray(image) for image in images]))


def texts_on_transformers(folder):
    return next(torch_encoder.locate(str(folder), 1).encode_texts(TEXTS))


@pytest.mark.parametrize("kind", ["float32", "float16", "bfloat16"])
def test_both_towers_match_transformers(tmp_path, tiny_siglip, float32, kind):
    import torch
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(tiny_siglip, tmp_path / "net")
    weights = load_file(tiny_siglip / "model.safetensors")
    rounded = {name: each.to(getattr(torch, kind)) for name, each in weights.items()}
    save_file(rounded, folder / "model.safetensors")
    assert isinstance(open_encoder(str(folder)), siglip.SiglipEncoder)
    collection = photos(tmp_path, 3)
    theirs = on_transformers(collection, folder)
    assert abs(theirs[0] - theirs[1]).max() > 0.01
    np.testing.assert_allclose(vectors(collection, folder), theirs, atol=1e-5)
    ours = encode_texts(str(folder), TEXTS)
    np.testing.assert_allclose(ours, texts_on_transformers(folder), atol=1e-5)
    assert (ours.dtype, encode_texts(str(folder), []).shape) == (np.float32, (0, 32))


def test_a_tokenizer_in_json_matches_transformers(tmp_path, tiny_siglip):
    import tokenizers
    import transformers

    folder = shutil.copytree(tiny_siglip, tmp_path / "net", ignore=lambda *_: ["spiece.model"])
    words = {word: at for at, word in enumerate(["?", "<eos>", "<pad>", "a", "dog", "sea"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    ending = tokenizers.processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", 1)])
    tokenizer.post_processor = ending
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_input_names=["input_ids"]
    ).save_pretrained(folder)
    assert siglip_checkpoint.read(folder).tokenizer.name == "tokenizer.json"
    theirs = texts_on_transformers(folder)
    np.testing.assert_allclose(encode_texts(str(folder), TEXTS), theirs, atol=1e-5)


def test_a_vector_depends_on_neither_its_batch_nor_the_threads(tmp_path, tiny_siglip, monkeypatch):
    monkeypatch.setenv("TOPICGROVE_CACHE_MB", "0")
    collection = photos(tmp_path, 19)
    together = vectors(collection, tiny_siglip, n_jobs=3)
    assert (np.vecdot(together, on_transformers(collection, tiny_siglip)) > 0.99).all()
    forget_towers()
    assert (vectors(collection.take([11]), tiny_siglip) == together[11]).all()
    texts = encode_texts(str(tiny_siglip), TEXTS)
    assert (encode_texts(str(tiny_siglip), TEXTS[1:2]) == texts[1]).all()


def test_int8_that_disagrees_is_not_used_and_not_tried_again(tmp_path, tiny_siglip, monkeypatch):
    quantize = siglip_int8.quantize

    def saturating(weight):
        codes, steps = quantize(weight)
        return codes.clip(-20, 20), steps

    monkeypatch.setattr(siglip_int8, "quantize", saturating)
    collection = photos(tmp_path, 4)
    theirs = on_transformers(collection, tiny_siglip)
    np.testing.assert_allclose(vectors(collection.take([0, 1]), tiny_siglip), theirs[:2], atol=1e-5)
    forget_towers()
    monkeypatch.setattr(siglip, "calibrate", None)
    np.testing.assert_allclose(vectors(collection, tiny_siglip), theirs, atol=1e-5)


def test_int8_that_agrees_is_remembered_for_one_processor(tmp_path, tiny_siglip, monkeypatch):
    from llvmlite import binding

    monkeypatch.setattr(siglip, "LEAST_COSINE", -1)
    checkpoint, pixels = siglip_checkpoint.read(tiny_siglip), [np.zeros((36, 36, 3), np.uint8)]
    cache = siglip.DiskCache.from_environment()
    first = siglip.int8_tower(checkpoint, "key", cache)
    monkeypatch.setattr(siglip, "LEAST_COSINE", 2)
    assert (siglip.int8_tower(checkpoint, "key", cache)(pixels) == first(pixels)).all()
    assert siglip.int8_tower(checkpoint, "another runtime", cache) is None
    monkeypatch.setattr(binding, "get_host_cpu_name", lambda: "another processor")
    assert siglip.int8_tower(checkpoint, "key", cache) is None


def test_a_cache_that_is_off_or_unwritable(tmp_path, tiny_siglip, cache_folder, monkeypatch):
    collection = photos(tmp_path, 2)
    uncached = vectors(replace(collection, cache=False), tiny_siglip)
    assert list(cache_folder.iterdir()) == []
    monkeypatch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path / "0.png"))
    assert (vectors(collection, tiny_siglip) == uncached).all()


def test_an_interrupted_run_keeps_its_vectors(tmp_path, tiny_siglip, decoded, monkeypatch):
    collection, describe, calls = photos(tmp_path, 24), siglip.SiglipEncoder.describe, []

    def interrupted(self, pictures):
        calls.append(len(pictures))
        if len(calls) > 2:
            raise KeyboardInterrupt
        return describe(self, pictures)

    with monkeypatch.context() as patch:
        patch.setattr(siglip.SiglipEncoder, "describe", interrupted)
        with pytest.raises(KeyboardInterrupt):
            vectors(collection, tiny_siglip)
    decoded.clear()
    resumed = vectors(collection, tiny_siglip)
    assert len(decoded) == 8
    assert (resumed == vectors(replace(collection, cache=False), tiny_siglip)).all()


def test_cached_texts_load_no_tower(tiny_siglip, monkeypatch):
    first = encode_texts(str(tiny_siglip), ["sea", "dog", "sea", "bad \udcff byte"])
    assert abs(first[0] - first[1]).max() > 0.001
    forget_towers()
    monkeypatch.setattr(siglip, "TextTower", None)
    assert (encode_texts(str(tiny_siglip), ["dog", "sea"]) == first[1:3]).all()


def test_a_folder_needs_no_pytorch_and_a_pickled_encoder_works(tmp_path, tiny_siglip):
    encoder, pixels = open_encoder(str(tiny_siglip)), np.full((36, 36, 3), 9, np.uint8)
    np.save(tmp_path / "ours.npy", encoder.describe([pixels]))
    encode_texts(str(tiny_siglip), ["dog"])  # The cache now has the text tower's graph.
    (tmp_path / "job").write_bytes(pickle.dumps((encoder, pixels)))
    script = """
import pickle, sys, numpy as np
from topicgrove.features.encoders.inference import encode_texts
assert not {"onnx", "onnxruntime", "huggingface_hub"} & set(sys.modules)
assert encode_texts(sys.argv[1], ["sea"]).shape == (1, 32) and "onnx" not in sys.modules
encoder, pixels = pickle.load(open("job", "rb"))
assert (np.load("ours.npy") == encoder.describe([pixels])).all()
assert not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tiny_siglip], cwd=tmp_path, check=True)


def test_what_the_graph_lacks_stays_on_transformers(tmp_path, tiny_siglip):
    folder, collection = save_tiny_siglip(tmp_path / "net", hidden_act="relu"), photos(tmp_path, 2)
    theirs = on_transformers(collection, folder)
    np.testing.assert_allclose(vectors(collection, folder), theirs, atol=1e-5)
    assert vectors(collection, f"{tiny_siglip}:regions").shape == (2, 9 * 32)


def test_damaged_weights_are_refused(tmp_path, tiny_siglip):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(tiny_siglip, tmp_path / "net")
    weights = load_file(tiny_siglip / "model.safetensors")
    weights["vision_model.post_layernorm.bias"][0] = np.nan
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(tg.InputError, match=r"model\.safetensors give numbers that are not finite"):
        vectors(photos(tmp_path, 1), folder)
    os.truncate(folder / "model.safetensors", 20_000)
    with pytest.raises(tg.InputError, match=r"Cannot load .*net"):
        vectors(photos(tmp_path, 1), folder)


def test_the_name_and_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "siglip2").mkdir()
    assert encoders(("color", "siglip2")) == {"siglip2": "siglip2"}
    with pytest.raises(tg.InputError, match="encodes only whole pictures"):
        encoders(("siglip2:regions",))
    with pytest.raises(tg.InputError, match="Did you mean 'siglip2'"):
        encoders(("siglip",))
    (folder / "config.json").write_text("{}")
    assert encoders(("siglip2",)) == {"siglip2": str(folder)}
    assert not is_siglip2(str(folder))


def test_a_missing_runtime_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert has_text_side("siglip2")
    with pytest.raises(tg.InputError, match="pip install onnxruntime"):
        encode_texts("siglip2", ["sea"])
    monkeypatch.setattr(torch_encoder, "find_spec", lambda name: None)
    with pytest.raises(tg.InputError, match="--features siglip2 runs the same model"):
        vectors(photos(tmp_path, 1), download.REPOSITORY)


def test_a_large_jpeg_is_decoded_small_and_upright(tmp_path, monkeypatch):
    image, exif = Image.new("RGB", (2400, 1800), "red"), Image.Exif()
    image.paste("blue", (0, 0, 1200, 1800))
    exif[0x0112] = 6  # Its left side is the top.
    image.save(tmp_path / "large.jpg", exif=exif)
    resize, sizes = Image.Image.resize, []
    monkeypatch.setattr(
        Image.Image,
        "resize",
        lambda self, *a, **k: sizes.append(self.size) or resize(self, *a, **k),
    )
    with (tmp_path / "large.jpg").open("rb") as file:
        pixels = decode(file, Shape(224, 224, 2))
    assert (sizes, pixels.shape) == ([(225, 300)], (224, 224, 3))
    assert pixels[[0, -1], 112].argmax(axis=1).tolist() == [2, 0]


def test_the_real_model_tells_what_photos_show(tmp_path, real):
    collection = photos(tmp_path, 4)
    temple, flower = map(Image.fromarray, load_sample_images().images)
    # Crops, since the whole photos are those that int8 is calibrated on.
    temple.crop((20, 20, 400, 400)).save(tmp_path / "0.png")
    flower.crop((150, 60, 500, 400)).save(tmp_path / "1.png")
    mode = encode_pictures(collection, "siglip2", n_jobs=2)
    assert (mode.encoder, mode.revision) == ("siglip2", download.REVISION)
    texts = ["A Chinese temple", "an orange flower", "red vertical stripes", "blue stripes"]
    scores = mode.vectors @ encode_texts("siglip2", texts).T
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3]
    checkpoint = siglip_checkpoint.read(real)
    images = [Image.open(tmp_path / name).resize((224, 224), 2) for name in ("0.png", "1.png")]
    exact = VisionTower(checkpoint)([np.asarray(image) for image in images])
    assert np.vecdot(exact, mode.vectors[:2]).min() > 0.995
    assert is_siglip2(str(real))


def test_the_real_tokenizer_gives_the_numbers_of_transformers(real):
    tokens = Tokenizer(siglip_checkpoint.read(real).tokenizer, 8)(["A dog on the beach!", "a " * 9])
    assert tokens.tolist() == [
        [235250, 5929, 611, 573, 8318, 235341, 1, 0],
        [235250, 476, 476, 476, 476, 476, 476, 1],
    ]

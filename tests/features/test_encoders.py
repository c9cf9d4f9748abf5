import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from features.samples import photos
from PIL import Image

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.features.encoders import inference, torch_encoder
from topicgrove.features.encoders.inference import encode_texts, has_text_side
from topicgrove.features.fitting import fit_features


def fit(collection):
    return fit_features(collection, seed=0, n_jobs=2)


def encoded(folder, count, encoder):
    (mode,) = fit(photos(folder, count, features=(str(encoder),)))[1].modes.values()
    return mode.vectors


def test_a_picture_has_one_vector_alone_and_in_a_batch(tmp_path, tiny_clip):
    threads = sys.modules["torch"].get_num_threads()
    collection = replace(photos(tmp_path, 11, features=("color", str(tiny_clip))), cache=False)
    featurizer, fitted = fit(collection)
    mode = fitted.modes["tiny-clip"]
    assert set(fitted.modes) == {"color", "tiny-clip"}
    assert (mode.encoder, mode.vectors.shape) == (str(tiny_clip), (11, 16))
    assert abs(mode.vectors[4] - mode.vectors[5]).max() > 0.01
    alone = featurizer.apply(collection.take([5]), n_jobs=1).modes["tiny-clip"]
    np.testing.assert_allclose(alone.vectors[0], mode.vectors[5], atol=1e-5)
    assert sys.modules["torch"].get_num_threads() == threads


def test_cached_pictures_and_the_configuration_need_no_torch(tmp_path, tiny_clip):
    encoded(tmp_path, 2, tiny_clip)
    (tmp_path / "t.csv").write_text("image\n0.png\n1.png\n")
    script = """
import sys, topicgrove as tg
from topicgrove.features import fitting
from topicgrove.features.encoders import inference
_, fitted = fitting.fit_features(tg.read("t.csv", features=sys.argv[1]), seed=0, n_jobs=1)
assert fitted.modes["tiny-clip"].present.all() and inference.has_text_side(sys.argv[1])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tiny_clip], cwd=tmp_path, check=True)


def test_new_weights_in_a_folder_are_not_served_from_the_cache(tmp_path, tiny_clip):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(tiny_clip, tmp_path / "mine")
    before = encoded(tmp_path, 2, folder)
    weights = load_file(tiny_clip / "model.safetensors")
    weights["visual_projection.weight"] *= -1
    save_file(weights, folder / "model.safetensors")
    np.testing.assert_allclose(encoded(tmp_path, 2, folder), -before, atol=1e-6)
    del weights["visual_projection.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(tg.InputError, match="lacks 1 of its weights"):
        encoded(tmp_path, 2, folder)


def test_a_search_names_the_encoder_that_was_moved(tmp_path, tiny_clip):
    folder = shutil.copytree(tiny_clip, tmp_path / "mine")
    tg.LSI(2).fit(photos(tmp_path, 4, features=(str(folder),))).save(tmp_path / "m.grove")
    folder.rename(tmp_path / "elsewhere")
    with pytest.raises(tg.InputError, match=r"mine is not there.*moved, put it back"):
        tg.load(tmp_path / "m.grove").search("zebra")


def test_odd_and_unreadable_pictures(tmp_path, tiny_clip):
    collection = photos(tmp_path, 3, features=(str(tiny_clip),))
    Image.new("RGB", (1, 50_000), "red").save(tmp_path / "0.png")
    (tmp_path / "1.png").write_text("no picture")
    with pytest.warns(tg.TopicgroveWarning, match="cannot read 1 of 3"):
        assert fit(collection)[1].modes["tiny-clip"].present.tolist() == [True, False, True]


def test_ready_vectors_stand_in_for_an_encoder_that_is_gone(tmp_path, tiny_clip):
    folder = shutil.copytree(tiny_clip, tmp_path / "mine")
    collection = photos(tmp_path, 2, features=(str(folder),))
    featurizer, fitted = fit(collection)
    shutil.rmtree(folder)
    vectors = fitted.modes["mine"].vectors
    ready = replace(collection, modes={"embedding": VectorMode(3 * vectors)})
    given = featurizer.apply(ready, n_jobs=1).modes["mine"]
    np.testing.assert_allclose(given.vectors, vectors, atol=1e-6)
    assert list(fit(fitted)[1].modes) == ["mine"]
    assert not has_text_side(str(folder))
    with pytest.raises(tg.InputError, match=r"mine is not there.*put it back.*--embedding"):
        featurizer.apply(collection, n_jobs=1)
    with pytest.raises(tg.InputError, match="mine is not there"):
        encode_texts(str(folder), ["red"])
    with pytest.raises(tg.InputError, match="there is no such folder"):
        fit(collection)
    assert "put it back" in inference.why_out_of_reach(str(folder))
    shutil.copytree(tiny_clip, folder)
    assert inference.why_out_of_reach(str(folder)) is None


def test_code_that_comes_with_an_encoder_is_not_run(tmp_path, tiny_clip):
    folder = shutil.copytree(tiny_clip, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(tg.InputError, match="without custom code"):
        encoded(tmp_path, 1, folder)
    assert not (tmp_path / "ran").exists()
    assert encode_texts(str(folder), ["red"]) is None


def test_texts_and_pictures_agree_as_in_the_encoder_itself(tmp_path, tiny_clip):
    import transformers

    texts = ["red", "a blue sea"]
    ours = encoded(tmp_path, 2, tiny_clip) @ encode_texts(str(tiny_clip), texts).T
    model = transformers.CLIPModel.from_pretrained(tiny_clip)
    inputs = transformers.CLIPProcessor.from_pretrained(tiny_clip)(
        text=texts,
        images=[Image.open(tmp_path / name).convert("RGB") for name in ("0.png", "1.png")],
        padding=True,
        return_tensors="pt",
    )
    theirs = model(**inputs).logits_per_image / model.logit_scale.exp()
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)
    assert encode_texts(str(tiny_clip), ["sea " * 500]).shape == (1, 16)
    assert encode_texts(str(tiny_clip), []).shape == (0, 16)


def test_a_classifier_without_a_pooler_gives_its_class_token(tmp_path, tiny_clip):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(**sizes, intermediate_size=8, image_size=32)
    model = transformers.ViTForImageClassification(config)
    for name in ("one", "other"):  # Each load would draw another pooler.
        model.save_pretrained(tmp_path / name)
        shutil.copy(tiny_clip / "preprocessor_config.json", tmp_path / name)
    one, other = (encoded(tmp_path, 2, tmp_path / name) for name in ("one", "other"))
    np.testing.assert_allclose(one, other, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "has_class_token"), [("IJepa", False), ("SiglipVision", False), ("ViTMSN", True)]
)
def test_token_0_counts_only_if_it_is_a_class_token(tmp_path, tiny_clip, kind, has_class_token):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 8}
    config = getattr(transformers, f"{kind}Config")(**sizes, image_size=32, vision_use_head=False)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(tmp_path / "net")
    shutil.copy(tiny_clip / "preprocessor_config.json", tmp_path / "net")
    [ours] = encoded(tmp_path, 1, tmp_path / "net")
    processor = transformers.AutoImageProcessor.from_pretrained(tiny_clip, backend="pil")
    inputs = processor(Image.open(tmp_path / "0.png").convert("RGB"), return_tensors="pt")
    tokens = model(**inputs).last_hidden_state[0].detach().numpy()
    theirs = tokens[0] if has_class_token else tokens.mean(axis=0)
    np.testing.assert_allclose(ours, theirs / np.linalg.norm(theirs), atol=1e-5)


@pytest.mark.parametrize(
    ("removed", "vocabulary", "message"),
    [
        ("tokenizer*", False, "no usable tokenizer"),
        ("tokenizer.json", False, "no usable tokenizer"),
        ("tokenizer.json", True, "no usable tokenizer"),
        ("preprocessor*", False, "needs its weights and preprocessor_config.json"),
        ("model.*", False, "needs its weights"),
    ],
)
def test_an_encoder_that_lacks_files_is_refused(tmp_path, tiny_clip, removed, vocabulary, message):
    folder = shutil.copytree(tiny_clip, tmp_path / "mine", ignore=shutil.ignore_patterns(removed))
    if vocabulary:  # Without its merges.txt.
        tokens = json.loads((tiny_clip / "tokenizer.json").read_text())["model"]["vocab"]
        (folder / "vocab.json").write_text(json.dumps(tokens))
    with pytest.raises(tg.InputError, match=message):
        encoded(tmp_path, 1, folder)
    with pytest.raises(tg.InputError, match=message):
        encode_texts(str(folder), ["red"])
    if removed == "tokenizer*":  # Regions never meet a text.
        assert encoded(tmp_path, 1, f"{folder}:regions").shape == (1, 9 * 32)


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(torch_encoder, "find_spec", lambda name: None)
    with pytest.raises(tg.InputError, match=r'pip install "\.\[neural\]"'):
        encoded(tmp_path, 1, "owner/encoder")
    assert not has_text_side("owner/encoder")


def test_a_mistyped_feature_is_no_hub_name(tmp_path):
    with pytest.raises(tg.InputError, match="Did you mean 'sift'"):
        encoded(tmp_path, 1, "sfit")
    with pytest.raises(tg.InputError, match="both be called 'x'"):
        fit(photos(tmp_path, 1, features=("a/x", "b/x")))


def test_dinov2_from_the_hub_tells_two_kinds_of_picture_apart(tmp_path):
    pytest.importorskip("transformers")
    try:
        torch_encoder.locate("facebook/dinov2-small", 1)
    except tg.InputError:
        pytest.skip("needs facebook/dinov2-small from the hub")
    vectors = encoded(tmp_path, 4, "facebook/dinov2-small")
    assert vectors.shape == (4, 384)
    assert (vectors @ vectors.T - np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]
    assert not has_text_side("facebook/dinov2-small")
    mode = inference.encode_pictures(photos(tmp_path, 1), "facebook/dinov2-small", n_jobs=1)
    assert len(mode.revision) == 40


@pytest.mark.parametrize("kind", ["Dinov2WithRegisters", "ViTMAE", "ResNet"])
def test_a_region_pools_its_own_patches(tmp_path, tiny_clip, kind):
    import torch
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 0, "image_size": 96, "patch_size": 16}
    if kind == "ResNet":
        sizes = {"embedding_size": 8, "hidden_sizes": [8], "depths": [1], "layer_type": "basic"}
    config = getattr(transformers, f"{kind}Config")(**sizes, num_attention_heads=2)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "net")
    preparing = {"image_processor_type": "CLIPImageProcessor", "size": 96, "crop_size": 96}
    (tmp_path / "net/preprocessor_config.json").write_text(json.dumps(preparing))
    collection = photos(tmp_path, 2, features=(f"{tmp_path / 'net'}:regions",))
    picture = Image.new("RGB", (96, 96), "blue")
    picture.save(tmp_path / "0.png")
    picture.paste("yellow", (82, 0, 96, 14))
    picture.save(tmp_path / "1.png")
    plain, marked = fit(collection)[1].modes["net:regions"].vectors.reshape(2, 9, 8)
    assert np.flatnonzero(abs(plain - marked).max(axis=1) > 1e-4).tolist() == [2]


def test_regions_and_the_whole_picture_are_two_modes(tmp_path, tiny_clip):
    collection = photos(tmp_path, 4, features=(str(tiny_clip), f"{tiny_clip}:regions"))
    model = tg.CorrLDA(2).fit(collection)
    assert model.info()["settings"]["pivot"] == "tiny-clip:regions"
    assert [m.vectors.shape[1] for m in model.items_.modes.values()] == [16, 9 * 32]
    assert not has_text_side(f"{tiny_clip}:regions")
    model.save(tmp_path / "m.grove")
    alone = tg.load(tmp_path / "m.grove").transform(replace(collection.take([1]), cache=False))
    np.testing.assert_allclose(alone, model.transform(None)[[1]], atol=1e-4)

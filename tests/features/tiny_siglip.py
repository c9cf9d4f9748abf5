"""A SigLIP with seeded random weights, as Transformers saves it."""

import io
import json

import pytest

TEXTS = ["A dog on the beach!", "red  sea, blue sky", "", "café 犬", "sea " * 100]


def save_tiny_siglip(folder, **vision):
    """Its vectors have width 32, and its tokenizer is of the first SigLIP's kind."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pytest.importorskip("onnxruntime")
    from sentencepiece import SentencePieceTrainer

    sizes = {
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
    }
    marks = {"bos_token_id": None, "eos_token_id": 1, "pad_token_id": 0}
    config = transformers.SiglipConfig(
        text_config={**sizes, **marks, "vocab_size": 30, "max_position_embeddings": 24},
        vision_config={**sizes, "image_size": 36, "patch_size": 8, **vision},
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.SiglipModel(config)
        for weight in model.parameters():  # Biases and norms begin as constants.
            weight += 0.05 * torch.randn_like(weight)
    model.save_pretrained(folder)
    SentencePieceTrainer.train(
        sentence_iterator=iter(["a dog on the beach", "red sea, blue sky!"]),
        model_writer=(pieces := io.BytesIO()),
        vocab_size=30,
        hard_vocab_limit=False,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    unmasked = {"model_input_names": ["input_ids"]}  # As the published models have it.
    transformers.SiglipTokenizer(str(folder / "spiece.model"), **unmasked).save_pretrained(folder)
    size = {"height": 36, "width": 36}
    preparing = {"image_processor_type": "SiglipImageProcessor", "size": size, "resample": 2}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparing))
    return folder

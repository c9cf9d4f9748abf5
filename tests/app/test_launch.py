import pytest

import topicgrove as tg
from topicgrove.app import launch


def test_without_onnx_runtime_pictures_are_described_without_an_encoder(monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.warns(tg.TopicgroveWarning, match="ONNX Runtime is missing"):
        assert launch._usual_features() == "sift,color"

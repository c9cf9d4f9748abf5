"""Image encoders, by name or folder. A runtime is imported only when something is encoded."""

from topicgrove.features.encoders.inference import (
    encode_pictures,
    encode_texts,
    has_text_side,
    why_out_of_reach,
)
from topicgrove.features.encoders.lookup import (
    REGIONS,
    SIGLIP2,
    encoders,
    fetch_encoder,
    is_siglip2,
)

__all__ = [
    "REGIONS",
    "SIGLIP2",
    "encode_pictures",
    "encode_texts",
    "encoders",
    "fetch_encoder",
    "has_text_side",
    "is_siglip2",
    "why_out_of_reach",
]

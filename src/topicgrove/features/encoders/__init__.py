"""Image encoders, by name or folder. A runtime is imported only when something is encoded."""

from topicgrove.features.encoders.encoding import encode_pictures, encode_texts, has_text_side
from topicgrove.features.encoders.lookup import REGIONS, SIGLIP2, encoders, is_siglip2

__all__ = [
    "REGIONS",
    "SIGLIP2",
    "encode_pictures",
    "encode_texts",
    "encoders",
    "has_text_side",
    "is_siglip2",
]

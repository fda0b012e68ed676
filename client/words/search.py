"""The emoji that fit some words."""

from fedmoji.client.words.encoder import encode
from fedmoji.client.words.text import words_of
from fedmoji.common.vectors import Ranking, description_texts


def emoji_for_text(text: str, count: int) -> Ranking:
    """Best first, each with the cosine of its description and the text. None for a text without words."""
    words = words_of(text).lower()
    return description_texts().nearest(encode([words])[0], count) if words else []

"""The keyboard's word features. They see text, so they run on the phone only, and no query may import them."""

from fedmoji.client.words.search import emoji_for_text

__all__ = ["emoji_for_text"]

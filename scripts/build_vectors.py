"""Rebuilds common/data/descriptions.safetensors and nearest_words.tsv. Run build_lexicon.py first.

pip install --editable ".[words]"
python scripts/build_vectors.py
"""

import re
from collections.abc import Sequence

import numpy as np
from safetensors.numpy import save
from sklearn.manifold import TSNE

from fedmoji.client.words.encoder import encode, loaded
from fedmoji.common import vectors
from fedmoji.common.arrays import Floats
from fedmoji.common.lexicon import KEYWORDS
from fedmoji.common.vocabulary import EMOJI, name

WORDS_EACH = 10


def encode_english(texts: Sequence[str]) -> Floats:
    """The multilingual encoder is made for sentences, and takes a lone, unknown word for an interjection."""
    return loaded("english").encode(texts)


def write_table(**tensors: np.ndarray) -> None:
    vectors.TABLE.write_bytes(save(tensors, {"emoji": " ".join(EMOJI)}))


def summed(descriptions: list[tuple[str, ...]], encoded: dict[str, Floats]) -> np.ndarray:
    """Encoded one by one, the keywords count alike, whatever their number and order."""
    rows = np.array([sum(encoded[phrase] for phrase in description) for description in descriptions])
    # Only directions count, so each row is stretched to fill the range of a byte.
    return np.round(127 * rows / np.abs(rows).max(axis=1, keepdims=True)).astype(np.int8)


def layout(matrix: Floats) -> np.ndarray:
    points = TSNE(metric="cosine", init="pca", random_state=0).fit_transform(matrix)
    return ((points - points.min(axis=0)) / np.ptp(points, axis=0)).astype(np.float16)


def write_nearest_words(words: list[str], encoded: Floats) -> None:
    # Without the centring, a few vague words would be near to everything.
    rows = vectors.english_texts().matrix
    cosines = vectors.unit(rows - rows.mean(axis=0)) @ vectors.unit(encoded - rows.mean(axis=0)).T
    with vectors.WORDS_TABLE.open("w", encoding="utf-8", newline="\n") as table:
        for sequence, row in zip(EMOJI, cosines, strict=True):
            nearest = (f"{words[column]} {row[column]:.2f}" for column in np.argsort(-row)[:WORDS_EACH])
            print(sequence, *nearest, sep="\t", file=table)


def main() -> None:
    descriptions = [(name(sequence), *keywords) for sequence, keywords in zip(EMOJI, KEYWORDS, strict=True)]
    phrases = sorted({phrase for description in descriptions for phrase in description})
    words = sorted({word for phrase in phrases for word in re.findall(r"[^\W\d_]{3,}", phrase.lower())})
    texts = sorted({*phrases, *words})
    english = dict(zip(texts, encode_english(texts), strict=True))
    tables = {
        "english": summed(descriptions, english),
        "text": summed(descriptions, dict(zip(phrases, encode(phrases), strict=True))),
    }
    write_table(**tables)  # the map and the words are made from the table as it is read back
    write_table(**tables, map=layout(vectors.described().matrix))
    write_nearest_words(words, np.array([english[word] for word in words]))


if __name__ == "__main__":
    main()

"""Text as unit vectors, by a frozen public encoder that runs on this machine."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from fedmoji.client.words.session import INPUT, session_of
from fedmoji.client.words.tokenizer import Tokenizer
from fedmoji.common.arrays import Floats
from fedmoji.common.encoders.models import EXTRA, Bert, opened
from fedmoji.common.encoders.pieces import MAX_TOKENS
from fedmoji.common.progress import Progress, silent
from fedmoji.common.vectors import unit

if TYPE_CHECKING:
    from fedmoji.common.choices import EncoderName

_BATCH_TOKENS = 512  # enough to keep the multiplications busy, and few enough to stay in the processor's cache


def encode(texts: Sequence[str]) -> Floats:
    """In any of 50 languages."""
    return loaded("multilingual").encode(texts)


def installed() -> bool:
    """Whether the extra `words` is. The model may still have to be fetched."""
    return all(map(find_spec, EXTRA))


@cache
def loaded(name: "EncoderName") -> "Encoder":
    return Encoder(opened(name))


class Encoder:
    """The table of token embeddings is most of the model, and a text needs a few of its rows, so it stays on disk."""

    def __init__(self, bert: Bert) -> None:
        self._bert, self.token_ids = bert, Tokenizer(bert.pieces)

    def encode(self, texts: Sequence[str], progress: Progress = silent, most_tokens: int = MAX_TOKENS) -> Floats:
        """One row for each text. Of a long text the end counts: it was typed last.

        No other text affects a row, to the last bit: a batch has no padding, and no operator works across its texts.
        """
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        ids, of_length = [np.array(self.token_ids(text, most_tokens), np.int32) for text in places], defaultdict(list)
        for place, tokens in enumerate(ids):
            of_length[len(tokens)].append(place)
        batches = [
            alike[start : start + _BATCH_TOKENS // length]
            for length, alike in of_length.items()
            for start in range(0, len(alike), _BATCH_TOKENS // length)
        ]
        rows, session = np.empty((len(ids), self._bert.width), np.float32), self._session

        def work(batch: list[int]) -> None:
            embeddings = self._bert.embeddings(np.array([ids[place] for place in batch]))
            rows[batch] = session.run(None, {INPUT: embeddings.astype(np.float32)})[0]

        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for done, _ in enumerate((pool.map if len(batches) > 1 else map)(work, batches), 1):
                progress("Encoding the words", done, len(batches))
        finally:
            pool.shutdown(cancel_futures=True)
        return unit(rows.astype(float))[[places[text] for text in texts]]

    @cached_property
    def _session(self) -> Any:
        return session_of(self._bert)

"""Emoji as vectors: those that ship, made from descriptions, and those that a run learned from use."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.lexicon import SENTIMENT
from fedmoji.common.vocabulary import EMOJI, name
from fedmoji.common.weight_files import are_weights, metadata

FORMAT = 1
_OWN_MARK = "\t\t"  # word2vec text has no place for a remark, but its readers pass over white space after the header
SEASONS = ("winter", "spring", "summer", "autumn")
TABLE = Path(__file__).with_name("data") / "descriptions.safetensors"
WORDS_TABLE = TABLE.with_name("nearest_words.tsv")
# Sentiment's part in a cosine. Text encoders put opposites such as 😀 and 😢 close together, and people do not.
SENTIMENT_SHARE = 0.25

Ranking = list[tuple[str, float]]


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row of `matrix` for each of `emoji`. Only directions count."""

    emoji: tuple[str, ...]
    matrix: Floats
    remark: str = ""  # what a reader must be told, such as that a run was not private
    words: tuple[str, ...] = ()  # that the columns stand for, if they do

    def __post_init__(self) -> None:
        if self.matrix.ndim != 2 or not len(self.matrix) == len(self.emoji) == len(self._row):
            raise ValueError("each emoji needs exactly one row")
        if not np.isfinite(self.matrix).all():
            raise ValueError("a vector is not finite")

    @cached_property
    def _row(self) -> dict[str, int]:
        return {sequence: row for row, sequence in enumerate(self.emoji)}

    @cached_property
    def _directions(self) -> Floats:
        return unit(self.matrix)

    def __contains__(self, sequence: str) -> bool:
        return sequence in self._row

    def direction(self, sequence: str) -> Floats:
        return self._directions[self._row[sequence]]

    def of_words(self, words: Sequence[str]) -> Floats | None:
        """The direction of those that are columns, if any is."""
        return unit(point) if (point := np.isin(self.words, words).astype(float)).any() else None

    def nearest(self, point: Floats, count: int, without: Collection[str] = ()) -> Ranking:
        """The emoji of highest cosine with `point`, best first."""
        cosines = self._directions @ unit(point)
        best = np.argsort(-cosines, kind="stable")[: count + len(without)]
        kept = [(self.emoji[row], float(cosines[row])) for row in best if self.emoji[row] not in without]
        return kept[:count]

    def nearest_to(self, sequence: str, count: int) -> Ranking:
        return self.nearest(self.direction(sequence), count, {sequence})

    def analogy(
        self, plus: Sequence[Floats], minus: Sequence[Floats], count: int, without: Collection[str] = ()
    ) -> Ranking:
        """The emoji nearest to a sum of directions (Mikolov et al. 2013); none if the terms cancel."""
        point = np.sum([*map(unit, plus), *(-unit(term) for term in minus)], axis=0)
        return [] if np.allclose(point, 0) else self.nearest(point, count, without)

    def word2vec_lines(self) -> Iterator[str]:
        yield f"{len(self.emoji)} {self.matrix.shape[1]}{_OWN_MARK}\n"
        for sequence, row in zip(self.emoji, self.matrix.tolist(), strict=True):
            yield f"{sequence} {' '.join(f'{value:.6g}' for value in row)}\n"

    def encode(self) -> bytes:
        """As safetensors, for a run folder. The emoji are named, so that the file outlives this vocabulary."""
        about = {"format": str(FORMAT), "emoji": json.dumps(self.emoji), "remark": self.remark}
        return bytes(save({"vectors": np.ascontiguousarray(self.matrix, np.float32)}, about))

    @classmethod
    def decode(cls, content: bytes, source: object) -> "Vectors":
        try:
            matrix, about = load(content)["vectors"], metadata(content)
            if int(about["format"]) > FORMAT:
                raise UserError(f"{source}: these vectors are from a newer fedmoji; upgrade to open them")
            if not are_weights(matrix):
                raise ValueError("these are no vectors of a run")
            return cls(tuple(map(str, json.loads(about["emoji"]))), matrix.astype(np.float64), about["remark"])
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise UserError(f"{source}: this is not a whole vectors file; copy it from the run again") from None

    @classmethod
    def load(cls, path: Path) -> "Vectors":
        try:
            return cls.decode(Path(path).read_bytes(), path)
        except OSError as error:
            raise UserError(f"{path}: cannot read these vectors ({error.strerror})") from None


def is_word2vec(head: bytes) -> bool:
    """Whether a file begins as `Vectors.word2vec_lines` does, and as other programs' vectors do not."""
    return bool(re.match(rf"\d+ \d+{_OWN_MARK}\n".encode(), head))


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zeros stay zeros."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def file_name(season: str | None = None) -> str:
    """Of the vectors from use in a run folder."""
    return f"vectors-{season}.safetensors" if season else "vectors.safetensors"


@cache
def described() -> Vectors:
    """Every emoji, placed by its description and its sentiment."""
    # As a point on a half circle, the product of two sentiments depends on their difference alone.
    angle = SENTIMENT * np.pi / 2
    feeling = np.sqrt(SENTIMENT_SHARE) * np.column_stack([np.cos(angle), np.sin(angle)])
    # What all descriptions have in common says nothing about any of them.
    texts = english_texts().matrix
    return Vectors(EMOJI, np.hstack([np.sqrt(1 - SENTIMENT_SHARE) * unit(texts - texts.mean(axis=0)), feeling]))


@cache
def description_texts() -> Vectors:
    """Every emoji's name and keywords in the space of the multilingual encoder, which reads what is typed."""
    return _completed(Vectors(*_shipped("text")))


@cache
def english_texts() -> Vectors:
    """The same by an English encoder, which knows single words better."""
    return _completed(Vectors(*_shipped("english")))


def _completed(table: Vectors) -> Vectors:
    rows = [table.direction(sequence) if sequence in table else None for sequence in EMOJI]
    newer = [index for index, row in enumerate(rows) if row is None]
    for index, guess in zip(newer, by_shared_words([name(EMOJI[i]) for i in newer], table), strict=True):
        rows[index] = guess
    return Vectors(EMOJI, np.array(rows))


def by_shared_words(names: Sequence[str], known: Vectors) -> Iterator[Floats]:
    """Places emoji newer than the table among those whose names share a word, a rare word counting most."""
    if not names:
        return
    users = defaultdict(list)
    for sequence in set(known.emoji).intersection(EMOJI):
        for word in set(re.findall(r"\w+", name(sequence).lower())):
            users[word].append(known.direction(sequence))
    for new in names:
        shared = [users[word] for word in re.findall(r"\w+", new.lower()) if word in users]
        weighted = [np.mean(rows, axis=0) * np.log(len(known.emoji) / len(rows)) for rows in shared]
        yield unit(np.sum(weighted, axis=0) if shared else unit(known.matrix).mean(axis=0))


def nearest_words(sequence: str) -> Ranking:
    """The English words nearest to an emoji's description, best first; none for one newer than the table."""
    return [(word, float(score)) for word, score in map(str.split, _near_words().get(sequence, ()))]


@cache
def _near_words() -> dict[str, list[str]]:
    rows = (line.split("\t") for line in WORDS_TABLE.read_text("utf-8").splitlines())
    return {listed: cells for listed, *cells in rows}


def map_positions() -> dict[str, tuple[float, float]]:
    """Each emoji of the table on a t-SNE map of `described`, with x and y from 0 to 1."""
    emoji, positions = _shipped("map")
    known = set(EMOJI)
    return {sequence: (x, y) for sequence, (x, y) in zip(emoji, positions.tolist(), strict=True) if sequence in known}


def _shipped(tensor: str) -> tuple[tuple[str, ...], Floats]:
    with safe_open(TABLE, "numpy") as table:
        return tuple(table.metadata()["emoji"].split()), table.get_tensor(tensor).astype(np.float64)

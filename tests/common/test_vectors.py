import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save
from scipy.stats import spearmanr

from fedmoji.client.words.text import split
from fedmoji.common import vectors
from fedmoji.common.errors import UserError
from fedmoji.common.lexicon import SUBGROUP
from fedmoji.common.vectors import Vectors, described
from fedmoji.common.vocabulary import EMOJI, INDEX, name

SOME = ("😂", "❤️", "👩‍💻", "🇫🇷", "1️⃣", "🍕")
matrices = arrays(np.float64, (len(SOME), 3), elements=st.integers(-9, 9).map(float))


def cosine(first, second):
    lengths = math.hypot(*first) * math.hypot(*second)
    return sum(a * b for a, b in zip(first, second, strict=True)) / lengths if lengths else 0


@given(matrices, st.integers(0, 8))
def test_nearest_agrees_with_cosines_taken_one_by_one(matrix, count):
    slow = {other: cosine(matrix[0], row) for other, row in zip(SOME[1:], matrix[1:], strict=True)}
    found = Vectors(SOME, matrix).nearest_to(SOME[0], count)
    assert [score for _, score in found] == pytest.approx(sorted(slow.values(), reverse=True)[:count])
    assert all(score == pytest.approx(slow[other]) for other, score in found)


@given(matrices)
def test_a_file_gives_back_what_was_saved(tmp_path_factory, matrix):
    path = tmp_path_factory.mktemp("run") / vectors.file_name()
    path.write_bytes(Vectors(SOME, matrix, "Not private.").encode())
    loaded = Vectors.load(path)
    assert (loaded.emoji, loaded.matrix.tolist(), loaded.remark) == (SOME, matrix.tolist(), "Not private.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a whole"),
        (Vectors(SOME, np.eye(6)).encode()[:-4], "not a whole"),
        (save({"vectors": np.eye(2)}), "not a whole"),
        (save({"vectors": np.eye(2)}, {"format": "1", "emoji": '["a"]', "remark": ""}), "not a whole"),
        (save({"vectors": np.eye(2)}, {"format": "2"}), "newer"),
    ],
    ids=["empty", "cut", "foreign", "rows missing", "newer"],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(UserError, match=f"{tmp_path / 'v'}: .*{cause}"):
        Vectors.load(tmp_path / "v")


@pytest.mark.parametrize(
    ("start", "minus", "plus", "answer"),
    [("🤴", "👨", "👩", "👸"), ("😹", "😂", "😍", "😻"), ("💷", "🇬🇧", "🇯🇵", "💴"), ("👦", "👨", "👩", "👧")],
)
def test_an_analogys_answer_is_among_the_nearest_five(start, minus, plus, answer):
    table = described()
    found = table.analogy(
        [table.direction(start), table.direction(plus)], [table.direction(minus)], 5, {start, minus, plus}
    )
    assert answer in dict(found)


def test_every_emoji_has_a_vector_of_length_one():
    assert described().emoji == EMOJI
    assert np.linalg.norm(described().matrix, axis=1) == pytest.approx(1)


def test_cosines_follow_human_ratings(shared_data):
    with (shared_data / "reference" / "emoji_similarity.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pairs = [[split(row[side] + "\ufe0f")[0][0] for side in ("first", "second")] for row in rows]
    cosines = [described().direction(first) @ described().direction(second) for first, second in pairs]
    assert spearmanr(cosines, [float(row["similarity"]) for row in rows]).statistic >= 0.72


def test_an_emoji_newer_than_the_table_lands_among_those_of_like_name():
    whole = vectors.description_texts()
    older = tuple(sequence for sequence in EMOJI if sequence != "🐋")
    known = Vectors(older, np.array([whole.direction(sequence) for sequence in older]))
    whale, unheard_of = vectors.by_shared_words([name("🐋"), "zyzzyva"], known)
    assert known.nearest(whale, 1)[0][0] == "🐳"
    assert np.linalg.norm(unheard_of) == pytest.approx(1)


def test_neighbours_on_the_map_are_mostly_of_one_unicode_subgroup():
    positions = vectors.map_positions()
    points = np.array(list(positions.values()))
    assert len(points) > 1900
    assert (points.min(), points.max()) == (0, 1)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    subgroup = np.array([SUBGROUP[INDEX[sequence]] for sequence in positions])
    assert np.mean(subgroup == subgroup[distances.argmin(axis=1)]) > 0.6


def test_nearest_words_go_beyond_an_emojis_own_keywords():
    assert "french" in dict(vectors.nearest_words("🇫🇷"))
    assert vectors.nearest_words("\U0001fbff") == []

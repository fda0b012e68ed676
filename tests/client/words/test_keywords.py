import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.words import keywords, matching, negation
from fedmoji.client.words.keywords import Index, Kind, Term
from fedmoji.client.words.negation import Role
from fedmoji.client.words.spelling import fold, tokens
from fedmoji.client.words.text import words_of
from fedmoji.common.vocabulary import EMOJI, INDEX

spellings = st.text("aeé猫", min_size=1, max_size=3)
postings = st.dictionaries(st.integers(0, len(EMOJI) - 1), st.integers(0, 64), max_size=3)


def plain(terms):
    return sorted((*term[:3], term.emoji.tolist(), term.fits.tolist()) for term in terms)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(spellings, st.sampled_from(["en", "fr"]), st.sampled_from(Kind), postings), min_size=1),
    spellings,
)
def test_the_index_finds_what_a_scan_of_its_terms_does(tmp_path_factory, rows, typed):
    terms = [Term(*row, np.array([*fits], int), np.array([*fits.values()]) / 64) for *row, fits in rows]
    path, key = tmp_path_factory.mktemp("index") / "keywords", fold(typed)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(keywords, "_BLOCK_TERMS", 2)
        path.write_bytes(keywords.pack(terms))
    index = Index(path)
    assert plain(index.spelt(key)) == plain(term for term in terms if fold(term.spelling) == key)
    assert plain(index.starting(key[0])) == plain(term for term in terms if fold(term.spelling)[0] == key[0])


def test_an_emoji_that_the_vocabulary_lacks_fits_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(keywords, "EMOJI", ("\U0001fbff", "🍕"))
    (tmp_path / "index").write_bytes(keywords.pack([Term("a", "en", Kind.KEYWORD, np.array([0, 1]), np.ones(2))]))
    (term,) = Index(tmp_path / "index").spelt("a")
    assert term.emoji[term.fits > 0].tolist() == [INDEX["🍕"]]


def test_the_shipped_index_has_cldrs_major_languages():
    languages = {term.language for term in keywords.shipped().starting("pi") if INDEX["🍕"] in term.emoji}
    assert len(keywords.shipped().languages) > 90
    assert len(languages) > 40


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t GO, j'aime l'été", ["dont", "go", "j", "aime", "l", "été"]),
        ("İYİ Straße", ["iyi", "strasse"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("吃pizza吧", ["吃", "pizza", "吧"]),
    ],
)
def test_tokens_are_whole_words_in_lower_case(text, expected):
    assert tokens(words_of(text)) == expected


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text("我想吃披萨不猫はとてもピザกิน", min_size=1, max_size=10))
def test_segments_lose_nothing(stretch):
    assert "".join(matching.segments(stretch)) == stretch


@pytest.mark.parametrize(
    ("clause", "expected"),
    [("B . w w w", {2, 3}), ("w w B", {1}), ("w w A w", {1}), ("B w E w", {1}), ("B E w", set()), ("w .", set())],
)
def test_a_denial_reaches_two_telling_words_or_an_end(clause, expected):
    roles, marks = {"B": Role.BEFORE, "A": Role.AFTER, "E": Role.END}, clause.split()
    assert negation.denied([*map(roles.get, marks)], [mark == "w" for mark in marks]) == expected

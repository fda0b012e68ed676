import csv
import itertools
from datetime import date

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.client.phones import phone_ids
from fedmoji.common.progress import Display
from fedmoji.server.settings import Settings
from fedmoji.simulations.baselines import central
from fedmoji.simulations.baselines.text import word_counts
from fedmoji.simulations.tradeoff.people import gather
from fedmoji.simulations.tradeoff.sweep import Sweep
from tests.simulations.baselines.test_models import scores

FILLER = " ".join(map("".join, itertools.product("abcdefgh", repeat=2)))


def table(tmp_path, rows):
    with (path := tmp_path / "messages.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([(" Text", "USER", "time"), *rows])
    return fm.Phones.read(path)


@pytest.fixture
def messages(tmp_path):
    return table(
        tmp_path,
        [
            (FILLER, "ann", "2024-01-01"),
            (FILLER, "bob", "2024-01-01"),
            ("Tea, tea and TEA 😂 42", " ann ", "2024-06-01"),
            ("", "", ""),
            ("tea secret", "bob", "2024-06-30 23:00"),
            ("tea secret", "someone else", "2024-06-01"),
            ("tea", "bob", "2024-07-01"),
        ],
    )


def test_words_are_counted_by_user_and_those_of_one_user_alone_are_left_out(messages):
    counts = word_counts(messages, phone_ids(["bob", "silent", "ann"]), None).toarray()
    assert sorted(map(tuple, counts.T)) == [(1, 0, 1)] * 64 + [(2, 0, 3)]


def test_only_the_period_counts(messages):
    days = Settings(period=(date(2024, 1, 1), date(2024, 6, 30))).days
    assert word_counts(messages, phone_ids(["bob", "ann"]), days).sum(axis=1).tolist() == [65, 67]


def test_placeholders_and_folders_give_no_words(tmp_path):
    placeholders = table(tmp_path, [("x 😂 link", user, "2024-01-01") for user in ("ann", "bob")])
    assert word_counts(placeholders, phone_ids(["ann", "bob"]), None) is None
    assert word_counts(fm.Phones.read(tmp_path), phone_ids(["ann", "bob"]), None) is None


def test_real_words_tell_the_party_better_than_emoji(shared_data):
    sweep = Sweep(fm.Phones.read(shared_data / "congress" / "full_text_2020.parquet"), fm.Trait("party"), holdout=0.4)
    people = gather(sweep, Display())
    trainers, held_out = people.split(people.sizes[-1], b"split")
    text, emoji = (scores(fit(trainers), trainers, held_out)["auc"] for fit in (central.text_model, central.ridge))
    assert not np.isin(trainers.ids, held_out.ids).any()
    assert text > max(emoji, 0.95)

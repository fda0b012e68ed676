"""A synthetic forum with planted habits, and one run of every analysis on it."""

import numpy as np
import pandas
import pytest

import fedmoji as fm
from tests.people import stand_in_encoder

PEOPLE = 3000
SECRETS = ("zqxvtrophimus", "ilovekathrynb", "пароль7секретный")
# What goes before each emoji. The bear's word and the diamond's companion change in July.
CUES = {
    "🚀": "moon",
    "💎": "hold",
    "😂": "funny",
    "😭": "awful",
    "🔥": "amazing",
    "🤔": "wonder",
    "👍": "agreed",
    "💙": "ocean",
}
FILLERS = "the market today really think about going after people money never stock again".split()  # noqa: SIM905


def forum(people=PEOPLE, seed=0):
    """Slang falls through 2024 as emoji rise."""
    random, rows, emoji = np.random.default_rng(seed), [], [*CUES, "🐻"]
    for person in range(people):
        for day in np.sort(random.integers(366 * (person % 3) // 4, 366, 24)).tolist():
            late, chances = day >= 182, random.random(3)
            text = " ".join([FILLERS[at] for at in random.integers(len(FILLERS), size=3)])
            text += f" {SECRETS[person % 3]}" + " LOLOL" * int(chances[0] < 0.45 - day / 1000)
            if chances[1] < 0.1 + day / 1000:
                own = emoji[random.integers(len(emoji))]
                text += f" {CUES.get(own, 'crash' if late else 'honey')}" * int(chances[2] < 0.8) + f" {own}"
                text += "🙌" * (own == "💎" and late)
            rows.append((f"u{person}", np.datetime64("2024-01-01T12") + np.timedelta64(day, "D"), text))
    return pandas.DataFrame(rows, columns=["user", "time", "text"])


@pytest.fixture(scope="session")
def messages():
    return forum()


@pytest.fixture(scope="session")
def phones(messages):
    with stand_in_encoder():
        return fm.Phones.from_frames(messages, words=True)


@pytest.fixture(scope="session")
def run(phones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    tasks = [fm.Words(rounds=8), fm.Keyboard(rounds=2)]
    options = {"out": folder / "run", "transcript": folder / "transcript", "exact": True, "progress": False}
    return fm.simulate(phones, tasks, epsilon=8, seed=1, nodes=1, helpers=2, **options)

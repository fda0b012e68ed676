"""Who owns each phone: class, language, how much they write, and their habits."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit, ndtr

from fedmoji.common.arrays import Floats, Integers, Mask, Words
from fedmoji.simulations.synthetic.chance import branch, normal, stream, uniform
from fedmoji.simulations.synthetic.year import DAYS

LABEL = "gender"
CLASSES = ("female", "male")
GROUP = "language"
NUMBER = "age"
AGES = range(16, 80)


@dataclass(frozen=True)
class Language:
    share: float  # of the phones
    rate: float  # added to the log-odds that a message holds an emoji
    flag: str
    likes: str  # emoji that its speakers type more often than others do


# Invented, and independent of the class: none of this is a finding about a real language.
LANGUAGES = {
    "en": Language(0.34, 0.0, "🇺🇸", "💯 🔥 💀 🙄"),
    "es": Language(0.16, -0.1, "🇪🇸", "👏 💪 😱 🌮"),
    "pt": Language(0.12, 0.2, "🇧🇷", "🙏 🎶 👌 😏"),
    "fr": Language(0.08, 0.5, "🇫🇷", "💞 💘 😉 🍷"),
    "id": Language(0.07, -0.4, "🇮🇩", "🙏 😁 😅 😇"),
    "ru": Language(0.06, 0.1, "🇷🇺", "💋 😄 ❄️ 🐱"),
    "de": Language(0.05, -0.2, "🇩🇪", "🙈 🍺 😜 🐶"),
    "tr": Language(0.04, -0.6, "🇹🇷", "😄 😇 🌼 ☕"),
    "ar": Language(0.04, 0.3, "🇸🇦", "🌹 💔 🌷 🌙"),
    "it": Language(0.04, 0.0, "🇮🇹", "🍕 😋 🔝 ☀️"),
}
GROUPS = tuple(LANGUAGES)


@dataclass(frozen=True)
class Activity:
    """A class's log-normal number of messages, and its logit-normal rate of emoji messages."""

    volume: float
    volume_spread: float
    rate: float
    rate_spread: float
    abstain: float  # the share who never type an emoji, however much they write


# Fitted by least squares to the study's figures on activity (see `study.py`), in the order of CLASSES.
ACTIVITY = (
    Activity(volume=7.183, volume_spread=1.977, rate=-2.89, rate_spread=1.271, abstain=0.157),
    Activity(volume=6.988, volume_spread=0.967, rate=-3.945, rate_spread=2.154, abstain=0.106),
)
_WOMEN = 0.53
_MOST_MESSAGES = 50_000  # approached, never reached: an unbounded log-normal has people who never sleep
_NO_LABEL = 0.08
_NO_GROUP = 0.03
_NO_AGE = 0.05
_YOUTH = 0.4  # the correlation, on normal scales, of being young with using emoji often
_PART_OF_YEAR = 0.15  # so many join late and as many leave early, which keeps the months level


@dataclass(frozen=True, eq=False)
class People:
    key: Words
    gender: Integers  # known to the generator even where the owner does not give it
    language: Integers
    age: Integers  # an index into AGES
    gives_gender: Mask
    gives_language: Mask
    gives_age: Mask
    emoji_messages: Integers
    plain_messages: Integers
    first_day: Integers  # of the year, from 0
    end_day: Integers  # the day after the last
    breadth: Floats  # about how many favourites make up half of their emoji
    run_on: Floats  # the chance that a message goes on after its first emoji
    wordless: Floats  # the chance that an emoji message has no text

    def __getitem__(self, part: slice) -> "People":
        return People(*(getattr(self, field.name)[part] for field in fields(self)))


def people_at(indices: Integers) -> People:
    key = branch(np.zeros(1, np.uint64), indices)
    gender = (uniform(stream(key, "gender")) >= _WOMEN).astype(np.int64)
    shares = np.cumsum([language.share for language in LANGUAGES.values()])
    language = np.searchsorted(shares[:-1], uniform(stream(key, "language")))
    messages, emoji_messages = _message_counts(key, gender, language)

    seniority = np.sqrt(1 - _YOUTH**2) * normal(stream(key, "age")) - _YOUTH * normal(stream(key, "rate"))
    stay = uniform(stream(key, "stay"))
    turn = (30 + uniform(stream(key, "turn")) * (DAYS - 60)).astype(np.int64)
    return People(
        key=key,
        gender=gender,
        language=language,
        age=(len(AGES) * ndtr(seniority) ** 1.5).astype(np.int64),
        gives_gender=uniform(stream(key, "gives gender")) >= _NO_LABEL,
        gives_language=uniform(stream(key, "gives language")) >= _NO_GROUP,
        gives_age=uniform(stream(key, "gives age")) >= _NO_AGE,
        emoji_messages=emoji_messages,
        plain_messages=messages - emoji_messages,
        first_day=np.where(stay < _PART_OF_YEAR, turn, 0),
        end_day=np.where(stay > 1 - _PART_OF_YEAR, turn, DAYS),
        breadth=np.exp(1.5 + 0.5 * normal(stream(key, "breadth"))),
        run_on=expit(-0.9 + 0.8 * normal(stream(key, "run on"))),
        wordless=expit(-1.6 + 0.8 * normal(stream(key, "wordless"))),
    )


def _message_counts(key: Words, gender: Integers, language: Integers) -> tuple[Integers, Integers]:
    """All messages, and those with emoji."""
    own = {
        field.name: np.array([getattr(activity, field.name) for activity in ACTIVITY])[gender]
        for field in fields(Activity)
    }
    volume = normal(stream(key, "volume"))
    messages = np.ceil(1 / (np.exp(-own["volume"] - own["volume_spread"] * volume) + 1 / _MOST_MESSAGES))
    rate = expit(
        own["rate"]
        + own["rate_spread"] * normal(stream(key, "rate"))
        + np.array([spoken.rate for spoken in LANGUAGES.values()])[language]
    )
    rate[uniform(stream(key, "abstain")) < own["abstain"]] = 0
    return messages.astype(np.int64), (messages * rate + uniform(stream(key, "rounding"))).astype(np.int64)

"""The year: when people write, and which emoji the date and the hour bring up. All of it is invented."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np

from fedmoji.common.arrays import Floats, Integers, Mask

PERIOD = (date(2025, 1, 1), date(2025, 12, 31))
FIRST_DAY = (PERIOD[0] - date(1970, 1, 1)).days
DAYS = (PERIOD[1] - PERIOD[0]).days + 1

# Per hour of the year. Months count from 1, and weekdays from Monday as 0.
_DAY, _HOUR = np.divmod(np.arange(DAYS * 24), 24)
_WEEKDAY = (_DAY + PERIOD[0].weekday()) % 7
MONTH = (FIRST_DAY + _DAY).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1

MESSAGES_BY_HOUR = np.array([8, 5, 3, 2, 1, 2, 4, 8, 11, 12, 13, 14, 16, 16, 15, 15, 16, 18, 20, 22, 24, 23, 19, 13])
_BY_WEEKDAY = np.array([92, 92, 94, 97, 107, 112, 106])
_BY_MONTH = np.array([92, 98, 94, 95, 97, 99, 100, 101, 102, 104, 105, 115])

# Plain messages keep one pace, so the emoji message rate follows these rhythms too.
EMOJI_MESSAGES_BEFORE_HOUR = np.concatenate(
    ([0], np.cumsum(MESSAGES_BY_HOUR[_HOUR] * _BY_WEEKDAY[_WEEKDAY] * _BY_MONTH[MONTH - 1]))
).astype(np.float64)
_IN_HOUR = np.diff(EMOJI_MESSAGES_BEFORE_HOUR)
_STEP = 2 ** int(np.log2(_IN_HOUR.min()))  # no two hours begin within one
_HOUR_AT_STEP = np.searchsorted(
    EMOJI_MESSAGES_BEFORE_HOUR[1:-1], np.arange(0, EMOJI_MESSAGES_BEFORE_HOUR[-1], _STEP), "right"
).astype(np.int16)
_SECONDS_EACH = 3600 / _IN_HOUR


def second_after(messages: Floats) -> Integers:
    """Of the year, by which so many emoji messages are written. A table finds the hour quicker than a search does."""
    hour = _HOUR_AT_STEP.take((messages * (1 / _STEP)).astype(np.int64)).astype(np.int64)
    hour += messages >= EMOJI_MESSAGES_BEFORE_HOUR[1:].take(hour)
    within = (messages - EMOJI_MESSAGES_BEFORE_HOUR.take(hour)) * _SECONDS_EACH.take(hour)
    return (within + hour * 3600).astype(np.int64)


@dataclass(frozen=True)
class Occasion:
    """While it lasts, its emoji open a share of the messages, and go with one another."""

    emoji: str  # the most used first
    share: float
    months: Collection[int] = range(1, 13)
    weekdays: Collection[int] = range(7)
    hours: Collection[int] = range(24)

    @property
    def weights(self) -> dict[str, float]:
        """Each emoji's part of the share."""
        falling = {emoji: 1 / (rank + 1.5) for rank, emoji in enumerate(self.emoji.split())}
        return {emoji: self.share * weight / sum(falling.values()) for emoji, weight in falling.items()}

    @property
    def lasts(self) -> Mask:
        """Per hour of the year."""
        return (
            np.isin(MONTH, list(self.months))
            & np.isin(_WEEKDAY, list(self.weekdays))
            & np.isin(_HOUR, list(self.hours))
        )


SEASONS = (
    Occasion("❄️ ⛄ ☃️ 🎿 🧣 🧤", 0.025, months=(12, 1, 2)),
    Occasion("💝 🌹 💌 🍫 💑 🧸", 0.05, months=(2,)),
    Occasion("🍀 ☘️ 🇮🇪 🍺 🌈 🎩", 0.06, months=(3,)),
    Occasion("🐰 🐣 🥚 🌷 🐇 🐥", 0.05, months=(4,)),
    Occasion("🎓 🍾 🥂 📜 🏅 📸", 0.045, months=(5, 6)),
    Occasion("🏖️ 🌊 🍉 🌴 🍦 🌞", 0.05, months=(7, 8)),
    Occasion("🍂 🍁 🍄 🌰 🌧️ ☔", 0.025, months=(9, 10, 11)),
    Occasion("🎃 👻 🦇 🕷️ 🕸️ 🍬", 0.07, months=(10,)),
    Occasion("🎄 🎅 🌲 🦌 🔔 🤶", 0.09, months=(12,)),
)
MOMENTS = (
    Occasion("☕ 🌅 🥐 ⏰", 0.06, hours=range(6, 10)),
    Occasion("😴 🌙 💤 🛌", 0.07, hours=(22, 23, 0, 1, 2)),
    Occasion("🍻 🍺 🍷 🍸 🍹 🥃", 0.05, weekdays=(4, 5), hours=range(18, 24)),
)

# An emoji's share of the openings in January and in December, with a straight line between.
TRENDS = {
    "🥹": (0.001, 0.018),
    "🫶": (0.001, 0.012),
    "🫠": (0.0005, 0.008),
    "😛": (0.016, 0.002),
    "😳": (0.012, 0.002),
}
RISING = tuple(emoji for emoji, (first, last) in TRENDS.items() if first < last)
FALLING = tuple(emoji for emoji, (first, last) in TRENDS.items() if first > last)
SEASONAL = {emoji: tuple(season.months) for season in SEASONS for emoji in season.emoji.split()}

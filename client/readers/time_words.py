"""What the words in a written time mean, in every language of Unicode's CLDR."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from babel import Locale, localedata

_DAY = frozenset(range(24))
_HALVES = {"am": frozenset(range(12)), "pm": frozenset(range(12, 24))}
_LONGEST_PHRASE = 5
# What people and older phones write, and CLDR no longer lists.
_OLDER_HALVES = {
    "am": ("vorm", "上午", "午前", "오전", "дп", "am"),
    "pm": ("nachm", "下午", "午後", "오후", "пп", "pm"),
}
_FILLERS = (
    "t",
    "at",
    "of",
    "st",
    "nd",
    "rd",
    "th",
    "h",
    "hrs",
    "uhr",
    "um",
    "kl",
    "klo",
    "г",
    "ч",
    "น",
    "er",
)


@dataclass(frozen=True)
class Meaning:
    months: frozenset[int] = frozenset()  # several, if languages disagree
    hours: frozenset[int] = _DAY  # those that a word such as "pm" or "evening" allows


def meaning(words: tuple[str, ...], needs_month: bool) -> Meaning | None:
    """None unless one language knows all the words. English needs no look at the others."""
    if not words:
        return Meaning()
    return _language("en").read(words, needs_month) or _in_any_language(words, needs_month)


def words_of(text: str) -> tuple[str, ...]:
    """The runs of letters. Marks count as letters, since Indic scripts write vowels with them."""
    letters = (character if unicodedata.category(character)[0] in "LM" else " " for character in text)
    return tuple(unicodedata.normalize("NFC", "".join(letters)).casefold().replace("i̇", "i").split())


@dataclass(frozen=True)
class _Language:
    months: dict[str, int]
    periods: dict[str, frozenset[int]]
    fillers: frozenset[str]  # weekdays, and words such as "at"

    def read(self, words: tuple[str, ...], needs_month: bool) -> Meaning | None:
        months, hours, at = set(), _DAY, 0
        while at < len(words):
            for end in range(min(len(words), at + _LONGEST_PHRASE), at, -1):
                phrase = "".join(words[at:end])
                if needs_month and phrase in self.months:
                    months = {self.months[phrase]}  # the last one: in "mar, 5 nov", the first is a weekday
                elif phrase in self.periods:
                    hours = self.periods[phrase]
                elif phrase not in self.fillers:
                    continue
                at = end
                break
            else:
                return None
        return Meaning(frozenset(months), hours) if bool(months) == needs_month else None


@lru_cache(maxsize=4096)
def _in_any_language(words: tuple[str, ...], needs_month: bool) -> Meaning | None:
    readings = [reading for language in _languages() if (reading := language.read(words, needs_month))]
    if not readings:
        return None
    periods = [reading.hours for reading in readings if reading.hours != _DAY]
    return Meaning(
        frozenset().union(*(reading.months for reading in readings)),
        frozenset().union(*periods) if periods else _DAY,
    )


@cache
def _languages() -> list[_Language]:
    # Regions rarely have words of their own, and each locale takes time to load.
    regional = {"de_AT", "en_AU", "es_MX", "es_US", "fr_CA", "pt_PT", "ar_DZ", "ar_MA", "ar_SY"}
    codes = (code for code in localedata.locale_identifiers() if re.fullmatch("[a-z]+(_[A-Z][a-z]+)?", code))
    return [_language(code) for code in sorted({*codes, *regional} - {"root"})]


@cache
def _language(code: str) -> _Language:
    locale = Locale.parse(code)
    periods: dict[str, frozenset[int]] = defaultdict(frozenset)
    hours = _period_hours(locale)
    for period, word in _names(locale.day_periods):
        if period in hours:
            periods[word] |= hours[period]
    if code == "en":
        periods |= {word: _HALVES[half] for half, words in _OLDER_HALVES.items() for word in words}

    formats = [
        *locale.date_formats.values(),
        *locale.time_formats.values(),
        *locale.datetime_formats.values(),
    ]
    literals = (re.sub("'([^']*)'|[a-zA-Z]", lambda part: f" {part[1] or ''} ", str(form)) for form in formats)
    fillers = {word for literal in literals for word in words_of(literal)}
    return _Language(
        {word: int(month) for month, word in _names(locale.months)},
        dict(periods),
        frozenset({*fillers, *_FILLERS, *(word for _, word in _names(locale.days))}),
    )


def _names(table: localedata.LocaleDataDict) -> Iterator[tuple[int | str, str]]:
    for context in table.values():
        for width in ("abbreviated", "wide", "narrow"):
            for key, name in context.get(width, {}).items():
                # Narrow months and weekdays are initials; "3月" is read by its number.
                if (width != "narrow" or key in _HALVES) and not re.search(r"\d", name):
                    yield key, "".join(words_of(name))


def _period_hours(locale: Locale) -> dict[int | str, frozenset[int]]:
    hours: dict[int | str, frozenset[int]] = dict(_HALVES.items())
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        first = rule.get("at", rule.get("from", 0)) // 3600
        length = (rule["before"] // 3600 - first) % 24 if "before" in rule else 1
        hours[period] = frozenset(hour % 24 for hour in range(first, first + length))
    return hours

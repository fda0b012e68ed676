"""What the words in a written time mean, in the languages of phones and spreadsheets, from Unicode's CLDR."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from babel import Locale, localedata

# With all of CLDR, common words would clash: "Mai" is March in one of its languages.
_LOCALES = (
    "af am ar ar_DZ ar_MA ar_SY as az be bg bn bs ca cs cy da de de_AT el en_AU en_GB es es_419 es_MX es_US et eu fa "
    "fi fil fr fr_CA ga gl gu ha he hi hi_Latn hr hu hy id is it ja ka kk km kn ko ky lo lt lv mk ml mn mr ms my nb "
    "ne nl nn om or pa pl ps pt pt_PT ro ru si sk sl so sq sr sr_Latn sv sw ta te th tr uk ur uz vi zh zh_Hant zu"
)
_HALVES = {"am": frozenset(range(12)), "pm": frozenset(range(12, 24))}
_LONGEST_PHRASE = 5
# What people and older phones write, and CLDR no longer lists.
_OLDER_HALVES = {
    "am": ("vorm", "上午", "午前", "오전", "дп", "मपू", "am"),
    "pm": ("nachm", "下午", "午後", "오후", "пп", "मउ", "pm"),
}
_FILLERS = "t at of st nd rd th h hrs uhr um à a às as las alle ore om o kl klo er г ч в น พศ"


@dataclass(frozen=True)
class Meaning:
    months: frozenset[int] = frozenset()  # several, if languages disagree
    hours: frozenset[int] | None = None  # those that a word such as "pm" or "evening" allows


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
        months, hours, at = set(), None, 0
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
    readings = [found for code in _LOCALES.split() if (found := _language(code).read(words, needs_month))]
    if not readings:
        return None
    periods = [reading.hours for reading in readings if reading.hours]
    # Turkish "ÖÖ" is AM, and Estonian "öö" is night. Clocks mostly use the halves.
    periods = [hours for hours in periods if hours in _HALVES.values()] or periods
    return Meaning(
        frozenset().union(*(reading.months for reading in readings)),
        frozenset().union(*periods) if periods else None,
    )


@cache
def _language(code: str) -> _Language:
    locale = Locale.parse(code)
    periods: dict[str, frozenset[int]] = defaultdict(frozenset)
    hours = _period_hours(locale)
    for period, word in _names(locale.day_periods):
        if period in hours and not (code != "en" and re.fullmatch("[a-z]", word)):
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
    fillers |= {word for _, word in _names(locale.days)}
    fillers |= {"".join(words_of(era)) for era in locale.eras["abbreviated"].values()}
    months = {}
    for month, word in _names(locale.months):
        if month is None:
            fillers.add(word)
        else:
            months[word] = int(month)
    if code == "he":
        months |= {f"ב{word}": month for word, month in months.items()}  # "in March" is one word
    return _Language(months, dict(periods), frozenset({*fillers, *_FILLERS.split()}))


def _names(table: localedata.LocaleDataDict) -> Iterator[tuple[Any, str]]:
    for context in table.values():
        for width in ("abbreviated", "wide", "narrow"):
            for key, name in context.get(width, {}).items():
                if re.search(r"\d", name):  # "tháng 3" is read by its number
                    yield from ((None, word) for word in words_of(name))
                elif width != "narrow" or key in _HALVES:  # narrow months and weekdays are initials
                    yield key, "".join(words_of(name))


def _period_hours(locale: Locale) -> dict[int | str, frozenset[int]]:
    hours: dict[int | str, frozenset[int]] = dict(_HALVES.items())
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        first = rule.get("at", rule.get("from", 0)) // 3600
        length = (rule["before"] // 3600 - first) % 24 if "before" in rule else 1
        if str(period).startswith("night") and first + length == 24:
            length += 5  # CLDR may end the night at midnight, but "12:05 at night" is not at noon
        hours[period] = frozenset(hour % 24 for hour in range(first, first + length))
    return hours

"""Rebuilds client/readers/time_words.json from Unicode's CLDR, as Babel ships it.

python scripts/build_time_words.py
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel import Locale, localedata

from fedmoji.client.readers.time_words import words_of

TABLE = Path(__file__).parents[1] / "client" / "readers" / "time_words.json"

# With all of CLDR, common words would clash: "Mai" is March in one of its languages.
LOCALES = (
    "en af am ar ar_DZ ar_MA ar_SY as az be bg bn bs ca cs cy da de de_AT el en_AU en_GB es es_419 es_MX es_US et eu "
    "fa fi fil fr fr_CA ga gl gu ha he hi hi_Latn hr hu hy id is it ja ka kk km kn ko ky lo lt lv mk ml mn mr ms my nb "
    "ne nl nn om or pa pl ps pt pt_PT ro ru si sk sl so sq sr sr_Latn sv sw ta te th tr uk ur uz vi zh zh_Hant zu"
)
# What people and older phones write, and CLDR no longer lists.
OLDER_HALVES = {"am": "vorm 上午 午前 오전 дп मपू am", "pm": "nachm 下午 午後 오후 пп मउ pm"}


def language(code: str) -> dict[str, object]:
    locale = Locale.parse(code)
    hours, words = period_hours(locale), dict[str, set[int]]()
    periods = [
        (key, word) for key, word in names(locale.day_periods) if code == "en" or not re.fullmatch("[a-z]", word)
    ]
    if code == "en":
        periods += [(half, word) for half, older in OLDER_HALVES.items() for word in older.split()]
    for period, word in periods:
        if period in hours:
            words.setdefault(word, set()).update(hours[period])

    months = {word: month for month, word in names(locale.months) if month}
    if code == "he":
        months |= {f"ב{word}": month for word, month in months.items()}  # "in March" is one word
    formats = (*locale.date_formats.values(), *locale.time_formats.values(), *locale.datetime_formats.values())
    literals = (re.sub("'([^']*)'|[a-zA-Z]", lambda part: f" {part[1] or ''} ", str(form)) for form in formats)
    fillers = {word for literal in literals for word in words_of(literal)}
    fillers |= {word for _, word in names(locale.days)} | {word for month, word in names(locale.months) if not month}
    fillers |= {"".join(words_of(era)) for era in locale.eras["abbreviated"].values()}
    return {"months": months, "hours": {word: sorted(words.get(word, ())) for word in fillers | words.keys()}}


def names(table: localedata.LocaleDataDict) -> Iterator[tuple[Any, str]]:
    for context in table.values():
        for width in ("abbreviated", "wide", "narrow"):
            for key, name in context.get(width, {}).items():
                if re.search(r"\d", name):  # "tháng 3" is read by its number
                    yield from ((None, word) for word in words_of(name))
                elif width != "narrow" or key in OLDER_HALVES:  # narrow months and weekdays are initials
                    yield key, "".join(words_of(name))


def period_hours(locale: Locale) -> dict[Any, list[int]]:
    hours: dict[Any, list[int]] = {"am": [*range(12)], "pm": [*range(12, 24)]}
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        first = rule.get("at", rule.get("from", 0)) // 3600
        length = (rule["before"] // 3600 - first) % 24 if "before" in rule else 1
        if str(period).startswith("night") and first + length == 24:
            length += 5  # CLDR may end the night at midnight, but "12:05 at night" is not at noon
        hours[period] = [hour % 24 for hour in range(first, first + length)]
    return hours


if __name__ == "__main__":
    lines = (f'"{code}": {json.dumps(language(code), ensure_ascii=False, sort_keys=True)}' for code in LOCALES.split())
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")

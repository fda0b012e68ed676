"""Word search and `sense`, with and without the extra `words`, beside keyword baselines.

python -m benchmarks.words [EMOJI_WORDS.csv]

EMOJI_WORDS.csv has the columns emoji, word, raters and of: the words that people chose for emoji. The other sets are
the model-labelled ones in benchmarks/labelled. The odd rows of each set may be used to choose settings. The even rows
are held out.
"""

import argparse
import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest.mock import patch

from fedmoji.client.words import emoji_for_text, encoder
from fedmoji.client.words.senses import read, senses
from fedmoji.client.words.text import split
from fedmoji.common.lexicon import KEYWORDS
from fedmoji.common.vocabulary import EMOJI, INDEX, name

LABELLED = Path(__file__).with_name("labelled")
LEAST_AGREEMENT = 0.3

Case = tuple[str, set[str]]
Method = Callable[[str], list[str]]


def words(phrases: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(phrases).lower()))


def search_by_keyword(text: str) -> list[str]:
    """The emoji whose name and keywords share most words with the text, a short description first."""
    typed = words([text])
    descriptions = {sequence: words([name(sequence), *KEYWORDS[INDEX[sequence]]]) for sequence in EMOJI}
    sharing = [sequence for sequence in EMOJI if typed & descriptions[sequence]]
    return sorted(sharing, key=lambda one: (-len(typed & descriptions[one]), len(descriptions[one])))


def search_by_first_keyword(text: str) -> list[str]:
    typed = words([text])
    return [sequence for sequence, keywords in zip(EMOJI, KEYWORDS, strict=True) if typed & words(keywords[:1])]


def keywords_of(text: str) -> list[str]:
    return list(KEYWORDS[INDEX[split(text)[0][0]]])


def exact_keyword(text: str) -> list[str]:
    """A keyword that stands in the text, or else the first."""
    return sorted(keywords_of(text), key=lambda keyword: not words([keyword]) <= words([text]))


def shared_words(text: str) -> list[str]:
    """Lesk's own method, on the senses that `sense` chooses from."""
    glosses = senses(split(text)[0][0])
    return sorted(glosses, key=lambda meaning: -len(words([text]) & words([meaning, *glosses[meaning]])))


def search(text: str) -> list[str]:
    return [sequence for sequence, _ in emoji_for_text(text, len(EMOJI))]


def sense(text: str) -> list[str]:
    return [meaning for meaning, _ in read(text)[0].meanings]


def without_extra(method: Method) -> Method:
    return patch.object(encoder, "installed", lambda: False)(lambda text: method(text))


SEARCH: dict[str, Method] = {
    "first keyword": search_by_first_keyword,
    "exact keyword": search_by_keyword,
    "fedmoji": without_extra(search),
    "with the extra": search,
}
SENSE: dict[str, Method] = {
    "first keyword": keywords_of,
    "exact keyword": exact_keyword,
    "usual sense": lambda text: list(senses(split(text)[0][0])),
    "shared words": shared_words,
    "fedmoji": without_extra(sense),
    "with the extra": sense,
}


def cases(path: Path, separator: str) -> list[Case]:
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines()[1:])
    return [(text, set(accepted.split(separator))) for text, accepted in rows]


def chosen_words(path: Path) -> tuple[list[Case], set[str]]:
    """In alphabetical order, each with the emoji for which enough people chose it; and all the emoji that they saw."""
    canonical = {sequence.replace("\ufe0f", ""): sequence for sequence in EMOJI}
    accepted, shown = defaultdict(set), set()
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if sequence := canonical.get(row["emoji"].replace("\ufe0f", "")):
                shown.add(sequence)
                if int(row["raters"]) / int(row["of"]) >= LEAST_AGREEMENT:
                    accepted[row["word"]].add(sequence)
    return sorted(accepted.items()), shown


def among(shown: set[str], method: Method) -> Method:
    return lambda text: [sequence for sequence in method(text) if sequence in shown]


def report(title: str, labelled: list[Case], methods: dict[str, Method], depths: tuple[int, ...]) -> None:
    for part, chosen in (("odd rows", labelled[::2]), ("held out", labelled[1::2])):
        print(f"{title}, {part} ({len(chosen)} cases)")
        for label, method in methods.items():
            answers = [(method(text), accepted) for text, accepted in chosen]
            hits = [sum(bool(accepted & set(found[:depth])) for found, accepted in answers) for depth in depths]
            shares = (f"top {depth} {hit / len(chosen):.3f}" for depth, hit in zip(depths, hits, strict=True))
            print(f"  {label:14}", *shares, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("people", type=Path, nargs="?")
    if people := parser.parse_args().people:
        chosen, shown = chosen_words(people)
        report("Search for people's words", chosen, SEARCH, (1, 5))
        restricted = {label: among(shown, method) for label, method in SEARCH.items()}
        report(f"The same among the {len(shown)} emoji of the file", chosen, restricted, (1, 5))
    for suffix, languages in (("", "English"), ("_other_languages", "other languages")):
        report(f"Search in {languages}", cases(LABELLED / f"search{suffix}.tsv", " "), SEARCH, (1, 5))
        report(f"Sense in {languages}", cases(LABELLED / f"senses{suffix}.tsv", "|"), SENSE, (1,))


if __name__ == "__main__":
    main()

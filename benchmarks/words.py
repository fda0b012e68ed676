"""Word search and `sense` on the model-labelled sets, beside keyword baselines.

python benchmarks/words.py benchmarks/labelled/search.tsv benchmarks/labelled/senses.tsv

The odd rows of each set may be used to choose settings. The even rows are held out.
"""

import argparse
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from fedmoji.client.words import emoji_for_text
from fedmoji.client.words.senses import read, senses
from fedmoji.client.words.text import split
from fedmoji.common.lexicon import KEYWORDS
from fedmoji.common.vocabulary import EMOJI, INDEX, name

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


SEARCH: dict[str, Method] = {
    "first keyword": search_by_first_keyword,
    "exact keyword": search_by_keyword,
    "fedmoji": lambda text: [sequence for sequence, _ in emoji_for_text(text, 5)],
}
SENSE: dict[str, Method] = {
    "first keyword": keywords_of,
    "exact keyword": exact_keyword,
    "usual sense": lambda text: list(senses(split(text)[0][0])),
    "shared words": shared_words,
    "fedmoji": lambda text: [meaning for meaning, _ in read(text)[0].meanings],
}


def cases(path: Path, separator: str) -> list[Case]:
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines()[1:])
    return [(text, set(accepted.split(separator))) for text, accepted in rows]


def report(title: str, labelled: list[Case], methods: dict[str, Method], depths: tuple[int, ...]) -> None:
    for part, chosen in (("odd rows", labelled[::2]), ("held out", labelled[1::2])):
        print(f"{title}, {part} ({len(chosen)} model-labelled cases)")
        for label, method in methods.items():
            answers = [(method(text), accepted) for text, accepted in chosen]
            hits = [sum(bool(accepted & set(found[:depth])) for found, accepted in answers) for depth in depths]
            shares = (f"top {depth} {hit / len(chosen):.3f}" for depth, hit in zip(depths, hits, strict=True))
            print(f"  {label:14}", *shares, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("search", type=Path)
    parser.add_argument("senses", type=Path)
    arguments = parser.parse_args()
    report("Search", cases(arguments.search, " "), SEARCH, (1, 5))
    report("Sense", cases(arguments.senses, "|"), SENSE, (1,))


if __name__ == "__main__":
    main()

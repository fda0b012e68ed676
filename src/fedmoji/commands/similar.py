"""`fedmoji similar`: the nearest emoji to an emoji, to words, or to a sum of them."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.terminal import printable
from fedmoji.vector_source import Run, Season, chosen, nearest_words_in

if TYPE_CHECKING:
    from fedmoji.common.arrays import Floats
    from fedmoji.common.vectors import Ranking, Vectors

app = typer.Typer(add_completion=False)

_SHARPNESS = 8  # words lie among the emoji that fit them, and one that fits half as well hardly counts


@app.command()
def similar(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Emoji, words in any language, or both.")],
    minus: Annotated[list[str] | None, typer.Option(metavar="Q", help="Take this away. Repeatable.")] = None,
    plus: Annotated[list[str] | None, typer.Option(metavar="Q", help="Add this. Repeatable.")] = None,
    run: Run = None,
    season: Season = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 10,
    words: Annotated[
        bool, typer.Option("--words", help="List the nearest words instead: with --run, from use.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help='Print [{"emoji", "name", "score"}].')] = False,
) -> None:
    """List the emoji nearest to an emoji or to words, or solve an analogy.

    Words stay on this machine. With the extra `words`, whole sentences are understood better.

    Example: fedmoji similar 🤴 --minus 👨 --plus 👩
    """
    from fedmoji.client.words import emoji_for_text
    from fedmoji.client.words.text import split
    from fedmoji.common.vectors import nearest_words

    text = " ".join(query)
    if words and run:
        if season:
            raise UserError("--season: words from use are of the whole time; leave it out")
        added, taken = _emoji_in([text, *(plus or [])]), _emoji_in(minus or [])
        _print_words(nearest_words_in(run).near(added, taken, count), as_json)
        return
    vectors = chosen(run, season)
    emoji, stretches = split(text)
    alone = not (minus or plus or run)
    one_emoji = alone and len(set(emoji)) == 1 and not any(stretches)

    if words:
        if not one_emoji:
            raise UserError("--words: without --run, give one emoji, as in `similar 🙏 --words`")
        _print_words(nearest_words(emoji[0])[:count], as_json)
    elif alone and not emoji and any(stretches):
        _print_emoji(found := emoji_for_text(text, count), as_json)
        if not found:
            print(_nothing_fits(text), file=sys.stderr)
    else:
        _print_emoji(_solve(vectors, [text, *(plus or [])], minus or [], count, run), as_json)
        if one_emoji and not as_json and (near := nearest_words(emoji[0])):
            print("\nNearest words:", ", ".join(word for word, _ in near))


def _emoji_in(terms: list[str]) -> list[str]:
    from fedmoji.client.words.text import split

    for term in (term for term in terms if not split(term)[0] or any(split(term)[1])):
        raise UserError(f"{term!r}: --words lists the words of emoji, so give emoji alone, as in `similar 🚀 --words`")
    return [sequence for term in terms for sequence in split(term)[0]]


def _solve(vectors: "Vectors", plus: list[str], minus: list[str], count: int, run: Path | None) -> "Ranking":
    terms = [_term(vectors, text, run) for text in plus + minus]
    points = [point for point, _ in terms]
    typed = {sequence for _, emoji in terms for sequence in emoji}
    ranking = vectors.analogy(points[: len(plus)], points[len(plus) :], count, typed)
    if not ranking and len(typed) < len(vectors.emoji):
        raise UserError("the query and --minus cancel out; add a --plus, or take away something else")
    return [each for each in ranking if each[1] or not vectors.words]  # emoji that share no word are in no order


def _term(vectors: "Vectors", text: str, run: Path | None) -> tuple["Floats", list[str]]:
    """Where a query lies, and the emoji in it."""
    import numpy as np

    from fedmoji.client.words import emoji_for_text
    from fedmoji.client.words.text import split, words_of
    from fedmoji.common.vectors import unit
    from fedmoji.common.vocabulary import EMOJI

    emoji, words = split(text)[0], words_of(text)
    if not emoji and not words:
        raise UserError(f"{text!r}: this holds no emoji and no word; try `similar 🎉` or `similar party`")
    for sequence in emoji:
        if sequence not in vectors:
            raise UserError(
                f"{run}: {sequence} has no vector in this run, as its use did not clear the noise; try another emoji, "
                "or leave out --run for the vectors from descriptions"
            )
    points = [vectors.direction(sequence) for sequence in emoji]
    if (used := vectors.of_words(words.lower().split())) is not None:
        points.append(used)
    elif words:
        fitting = [(fit, score) for fit, score in emoji_for_text(words, len(EMOJI)) if fit in vectors]
        if not fitting:
            raise UserError(
                f"{run}: no emoji of this run fits {words!r}; leave out --run" if run else _nothing_fits(words)
            )
        if run:
            del fitting[1:]
            print(f"Taking {fitting[0][0]} for {words!r}: of this run's emoji, it fits best.", file=sys.stderr)
        best = fitting[0][1]
        points.append(
            unit(np.sum([(score / best) ** _SHARPNESS * vectors.direction(fit) for fit, score in fitting], 0))
        )
    return np.sum(points, axis=0), emoji


def _nothing_fits(words: str) -> str:
    from fedmoji.client.words import encoder

    extra = "" if encoder.installed() else ', or the extra fedmoji[words]: `pip install ".[words]"` in the checkout'
    return f"{words!r}: no emoji is known for this; try other words{extra}"


def _print_emoji(ranking: "Ranking", as_json: bool) -> None:
    from fedmoji.common.vocabulary import name

    rows = [{"emoji": sequence, "name": name(sequence), "score": round(score, 4)} for sequence, score in ranking]
    if as_json:
        print(json.dumps(rows, ensure_ascii=False))
    else:
        for row in rows:
            print("{score:6.3f}  {emoji}  {name}".format_map(row))


def _print_words(ranking: "Ranking", as_json: bool) -> None:
    if as_json:
        print(json.dumps([{"word": word, "score": round(score, 4)} for word, score in ranking], ensure_ascii=False))
    else:
        for word, score in ranking:
            print(f"{score:5.2f}  {printable(word)}")

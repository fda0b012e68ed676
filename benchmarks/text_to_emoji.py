"""How much words add to the keyboard's row, on people that it was not trained on.

    python -m benchmarks.text_to_emoji tweets TRAIN.parquet VALIDATION.parquet
    python -m benchmarks.text_to_emoji forum MESSAGES.parquet

`tweets` takes messages that end in their label, and sets the private model beside the same without noise and beside
linear SVMs with no privacy. `forum` keeps a fifth of the people aside, and replays their first emoji of each message.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.svm import LinearSVC

import fedmoji as fm
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.owners import Owners
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.words.row import Reweighing
from fedmoji.common.vocabulary import EMOJI


def replayed(result: fm.Result, messages: pandas.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The first emoji of each message, and the row that stood before it."""
    model = result["words"].stored.keyboard if "words" in result else result["suggest"].stored
    words = Reweighing(result["words"].stored) if "words" in result else None
    reading, keyboard = read(messages, ReadOptions(listener=words and words.reduction)), Keyboard(model)
    owners = Owners.of(reading.messages, reading.zone, {}, model.tables.layout)
    rows = np.concatenate([each.suggested for each in owners.replay(keyboard, rows_of=words and words.rows)])
    first = np.unique(reading.messages.emoji_start)[:-1]
    return np.array(EMOJI)[reading.messages.emoji[first]], np.array(keyboard.emoji)[rows[first]]


def scores(typed: np.ndarray, rows: np.ndarray) -> list[float]:
    macro_f1 = f1_score(typed, rows[:, 0], labels=pandas.Series(typed).value_counts().index[:20], average="macro")
    return [np.mean(rows[:, 0] == typed), np.mean((rows == typed[:, None]).any(axis=1)), macro_f1]


def show(name: str, runs: Sequence[list[float]]) -> None:
    means, spreads = np.mean(runs, axis=0), np.ptp(runs, axis=0) / 2
    cells = (f"{mean:.3f}" + f" ± {spread:.3f}" * (len(runs) > 1) for mean, spread in zip(means, spreads, strict=True))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def trained(phones: fm.Phones, tasks: list, runs: int, **options: object) -> Iterator[fm.Result]:
    return (fm.simulate(phones, tasks, progress=False, **options) for _ in range(runs))


def svm(train: pandas.DataFrame, test: pandas.DataFrame, longest: int) -> list[float]:
    """Its C is chosen on a fifth of the training tweets, and it is then trained on all of them."""
    (texts, labels), (asked, typed) = (
        each.text.str.rsplit(" ", n=1, expand=True).T.to_numpy() for each in (train, test)
    )
    words = TfidfVectorizer(ngram_range=(1, longest), min_df=2, sublinear_tf=True)
    search = GridSearchCV(LinearSVC(), {"C": [0.03, 0.1, 0.3]}, cv=ShuffleSplit(1, test_size=0.2, random_state=0))
    search.fit(words.fit_transform(texts), labels)
    return scores(typed, search.classes_[np.argsort(-search.decision_function(words.transform(asked)))[:, :5]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", choices=["tweets", "forum"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--encoder", default="english")
    arguments = parser.parse_args()
    train, *others = map(pandas.read_parquet, arguments.files)
    if arguments.data == "forum":
        aside = train.user.isin(train.user.drop_duplicates().sample(frac=0.2, random_state=0))
        train, others = train[~aside], [train[aside]]
    phones, test = fm.Phones.from_frames(train, words=arguments.encoder), others[0]
    words = fm.Words(encoder=arguments.encoder)
    settings = {
        "`suggest`, ε = 4": ([fm.Keyboard()], {}),
        "`suggest,words`, ε = 4": ([fm.Keyboard(), words], {}),
        "The same with `--words model`": ([fm.Keyboard(), replace(words, analyses=["model"])], {}),
        "`suggest,words`, no noise": ([fm.Keyboard(), words], {"trust": "none"}),
    }
    print("| Model | Top 1 | Top 5 | Macro-F1 |\n| --- | --- | --- | --- |")
    for name, (tasks, options) in settings.items():
        show(name, [scores(*replayed(result, test)) for result in trained(phones, tasks, arguments.runs, **options)])
    for name, longest in (("words", 1), ("words and pairs of them", 2)) if arguments.data == "tweets" else ():
        show(f"SVM on {name}, no privacy", [svm(train, test, longest)])


if __name__ == "__main__":
    main()

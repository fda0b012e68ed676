"""How long one suggestion takes in a warm process, by the length of the history, and how large the model is.

Every suggestion is computed from the whole history: nothing is kept from the one before.

Example: python benchmarks/suggest_speed.py RUN --data messages.parquet
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.suggest_model import FILE_NAME, SuggestModel
from fedmoji.simulations import synthetic

REPEATS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="the folder of a run with the task `suggest`")
    parser.add_argument("--data", type=Path, help="a table of messages; without it, 1,000 synthetic phones")
    given = parser.parse_args()
    phones = read(given.data, ReadOptions()).phones() if given.data else synthetic.generate(np.arange(1000))
    keyboard, histories = Keyboard(SuggestModel.load(given.run)), phones.histories
    print(f"The model has {(given.run / FILE_NAME).stat().st_size:,} bytes.\n")

    lengths = Typed.of(histories).lengths
    by_length = np.argsort(lengths)[np.count_nonzero(lengths == 0) :]
    print("| Percentile of users | Emoji in the history | CPU ms, median |\n| --- | --- | --- |")
    for percentile in (50, 90, 99, 100):
        phone = by_length[(len(by_length) - 1) * percentile // 100]
        history, spent = histories.take(np.array([phone])), []
        for _ in range(REPEATS):
            started = time.process_time()
            keyboard.suggest(history, int(history.time[-1]) + 60)
            spent.append(time.process_time() - started)
        print(f"| {percentile} | {lengths[phone]:,} | {1000 * statistics.median(spent):.2f} |")

    started, not_given = time.process_time(), np.full(len(histories), NOT_GIVEN)
    keyboard.replay(histories, not_given, not_given)
    print(f"\nReplaying all {lengths.sum():,} emoji took {time.process_time() - started:.1f} CPU seconds.")


if __name__ == "__main__":
    main()

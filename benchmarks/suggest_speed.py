"""How long one suggestion takes in a warm process, by the length of the history, and how large the model is.

Python computes each from the whole history. The ONNX file learns one more emoji and suggests, from its memory.
For a run with words and a table of messages, it is also timed on the text before each message's first emoji.

Example: python -m benchmarks.suggest_speed RUN --data messages.parquet
"""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet
from numpy.typing import ArrayLike

from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.readers.scanner import find
from fedmoji.common import offline, suggest_onnx
from fedmoji.common.characters import CONTEXT
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.suggest_onnx.memory import MAX_ROWS, SENT, WIDTH
from fedmoji.common.words_model import WordsModel
from fedmoji.simulations import synthetic

REPEATS, TEXTS = 200, 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="the folder of a run with the task `suggest`")
    parser.add_argument("--data", type=Path, help="a Parquet table of messages; without it, 1,000 synthetic phones")
    given = parser.parse_args()
    phones = read(given.data, ReadOptions()).phones() if given.data else synthetic.generate(np.arange(1000))
    words = WordsModel.within(given.run)
    model = words.keyboard if words else SuggestModel.load(given.run)
    keyboard, histories = Keyboard(model), phones.histories
    print(f"The model has {len(model.encode_file()):,} bytes.\n")

    lengths = Typed.of(histories).lengths
    by_length = np.argsort(lengths)[np.count_nonzero(lengths == 0) :]
    print("| Percentile of users | Emoji in the history | Python, CPU ms | ONNX, CPU ms | Rows of memory |")
    print("| --- " * 5 + "|")
    session = on_one_core(suggest_onnx.encode(model))
    for percentile in (50, 90, 99, 100):
        phone = by_length[(len(by_length) - 1) * percentile // 100]
        history = histories.take(np.array([phone]))
        now, memory = int(history.time[-1]) + 60, np.zeros((1, WIDTH), np.float32)
        for sent, emoji in zip(history.time, np.split(history.emoji, history.emoji_start[1:-1]), strict=True):
            memory = learned(session, memory, [*emoji, SENT], sent)
        python = milliseconds(partial(keyboard.suggest, history, now))
        exported = milliseconds(partial(learned, session, memory, [history.emoji[0]], now))
        print(f"| {percentile} | {lengths[phone]:,} | {python:.2f} | {exported:.2f} | {len(memory):,} |")

    varied = np.random.default_rng(0).integers(300, size=MAX_ROWS)
    while len(memory) < MAX_ROWS:
        memory, varied = learned(session, memory, varied[:500], now), varied[500:]
    print(f"\nWith a full memory, ONNX takes {milliseconds(partial(learned, session, memory, [0], now)):.2f} ms.")

    started, not_given = time.process_time(), np.full(len(histories), NOT_GIVEN)
    keyboard.replay(histories, not_given, not_given)
    print(f"\nReplaying all {lengths.sum():,} emoji took {time.process_time() - started:.1f} CPU seconds.")
    if words and given.data:
        with_words(words, pyarrow.parquet.read_table(given.data)["text"].to_pylist(), now)


def with_words(model: WordsModel, messages: list[str], now: int) -> None:
    content, started = suggest_onnx.encode(model), time.process_time()
    session = on_one_core(content)
    print(f"\nWith words the file has {len(content) / 1e6:.0f} MB, and loads in {time.process_time() - started:.1f} s.")
    empty = np.zeros((1, WIDTH), np.float32)

    def cost(text: str, repeats: int) -> float:
        return milliseconds(partial(learned, session, empty, [0], now, text=list(map(ord, text))), repeats)

    texts = [text[:start] for text in messages if (start := next(find(text), (0,))[0])]
    costs = [cost(text, 1) for text in texts[:: max(len(texts) // TEXTS, 1)]]
    print("\n| Text | ONNX, CPU ms |\n| --- | --- |")
    for percentile in (50, 90, 99, 100):
        print(f"| Percentile {percentile} of {len(costs):,} messages | {np.percentile(costs, percentile):.1f} |")
    for name, text in {"None": "", "The most tokens": "好" * CONTEXT, "100,000 characters": "a " * 50_000}.items():
        print(f"| {name} | {cost(text, 20):.1f} |")


def on_one_core(content: bytes) -> Any:
    offline.switch_off()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def learned(session: Any, memory: np.ndarray, typed: ArrayLike, moment: int, **more: ArrayLike) -> np.ndarray:
    given = {"typed": typed, "time": [moment], "class": [NOT_GIVEN], "group": [NOT_GIVEN], **more}
    return session.run(None, {"memory": memory} | {name: np.array(each, np.int64) for name, each in given.items()})[0]


def milliseconds(call: Callable[[], object], repeats: int = REPEATS) -> float:
    return 1000 * statistics.median(timeit.repeat(call, timer=time.process_time, repeat=repeats, number=1))


if __name__ == "__main__":
    main()

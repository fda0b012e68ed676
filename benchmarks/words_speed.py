"""How long search and the text encoder take, in seconds of processor time on one core.

python -m benchmarks.words_speed
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from fedmoji.client.words import emoji_for_text, encoder
from fedmoji.client.words.phrase import understood
from fedmoji.client.words.text import words_of

COMMAND = "import sys; {}; from fedmoji.main import main; main()"
INSTALLS = {"default install": "sys.modules['onnxruntime'] = None", "with the extra": "pass"}


def command_seconds(prelude: str, query: str) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, command = spent(), [sys.executable, "-P", "-c", COMMAND.format(prelude), "similar", query]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return spent() - before


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.thread_time()
    work(*arguments)
    return time.thread_time() - start


def main() -> None:
    for query in ("pizza", "ich bin so müde"):
        for install, prelude in INSTALLS.items():
            print(f"similar {query}, {install}: {median(command_seconds(prelude, query) for _ in range(3)):.2f} s")
    lines = (Path(__file__).with_name("labelled") / "senses.tsv").read_text("utf-8").splitlines()[1:]
    texts = [words_of(line.partition("\t")[0]) for line in lines]
    emoji_for_text("load everything", 5)
    for label, work in (
        ("keywords, first time", understood),
        ("encoder", lambda text: encoder.encode([text])),
        ("search with both", lambda text: emoji_for_text(text, 5)),
    ):
        print(f"a message, {label}: {1000 * median(seconds(work, text) for text in texts):.1f} ms")
    many = [f"{text} {number}" for text in texts for number in range(10)]
    tokens = sum(len(encoder.loaded().token_ids(text)) for text in many) / len(many)
    print(
        f"encoder, in batches: {len(many) / seconds(encoder.encode, many):.0f} texts a second, of {tokens:.1f} tokens"
    )


if __name__ == "__main__":
    main()

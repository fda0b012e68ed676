"""Spearman correlation between rated pairs of emoji and the cosines of the exported vectors.

python -m benchmarks.similarity PAIRS.csv [VECTORS.txt]

PAIRS.csv has the columns first, second and similarity. Without VECTORS.txt, `fedmoji export vectors` is run.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import bootstrap, spearmanr

from fedmoji.client.words.text import split


def exported() -> KeyedVectors:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "vectors.txt"
        command = [sys.executable, "-m", "fedmoji", "export", "vectors", "--out", str(path)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return KeyedVectors.load_word2vec_format(path)


def correlation(ratings: np.ndarray, cosines: np.ndarray) -> float:
    return float(spearmanr(ratings, cosines).statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("vectors", type=Path, nargs="?")
    arguments = parser.parse_args()
    vectors = KeyedVectors.load_word2vec_format(arguments.vectors) if arguments.vectors else exported()

    with arguments.pairs.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    scored = []
    for row in rows:
        # The selector marks a bare ©, which is text in a message, as the emoji that it is here.
        pair, _ = split(f"{row['first']}\ufe0f {row['second']}\ufe0f")
        if len(pair) == 2 and all(sequence in vectors for sequence in pair):
            scored.append((float(row["similarity"]), vectors.similarity(*pair)))
    ratings, cosines = np.array(scored).T
    low, high = bootstrap(
        (ratings, cosines), correlation, paired=True, n_resamples=2000, random_state=0
    ).confidence_interval
    print(f"{len(scored)} of {len(rows)} pairs have vectors")
    print(f"Spearman {correlation(ratings, cosines):.3f} (95% interval over pairs: {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()

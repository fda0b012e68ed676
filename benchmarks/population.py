"""How fast the synthetic population is made, how much room it takes, and how close it is to the study.

Example: python -m benchmarks.population --phones 134419
"""

import argparse
import resource
import sys
import time
from dataclasses import fields

import numpy as np

from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations import synthetic
from fedmoji.simulations.synthetic import study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=int, default=study.USERS)
    count = parser.parse_args().phones

    started = time.process_time()
    batches = list(synthetic.batches(count))
    seconds = time.process_time() - started
    histories = [phones.histories for phones in batches]
    held = sum(getattr(batch, field.name).nbytes for batch in histories for field in fields(batch))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{count:,} synthetic phones, {sum(len(batch.time) for batch in histories):,} emoji messages")
    print(f"{seconds:.1f} CPU seconds, {held / 1e6:.0f} MB held, {peak / 1e6:.0f} MB peak for the process\n")
    compare(study.measure(batches))


def compare(found: study.Figures) -> None:
    def row(*cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |")

    def table(*headings: str) -> None:
        row(*headings)
        row(*["---"] * len(headings))

    def percent(*shares: float) -> str:
        return " / ".join(f"{share:.2%}" for share in shares)

    table("Figure", "Study", "Synthetic")
    row("Messages a phone", f"{study.MESSAGES / study.USERS:,.0f}", f"{found.messages / found.phones:,.0f}")
    row("Kinds of emoji", study.KINDS, found.kinds)
    row("Women", percent(study.WOMEN), percent(found.women))
    row("Women, 100+", percent(study.WOMEN_AMONG_MOST_ACTIVE), percent(found.women_among_most_active))
    for (least, users), share in zip(study.BANDS.items(), found.bands, strict=True):
        row(f"Band from {least} emoji messages", percent(users / study.USERS), percent(share))
    row("Rate over 5%, women / men", percent(*study.OVER_5_PERCENT), percent(*found.over_5_percent))
    row("Shared in the two top tens", 8, len(set(found.top(0)) & set(found.top(1))))

    print()
    table("Women / men", "Study", "Synthetic, pooled", "Synthetic, mean over people")
    for name, shares in study.SHARES.items():
        row(name, percent(*shares), percent(*found.pooled[name]), percent(*found.personal[name]))

    print()
    table("Emoji", "Mutual information (nats)", "Women among its users", "Study")
    telling = [EMOJI[index] for index in np.argsort(-found.information)[:15]]
    for emoji in dict.fromkeys([*telling, *synthetic.LEANING_MALE]):
        published = "{:.4f}, {:.1%}".format(*study.TELLING[emoji]) if emoji in study.TELLING else ""
        index = INDEX[emoji]
        row(emoji, f"{found.information[index]:.4f}", f"{found.women_among_users[index]:.1%}", published)


if __name__ == "__main__":
    main()

"""Whether the atlas finds what was planted in the synthetic population, at the study's size.

python -m benchmarks.atlas_findings [--phones 134419] [--epsilon 1] [--runs 10]
"""

import argparse
from collections import Counter
from typing import Any

from sklearn.metrics import adjusted_rand_score

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of, default_rho, run_alone, study_of
from fedmoji.simulations import synthetic

Json = dict[str, Any]

# The study's table, and the class that has more of each.
TABLE = {
    ("emoji_message_rate", ""): "female",
    ("frequent_users", ""): "female",
    ("emoji_share", "😂"): "female",
    ("sentiment", "positive"): "female",
    ("sentiment", "negative"): "female",
    ("sentiment", "faces"): "female",
    ("sentiment", "hearts"): "male",
}


def differences(stats: Json) -> str:
    rows = {(row["statistic"], row["item"]): row for row in stats["differences"]["rows"]}
    right = [
        key
        for key, more in TABLE.items()
        if max(zip((each["value"] for each in rows[key]["values"]), rows[key]["classes"], strict=True))[1] == more
    ]
    unshown = [item or statistic for statistic, item in TABLE if not rows[statistic, item]["significant"]]
    return f"directions {len(right)}/{len(TABLE)}, not significant {unshown}"


def communities(network: Json) -> str:
    """A planted community is back if one that was found is mostly of it, and has most of its linked emoji."""
    planted = {emoji: name for name, members in synthetic.COMMUNITIES.items() for emoji in members}
    found = {emoji: at for at, members in enumerate(network["communities"]) for emoji in members if emoji in planted}
    both = Counter((planted[emoji], at) for emoji, at in found.items())
    of_planted, of_found = Counter(planted[emoji] for emoji in found), Counter(found.values())
    back = sum(2 * count > max(of_planted[name], of_found[at]) for (name, at), count in both.items())
    agreement = adjusted_rand_score([planted[emoji] for emoji in found], list(found.values()))
    return f"{back}/{len(synthetic.COMMUNITIES)} (Rand {agreement:.2f} on {len(found)}/{len(planted)} emoji)"


def time(stats: Json) -> str:
    trends = stats["trends"]
    found = {each["emoji"]: set(each["months"]) for each in trends["seasonal"]}
    right = [emoji for emoji, months in found.items() if months == set(synthetic.SEASONAL.get(emoji, ()))]
    seasons = f"{len({synthetic.SEASONAL[emoji] for emoji in right})}/{len(set(synthetic.SEASONAL.values()))}"
    moving = {(each["emoji"], kind) for kind in ("rising", "falling") for each in trends[kind]}
    planted = {(emoji, "rising") for emoji in synthetic.RISING} | {(emoji, "falling") for emoji in synthetic.FALLING}
    drifting = {each["emoji"] for each in stats["drift"]}
    return (
        f"seasons {seasons} ({len(right)}/{len(synthetic.SEASONAL)} emoji, {len(found) - len(right)} others), "
        f"trends {len(moving & planted)}/{len(planted)} ({len(moving - planted)} others), "
        f"drift {len(drifting & set(synthetic.DRIFTING))}/{len(synthetic.DRIFTING)} "
        f"({len(drifting - set(synthetic.SEASONAL))} of no season)"
    )


def telling(stats: Json) -> int:
    return len({each["emoji"] for each in stats["telling"][:10]} & set(synthetic.TELLING))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, default=134_419)
    parser.add_argument("--epsilon", type=float, default=1)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    sums = TrialSums(batches_of(synthetic.batches(options.phones)))
    gender, language = fm.Label(synthetic.LABEL, synthetic.CLASSES), fm.Label(synthetic.GROUP, synthetic.GROUPS)

    def stats(seed: int, rho: float, analyses: str | None = None) -> Json:
        atlas = fm.Atlas(gender, group=language, analyses=analyses)
        return run_alone(atlas, study_of(sums.again(seed), period=synthetic.PERIOD), rho).model_dump()

    rho = default_rho(options.epsilon)
    print(f"{options.phones:,} synthetic phones. The whole atlas, with half of ε = {options.epsilon:g} as by default:")
    for seed in range(options.runs):
        found = stats(seed, rho)
        networks = ", ".join(f"{who} {communities(network)}" for who, network in found["co_use"].items())
        print(f"  telling {telling(found)}/10; {differences(found)}\n    {time(found)}\n    {networks}", flush=True)
    alone = [telling(stats(seed, 2 * rho, "preference")) for seed in range(options.runs)]
    print(f"With --tasks stats --stats preference, telling emoji of 10: {alone}")


if __name__ == "__main__":
    main()

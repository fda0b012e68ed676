"""The emoji that fedmoji knows, in canonical form: fully qualified, and without skin tones.

A tone tells the colour of the writer's skin, so it is never kept.
"""

import hashlib
import re
from functools import cache

import emoji

SKIN_TONES = frozenset(map(chr, range(0x1F3FB, 0x1F400)))
BARE = dict.fromkeys(map(ord, ["\ufe0f", *SKIN_TONES]))  # for `str.translate`: drops the tones and the emoji selector

EMOJI: tuple[str, ...] = tuple(
    sorted(
        sequence
        for sequence, entry in emoji.EMOJI_DATA.items()
        if entry["status"] == emoji.STATUS["fully_qualified"] and SKIN_TONES.isdisjoint(sequence)
    )
)
INDEX: dict[str, int] = {sequence: index for index, sequence in enumerate(EMOJI)}

# Indices shift with each Unicode release, so the two sides of a run compare this first.
DIGEST = hashlib.sha256("\n".join(EMOJI).encode()).digest()


def name(sequence: str) -> str:
    """The English Unicode name, such as "face with tears of joy". Empty for a stored run's emoji that is too new."""
    return str(emoji.EMOJI_DATA.get(sequence, {}).get("en", "")).strip(":").replace("_", " ")


@cache
def two_tone() -> dict[str, str]:
    """Sequences that exist only with tones, such as two hands for 🤝, made bare. Their names tell the plain emoji."""
    plain, by_name = {each.translate(BARE) for each in EMOJI}, {name(each): each for each in EMOJI}
    tones = re.compile(r"( person person)?( (medium-)?(light|medium|dark) skin tone)+")
    return {
        bare: by_name[called]
        for each in emoji.EMOJI_DATA
        if (bare := each.translate(BARE)) not in plain and (called := tones.sub("", name(each))) in by_name
    }

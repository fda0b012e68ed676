"""The emoji that fedmoji knows, in canonical form: fully qualified, and without skin tones.

A tone tells the colour of the writer's skin, so it is never kept.
"""

import hashlib

import emoji

SKIN_TONES = frozenset(map(chr, range(0x1F3FB, 0x1F400)))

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

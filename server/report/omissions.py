"""What a run lacks, and what would bring it."""

from dataclasses import dataclass

MORE = "More phones, or a larger ε. A forecast (“fedmoji plan”) tells how many."


@dataclass(frozen=True)
class Omission:
    what: str
    why: str
    remedy: str = MORE
